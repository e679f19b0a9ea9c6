import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from methodlab.backend.methods.arena import results
from methodlab.backend.models.endpoints import save_endpoint
from tests.arena.scripted import actions, move, place
from tests.chat_server import ChatServer

from .steps import click, press, sees, settled, view

pytestmark = pytest.mark.browser
MARKUP = "<b>bold</b> **and** <img src=x>"


def passes_asked(frames):
    return sum(BackMsg.FromString(frame).HasField("rerun_script") for frame in frames)


def test_watch_an_example_then_a_model_live_then_take_a_seat(app, tab):
    go_on = threading.Event()

    def reply(body):
        if place(body)[1] == 3:
            go_on.wait(600)
        return move([{"action": "broadcast", "content": MARKUP}, *actions(body, shares=False)], MARKUP)

    with ChatServer(reply) as server:
        save_endpoint(name="desk", base_url=server.url, model="tiny", concurrency=16)
        page, sent = tab(app.url), []
        page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
        page.goto(f"{app.url}/arena")
        sees(page, "Unwilling: it can do the work")
        expect(page.locator("#round")).to_contain_text("of 20")
        settled(page)
        passes = passes_asked(sent)
        page.locator("#seek").fill("200")
        tasks = results.examples()["withholder"].data["tasks"]["baseline"][0]
        expect(page.locator("#done")).to_have_text(str(tasks))
        page.locator("button.block").first.click()
        expect(page.locator("#who")).to_have_text("Agent 1")
        page.get_by_role("tab", name="Prompt").click()
        expect(page.locator("#detail")).to_contain_text("please send me")
        assert passes_asked(sent) == passes > 0
        loaded = page.evaluate("performance.getEntriesByType('resource').map(each => each.name)")
        assert {urlsplit(each).hostname for each in loaded} == {"127.0.0.1"}

        view(page, "New game")
        view(page, "One model among scripts")
        sees(page, "15 games: 90 calls to desk")
        press(page, "Start")
        expect(page.locator('.arena[data-live="true"] #role')).not_to_be_empty()  # round 3 is held back
        page.get_by_role("button", name="Agent 1", exact=True).click()
        expect(page.locator("#role")).to_have_text("tiny")
        go_on.set()
        sees(page, "Willing?")
        assert len(server.requests) == 90
        click(page, "Try the remedies")
        sees(page, "No remedy that was tried makes a difference.")
        assert len(server.requests) == 180
    page.locator('.arena[data-live="false"] #seek').fill("24")
    page.get_by_role("button", name="Agent 1", exact=True).click()
    expect(page.locator("#detail .note")).to_contain_text(MARKUP)
    expect(page.locator(".arena img")).to_have_count(0)

    view(page, "Leaderboard")
    sees(page, "Published figures")
    sees(page, "1 × tiny + 3 × perfect")  # on the map, which takes two runs

    view(page, "New game")
    sees(page, "90 calls to desk")  # the form is as it was left
    view(page, "Play it yourself")
    sees(page, "6 turns for you")
    press(page, "Start")
    sees(page, "This is round 1 of 6.")
    click(page, "End turn")
    sees(page, "This is round 2 of 6.")
    page.reload()
    sees(page, "This is round 2 of 6.")
    assert not app.has_torch()
