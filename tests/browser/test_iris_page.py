import json
import zipfile
from pathlib import Path

import pytest

from methodlab.backend import marks
from methodlab.backend.store import runs
from tests.iris import tiny
from tests.iris.conftest import album  # noqa: F401
from tests.waiting import eventually

from .steps import click, downloaded, enter, sees, settled, upload, view
from .test_tuning_pages import type_model

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_photos_are_sifted_a_pair_is_vetoed_and_the_adapter_is_tried(app, tab, tmp_path, album):  # noqa: F811
    page = tab(f"{app.url}/iris")
    sees(page, "scenes that we draw")
    type_model(page, "Model", tiny.made(tmp_path / "model").removeprefix("local:"))
    (album / "broken.jpg").write_text("not a photo")
    upload(page.locator(".st-key-iris-photos input"), sorted(album.iterdir()))
    sees(page, "7 photos. 3 with a correct answer, 6 with a list of objects.")
    enter(page.get_by_label("The question, for photos"), "What is <b>there</b>?")
    click(page, "Warm up and sift")
    sees(page, "broken.jpg is damaged")
    sees(page, "What is <b>there</b>?")
    settled(page)
    assert page.locator("span[title$=nats]").count() > 100
    page.get_by_text("Veto this pair").first.click()
    (vetoed,) = eventually(lambda: marks.of(runs.latest()[0].id))
    page.reload()
    sees(page, "3 pairs will train, and 1 vetoed")
    rows = Path(downloaded(page, "Prompt, chosen, rejected")).read_text().splitlines()
    assert {json.loads(row)["id"] for row in rows} == {"1-1", "1-2", "1-3", "1-4"} - {vetoed}
    click(page, "Train on them")
    sees(page, "Metrics (CSV)")
    sees(page, "(1 vetoed)")
    assert "adapter/adapter_config.json" in zipfile.ZipFile(downloaded(page, "Adapter (zip)")).namelist()
    view(page, "Answers")
    sees(page, "Listed: bus, dog")
    view(page, "Pairs")
    sees(page, "No pair: vetoed")
    view(page, "Try")
    (tmp_path / "new.jpg").write_bytes(tiny.saved(tiny.photo(9), "JPEG"))
    upload(page.locator(".st-key-iris-new input"), tmp_path / "new.jpg")
    click(page, "Answer")
    sees(page, "Base model")
    assert not app.has_torch()
