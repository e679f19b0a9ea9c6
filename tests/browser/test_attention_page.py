import pytest
from playwright.sync_api import expect

from .steps import click, downloaded, press, sees, settled, upload, view

pytestmark = pytest.mark.browser


def test_from_the_guided_scenes_to_own_tokens_an_address_and_an_export(app, tab, tmp_path):
    page, errors = tab("about:blank"), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(f"{app.url}/attention")
    sees(page, "step 60")
    click(page, "Replay")
    click(page, "Pause")
    page.get_by_role("slider", name="Step", exact=True).fill("7")
    sees(page, "step 7")
    press(page, "Next: flip the sign")
    press(page, "Break the printed bound")
    sees(page, "The origin left the hull by step 2.")

    view(page, "Your tokens")
    sees(page, "The widest is 108°")
    press(page, "Upload or edit tokens")
    (tmp_path / "mine.csv").write_text("Word;x;y\n<b>far</b>;2;0\n*near*;1;0,5\nlow;-1;-1\n")
    upload(page.locator("input[type=file]"), tmp_path / "mine.csv")
    click(page, "Use these 3 tokens")
    sees(page, "Not “*near*”.")
    expect(page.get_by_role("dialog")).to_have_count(0)
    click(page, "Edit tokens")
    sees(page, "Click an empty place")
    page.get_by_role("img", name="Tokens moving under Hardmax").click(position={"x": 300, "y": 60})
    settled(page)

    again = tab(page.url)
    sees(again, "4 tokens · β = 8")
    assert len(downloaded(again, "Trajectories (CSV)").read_text().splitlines()) == 1 + 4 * 4 * 201
    (tmp_path / "film.html").write_bytes(downloaded(again, "Animation (HTML)").read_bytes())
    again.close()
    page.goto((tmp_path / "film.html").as_uri())
    sees(page, "step 200")
    page.goto(f"{app.url}/attention?view=own&tokens=1_2~3")
    sees(page, "numbers in this address are incomplete")
    assert not errors and not app.has_torch()
