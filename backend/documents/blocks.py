"""What a document is made of, and its HTML."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from plotly.graph_objects import Figure
from pydantic import BaseModel

VERSION = 1


class Section(BaseModel):
    """Its parts are shown in this order. All of its text is plain."""

    heading: str = ""
    paragraphs: list[str] = []
    notes: list[str] = []
    warnings: list[str] = []
    figures: list[dict[str, Any]] = []
    #: The first row is the header.
    table: list[list[str]] = []
    folded: bool = False


class Document(BaseModel):
    methodlab_format: int = VERSION
    title: str
    subtitle: str
    sections: list[Section]

    def html(self) -> bytes:
        """It carries Plotly, and its policy lets the browser fetch nothing."""
        from jinja2 import Environment
        from plotly.offline import get_plotlyjs

        source = (Path(__file__).parent / "document.html").read_text("utf-8")
        page = Environment(autoescape=True, trim_blocks=True).from_string(source)
        library = get_plotlyjs() if any(each.figures for each in self.sections) else ""
        return page.render(document=self, plotly=library).encode(errors="replace")


def drawn(*figures: Figure) -> list[dict[str, Any]]:
    """Without a theme, which whoever shows them adds."""
    found = [json.loads(figure.to_json()) for figure in figures]
    for each in found:
        each["layout"].pop("template", None)
    return found
