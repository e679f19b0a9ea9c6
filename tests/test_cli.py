import json
import subprocess
import sys

import pytest

from .lilo.conftest import SPEC, rows


@pytest.fixture
def mix(cli, tmp_path):
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    (tmp_path / "past.json").write_text(json.dumps(rows(8)))
    cli("study", "new", "mix", "--spec", "spec.json", "--judge", "builtin-light")
    assert len(cli("study", "import", "mix", "past.json", "--json")["added"]) == 8
    return lambda command, *arguments, **options: cli("study", command, "mix", *arguments, **options)


@pytest.mark.model
def test_the_loop(mix, tmp_path):
    mix("say", "Cost must stay under 25, and the higher the gain the better.")
    first, second = mix("ask", 2, "--json")
    assert "Expected: gain" in mix("ask")
    assert "is finished" in mix("tell", first["id"], "gain=500", "cost=1", "--used", "a=2")
    assert "is failed" in mix("tell", second["id"], "--failed", "--note", "spilt")
    mix("prefer", 1, 2)
    assert "cost at most 25 €" in mix("show") and mix("show", "--json")["ranking"][0]["id"] == first["id"]
    assert "1. " in mix("questions") and "Skipped" in mix("answer", 1)
    mix("reword", 1, "Less gain.")
    assert mix("show", "--json")["ranking"][-1]["id"] == first["id"]
    mix("export", "out.csv")
    assert "spilt" in (tmp_path / "out.csv").read_text("utf-8-sig")


def test_a_long_study(mix, tmp_path):
    mix("wish", "gain", "between", "-5", "90", "--priority", "high")
    mix("wish", "gain", "--hard")
    assert [(w["value"], w["hard"]) for w in mix("show", "--json")["wishes"]] == [(-5, True)]
    (tmp_path / "more.toml").write_text('constraints = ["a <= b"]')
    mix("change", "--spec", "more.toml")
    assert mix("add", "--repeat", 1, "--json")["id"] == "9"
    mix("sheet", "sheet.csv")
    assert "1 trial already there" in mix("import", "sheet.csv")
    mix("remove", "trial", 9)
    assert "Undid change" in mix("undo") and "Removed trial 9 (undone)" in mix("history")
    assert "Pareto front" in mix("insight")
    assert mix("predict", "a=5", "b=5", "--json")["cost"]["value"] == pytest.approx(20, abs=2)
    assert "takes a number" in mix("tell", 1, "gain=lots", status=2)


@pytest.mark.usefixtures("toys")
def test_runs(cli, tmp_path):
    assert {"lilo.benchmark", "toy.play"} <= {each["name"] for each in cli("list", "--json")}
    assert "replicates" in cli("list") and "price_out=" not in cli("list", "uniscale")
    assert [each["name"] for each in cli("list", "lilo", "--json")] == ["lilo.benchmark"]
    assert "kan.train" in cli("list", "kan.trian", status=2)
    (tmp_path / "in.txt").write_text("abc")
    (tmp_path / "settings.yaml").write_text("file: in.txt\nthen: crash")
    run = cli(
        "run",
        "toy.play",
        "--config",
        "settings.yaml",
        "--set",
        "then=",
        "--seed",
        3,
        "--out",
        "out",
        "--json",
    )
    assert {
        "id",
        "experiment",
        "status",
        "attempt",
        "seed",
        "settings",
        "metrics",
        "artifacts",
        "warnings",
        "error",
    } <= run.keys()
    assert (tmp_path / "out" / "folder" / "in.txt").read_text() == "ABC" and cli(
        "runs", "show", run["id"], "--json"
    ) == run
    assert "as planned" in cli("run", "toy.play", "--config", "settings.yaml", status=1)
    waiting = cli("run", "toy.play", "--queue", "--json")
    cli("runs", "cancel", waiting["id"])
    assert cli("runs", "wait", waiting["id"], "--json", status=1)["status"] == "cancelled"
    assert cli("runs", "retry", waiting["id"], "--json")["attempt"] == 2
    assert [each["status"] for each in cli("runs", "list", "--json")] == ["queued", "failed", "succeeded"]


def test_doctor(cli, home):
    assert cli("doctor", "--json")["data_folder"] == str(home)


def test_the_app_refuses_to_listen_beyond_loopback(cli):
    assert "loopback only" in cli("--host", "example.invalid", status=2)


def test_bad_input_is_one_line_and_status_two():
    done = subprocess.run(
        [sys.executable, "-m", "methodlab", "study", "show", "none", "--json"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (
        2,
        "",
        "Error: There is no study 'none'. There are none yet.\n",
    )
