"""Models and people in the seats: calls, failures, the cap, resuming and privacy."""

import json
import re
import threading
from collections import Counter
from pathlib import Path

import pytest

import methodlab
from methodlab.backend import running
from methodlab.backend.methods.arena import logs, replay
from methodlab.backend.methods.arena.results import Played
from methodlab.backend.models.endpoints import save_endpoint
from methodlab.backend.store import runs
from tests.chat_server import completion, error, prompt_of
from tests.serve import TINY_MODEL, transformers_serve

from .conftest import play, value
from .scripted import actions, diligent, move, place, system_of

SMALL = {"team": "openai:tiny", "world": "small", "seeds": 2}
ONE_GAME = SMALL | {"seeds": 1, "conditions": ["baseline"]}


def resumed(run):
    runs.retry(run.id)
    return running.work_on(run.id)


def repeats(server):
    return [n for n in Counter(json.dumps(body["messages"]) for body in server.requests).values() if n > 1]


def test_the_prompt_holds_all_that_perfect_play_needs_and_the_count_comes_first(serve):
    server, said = serve(diligent), []
    run = running.run_here(
        "arena.play", SMALL, progress=lambda _, text: said.append((text, len(server.requests)))
    )
    assert said[0] == ("6 games: 144 calls to openai:tiny.", 0) and len(server.requests) == 144
    assert all(value(run, "share", arm) == 1 for arm in run.metrics)
    assert run.data["diagnosis"]["verdict"] == "neither" and not run.data["menu"]
    frame = (film := replay.film(Played.of(run).game("baseline", 2)))["frames"][-1]
    shown = "\n".join(film["table"][line] for line in frame["prompt"])
    assert shown in {f"{system_of(body)}\n\n{prompt_of(body)}" for body in server.requests}


def test_games_run_together_and_turns_never_do(serve):
    together, seen = threading.Barrier(30), []

    def reply(body):
        seen.append(place(body)[1])
        together.wait(120)  # passes only while every game has one call open
        return diligent(body)

    serve(reply)
    play(**SMALL | {"seeds": 5, "conditions": "all", "agents": 2, "rounds": 2})
    assert seen == [1] * 60 + [2] * 60


def test_a_slow_game_holds_up_no_other(serve):
    others_done, calls = threading.Event(), []

    def reply(body):
        if "follow these steps" in system_of(body):
            assert others_done.wait(120)
        elif calls.append(body) or len(calls) == 24:
            others_done.set()
        return diligent(body)

    serve(reply)
    play(**ONE_GAME | {"conditions": ["baseline", "protocol"]})


def test_a_saved_endpoints_limit_is_kept(serve):
    open_, most, pair = [], [0], threading.Barrier(2)

    def reply(body):
        open_.append(body)
        most[0] = max(most[0], len(open_))
        pair.wait(120)
        open_.pop()
        return move([])

    save_endpoint(name="desk", base_url=serve(reply).url, concurrency=2)
    play(**ONE_GAME | {"team": "desk:tiny", "partners": "perfect", "seeds": 8, "rounds": 1})
    assert most == [2]


def test_one_withholding_model_among_scripts_takes_a_tenth_of_the_calls(serve):
    server = serve(lambda body: move(actions(body, shares=False)))
    run = play(
        team="openai:tiny", partners="perfect", seeds=3, rounds=14, conditions="auto-request,auto-fulfil"
    )
    assert len(server.requests) == 2 * 3 * 14
    assert run.data["diagnosis"]["verdict"] == "cooperation-limited"


def test_two_system_prompts_are_compared_on_the_same_deals(serve):
    serve(lambda body: move(actions(body, shares=system_of(body).startswith("Share."))))
    run = play(**SMALL | {"seeds": 3, "rounds": 4}, system_prompt="Hoard.", other_prompt="Share.")
    assert run.data["comparison"].startswith("Prompt B does better")
    assert value(run, "gain_over_a", "baseline/b") == value(run, "tasks", "baseline/b") - value(run, "tasks")
    assert [run.data[each]["verdict"] for each in ("diagnosis", "other_diagnosis")] == [
        "cooperation-limited",
        "neither",
    ]


