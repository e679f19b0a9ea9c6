import itertools
import json
import threading

import pytest
from playwright.sync_api import expect

from methodlab.backend.models.endpoints import save_endpoint
from tests.chat_server import ChatServer
from tests.vs.scripted import item_schema, obedient

from .steps import LOADING, choose, click, enter, sees, view

pytestmark = [pytest.mark.browser, pytest.mark.model]
WORDS = "velvet anchor tiger radio glacier pickle thunder orchid cement waltz lantern goblin sofa tax".split()


def test_from_a_prompt_to_live_responses_to_a_data_set(app, tab):
    markup = "<b>bold</b> **and** <img src=x>"
    lists, go_on = obedient(f"{a} {b}" for a, b in itertools.permutations(WORDS, 2)), threading.Event()

    def reply(body):
        if not item_schema(body)[1]:
            return markup
        go_on.wait(600)
        return lists(body)

    with ChatServer(reply) as server:
        save_endpoint(name="desk", base_url=server.url, model="tiny")
        page = tab(f"{app.url}/verbalized-sampling")
        sees(page, "A recorded run")
        enter(page.get_by_label("Your prompt", exact=True), "Name a band.")
        choose(page, "Model", "desk:tiny")
        sees(page, "42 calls to desk")
        click(page, "Compare")
        sees(page, markup)  # while the lists are still held back
        go_on.set()
        sees(page, "Responses (CSV)", LOADING)
        sees(page, "VS-Standard is above Direct")
        sees(page, "× 30")
        assert len(server.requests) == 42

        page.reload()
        expect(page.get_by_label("Your prompt", exact=True)).to_have_value("Name a band.")
        click(page, "Draw one")
        sees(page, "Drawn:")
        click(page, "Scale up to a data set")
        sees(page, "Unique rows a prompt")
        click(page, "Build")
        sees(page, "Dropped as repeats")
        with page.expect_download() as download:
            page.get_by_role("button", name="Data set (JSON Lines)").first.click()
        rows = [json.loads(line) for line in download.value.path().read_text().splitlines()]
        assert len({row["text"] for row in rows}) == 40 and rows[0]["prompt"] == "Name a band."

    view(page, "Why it works")
    sees(page, "Effective number of answers")
    assert not app.has_torch()
