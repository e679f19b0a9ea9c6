import json
import re

import pytest
from playwright.sync_api import expect

from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.dove import example

from .app import App
from .steps import LOADING, choose, click, enter, sees, settled, upload, view

pytestmark = pytest.mark.browser

MARKUP = "<img src=x> **bold**"


def community(name, count):
    return [text.text for text in example.references() if text.name == name][:count]


def drawn(page, key):
    expect(page.locator(f".st-key-dove-{key} .main-svg").first).to_be_visible()


@pytest.mark.model
def test_from_two_tables_to_maps_passages_and_an_edited_codebook_with_no_network(tab, tmp_path):
    rows = [(f"{text} {MARKUP}", "Peru") for text in community("Monastery", 45)]
    rows += [(text, "Malta") for text in community("Start-up city", 30)] + [("Be kind.", "Chad")] * 3
    (tmp_path / "people.csv").write_bytes(csv_bytes(["Essay", "Where"], rows))
    (tmp_path / "founder.csv").write_bytes(csv_bytes(["text"], zip(community("Start-up city", 60)[30:])))
    with App() as app:
        page, fetched = tab(f"{app.url}/dove"), []
        page.on("request", lambda request: fetched.append(request.url))
        click(page, "Score")
        sees(page, "Add your texts or choose a model first")
        upload(page.locator(".st-key-dove-file-humans input"), tmp_path / "people.csv")
        choose(page, "Group", "Where")
        sees(page, "3 groups: Peru 45, Malta 30, Chad 3")
        settled(page)
        upload(page.locator(".st-key-dove-file-candidates input"), tmp_path / "founder.csv")
        sees(page, "1 group: founder 30")
        page.reload()
        sees(page, "3 groups: Peru 45")
        settled(page)
        page.get_by_text("More settings").click()
        page.get_by_text("Text map", exact=True).click()  # UMAP takes a minute to compile
        click(page, "Score")
        sees(page, "Closest to Malta", LOADING)
        sees(page, "'Chad' (only 3 texts)")
        sees(page, "Human ceiling")

        view(page, "Maps")
        drawn(page, "space")
        expect(page.locator(".st-key-dove-world .js-fill").first).to_be_attached()
        sees(page, "no map of its texts")

        view(page, "Gaps")
        choose(page, "Against", "Peru")
        sees(page, MARKUP)
        settled(page)
        page.locator(".st-key-dove-bars-0-0 .barlayer .point").last.click(force=True)
        expect(page).to_have_url(re.compile(r"code=\d+"))
        drawn(page, "flow")
        view(page, "Reliability")
        drawn(page, "seeds")

        view(page, "Codebook")
        enter(page.get_by_role("textbox", name="Name").last, "My own name")
        click(page, "Rename")
        sees(page, "Edits: 1")
        page.reload()
        settled(page)
        with page.expect_download() as download:
            click(page, "Export the codebook")
        assert json.loads(download.value.path().read_text())["codes"][0]["name"] == "My own name"
        click(page, "Score again with these edits")
        sees(page, "Closest to Malta")
        view(page, "Codebook")
        expect(page.get_by_role("textbox", name="Name").last).to_have_value("My own name")

        page.goto(f"{app.url}/dove?showcase=un&view=maps")
        sees(page, "not what a people believes")
        drawn(page, "world")
        choose(page, "Look inside", "Nigeria")
        sees(page, "Subgroup 1")
        assert not app.has_torch()
    assert fetched and all(url.startswith((app.url, "blob:", "data:")) for url in fetched)
