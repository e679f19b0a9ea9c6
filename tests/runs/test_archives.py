import io
import json
import random
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import methodlab
from methodlab import InputError, Study
from methodlab.backend import running, submitting, sweeps
from methodlab.backend.archives import reading, writing
from methodlab.backend.store import blobs, labels, runs, traces
from tests.lilo.conftest import SPEC, rows

pytestmark = pytest.mark.usefixtures("toys")


@pytest.fixture
def elsewhere(monkeypatch, tmp_path):
    @contextmanager
    def other_folder():
        with monkeypatch.context() as patch:
            patch.setenv("METHODLAB_HOME", str(tmp_path / "elsewhere"))
            yield tmp_path / "elsewhere"

    return other_folder


@pytest.fixture
def run(tmp_path):
    (tmp_path / "in.txt").write_text("top secret")
    made = methodlab.run("toy.play", file=tmp_path / "in.txt", seed=3, options={"tags": "a", "name": "Été"})
    (tmp_path / "in.txt").unlink()
    return made


@pytest.fixture
def study():
    made = Study.create("mix", SPEC, judge="builtin-light")
    made.import_trials(rows(4))
    Image.new("RGB", (4, 4), "red").save(picture := io.BytesIO(), "PNG")
    made.tell(1, {}, picture=picture.getvalue())
    made.say("Less cost.")
    made.undo()
    return made


def imported(content):
    return reading.import_archive(io.BytesIO(content), "it.methodlab")


