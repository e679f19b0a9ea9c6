import json

import pytest

import methodlab
from methodlab.backend.methods.lilo.evidence.problems import PROBLEMS
from methodlab.backend.methods.lilo.experiments import BENCHMARK
from methodlab.backend.models.endpoints import save_endpoint
from tests.chat_server import ChatServer, prompt_of

from .scripted import judge


def test_the_smoke_preset_shares_first_batches_and_counts_feedback():
    run = methodlab.run("lilo.benchmark", "smoke")
    assert run.status == "succeeded" and "upper bound" in run.warnings[-1]
    curves = run.data["curves"]
    assert len({tuple(curve[0] for curve in arm) for arm in curves.values()}) == 1
    assert curves["lilo"][0][0] != curves["lilo"][1][0]
    assert {arm: m["feedback_items"]["value"] for arm, m in run.metrics.items()} == {
        "lilo": 0,
        "preferential": 4,
        "true-utility": 4,
        "random": 0,
    }
    best = run.metrics["lilo"]["best_utility"]
    assert best["low"] < best["value"] < best["high"] and run.metrics["lilo"]["label_agreement"]["value"] == 1
    assert "upper bound" in BENCHMARK.figures(run)[0].to_json()
    assert methodlab.run("lilo.benchmark", "smoke", methods=["lilo"]).data["curves"]["lilo"] == curves["lilo"]


def test_chat_models_play_both_sides_and_the_judge_never_sees_the_utility():
    def reply(body):
        if body["model"] == "person":
            return "I want it safer."
        return json.dumps({"choice": "A"}) if "Option A is trial" in prompt_of(body) else judge(body)

    with ChatServer(reply) as server:
        save_endpoint(name="test", base_url=server.url)
        run = methodlab.run(
            "lilo.benchmark",
            "smoke",
            judge="test:judge",
            speaker="test:person",
            methods="lilo,llm-direct,llm-two-step",
            replicates=1,
            batch=3,
            pairs=3,
            votes=2,
        )
    assert run.status == "succeeded", run.error
    heard = {
        name: [json.dumps(body["messages"]) for body in server.requests if body["model"] == name]
        for name in ("judge", "person")
    }
    assert all("your utility" in text for text in heard["person"])
    secret = PROBLEMS["vehicle-piecewise"].briefing.splitlines()[1][:40]
    assert not any("your utility" in text or secret in text for text in heard["judge"])
    assert any("I want it safer." in text for text in heard["judge"])
    assert run.metrics["llm-direct"]["random_fill"]["value"] == pytest.approx(1 / 3)
    assert run.metrics["lilo"]["feedback_items"]["value"] == 5 and run.metrics["lilo"]["tokens"]["value"] > 0


@pytest.mark.model
@pytest.mark.slow
def test_the_builtin_judge_understands_the_scripted_speaker():
    run = methodlab.run("lilo.benchmark", "smoke", judge="builtin", methods=["lilo"], replicates=1)
    assert run.metrics["lilo"]["label_agreement"]["value"] > 0.65  # chance is 0.5, and near-ties count


@pytest.mark.slow
def test_with_exact_labels_lilo_beats_preferential_and_random_search():
    run = methodlab.run("lilo.benchmark", problem="dtlz2-l1", judge="oracle", rounds=8, replicates=5)
    best = {arm: metrics["best_utility"]["value"] for arm, metrics in run.metrics.items()}
    assert best["lilo"] > best["preferential"] and best["lilo"] >= best["random"] + 0.1
