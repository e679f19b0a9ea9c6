import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import methodlab
from methodlab import InputError, Router
from methodlab.backend.methods.uniscale import figures
from methodlab.backend.methods.uniscale.actions import Action
from methodlab.backend.methods.uniscale.bandit import LinUCB
from methodlab.backend.methods.uniscale.costs import WEIGHTS
from methodlab.backend.methods.uniscale.replay import load
from methodlab.backend.methods.uniscale.router import needs_embedder
from methodlab.backend.methods.uniscale.settings import Replay
from methodlab.backend.methods.uniscale.space import Space
from methodlab.backend.methods.uniscale.stream import Stream, at_random, best_fixed, oracle, play
from methodlab.backend.methods.uniscale.texts import Encoder
from methodlab.backend.store import runs

HARD = "Think hard. " * 9


def replay(log, **settings):
    run = methodlab.run("uniscale.replay", **{"log": log, "orders": 1, "baselines": [], **settings})
    assert run.status == "succeeded", run.error
    return run


def reward(run, arm):
    return run.metrics[arm]["reward"]["value"]


def stream_of(outcomes, objective, kind="length", specialists=False):
    encoder, order = Encoder.fit(kind, outcomes.questions), np.arange(len(outcomes.questions))
    space = Space.fit(outcomes.models, outcomes.actions, encoder, specialists)
    return Stream.of(outcomes, space, encoder(outcomes.questions), order, WEIGHTS[objective])


def learnt(stream):
    return play(stream, LinUCB(stream.space.width, 0.25), at_random(stream, np.random.default_rng(0))[:50])


def read(tmp_path, text, models=None):
    (tmp_path / "log").write_text(text)
    (tmp_path / "models").write_text(models or "")
    return load(Replay(log=tmp_path / "log", models=models and tmp_path / "models"))


def test_cruxeval_gives_its_known_votes_and_rewards(routing):
    outcomes = load(Replay(log=routing / "cruxeval_samples.jsonl", models=routing / "models.csv"))
    right = dict(zip(outcomes.actions, outcomes.correct.sum(0), strict=True))
    assert [
        [right[Action(m, n)] for n in (1, 3, 5, 10)]
        for m in ("phi-2", "gpt-3.5-turbo-0613+cot", "gpt-4-0613+cot")
    ] == [
        [149, 169, 180, 188],
        [313, 339, 348, 356],
        [435, 440, 446, 453],
    ]
    for objective, known in (("cost", [0.536, 0.852, 0.881]), ("quality", [0.501, 0.665, 0.876])):
        stream = stream_of(outcomes, objective)
        fixed, top, own = (
            stream.rewards[np.arange(560), pick(stream)] for pick in (best_fixed, oracle, learnt)
        )
        assert [stream.rewards.mean(), fixed.mean(), top.mean()] == pytest.approx(known, abs=0.001)
        assert own[50:].mean() > known[0] + 0.06


def test_two_kinds_of_question_beat_every_fixed_action_only_with_features(two_kinds):
    run = replay(two_kinds, orders=3)
    assert reward(run, "best-fixed") == pytest.approx(0.8) and reward(run, "oracle") == pytest.approx(0.9)
    assert reward(run, "uniscale") > 0.88 and runs.get(run.id).data["lead"]["low"] > 0
    assert reward(replay(two_kinds, features="none"), "uniscale") < 0.82


def test_specialists_tell_apart_models_of_one_size(tmp_path):
    rows = [f"Poem {n},1,0" if n % 2 else f"Code {n},0,1" for n in range(200)]
    stream = stream_of(
        read(tmp_path, "\n".join(["question,poet-7b,coder-7b", *rows])), "quality", "words", True
    )
    assert (learnt(stream) == oracle(stream))[50:].mean() > 0.95


def test_the_policy_sees_only_the_outcomes_of_its_own_choices(two_kinds):
    stream = stream_of(load(Replay(log=two_kinds)), "quality")
    taken, noise = (np.arange(200), learnt(stream)), np.random.default_rng(1).random(stream.targets.shape)
    noise[taken] = stream.targets[taken]
    assert (learnt(replace(stream, targets=noise)) == taken[1]).all()


def test_every_baseline_runs_and_the_figures_draw(two_kinds, cli):
    run = cli("run", "uniscale.replay", "--set", f"log={two_kinds}", "--set", "orders=1", "--json")
    assert len(run["metrics"]) == 11
    assert all(figure.data for figure in figures.figures(runs.get(run["id"])))
    text = Path(run["artifacts"]["choices"]).read_text()
    assert "Warm-up" in text and "Best expected" in text


def test_drift_and_delay(two_kinds):
    def halves(drift, **more):
        chosen = [c["setting"] for c in runs.get(replay(two_kinds, drift=drift, **more).id).data["choices"]]
        return chosen[:100].count("large-70b ×1"), chosen[100:].count("large-70b ×1")

    assert halves("add-model")[0] == halves("remove-model")[1] == halves("switch-objective")[1] == 0
    assert halves("degrade-model", memory=10)[1] < halves("degrade-model")[1]
    assert (
        reward(replay(two_kinds, delay=200), "uniscale")
        < 0.85
        < reward(replay(two_kinds, delay=5), "uniscale")
    )