def rewritten(content, change):
    """`change` edits the members by name, among them the manifest as a dictionary."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(manifest := json.loads(members.pop("manifest.json")), members)
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in {"manifest.json": json.dumps(manifest), **members}.items():
            archive.writestr(name, data)
    return out.getvalue()


def test_a_run_arrives_whole_once_and_runs_again_there(run, elsewhere):
    content, log, curves = writing.as_bytes([run.id]), traces.log(run.id), traces.curves(run.id)
    with elsewhere():
        assert reading.summary(imported(content)) == "Imported 1 run."
        there = runs.get(run.id)
        assert replace(there, artifacts={}) == replace(run, artifacts={})
        assert (traces.log(run.id), traces.curves(run.id)) == (log, curves)
        labels.delete([run.id])
        assert reading.summary(imported(content)) == "1 run was here already." and runs.latest() == [there]
        for each in (there, running.work_on(submitting.again(run.id, {}).id)):
            assert Path(each.artifacts["copy"], "in.txt").read_text() == "TOP SECRET"


def test_an_unfinished_run_starts_nothing_and_resumes_there(elsewhere):
    waiting = methodlab.run("toy.play", then="ask")
    early = writing.as_bytes([waiting.id])
    running.work_on(runs.answer(waiting.id, "yes").id)
    late = writing.as_bytes([waiting.id])
    with elsewhere():
        assert [item.added for _ in "ab" for item in imported(early)] == [True, False]
        assert runs.get(waiting.id).status == "cancelled"
        beside = imported(late)[0]
        assert beside.id != waiting.id and runs.get(beside.id).data["answer"] == "yes"
        assert not imported(late)[0].added
        running.work_on(runs.retry(waiting.id).id)
        assert running.work_on(runs.answer(waiting.id, "no").id).data["diary"] == "123"


def test_a_sweep_keeps_its_summary(elsewhere):
    sweep = methodlab.sweep("toy.line", {"slope": [1, 2]}, seeds=2, options={"name": "Slopes"})
    content = writing.as_bytes([sweep.id])
    with elsewhere():
        imported(content)
        assert (sweeps.get(sweep.id).summary, sweeps.get(sweep.id).name) == (sweep.summary, "Slopes")


def test_a_study_keeps_its_pictures_and_history_and_overwrites_nothing(study, elsewhere, tmp_path):
    early = study.export(tmp_path / "mix.methodlab").read_bytes()
    history, trials, picture = study.history(), study.trials(), blobs.get(study.trial(1).picture)
    study.say("More gain.")
    late = writing.as_bytes([study.id])
    assert not imported(early)[0].added
    with elsewhere():
        imported(early)
        there = Study.open("mix")
        assert (there.history(), there.trials(), blobs.get(there.trial(1).picture)) == (
            history,
            trials,
            picture,
        )
        there.undo(len(history))
        assert imported(late)[0].name == "mix (imported)" and not imported(late)[0].added
        assert [Study.open(name).remarks()[0].text for name in ("mix", "mix (imported)")] == [
            "Less cost.",
            "More gain.",
        ]


def test_private_data_stays_behind_and_its_path_opens_nothing_elsewhere(tmp_path, elsewhere):
    (tmp_path / "in.txt").write_text("top secret")
    failed = methodlab.run("toy.secret", file=tmp_path / "in.txt", then="crash")
    content = writing.as_bytes([failed.id])
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == ["manifest.json"]
    with elsewhere():
        imported(content)
        assert traces.log(failed.id) == {}
        for repeat in (
            lambda: submitting.again(failed.id, {}),
            lambda: running.work_on(runs.retry(failed.id).id),
        ):
            with pytest.raises(InputError, match="came without its files for file"):
                repeat()


def test_a_private_run_exports_no_result_that_is_not_declared_safe(tmp_path, elsewhere):
    (tmp_path / "in.txt").write_text("top secret")
    made = methodlab.run("toy.secret", file=tmp_path / "in.txt")
    content = writing.as_bytes([made.id])
    assert made.metrics and made.artifacts
    with elsewhere():
        imported(content)
        here = runs.get(made.id)
        assert not (here.metrics or here.artifacts or here.data or here.warnings or traces.curves(made.id))
        assert here.settings["file"] == "private"


def first_file(members):
    return next(iter(members))


SPOILED = {
    "it is empty": lambda content: b"",
    "not a .methodlab archive": lambda content: b'{"format": "methodlab.study"}',
    "end is missing": lambda content: content[:-100],
    "is damaged": lambda content: content[:60] + b"\xff" * 20 + content[80:],
    **{
        cause: lambda content, change=change: rewritten(content, change)
        for cause, change in {
            "format 2.*Upgrade Methodlab": lambda m, _: m.update(version=2),
            "not a Methodlab archive": lambda m, _: m.update(format="other"),
            "has no files/": lambda _, files: files.pop(first_file(files)),
            "has been altered": lambda _, files: files.update({first_file(files): b"other"}),
            "over 300 times": lambda _, files: files.update({first_file(files): bytes(101_000_000)}),
            "not a plain relative path": lambda m, _: m["runs"][0]["artifacts"].update(
                x={"../../x": "0" * 64}
            ),
            "runs 1 id": lambda m, _: m["runs"][0].update(id="../../../etc"),
            "holds NaN": lambda m, _: m["runs"][0].update(data={"x": float("nan")}),
            "do not fit together": lambda m, _: m["runs"][0].update(sweep="0" * 12),
            "has gaps": lambda m, _: m["journals"][0]["changes"].pop(1),
            "study 'mix' is damaged": lambda m, _: m["journals"][0]["entries"].pop(0),
            "holds a game": lambda m, _: m["journals"][0].update(kind="game"),
        }.items()
    },
}


@pytest.mark.parametrize("cause", SPOILED)
def test_a_bad_archive_is_refused_and_nothing_changes(cause, run, study, elsewhere, tmp_path):
    (file := tmp_path / "bad.methodlab").write_bytes(
        content := SPOILED[cause](writing.as_bytes([run.id, study.id]))
    )
    with elsewhere() as home:
        with pytest.raises(InputError, match=f"^bad cannot be imported: .*{cause}"):
            reading.import_archive(file, "bad")
        assert runs.latest() == Study.names() == [] and file.read_bytes() == content
        assert [path.name for path in home.glob("*/**/*") if path.is_file()] == []


@given(seed=st.integers())
def test_a_flipped_byte_or_a_wrong_value_never_crashes_the_import(seed, run, study, tmp_path, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path / "home"))
    content = bytearray(writing.as_bytes([run.id, study.id]))

    def spoil(manifest, _):
        record = chance.choice([*manifest["runs"], *manifest["journals"]])
        record[chance.choice(list(record))] = chance.choice(
            [None, -1, 1e300, "x", "\ud800", [], {}, [[]], {"a": {}}]
        )

    if seed % 2:
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    else:
        content = rewritten(content, spoil)
    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path / f"other-{chance.random()}"))
    try:
        assert len(imported(bytes(content))) == 2 and len(runs.latest()) == 1
    except InputError as error:
        assert "Nothing was changed" in str(error) and runs.latest() == []
