import json
import re

import pytest
from playwright.sync_api import expect

from methodlab import Study
from methodlab.backend.files.exports import csv_bytes
from methodlab.pages.widgets.lilo import drafts
from tests.chat_server import ChatServer
from tests.lilo.conftest import SPEC, rows
from tests.lilo.scripted import judge
from tests.serve import free_port
from tests.waiting import eventually

from .app import App
from .steps import LOADING, choose, click, enter, sees, settled, upload, view

pytestmark = [pytest.mark.browser, pytest.mark.model]


def test_the_whole_loop_from_a_table_survives_a_refresh_a_second_tab_and_a_restart(tab, tmp_path):
    past = rows(12)
    (tmp_path / "mixes.csv").write_bytes(
        csv_bytes(["a", "b", "Yield (kg)", "Cost (€)"], [r.values() for r in past])
    )
    goal = "The cost must stay under 20 euros, and get as much out of each batch as you can"
    with App() as app:
        page = tab(f"{app.url}/lilo")
        upload(page.locator("input[type=file]"), tmp_path / "mixes.csv")
        enter(page.get_by_label("What do you want?"), goal)
        eventually(
            lambda: page.wait_for_timeout(100) or goal in str(drafts.load(page.url.partition("draft=")[2]))
        )
        page.reload()
        expect(page.get_by_label("What do you want?")).to_have_value(goal)
        click(page, "Start the study")
        best = max((row for row in past if row["cost"] <= 20), key=lambda row: row["gain"])
        sees(page, f"Best so far: trial {past.index(best) + 1}", LOADING)
        sees(page, "Cost at most 20 €", LOADING)
        sees(page, "Yield as high as possible", LOADING)
        sees(page, "SmolLM2", LOADING)
        sees(page, "Enter results", LOADING)

        other = tab(page.url)
        click(page, "Enter results")
        card = page.locator(".st-key-trial-13")
        enter(card.get_by_label("Yield (kg)"), "plenty")
        sees(card, "takes a number")
        enter(card.get_by_label("Yield (kg)"), "120,5")
        sees(card, "partly measured")
        enter(card.get_by_label("Cost (€)"), "19")
        sees(other, "Best so far: trial 13")

        with page.expect_download() as download:
            page.get_by_role("button", name="Run sheet for the bench").click()
        sheet = download.value.path().read_text("utf-8-sig").replace(",,,pending", ",50,1,pending")
        (tmp_path / "sheet.csv").write_text(sheet, "utf-8")
        upload(page.locator("input[type=file]").last, tmp_path / "sheet.csv")
        click(page, "Import")
        sees(page, "1 trial updated")

        other.get_by_label("Say more").fill("Forget the yield. **Minimise** the cost :smile:")
        click(other, "Say")
        sees(other, "Best so far: trial 14", LOADING)
        sees(other, re.compile(r"\*\*Minimise\*\* the cost :.?smile:"))
        settled(other)
        other.get_by_text("Pick between any two trials").click()
        sees(other, "The other")
        settled(other)
        other.locator(".st-key-better-1 button").click()
        sees(other, "You preferred trial")
        for name, text in (
            ("Plots", "What if?"),
            ("Labels", "turns your words into these labels"),
            ("History", "Preferred trial"),
        ):
            view(page, name)
            sees(page, text)
        page.get_by_role("button", name="Undo").first.click()
        sees(page, "Undid change")
        assert not app.has_torch()
        address = other.url.removeprefix(app.url)

    with App() as app:
        page = tab(app.url + address)
        sees(page, "Best so far: trial 14")
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            click(page, "Everything (JSON)")
    exported = json.loads(download.value.path().read_text("utf-8"))
    assert (len(exported["trials"]), len(exported["remarks"]), exported["verdicts"]) == (14, 1, [])


