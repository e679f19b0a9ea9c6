import zipfile

import pytest

from methodlab.backend import marks
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.store import runs
from tests.spt.test_runs import ROWS
from tests.training import tiny
from tests.waiting import eventually

from .steps import choose, click, downloaded, enter, sees, settled, upload, view

pytestmark = pytest.mark.browser


@pytest.fixture
def model(tmp_path):
    return tiny.made(tmp_path / "model").removeprefix("local:")


def type_model(page, label, name):
    settled(page)
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(name)
    page.get_by_role("option", name=name).click()


def give(page, key, path, header, rows):
    path.write_bytes(csv_bytes(header.split(), rows))
    upload(page.locator(f".st-key-{key} input"), path)
    sees(page, f"{path.name}: {len(rows)} rows")


@pytest.mark.slow
def test_pairs_are_sorted_overruled_and_trained_on(app, tab, tmp_path, model):
    page = tab(f"{app.url}/trace")
    rows = [[f"<b>Add</b> {n}.", ("Yes.", "Duh. *Yes*.")[n % 2], "No."] for n in range(12)]
    give(page, "trace-pairs", tmp_path / "old.csv", "prompt chosen rejected", rows)
    click(page, "Sort the pairs")
    sees(page, "Write the new policy first")
    enter(page.get_by_label("The new policy"), 'Never say "duh". Be kind.')
    sees(page, "would be 6 RETAIN, 6 INVERT, 0 PUNISH")
    sees(page, "Rules cannot check this")
    click(page, "Sort the pairs")
    sees(page, "12 of 12 shown, 0 overruled")
    settled(page)
    page.locator(".dvn-scroller").dblclick(position={"x": 170, "y": 65})
    page.get_by_role("option", name="SKIP").click()
    sees(page, "1 overruled")
    page.reload()
    sees(page, "5 RETAIN, 6 INVERT, 0 PUNISH, 1 SKIP")
    view(page, "Change the policy")
    enter(page.get_by_label("The new policy"), 'Never say "duh" or "no".')
    sees(page, "6 from INVERT to PUNISH")
    view(page, "Realign")
    type_model(page, "tuned under the old policy", model)
    click(page, "Check and estimate")
    sees(page, "training tokens a second")
    click(page, "Train")
    sees(page, "held-out prompts follow the policy")
    assert "adapter/adapter_config.json" in zipfile.ZipFile(downloaded(page, "Adapter (zip)")).namelist()
    view(page, "Replies")
    sees(page, "Replies (CSV)")
    view(page, "Impact")
    sees(page, "most useful first")
    assert not app.has_torch()


@pytest.mark.slow
def test_directions_are_ticked_removed_and_the_model_tried(app, tab, model):
    page = tab(f"{app.url}/caft")
    type_model(page, "Model", model)
    click(page, "Find directions")
    sees(page, "ticked for removal")
    settled(page)
    page.get_by_text("0-contrast-1", exact=True).click()
    eventually(lambda: marks.of(runs.latest()[0].id) == {"0-contrast-1": False})
    click(page, "Train without them")
    sees(page, "Out of distribution it is right on")
    assert "0-contrast-1" not in runs.latest()[0].settings["remove"]
    view(page, "Try")
    enter(page.get_by_label("A prompt", exact=True), "She said the film was awful.")
    click(page, "Answer")
    sees(page, "Replies (CSV)")
    assert not app.has_torch()


@pytest.mark.slow
def test_a_reviewer_is_trained_then_chats_and_audits(app, tab, tmp_path, model):
    page = tab(f"{app.url}/spt")
    type_model(page, "The model to audit", model)
    give(page, "spt-file", tmp_path / "labelled.csv", "system prompt reply outcome topic", ROWS)
    click(page, "Train the reviewer")
    sees(page, "no column")
    choose(page, "Label", "outcome")
    click(page, "Train the reviewer")
    sees(page, "of the FAIL replies")
    view(page, "Chat")
    page.get_by_placeholder("Ask the model something").fill("Name a *city*.")
    page.keyboard.press("Enter")
    sees(page, "Asked directly:")
    page.reload()
    sees(page, "Name a *city*.")
    view(page, "Audit")
    give(page, "spt-audit", tmp_path / "new.csv", "prompt reply", [row[1:3] for row in ROWS[:4]])
    click(page, "Review them")
    sees(page, "of 4 transcripts")
    assert not app.has_torch()
