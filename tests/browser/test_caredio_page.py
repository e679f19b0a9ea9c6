import json

import pytest

from .steps import LOADING, choose, click, downloaded, enter, press, sees, upload, view

pytestmark = [pytest.mark.browser, pytest.mark.model]


@pytest.mark.slow
def test_a_file_is_trimmed_reviewed_and_exported(app, tab, tmp_path):
    page = tab(f"{app.url}/caredio")
    sees(page, "About 291 calls")
    enter(page.get_by_role("textbox", name="Unlike"), "farming village")
    sees(page, "cannot be contrasted with itself")

    view(page, "Trim one that I have")
    sees(page, "Your pairs")
    (tmp_path / "pairs.csv").write_text(
        "Culture;Question;Answer\nHill;Rest?;We *never* rest before the goats do.\nHill;Food?;Food is good.\n"
        "Coast;Rest?;The tide decides.\nCoast;Food?;Food is good.\n"
    )
    upload(page.locator("input[type=file]").first, tmp_path / "pairs.csv")
    sees(page, "About 8 calls")
    choose(page, "Model", "none")
    sees(page, "About 0 calls")
    click(page, "Score and trim")
    sees(page, "2 pairs were selected, not 12", LOADING)

    view(page, "Review")
    sees(page, "2 not reviewed")
    enter(page.get_by_role("textbox", name="Answer").first, "Goats first.")
    click(page, "Accept")
    sees(page, "1 were accepted")
    page.reload()
    press(page, "Export")
    lines = downloaded(page, "chat JSON Lines").read_text().splitlines()
    assert [json.loads(line)["messages"][1]["content"] for line in lines] == ["Goats first.", "Food is good."]
    page.keyboard.press("Escape")
    view(page, "Align")
    sees(page, "Answer: Goats first.")
    press(page, "Score with DOVE")
    sees(page, "DOVE needs reference texts for Hill")
    assert not app.has_torch()
