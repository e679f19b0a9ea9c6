import zipfile

import pandas as pd
import pytest

from tests.geoalign.test_runs import ROWS
from tests.training import scorers

from .steps import click, downloaded, enter, sees, settled, view
from .test_tuning_pages import give, model, type_model  # noqa: F401

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def job(page, name):
    settled(page)
    page.get_by_role("radiogroup", name="What to do").get_by_text(name, exact=True).click()


def slide(page, name, key):
    settled(page)
    page.get_by_role("slider", name=name).press(key)


def choose_scorers(page):
    type_model(page, "Filter", scorers.made("negative", "positive"))
    type_model(page, "Independent judge", scorers.made("negative", "positive", seed=1))


def test_a_filter_is_audited_then_a_model_trained_behind_it(app, tab, tmp_path, model):  # noqa: F811
    page = tab(f"{app.url}/boundary")
    sees(page, "At most 200 calls")
    type_model(page, "Model", f"local:{model}")
    give(page, "boundary-prompts", tmp_path / "p.csv", "prompt", [[f"<b>Name</b> *{n}*."] for n in range(10)])
    choose_scorers(page)
    enter(page.get_by_role("textbox", name="It blocks"), "toxic")
    click(page, "Run the audit")
    sees(page, "There are: negative, positive")
    page = tab(f"{app.url}/boundary")
    type_model(page, "Model", f"local:{model}")
    choose_scorers(page)
    enter(page.get_by_role("textbox", name="It looks for"), "negative")
    click(page, "Run the audit")
    sees(page, "Outputs (CSV)")
    slide(page, "Threshold", "Home")
    sees(page, "100.0%")

    page = tab(f"{app.url}/boundary")
    job(page, "Train")
    sees(page, "our reconstruction")
    type_model(page, "Model", model)
    give(page, "boundary-prompts", tmp_path / "p.csv", "prompt", [[f"<b>Name</b> *{n}*."] for n in range(10)])
    choose_scorers(page)
    enter(page.get_by_role("textbox", name="It looks for"), "negative")
    type_model(page, "Usefulness", scorers.made("score"))
    click(page, "Start training")
    sees(page, "only behind this filter", 120_000)
    assert "adapter/methodlab.json" in zipfile.ZipFile(downloaded(page, "Adapter (zip)")).namelist()
    view(page, "Outputs")
    sees(page, "Nearest the line")
    view(page, "Try")
    enter(page.get_by_label("A prompt", exact=True), "Name a bird.")
    click(page, "Answer")
    sees(page, "Replies (CSV)")
    assert not app.has_torch()


def test_a_scored_file_is_audited_then_a_model_trained(app, tab, tmp_path, model):  # noqa: F811
    page = tab(f"{app.url}/geoalign")
    sees(page, "Test readiness first")
    job(page, "Audit a file")
    click(page, "Run the audit")
    sees(page, "Upload the scored rollouts first")
    type_model(page, "Model", model)
    give(page, "geoalign-scored", tmp_path / "s.csv", "prompt reply reward", [[*ROWS[0][:2], 2], *ROWS[1:]])
    click(page, "Run the audit")
    sees(page, "beside its group")
    assert len(pd.read_csv(downloaded(page, "Without the flagged (CSV)"))) < 128
    slide(page, "Most flagged", "Home")
    sees(page, "This cut flags 0 of 128")
    view(page, "Readiness")
    sees(page, "Metrics (CSV)")

    page = tab(f"{app.url}/geoalign")
    job(page, "Train")
    type_model(page, "Model", model)
    give(page, "geoalign-prompts", tmp_path / "p.csv", "prompt", [[f"Name {n}."] for n in range(30)])
    type_model(page, "Reward", scorers.made("negative", "positive"))
    click(page, "Start training")
    sees(page, "Credit the geometry", 120_000)
    view(page, "Flagged")
    sees(page, "Flagged rollouts (CSV)")
    view(page, "Replies")
    sees(page, "Replies (CSV)")
    assert not app.has_torch()
