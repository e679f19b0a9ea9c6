import itertools
import json
from contextlib import contextmanager

import pytest
from scipy.stats import spearmanr

from methodlab import InputError, Study
from methodlab.backend.methods.lilo.chat_judge import calls_to_label
from methodlab.backend.models.endpoints import save_endpoint
from tests.chat_server import ChatServer, prompt_of
from tests.serve import free_port

from .conftest import SPEC, ids, rows
from .scripted import judge


@contextmanager
def judged(reply=judge, trials=10, spec=None, **options):
    with ChatServer(reply) as server:
        save_endpoint(name="test", base_url=server.url)
        study = Study.create(
            "chat", {**SPEC, "goal": "Lots of gain.", **(spec or {})}, "test:tiny", **{"pairs": 45, **options}
        )
        study.import_trials(rows(trials))
        yield study, server


def agreement(study):
    ranking = study.ranking()
    return spearmanr(
        [-trial.rank for trial in ranking], [trial.outcomes["gain"] for trial in ranking]
    ).statistic


def verdicts_only(reply):
    return lambda body: (
        reply(body) if "Option A is trial" in prompt_of(body) and "gain" in prompt_of(body) else judge(body)
    )


@pytest.mark.parametrize("options", [{}, {"form": "scalar"}, {"paper": True}])
def test_a_labeller_that_knows_the_utility_recovers_it(options):
    with judged(**options) as (study, server):
        promised = calls_to_label(study._rounds.state())
        assert agreement(study) >= 0.9 and len(server.requests) == promised
        assert study.summary() == "They want gain." and study.understood() == {
            "goal": ["Gain should be high."]
        }
        assert "Fills" not in study.ask(1)[0].reason


def test_reversed_labels_reverse_it():
    with judged(lambda body: judge(body, sign=-1)) as (study, _):
        assert agreement(study) <= -0.9
        assert all(label.reason == f"trial {label.winner} does better." for label in study.labels())


def test_a_labeller_that_always_picks_the_first_is_flagged():
    def first(body):
        return '{"choice": "A"}' if "Option A" in prompt_of(body) else judge(body)

    with judged(first) as (study, _):
        with pytest.warns(
            UserWarning, match="50% of a few obvious pairs right and kept its verdict in only 0%"
        ):
            study.ranking()
        assert {(label.votes_for, label.votes_against) for label in study.labels()} == {(1, 1)}


def test_a_small_budget_still_ranks_every_trial():
    with judged(trials=80, pairs=24) as (study, _):
        assert len(study.ranking()) == 80 and agreement(study) > 0.8 and len(study.labels()) == 24


def test_only_a_change_in_what_the_judge_sees_costs_calls():
    with judged(trials=4) as (study, server):
        order = ids(study.ranking())
        spent = len(server.requests)
        again = Study.open("chat")
        again.ask(1)
        again.prefer(order[-1], order[0])
        assert ids(again.ranking()).index(order[-1]) < ids(again.ranking()).index(order[0])
        assert len(server.requests) == spent
        for change in (
            lambda: again.tell(order[1], {"gain": 0}),
            lambda: again.say("And less b."),
            lambda: again.set_summary("Mine."),
        ):
            change()
            again.ranking()
            assert len(server.requests) > spent
            spent = len(server.requests)
        last = prompt_of(server.requests[-1])
        assert "Mine." in last and "; b = " in last and "; a = " not in last


def test_an_unreadable_verdict_adds_no_row():
    def garbled(body):
        return '{"choice": 2}' if "is trial 1:" in prompt_of(body) else judge(body)

    with judged(verdicts_only(garbled)) as (study, _):
        with pytest.warns(UserWarning, match="18 of 90 verdicts could not be read"):
            assert len(study.ranking()) == 10
        assert len(study.labels()) == 36


def test_unreadable_replies_are_named_and_change_nothing():
    with judged(lambda body: "I like turtles.", trials=3) as (study, _):
        before = study.history()
        with pytest.raises(InputError, match=r"could not be read.*I like turtles"):
            study.ask(2)
        assert study.history() == before


def test_ratings_that_skip_most_trials_are_asked_for_again_and_not_kept():
    lazy = iter(['{"ratings": [{"trial": 1, "probability": 0.5}]}'])
    with judged(
        lambda body: next(lazy, None) or judge(body) if "ratings" in prompt_of(body) else judge(body),
        form="scalar",
        votes=1,
    ) as (study, _):
        assert agreement(study) >= 0.9


def test_a_dead_endpoint_is_named_and_the_data_can_still_leave(tmp_path):
    url = f"http://127.0.0.1:{free_port()}/v1"
    save_endpoint(name="gone", base_url=url)
    study = Study.create("dead", {**SPEC, "goal": "Gain."}, "gone:tiny")
    study.import_trials(rows(3))
    with pytest.raises(InputError, match=url):
        study.ask(1)
    with pytest.warns(UserWarning, match="no ranking"):
        assert len(json.loads(study.export(tmp_path / "out.json").read_text("utf-8"))["trials"]) == 3


def test_the_interview_is_once_a_round_and_keeps_every_answer():
    answers = itertools.count()
    with judged(trials=0) as (study, server):
        for round_ in range(2):
            first, second = study.questions()
            study.answer(first, f"Answer {next(answers)}")
            assert study.questions() == [second]
            for trial in study.ask(2):
                study.tell(trial.id, {"gain": int(trial.id), "cost": round_})
        study.ranking()
        assert (
            "(asked: How much gain is enough?) Answer 0" in (last := prompt_of(server.requests[-1]))
            and "Answer 1" in last
        )


def test_prior_knowledge_lets_the_model_propose_the_first_batch():
    with judged(trials=0, spec={"prior": "Low values work."}) as (study, _):
        trials = study.ask(3)
        assert [trial.parameters for trial in trials[:2]] == [{"a": 2, "b": 2}, {"a": 10, "b": 10}]
        assert "chat model" in trials[0].reason and "Fills" in trials[2].reason
