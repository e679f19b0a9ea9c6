import json
import zipfile

import pytest

import methodlab
from methodlab.backend.files.exports import csv_bytes
from tests.gram.conftest import TINY, notes

from .steps import choose, click, downloaded, enter, press, sees, settled, view

pytestmark = pytest.mark.browser


def uploaded(app, tab, tmp_path):
    rows = [[row["text"], row["label"]] for row in notes(40)]
    (corpus := tmp_path / "notes.csv").write_bytes(csv_bytes(["Text", "Topic"], rows))
    page = tab(f"{app.url}/gram")
    sees(page, "our generated example")
    page.locator("input[type=file]").first.set_input_files(corpus)
    sees(page, "Choose at least one topic")
    choose(page, "Topics to make switchable", "cooking")
    page.keyboard.press("Escape")
    view(page, "Quick look")
    settled(page)
    enter(page.get_by_role("spinbutton", name="Steps", exact=True), "12")
    return page


@pytest.mark.slow
def test_a_trained_model_is_listed_and_compared(app, tab):
    methodlab.run("gram.train", **TINY | {"baselines": "dense", "relearn_steps": 0})
    page = tab(f"{app.url}/gram")
    press(page, "in the generated example")
    sees(page, "Switching cooking off changes its loss")
    sees(page, "Every profile on every label")
    assert not app.has_torch()


@pytest.mark.slow
def test_a_corpus_is_checked_and_a_profile_is_sampled_and_exported(app, tab, tmp_path):
    page = uploaded(app, tab, tmp_path)
    click(page, "Check and estimate")
    sees(page, "should take about")
    click(page, "Train")
    sees(page, "Switching cooking off")
    sees(page, "cooking in notes.csv")
    view(page, "Switches")
    sees(page, "Text to continue")
    page.get_by_role("slider", name="cooking").press("End")
    sees(page, "Your profile")
    view(page, "Export")
    sees(page, "An export is an ordinary model")
    click(page, "Export this profile")
    sees(page, "with the core and without cooking")
    with zipfile.ZipFile(downloaded(page, "Exported profile")) as archive:
        assert json.loads(archive.read("profile/config.json"))["intermediate_size"] == 48
