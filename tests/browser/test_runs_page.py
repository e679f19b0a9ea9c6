import zipfile

import pytest
from playwright.sync_api import expect

import methodlab
from methodlab.backend.store import labels, runs, search
from tests.waiting import eventually

from .app import App
from .steps import choose, click, downloaded, enter, press, sees, settled, upload, view

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("toys")]


def table(page):
    """The table of runs is a canvas, with a hidden copy of its text."""
    return page.get_by_test_id("stDataFrame").last


def click_row(page, row, x, until):
    """A canvas ignores a click that comes before it is drawn, or that the mouse did not lead up to."""

    def attempt():
        settled(page)
        table(page).hover(position={"x": x + 3, "y": 53 + 35 * row})
        page.wait_for_timeout(200)
        table(page).click(position={"x": x, "y": 53 + 35 * row}, delay=50)
        return any(page.wait_for_timeout(200) or until() for _ in range(50))

    eventually(attempt, 300)


def tick(page, *rows):
    for count, row in enumerate(rows, 1):
        click_row(page, row, 17, page.get_by_text(f"{count} ticked").is_visible)


def open_tab(page, name):
    settled(page)
    page.get_by_role("tab", name=name).click()


def test_from_a_sweep_to_a_comparison_the_trash_and_back(tab, tmp_path):
    (tmp_path / "in.txt").write_text("abc")
    filed = methodlab.run("toy.play", file=tmp_path / "in.txt", options={"name": "<b>Bold</b> *not*"})
    with App() as app:
        page = tab(f"{app.url}/runs?view=new")
        choose(page, "Experiment", "toy.line")
        sees(page, "A line.")
        choose(page, "Settings to vary", "Slope")
        page.keyboard.press("Escape")
        enter(page.get_by_label("Values of slope"), "1, 2, x")
        click(page, "Queue 3 runs")
        sees(page, "At slope=x")
        enter(page.get_by_label("Values of slope"), "1, 2")
        click(page, "Queue 2 runs")
        sees(page, "2 succeeded")
        expect(page.get_by_test_id("stDataFrame").first).to_contain_text("2.000 (1.000 to 3.000)")

        page.goto(f"{app.url}/runs")
        sees(page, "3 runs")
        enter(page.get_by_role("textbox", name="Search"), "slope>=1")
        sees(page, "2 runs")
        page.reload()
        sees(page, "2 runs")
        tick(page, 0, 1)
        press(page, "Compare")
        sees(page, "2 runs compared")
        sees(page, "Curves")
        press(page, "All runs")
        click_row(page, 0, 80, lambda: "run=" in page.url)
        open_tab(page, "Run again")
        enter(page.get_by_role("spinbutton", name="Slope"), "5")
        click(page, "Queue a new run")
        sees(page, "Compare with the run it repeats")
        assert methodlab.wait(runs.latest()[0].id).metrics["ours"]["height"]["value"] == 5

        page.goto(f"{app.url}/runs?run={filed.id}")
        sees(page, "<b>Bold</b> *not*")
        press(page, "Name, tags and note")
        page.get_by_role("textbox", name="Note").fill("Mine.")
        labels.edit([filed.id], note="Theirs.")
        click(page, "Save")
        sees(page, "Nothing was overwritten")
        click(page, "Save")
        eventually(lambda: runs.get(filed.id).note == "Mine.")
        page.reload()
        open_tab(page, "Files")
        assert zipfile.ZipFile(downloaded(page, "folder.zip")).read("folder/in.txt") == b"ABC"
        archive = downloaded(page, "Export")
        press(page, "Delete")
        sees(page, "This run is in the trash")

        page.goto(f"{app.url}/runs?view=disk")
        press(page, "Free trash")
        click(page, "Remove for good")
        sees(page, "Freed")
        assert search.find(search.Query(deleted=True), 1)[1] == 0
        upload(page.locator("input[type=file]"), archive)
        sees(page, "Imported 1 run.")
        assert runs.get(filed.id).note == "Mine." and not app.has_torch()


@pytest.mark.slow
def test_a_run_is_followed_live_outlives_its_tab_and_is_resumed(tab):
    with App() as app:
        long, _, last = (methodlab.submit("toy.play", seconds=s) for s in (600, 0, 0))
        page = tab(f"{app.url}/runs?run={long.id}")
        sees(page, "pid ")
        expect(page.locator(".js-plotly-plot").first).to_contain_text("loss")
        open_tab(page, "Log")
        sees(page, "Attempt 1 started on worker batch-1")
        page.close()

        page = tab(f"{app.url}/runs")
        view(page, "Queue")
        expect(page.get_by_role("button", name="Run next")).to_have_count(2)
        page.get_by_role("button", name="Run next").last.click()
        sees(page, "Queued, priority 1")
        assert runs.get(last.id).priority == 1 and runs.get(long.id).status == "running"
        page.get_by_role("link", name=long.id[:6]).click()
        sees(page, "All runs")
        expect(page.get_by_role("button", name="Cancel")).to_have_count(1)
        click(page, "Cancel")
        press(page, "Retry")
        sees(page, "succeeded")
        sees(page, "attempt 2")

        page.goto(f"{app.url}/runs?run=missing")
        sees(page, "There is no run 'missing'")
