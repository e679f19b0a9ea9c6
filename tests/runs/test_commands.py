import pytest

pytestmark = pytest.mark.usefixtures("toys")


def test_a_sweep_and_what_follows(cli, tmp_path, monkeypatch):
    sweep = cli(
        "sweep", "toy.line", "--grid", "slope=1,2", "--seeds", "3,5", "--option", "tags=a,b", "--json"
    )
    ids = [run["id"] for run in sweep["runs"]]
    assert sweep["summary"][1]["metrics"]["ours"]["height"]["value"] == 6
    assert "4 succeeded" in cli("runs", "wait", sweep["id"]) and "tags: a, b" in cli("runs", "show", ids[0])

    cli("runs", "edit", ids[0], "--name", "Best", "--note", "For the paper.", "--untag", "a")
    assert [run["id"] for run in cli("runs", "list", "paper", "--json")] == ids[:1]
    found = cli("runs", "list", "slope>1", "--tag", "a", "--sort", "-ours.height", "--json")
    assert [run["id"] for run in found] == [ids[3], ids[1]] and "Best" in cli("runs", "list")

    again = cli("runs", "again", ids[0], "--set", "slope=7", "--json")
    assert cli("runs", "compare", ids[0], again["id"], "--json")["differences"] == {"slope": ["1.0", "7.0"]}
    assert "10.0 (" in cli("runs", "compare", ids[0], again["id"])
    assert "Succeeded." in cli("runs", "log", again["id"], "--follow")

    cli("runs", "export", sweep["id"], "all.methodlab")
    cli("runs", "export", again["id"], "one.zip")
    cli("runs", "delete", sweep["id"])
    cli("runs", "restore", ids[0])
    assert len(cli("runs", "list", "--deleted", "--json")) == 3
    cli("runs", "disk", "--free", "trash")
    assert cli("runs", "list", "--deleted", "--json") == [] and "artifacts" in cli("runs", "disk")

    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path / "elsewhere"))
    assert "Imported 4 runs" in cli("runs", "import", "all.methodlab")
    assert cli("runs", "import", "one.zip", "--json")["metrics"] == again["metrics"]


def test_a_queued_sweep_is_steered_as_one(cli):
    sweep = cli("sweep", "toy.line", "--seeds", 2, "--queue", "--json")["id"]
    cli("runs", "edit", sweep, "--priority", 4)
    assert "2 cancelled" in cli("runs", "cancel", sweep) and cli("runs", "wait", sweep, status=1)
    retried = cli("runs", "retry", sweep, "--option", "time_limit=9", "--json")["runs"]
    assert [(r["status"], r["priority"], r["options"]) for r in retried] == [
        ("queued", 4, {"time_limit": 9})
    ] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run toy.line --option device=tpu", "'auto', 'gpu' or 'cpu'"),
        ("run toy.line --option time_limit=0", "time_limit"),
        ("sweep toy.line --grid slope", "KEY=VALUE"),
        ("sweep toy.line --seeds many", "whole number"),
        ("runs list --status done", "no status 'done'"),
        ("runs list slope>steep", "with a number"),
        ("runs compare abc", "2 to 12 runs"),
        ("runs delete abc", "no run 'abc'"),
        ("runs edit abc", "Say what to change"),
        ("runs export abc out.methodlab", "no run 'abc'"),
        ("runs import missing.methodlab", "No such file"),
        ("runs import .", "Is a directory"),
    ],
)
def test_bad_input_is_named(cli, arguments, cause):
    assert cause in cli(*arguments.split(), status=2)
