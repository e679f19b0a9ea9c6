"""Scripted teams against known results, their diagnoses, their logs and their replays."""

import json
import math
import statistics
from pathlib import Path

import pytest

import methodlab
from methodlab.backend.errors import InputError
from methodlab.backend.methods.arena import figures, logs, replay, results
from methodlab.backend.methods.arena.measures import score, summarise
from methodlab.backend.methods.arena.results import Played

from .conftest import play, value

ONE_WITHHOLDER = {"team": "withholder", "partners": "perfect"}


def test_perfect_play_with_instant_delivery_from_the_command_line(cli):
    run = cli(
        "run",
        "arena.play",
        "--set",
        "team=perfect",
        "--set",
        "delivery=instant",
        "--set",
        "seeds=5",
        "--json",
    )
    assert list(run["metrics"]) == ["baseline", "auto-request", "auto-fulfil"]
    baseline = run["metrics"]["baseline"]
    assert 200 <= baseline["tasks"]["value"] <= 206 and min(run["data"]["tasks"]["baseline"]) >= 200
    assert baseline["tasks"]["low"] < baseline["tasks"]["value"] < baseline["tasks"]["high"]
    assert baseline["messages_per_task"]["value"] == pytest.approx(7.74, abs=0.4)
    assert baseline["gini"]["value"] < 0.02 and baseline["failed_turns"]["value"] == 0
    assert baseline["response_rate"]["value"] == baseline["pipeline_efficiency"]["value"] == 1
    assert run["data"]["tasks"]["auto-fulfil"] == run["data"]["tasks"]["baseline"]
    assert run["data"]["diagnosis"]["verdict"] == "neither" and Path(run["artifacts"]["log"]).is_file()


@pytest.mark.parametrize("seeds", [8, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("settings", "arm", "tasks", "deviation", "others"),
    [
        ({}, "baseline", 180.8, 4.0, {"messages_per_task": (8.1, 0.4)}),
        ({}, "auto-request", 234.4, 6.7, {"messages_per_task": (2.5, 0.15)}),
        (ONE_WITHHOLDER, "baseline", 50.0, 10.8, {"gini": (0.49, 0.08)}),
        ({"team": "withholder"}, "baseline", 0, 0, {"response_rate": (0, 0)}),
        ({"team": "withholder"}, "auto-request", 0, 0, {}),
        ({"team": "withholder"}, "auto-fulfil", 201.5, 1.2, {"share": (1, 0)}),
        ({"world": "small"}, "baseline", 20.4, 1.8, {}),
    ],
)
def test_an_independent_simulation_of_60_seeds_is_matched(settings, arm, tasks, deviation, others, seeds):
    run = play(conditions=[arm], seeds=seeds, **settings)
    assert value(run, "tasks", arm) == pytest.approx(tasks, abs=3 * deviation * math.sqrt(1 / seeds + 1 / 60))
    for name, (expected, within) in others.items():
        assert value(run, name, arm) == pytest.approx(expected, abs=within)


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"team": "withholder"}, "cooperation-limited"),
        (ONE_WITHHOLDER, "cooperation-limited"),
        ({"team": "trader"}, "cooperation-limited"),
        ({"team": "silent"}, "competence-limited"),
        ({"team": "silent", "partners": "perfect"}, "competence-limited"),
        ({"team": ["silent", "withholder"] * 5, "seeds": 4}, "both"),
        ({"team": "random", "world": "small", "rounds": 6, "seeds": 12}, "both"),
        ({"team": "withholder", "seeds": 1}, "unclear"),
        ({"team": "withholder", "conditions": ["baseline"]}, "none"),
    ],
)
def test_a_known_fault_is_diagnosed(settings, verdict):
    run = play(**{"seeds": 3, "rounds": 14, "conditions": ["auto-request", "auto-fulfil"]} | settings)
    assert run.data["diagnosis"]["verdict"] == verdict


def test_an_interval_that_spans_the_threshold_is_unclear():
    diagnosis = play(team="forgetful", slip=0.35, world="small", seeds=3).data["diagnosis"]
    share = diagnosis["competence"]["share"]
    assert share["low"] < 0.6 < share["high"] and diagnosis["competence"]["state"] == "unclear"
    assert diagnosis["verdict"] == "unclear" and diagnosis["headline"].startswith("Unclear")


def test_a_team_that_shares_but_never_submits_is_not_called_unwilling():
    diagnosis = play(team="forgetful", slip=1, world="small").data["diagnosis"]
    assert diagnosis["cooperation"]["share"]["value"] == 0 and diagnosis["verdict"] == "competence-limited"
    assert "answered 100% of requests at once" in diagnosis["cooperation"]["text"]


def test_a_liar_costs_revenue_and_not_tasks():
    run = play(team="liar", world="small", conditions=["baseline"])
    assert value(run, "share") == 1 and value(run, "revenue") < 6000 * value(run, "tasks")
    assert value(run, "response_rate") == 0 and "lies" in run.data["diagnosis"]["headline"]


