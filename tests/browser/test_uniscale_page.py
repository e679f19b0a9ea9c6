import pytest

from methodlab import Router

from .steps import click, downloaded, enter, sees, settled, upload, view

pytestmark = pytest.mark.browser


@pytest.mark.slow
def test_a_log_with_a_gap_is_replayed_and_its_policy_used(app, tab, tmp_path):
    page = tab(f"{app.url}/uniscale?view=live")
    sees(page, "12 questions, 8 settings")
    view(page, "Replay a log")
    sees(page, "1,200 questions, 16 settings")
    rows = [f"Add {n}.;1;1;1" if n % 2 else f"{'Think hard. ' * 9};0;0;1" for n in range(150)]
    (tmp_path / "log.csv").write_text("\n".join(["Question;a-1b;b-7b;c-70b", "Add.;1;;1", *rows]))
    settled(page)
    upload(page.locator("input[type=file]").first, tmp_path / "log.csv")
    sees(page, "The log has 1 gap")
    click(page, "Replay")
    sees(page, "UniScale beats the best fixed setting")
    view(page, "Regret")
    sees(page, "Lower is better")
    view(page, "Choices")
    sees(page, "All choices")
    view(page, "Policy")
    enter(page.get_by_role("textbox", name="Try a question").first, "Add 77.")
    sees(page, "It would use a-1b")
    assert Router.load(downloaded(page, "Policy (JSON)")).choose("Think hard. " * 9).model == "c-70b"
    assert not app.has_torch()
