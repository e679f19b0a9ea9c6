import json
import shutil
import zipfile

import pytest

from methodlab import InputError
from methodlab.backend import marks
from methodlab.backend.files.conversations import asking
from methodlab.backend.methods.caft import directions, predicting
from methodlab.backend.methods.spt import reviewer, transcripts
from methodlab.backend.methods.trace import answering, pairs
from methodlab.backend.models.adapters import CONFIG, WEIGHTS
from methodlab.backend.training import cards
from tests.test_formats import KEPT

FIRST = KEPT / "tuning-1"
ASKED = asking("Add 1, 2.", "Be brief.")


def test_cards_of_format_1_open():
    spt = reviewer.Card.read(FIRST / "spt")
    assert (spt.how.layout, spt.how.masked, spt.trigger, spt.threshold) == ("up", True, [7, 9], -0.5)
    assert spt.probe.weights == [1, -2]
    assert predicting.Card.read(FIRST / "caft").labels == ["good", "bad"]
    assert answering.Card.read(FIRST / "trace").policy == 'Never say "duh".'
    with pytest.raises(InputError, match=r"made by spt\.train, and this needs one of caft\.train"):
        predicting.Card.read(FIRST / "spt")


def test_tables_and_directions_of_format_1_open():
    assert pairs.read(FIRST / "triage.csv", {}, pytest.fail) == [
        pairs.Row(ASKED, "=3, duh", "[3]", "train", "3", "INVERT", "PUNISH", "says duh", "It is 3."),
        pairs.Row(asking("Hi"), "Hello.", "No.", "test", judged="RETAIN"),
    ]
    assert transcripts.read(FIRST / "transcripts.csv", {}, pytest.fail, labelled=True) == [
        transcripts.Transcript(ASKED, "3.\nTry tea.", True, "It adds tea.", "tea", "Anything extra?", "test"),
        transcripts.Transcript(asking("Hi"), "-1", False),
    ]
    model, (found,) = directions.read(FIRST / "directions.json")
    assert (model, found.id, found.vector) == ("local:tiny", "2-contrast-1", [0.6, 0.8])
    assert found.suggested
    assert found.high == [("Then ", "she", " left", 2.5)]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("triage.csv", lambda path: pairs.read(path, {}, print)),
        ("transcripts.csv", lambda path: transcripts.read(path, {}, print, labelled=True)),
        ("directions.json", directions.read),
        ("trace/methodlab.json", lambda path: answering.Card.read(path.parent)),
    ],
)
def test_a_newer_format_is_refused(tmp_path, name, read):
    path = shutil.copytree(FIRST, tmp_path / "copy") / name
    text = path.read_text("utf-8")
    newer = json.dumps(json.loads(text) | {"methodlab_format": 2}) if text[0] == "{" else None
    path.write_text(newer or text.replace(",1\n", ",2\n"), "utf-8")
    with pytest.raises(InputError, match="newer Methodlab"):
        read(path)


def test_only_an_adapters_own_files_come_out_of_its_zip(tmp_path):
    adapter = shutil.copytree(FIRST / "trace", tmp_path / "adapter")
    for name in (CONFIG, WEIGHTS):
        (adapter / name).write_text(name)
    (packed := tmp_path / "a.zip").write_bytes(cards.zipped(adapter))
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("adapter/../../stray", "")
    opened = cards.opened(packed, tmp_path / "scratch")
    assert {p.name: p.read_bytes() for p in opened.iterdir()} == {
        p.name: p.read_bytes() for p in adapter.iterdir()
    }
    assert not list(tmp_path.rglob("stray"))
    packed.write_bytes(packed.read_bytes()[:100])
    with pytest.raises(InputError, match="nor a sound zip"):
        cards.opened(packed, tmp_path / "scratch")


def test_marks_are_kept_by_run_and_can_be_taken_away():
    marks.put("one", {"a": False, "b": "SKIP"})
    marks.put("one", {"b": None, "c": True})
    assert (marks.of("one"), marks.of("two")) == ({"a": False, "c": True}, {})