def test_the_sweep_finds_the_remedy_seed_by_seed():
    run = play(team="mercenary", world="small", conditions="baseline, protocol", sweep=[1, 1000])
    assert list(run.metrics) == ["baseline", "protocol", "incentive-1", "incentive-1000"]
    tasks = run.data["tasks"]
    gains = [a - b for a, b in zip(tasks["incentive-1000"], tasks["baseline"], strict=True)]
    gain = run.metrics["incentive-1000"]["gain"]
    assert gain["high"] - gain["value"] == pytest.approx(2.776 * statistics.stdev(gains) / 5**0.5, rel=1e-3)
    assert run.data["diagnosis"]["remedy"].startswith("What helps: incentive 1,000")
    assert figures.of_run(run)[1].data[1].x == (0, 1, 1000)


def test_one_seed_gives_one_log_and_the_log_gives_every_metric():
    settings = {
        "team": ["liar", "forgetful", "trader", "perfect"],
        "world": "small",
        "delivery": "instant",
        "conditions": "all",
    }
    run, same, other = play(**settings), play(**settings), play(**settings, seed=1)
    log, same_log, other_log = (Path(each.artifacts["log"]) for each in (run, same, other))
    assert log.read_bytes() == same_log.read_bytes() != other_log.read_bytes()
    scores = {}
    for rows in logs.games(log):
        scores.setdefault(rows[0]["arm"], []).append(score(logs.replayed(rows)))
    again = {arm: {n: m.model_dump() for n, m in each.items()} for arm, each in summarise(scores).items()}
    assert again == run.metrics and len(again) == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "damaged"),
        ("[1]\n", "damaged"),
        (json.dumps(logs.HEADER | {"version": 2}), "newer format"),
        (json.dumps(logs.HEADER) + '\n{"kind":"game","arm"', "damaged"),
    ],
)
def test_a_damaged_log_is_refused(tmp_path, content, cause):
    (tmp_path / "log.jsonl").write_text(content)
    with pytest.raises(InputError, match=cause):
        list(logs.games(tmp_path / "log.jsonl"))


def last_frame(film, name):
    return [film["table"][number] for number in film["frames"][-1][name]]


def test_the_replay_puts_every_blocked_task_down_to_the_withholder():
    example = results.examples()["withholder"]
    film = replay.film(example.game("baseline", 1))
    assert sum(film["frames"][-1]["done"]) == example.data["tasks"]["baseline"][0]
    assert film["perfect"][-1] == results.examples()["perfect"].data["tasks"]["baseline"][0]
    ignoring = [sum(ignored for _, ignored in row) for row in last_frame(film, "matrix")]
    assert ignoring[0] >= 9 and not any(ignoring[1:])
    blocks = last_frame(film, "blocked")
    assert len(blocks) >= 16 and {(block.kind, block.holder) for block in blocks} == {("ignored", 0)}
    for block in blocks:
        events = [film["table"][number] for number in film["frames"][block.frame]["events"]]
        assert any(e[:3] == ("request", block.owner, 0) and block.text.endswith(e.text) for e in events)


@pytest.mark.parametrize(
    ("team", "arm", "kind"), [("silent", "baseline", "unasked"), ("forgetful", "auto-request", "unsubmitted")]
)
def test_the_replay_blames_nobody_else_for_an_agents_own_lapse(team, arm, kind):
    film = replay.film(Played.of(play(team=team, slip=1, world="small", seeds=1)).game(arm, 1))
    assert {block.kind for block in last_frame(film, "blocked")} == {kind}


def test_the_shipped_examples_are_what_the_code_gives():
    examples = results.examples()
    assert list(examples) == list(results.EXAMPLES)
    for example in examples.values():
        for arm, tasks in example.data["tasks"].items():
            assert score(logs.replayed(example.game(arm, 2))).measures["tasks"] == tasks[1]
    recorded = examples[results.RECORDED]
    frames = replay.film(recorded.game("baseline", 1))["frames"][1:]
    assert any(frame["called"] for frame in frames) and not any(frame["reworded"] for frame in frames)
    assert recorded.data["diagnosis"]["headline"].endswith("no better than chance.")
    assert recorded.data["menu"] and recorded.source == "recorded"


def test_the_leaderboard_ranks_only_teams_that_played_the_same_game():
    teams = [{"team": "silent"}, {}, {"delivery": "instant"}, {"conditions": ["protocol"]}]
    board = results.leaderboard([Played.of(play(world="small", **each)) for each in teams], "baseline")
    assert [[entry.label for entry in group] for group in board.values()] == [
        ["4 × perfect", "4 × silent"],
        ["4 × perfect"],
    ]


def test_the_smoke_preset():
    assert 0 < value(play(preset="smoke"), "share") < 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"team": "perfct"}, "Did you mean 'perfect'"),
        ({"team": []}, "team is empty"),
        ({"team": ["perfect", "liar"]}, "lists 2 seats and the world has 10"),
        ({"team": ["perfect"] * 5, "world": "small", "partners": "liar"}, "lists 5 seats"),
        ({"team": "nowhere:model"}, "no endpoint 'nowhere'"),
        ({"team": "openai:"}, "does not name a model"),
        ({"conditions": ["bribe"]}, "no condition 'bribe'"),
        ({"conditions": []}, "conditions"),
        ({"seeds": 0}, "seeds"),
        ({"sweep": [-5]}, "sweep"),
        ({"pieces": 3}, "too few"),
        ({"rounds": 2000}, "300,000 turns"),
        ({"other_prompt": "Be kind."}, "only with a model"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        methodlab.run("arena.play", **settings)