@pytest.mark.slow
def test_a_form_names_a_wrong_range_and_a_small_space_is_used_up(app, tab):
    page = tab(app.url)
    page.get_by_text("Open LILO", exact=True).first.click()
    click(page, "Set up a study")
    choose(page, "Type", "Integer")
    for label, place, text in (("Name", 0, "eggs"), ("Low", 0, "5"), ("High", 0, "3"), ("Name", 2, "taste")):
        enter(page.get_by_label(label, exact=True).nth(place), text)
    click(page, "Start the study")
    sees(page, "low (5) must be below high (3)")
    enter(page.get_by_label("Low", exact=True).first, "1")
    click(page, "Start the study")
    sees(page, "2 to measure", LOADING)
    click(page, "Propose more")
    sees(page, "used up with this last setting")
    click(page, "Propose more")
    sees(page, "All 3 possible settings")

    view(page, "Set-up")
    enter(page.get_by_label("High", exact=True), "9")
    page.get_by_role("button", name="Add a parameter").click()
    for label, text in (("Name", "milk"), ("Low", "0"), ("High", "1")):
        expect(page.get_by_label("Low", exact=True)).to_have_count(2)
        enter(page.get_by_label(label, exact=True).nth(1), text)
    enter(page.get_by_label("in the trials so far"), "0.5")
    click(page, "Save the set-up")
    study = Study.open("My study")
    eventually(lambda: page.wait_for_timeout(100) or len(study.spec["parameters"]) == 2)
    assert sorted(tuple(t.parameters[k] for k in ("eggs", "milk")) for t in study.trials()) == [
        (1, 0.5),
        (2, 0.5),
        (3, 0.5),
    ]


@pytest.mark.slow
def test_two_tabs_edit_one_remark_and_a_wish_is_made_hard(app, tab):
    study = Study.create("shared", SPEC, "builtin-light")
    study.import_trials(rows(8))
    study.say("cost under 20")
    first, second = (tab(f"{app.url}/lilo?study={study.id}") for _ in range(2))
    sees(first, "meets cost at most 20", LOADING)
    for page, text in ((first, "cost under 25"), (second, "cost under 30")):
        page.locator("[class*=st-key-remark-][class*=-edit] button").locator("visible=true").click()
        enter(page.get_by_label("Reword it"), text)
    click(first, "Save")
    sees(second, "cost at most 25")
    click(second, "Save")
    sees(second, "perhaps in another tab")
    expect(second.get_by_label("Reword it")).to_have_value("cost under 30")

    first.get_by_role("button", name="Change").click()
    first.get_by_text("Hard limit", exact=True).locator("visible=true").click()
    click(first, "Save wish")
    sees(second, re.compile("^hard limit$"))
    assert [(wish.value, wish.hard) for wish in study.wishes()] == [(25, True)] and not app.has_torch()


@pytest.mark.slow
def test_the_compression_example_measures_itself(app, tab):
    page = tab(f"{app.url}/lilo")
    page.get_by_role("button", name="Image compression").locator("visible=true").click()
    sees(page, "Best so far", LOADING)
    expect(page.locator("[data-testid=stImage] img").first).to_be_visible()
    click(page, "Propose and measure")
    sees(page, "Round 2 · 8 measured")


@pytest.mark.slow
def test_an_endpoint_is_saved_tested_and_made_the_judge(app, tab):
    study = Study.create("chat", {**SPEC, "goal": "More gain."}, "builtin-light")
    study.import_trials(rows(4))
    with ChatServer(judge) as server:
        page = tab(f"{app.url}/settings")
        for label, text in (
            ("Name", "lab"),
            ("Base URL", f"http://127.0.0.1:{free_port()}/v1"),
            ("Default model", "tiny"),
            ("API key", "sk-very-secret-key"),
        ):
            page.get_by_role("textbox", name=label, exact=True).fill(text)
        click(page, "Save endpoint")
        click(page, "Test connection")
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("127.0.0.1")
        page.get_by_text("Change or remove").click()
        page.get_by_role("textbox", name="Base URL").locator("visible=true").first.fill(server.url)
        click(page, "Save endpoint")
        sees(page, "key: none")
        click(page, "Test connection")
        sees(page, "answered in")
        click(page, "Try obvious pairs")
        sees(page, "100% of the obvious pairs")
        assert "very-secret" not in page.content()

        page = tab(f"{app.url}/lilo?study={study.id}&view=set-up")
        choose(page, "Judge", "lab:tiny")
        click(page, "Use this judge")
        view(page, "Steer")
        sees(page, "How much gain is enough?")
        sees(page, "up to 19 calls")
        click(page, "Update the ranking")
        sees(page, "Gain should be high.")
        view(page, "Labels")
        sees(page, "Same verdict when swapped")


@pytest.mark.slow
def test_the_benchmark_page_runs_its_smoke_preset(app, tab):
    page = tab(f"{app.url}/lilo-benchmark")
    view(page, "smoke")
    # For a moment the page holds the fields of both presets.
    expect(page.locator('input[aria-label="Judge"][value="oracle"]')).to_be_visible()
    click(page, "Run")
    sees(page, "LILO with oracle labels (upper bound)", LOADING)
    assert "run=" in page.url and not app.has_torch()
