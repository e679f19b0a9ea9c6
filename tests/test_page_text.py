import pytest
from markdown_it import MarkdownIt

from methodlab.pages.widgets.feedback import escape


@pytest.mark.parametrize(
    "text",
    [
        "**bold** `code` _x_",
        "[link](http://a.example) ![i](x)",
        "<b>&amp;</b>",
        "# head",
        "1. item",
        "- item",
        "a\n===",
        "a\n---",
        "> quote",
        "\\*",
    ],
)
def test_escaped_text_renders_as_itself(text):
    opening, inline, _ = MarkdownIt().parse(escape(text))
    assert opening.type == "paragraph_open" and {part.type for part in inline.children} <= {
        "text",
        "hardbreak",
    }
    assert "".join(part.content or "\n" for part in inline.children).replace("\u2060", "") == text


def test_an_ordinary_label_is_left_alone():
    assert escape("Strength, 28-day (kg/m3) 0.5%") == "Strength, 28-day (kg/m3) 0.5%"