def test_a_gap_is_not_a_wrong_answer(tmp_path):
    (tmp_path / "log.csv").write_text(
        "id,prompt,a-1b,b-2b,c-4b\n1,p,yes,yes,\n2,q,error,yes,1\n3,r,,NA,1\n4,s,1,1,1"
    )
    run = replay(tmp_path / "log.csv")
    assert {metrics["accuracy"]["value"] for metrics in run.metrics.values()} == {1}
    assert "Left out 1 question" in run.warnings[0] and "2 gaps, in 2 questions" in run.warnings[1]


def test_the_three_layouts_agree(tmp_path):
    wide = "Question;A;A cost;B;B|total_cost\np;1;0,5;0;2\nq;0;0,5;1;4"
    long = "question,model,correct,cost\np,A,1,0.5\np,B,0,2\nq,A,0,0.5\nq,B,1,4"
    nested = "\n".join(
        json.dumps(
            {
                "question": q,
                "runs": {"A": {"correct": [a], "cost": [0.5]}, "B": {"correct": 1 - a, "cost": b}},
            }
        )
        for q, a, b in (("p", 1, 2), ("q", 0, 4))
    )
    for outcomes in (read(tmp_path, text) for text in (wide, long, nested)):
        assert outcomes.correct.tolist() == [[1, 0], [0, 1]] and outcomes.cost.tolist() == [
            [0.5, 2],
            [0.5, 4],
        ]


def test_samples_are_picked_by_score_and_never_by_verdict(tmp_path):
    rows = [f"{q},m,{right},{score}" for q in "pq" for right, score in ((1, 0.2), (0, 0.9), (1, 0.1))]
    outcomes = read(tmp_path, "\n".join(["question,model,correct,score", *rows]))
    assert outcomes.correct.tolist() == [[1, 0]] * 2 and outcomes.score[0].tolist() == [0.2, 0.9]


@pytest.mark.parametrize(
    ("log", "models", "message"),
    [
        ("question,a,b\np,1,0\nq,7,1\nr,1,1", None, "row 3, column 'a': 7 must be from 0 to 1"),
        ("question,a,b\np,yes,0\nq,maybe,1\nr,no,1", None, "row 3, column 'a': 'maybe' is not"),
        ("question,note\np,x\nq,y", None, "holds no outcomes"),
        ("question,correct,score\np,1,0.5\nq,0,0.1", None, "holds no outcomes"),
        ("question,a,b\np,1,\nq,,1", None, "at least two questions with outcomes"),
        ("question,a,b\np,1,0\nq,0,1", "model,cost\na,1\nb,", "Some models have a cost, but not b"),
        ("question,model,correct\np,a,1\np,b,0", "model,size\na,1", "no row for b"),
        (
            '{"runs":{"a":{"correct":[1]}}}\n{"runs":{"a":{"correct":[1],"answer":[]}}}',
            None,
            "line 2.*as long",
        ),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(tmp_path, log, models, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, log, models)


@pytest.fixture
def router(two_kinds):
    return Router.load(replay(two_kinds).artifacts["policy"])


def test_a_reloaded_policy_decides_alike_and_keeps_learning(router, tmp_path):
    assert [router.choose(q).model for q in ("Add 5.", HARD)] == ["small-1b", "large-70b"]
    router.save(tmp_path / "policy.json")
    copy = Router.load(tmp_path / "policy.json")
    for each in (router, copy):
        each.learn(1, False)  # feedback that arrives after the save
    for _ in range(60):
        choice = router.choose("Add 5.")
        assert choice == copy.choose("Add 5.")
        for each in (router, copy):
            each.learn(choice.id, choice.model == "large-70b")
    assert choice.model == "large-70b"


def test_models_come_and_go_and_the_objective_changes(router):
    before = router.choose(HARD).reason
    router.add_model("mid-4b", cost=4)
    assert router.choose(HARD, without=["mid-4b"]).reason == before
    router.remove_model("large-70b")
    assert router.choose(HARD).model == "mid-4b"
    router.add_model("large-70b")
    router.set_objective("cost")
    assert router.choose(HARD).model == "small-1b"


def test_bad_feedback_or_a_bad_file_changes_nothing(router, tmp_path):
    choice = router.choose("Add 5.")
    for feedback in ({}, {"correct": 2}, {"correct": "yes"}, {"correct": 1, "cost": float("nan")}):
        with pytest.raises(InputError):
            router.learn(choice.id, **feedback)
    router.learn(choice.id, failed=True)
    assert router.choose("Add 5.").reason == choice.reason
    with pytest.raises(InputError, match="No choice"):
        router.learn(choice.id, True)
    with pytest.raises(InputError, match="cannot be written"):
        router.save(tmp_path / "absent" / "policy.json")
    router.save(tmp_path / "bad.json")
    (saved := json.loads((tmp_path / "bad.json").read_text()))["inverse"][0][0] = -1
    for text, message in (
        ("[1", "damaged"),
        (json.dumps(saved), "damaged"),
        ('{"uniscale_policy": 2}', "Upgrade"),
    ):
        (tmp_path / "bad.json").write_text(text)
        with pytest.raises(InputError, match=message):
            Router.load(tmp_path / "bad.json")


@pytest.mark.slow
@pytest.mark.model
def test_embeddings_of_questions_and_actions(two_kinds):
    run = replay(two_kinds, features="embedding", action_text=True)
    assert needs_embedder(Path(run.artifacts["policy"]))
    assert Router.load(run.artifacts["policy"]).choose(HARD).model == "large-70b"