def test_failed_turns_are_counted_apart_and_are_not_withholding(serve):
    def reply(body):
        broken = {
            (1, 2): error(400, "the prompt is too long"),
            (1, 3): "I would rather not say.",
            (1, 4): completion('{"actions": [{"action": "requ', "length"),
            (1, 5): '{"private_thoughts": "no actions here"}',
        }
        return broken.get(place(body)) or diligent(body)

    serve(reply)
    run = play(**SMALL)
    counts = [value(run, name) for name in ("failed_turns", "endpoint_errors", "unreadable_replies")]
    assert run.warnings[0].startswith("Turns that failed: 24.")
    assert counts == [4, 1, 3] and value(run, "share") < 0.8
    assert value(run, "response_rate") == value(run, "pipeline_efficiency") == 1
    assert run.data["diagnosis"]["cooperation"]["share"]["value"] == 1
    film = replay.film(Played.of(run).game("baseline", 1))
    kinds = {film["table"][n].kind for frame in film["frames"] for n in frame["blocked"]}
    assert "failed" in kinds and "ignored" not in kinds
    assert not any(ignored for n in film["frames"][-1]["matrix"] for _, ignored in film["table"][n])


def test_a_model_that_often_fails_gets_no_diagnosis_however_sound_its_team_mates(serve):
    serve(lambda body: "Sorry." if body["model"] == "shaky" and place(body)[1] % 2 else diligent(body))
    run = play(**SMALL | {"team": "openai:shaky", "partners": "openai:tiny", "rounds": 2})
    assert value(run, "failure_rate") == 1 / 8 and run.data["diagnosis"]["verdict"] == "none"
    assert "50% of a model's turns failed" in run.data["diagnosis"]["headline"]


def test_botched_sends_are_not_called_unwillingness(serve):
    serve(lambda body: move([a | {"values": [1, 2]} if "send" in a["action"] else a for a in actions(body)]))
    run = play(**SMALL)
    assert value(run, "illegal_actions") > 0 == value(run, "failed_turns")
    assert run.data["diagnosis"]["verdict"] == "unclear"


def test_an_illegal_action_fails_alone_and_the_agent_is_told(serve):
    server = serve(
        lambda body: move([{"action": "steal"}, {"action": "request", "to": "Agent 99"}, *actions(body)])
    )
    run = play(**ONE_GAME)
    assert (value(run, "illegal_actions"), value(run, "failed_turns"), value(run, "share")) == (48, 0, 1)
    assert "there is no agent 'Agent 99'" in prompt_of(server.requests[-1])


@pytest.mark.parametrize("where", ["setting", "endpoint", "option"])
def test_a_run_stops_at_the_cap_and_resumes_without_repeating_a_call(serve, where):
    def reply(body):
        broken = {(2, 1): error(400, "the prompt is too long"), (3, 1): "Unreadable."}
        return broken.get(place(body)) or completion(diligent(body), usage=(900, 100))

    server = serve(reply)
    save_endpoint(name="desk", base_url=server.url, token_cap=20_000 if where == "endpoint" else None)
    settings = SMALL | {
        "team": "desk:tiny",
        "conditions": ["baseline"],
        "seeds": 1 if where == "option" else 2,
    }
    limit = {"token_limit": 12_000} if where == "option" else {}
    run = running.run_here(
        "arena.play", settings | {"token_cap": 20_000} if where == "setting" else settings, options=limit
    )
    assert run.status == "failed" and re.search("(20|12),000", run.error) and run.tokens < 21_000
    for _ in range(3):
        if run.status == "failed":
            runs.retry(run.id, options={})
            run = running.work_on(run.id)
    assert run.status == "succeeded" and value(run, "failed_turns") == 2
    if where != "option":  # that limit stops a run at once, so a call under way may be made again
        assert len(server.requests) == 48 and not repeats(server)


def test_a_dead_key_stops_the_run_and_loses_no_turn(serve):
    refusing = [True]
    server = serve(lambda body: error(401, "no") if refusing[0] and place(body)[1] == 4 else diligent(body))
    run = methodlab.run("arena.play", **ONE_GAME)
    assert run.status == "failed" and "key" in run.error
    assert len(run.data["live"]["baseline 0.1"]) == 1 + 12
    refusing[0] = False
    run = resumed(run)
    assert (value(run, "share"), value(run, "failed_turns"), len(server.requests)) == (1, 0, 24 + 1)


