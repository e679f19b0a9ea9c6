import pytest

import methodlab

from .steps import click, downloaded, enter, press, sees, upload, view

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_a_person_is_the_oracle_for_a_table_and_the_transcript_replays(app, tab, tmp_path):
    methodlab.run("proofs.verify", rows=8)  # so that there is a list of runs, whose titles change
    page = tab(f"{app.url}/proofs")
    (tmp_path / "marks.csv").write_text("Essay;Passed\n<b>One</b> *good*;yes\n<b>Two</b> *good*;yes\n")
    upload(page.locator("input[type=file]").first, tmp_path / "marks.csv")
    sees(page, "At most 2 of 2")
    view(page, "Me")
    click(page, "Verify")
    sees(page, "</b> *good*")
    sees(page, "0 of 2 answered")
    press(page, "Yes")
    sees(page, "1 of 2 answered")
    page.reload()
    press(page, "Yes")
    click(page, "Get the verdict")
    sees(page, "Exactly 2 of the 2 answers are 1")
    saved = downloaded(page, "Transcript (JSON)").read_text()

    view(page, "Replay")
    sees(page, "A saved transcript")
    (tmp_path / "changed.json").write_text(saved.replace('"value": [2]', '"value": [1]', 1))
    upload(page.locator("input[type=file]").last, tmp_path / "changed.json")
    click(page, "Check it")
    sees(page, "has been changed since it was saved")
    view(page, "Plan")
    enter(page.get_by_role("spinbutton", name="Noise"), "2")
    sees(page, "sampled answers may differ")
    assert not app.has_torch()