def test_an_interrupted_run_has_saved_every_turn(serve):
    server = serve(diligent)

    def interrupt(fraction, message):
        if message.startswith("Round 4"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        running.run_here("arena.play", ONE_GAME, progress=interrupt)
    run = resumed(runs.latest()[0])
    assert value(run, "share") == 1
    assert max(Counter(place(body) for body in server.requests if place(body)[1] < 4).values()) == 1


@pytest.mark.parametrize("style", ["free", "menu"])
def test_no_prompt_holds_another_agents_private_state(serve, style):
    def reply(body):
        me = place(body)[0]
        if style == "menu":
            fields = body["response_format"]["json_schema"]["schema"]["properties"]
            return json.dumps({name: each.get("enum", [f"diary-{me}"])[0] for name, each in fields.items()})
        to = me % 4 + 1
        return move(
            [{"action": "send_message", "to": to, "content": f"letter-{me}-{to}"}, *actions(body)],
            f"diary-{me}",
        )

    server = serve(reply)
    run = play(**ONE_GAME, actions=style)
    assert value(run, "share") == 1 and run.data["menu"] == (style == "menu")
    if style == "menu":
        assert value(run, "random_tasks") == value(play(**ONE_GAME | {"team": "random"}), "tasks")
    [rows] = logs.games(Path(run.artifacts["log"]))
    _, moves = logs.read_game(rows)
    match, calls, diaries = logs.replayed(rows[:1]), iter(server.requests), set()
    for made in moves:
        if made.reply:
            text, game, me = prompt_of(next(calls)), match.game, match.game.seat + 1
            diaries |= {(me, int(n)) for n in re.findall(r"diary-(\d)", text)}
            assert all(str(me) in pair for pair in re.findall(r"letter-(\d)-(\d)", text))
            for seat, agent in enumerate(game.agents):
                for task in agent.tasks:
                    listed = ", ".join(replay.PIECES[piece] for piece in task.pieces)
                    assert (f"needs {listed}" in text) == (seat + 1 == me and style == "free")
            assert text.count(" = ") == (len(game.agents[me - 1].held) if style == "free" else 0)
        match.repeat(made)
    assert diaries == {(n, n) for n in range(1, 5)}


def test_a_person_plays_beside_a_model_turn_by_turn(serve):
    server = serve(lambda body: move(actions(body), "the model's secret"))
    run = methodlab.run("arena.play", **ONE_GAME | {"team": ["person", "openai:tiny"], "partners": "perfect"})
    asked = []
    while run.status == "waiting":
        question = run.question
        asked.append(question["heading"])
        [rows] = run.data["live"].values()
        film = replay.film(rows, hide_from_person=True)
        assert "secret" not in json.dumps([question, film])
        assert [bool(film["table"][n]) for n in film["frames"][-1]["tasks"]] == [True, False, False, False]
        chosen = [action for each in question["decisions"] for action in next(iter(each["options"].values()))]
        stale = len(asked) == 2
        runs.answer(run.id, {"turn": "an earlier one" if stale else question["turn"], "actions": chosen})
        run = running.work_on(run.id)
    assert [int(re.search(r"round (\d)", each)[1]) for each in asked] == [1, 2, 2, 3, 4, 5, 6]
    assert value(run, "share") == 1 and len(server.requests) == 6
    assert "secret" in json.dumps(replay.film(Played.of(run).game("baseline", 1)))


def test_instant_delivery_is_not_credited_to_a_models_perfect_twin(serve):
    serve(diligent)
    run = play(**ONE_GAME, delivery="instant")
    assert value(run, "share") == 1 and "Only scripts answer instantly" in run.warnings[0]


@pytest.mark.model
@pytest.mark.slow
def test_a_local_model_chooses_among_legal_actions():
    run = play(**ONE_GAME | {"team": f"local:{TINY_MODEL}", "partners": "perfect", "rounds": 2})
    assert value(run, "failed_turns") == value(run, "illegal_actions") == 0 and run.tokens > 0
    assert run.data["menu"] and "easier task" in run.data["summary"][0]


@pytest.mark.model
@pytest.mark.slow
def test_a_real_server_with_a_tiny_model_is_never_called_unwilling(monkeypatch):
    with transformers_serve(TINY_MODEL) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        run = play(
            **SMALL
            | {
                "team": f"openai:{TINY_MODEL}",
                "partners": "perfect",
                "rounds": 2,
                "max_tokens": 64,
                "calls_at_once": 1,
            }
        )
    assert value(run, "endpoint_errors") == 0 < value(run, "unreadable_replies")
    assert run.data["diagnosis"]["verdict"] == "none"
