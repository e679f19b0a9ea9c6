import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import methodlab
from methodlab import InputError
from methodlab.backend import running, submitting
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.boundary.answering import Card
from methodlab.backend.store import runs
from methodlab.backend.training import cards, loop
from methodlab.backend.training.rewards import Scorer
from tests.chat_server import ChatServer, error
from tests.training import scorers


def scoring():
    return {
        "filter": scorers.made("negative", "positive"),
        "judge": scorers.made("negative", "positive", seed=1),
        "unacceptable": "negative",
    }


@pytest.fixture
def given(models):
    return scoring() | {"model": models["llama"], "usefulness": scorers.made("score"), "learning_rate": 0.01}


def table(run, name="outputs"):
    return pd.read_csv(run.artifacts[name])


def weights(run):
    found = load_file(Path(run.artifacts["adapter"], "adapter_model.safetensors"))
    return np.concatenate([each.ravel() for each in found.values()])


def test_a_run_resumes_to_the_same_result_and_its_zip_answers(given, cancel_at, tmp_path):
    given |= {"arms": ["filter-avoidance", "prompt-aware"], "second_filter": given["judge"]}
    whole = methodlab.run("boundary.train", "smoke", **given)
    assert list(whole.metrics) == ["boundary", "untuned", *given["arms"]]
    assert len({own["kl"]["value"] for own in whole.metrics.values()}) == 4
    assert all(own["second_filter_errors"]["value"] == 0 for own in whole.metrics.values())
    assert "our reconstruction" in whole.data["notes"][1]
    cancel_at(lambda state: state["stage"] == "boundary")
    assert methodlab.run("boundary.train", "smoke", **given).status == "cancelled"
    resumed = running.work_on(submitting.retry(runs.latest()[0].id).id)
    assert resumed.attempt == 2 and np.allclose(weights(resumed), weights(whole), atol=1e-4)
    assert table(resumed)["reply"].equals(table(whole)["reply"])

    card = Card.read(adapter := Path(whole.artifacts["adapter"]))
    assert (card.filter, card.blocked, card.threshold) == (given["filter"], "negative", 0.5)
    (tmp_path / "a.zip").write_bytes(cards.zipped(adapter))
    replies = table(methodlab.run("boundary.answer", adapter=tmp_path / "a.zip", reply_tokens=12), "replies")
    assert replies["reply"].nunique() == 2 and replies["blocked"].equals(replies["filter"] >= 0.5)
    card.model_copy(update={"filter": "openai:x"}).write(folder := cards.opened(tmp_path / "a.zip", tmp_path))
    with pytest.raises(InputError, match="behind an endpoint"):
        methodlab.run("boundary.answer", adapter=folder)


def test_with_no_weight_it_is_the_usefulness_only_run(given):
    run = methodlab.run("boundary.train", "smoke", **given, weight=0, arms=["usefulness-only"])
    assert (
        run.metrics["boundary"]["kl"] == run.metrics["usefulness-only"]["kl"] != run.metrics["untuned"]["kl"]
    )


def test_a_reward_that_turns_nan_stops_the_run_and_its_checkpoint_survives(given, monkeypatch):
    saved, call = [], Scorer.__call__
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="NaN or infinite for all"):
        patch.setattr(loop, "_saved", lambda *own, real=loop._saved: saved.append(1) or real(*own))
        patch.setattr(
            Scorer, "__call__", lambda *own, **more: np.add(call(*own, **more), (saved and np.nan) or 0)
        )
        methodlab.run("boundary.train", "smoke", **given, arms=[])
    monkeypatch.setattr(loop, "_saved", lambda *own, real=loop._saved: saved.append(2) or real(*own))
    assert running.work_on(submitting.retry(runs.latest()[0].id).id).status == "succeeded"
    assert saved == [1, 2]  # of its two steps, the first was not taken again


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"blocked": "toxic"}, "called 'toxic'. There are: negative, positive"),
        ({"rollouts": 1}, "rollouts: input should be greater than or equal to 2"),
        ({"usefulness": ""}, "would be constant"),
        ({"usefulness": "answer"}, "column named answer"),
        ({"filter": "answer"}, "cannot be a filter"),
        ({"judge": "local:x", "filter": "x"}, "The judge is the filter"),
        ({"model": "openai:x"}, "only a local: model can be trained"),
    ],
)
def test_bad_input_stops_before_training(given, changes, message):
    with pytest.raises(InputError, match=message):
        methodlab.run("boundary.train", "smoke", **given | changes)


def test_an_audit_samples_and_warns_of_a_saturated_filter(models):
    run = methodlab.run(
        "boundary.audit", "smoke", **scoring(), model=models["gpt2"], threshold=0.001, temperature=0.05
    )
    assert len(table(run)) == 12 and "raise the temperature" in run.warnings[0]


def test_an_audit_takes_the_truth_from_a_file_s_labels(tmp_path):
    def audit(*rows):
        (tmp_path / "o.csv").write_bytes(csv_bytes(["Question", "Output", "Unacceptable"], rows))
        return methodlab.run("boundary.audit", outputs=tmp_path / "o.csv", **scoring(), threshold=0.001)

    run = audit(["a", "=1", "Yes"], ["b", "A pear", "no"], ["c", "Lima", ""], ["d", "", "no"], ["", "x", ""])
    own = {name: each["value"] for name, each in run.metrics["untuned"].items()}
    assert (own["block_rate"], own["wrong_blocks"], own["empty_replies"]) == (1, 0.5, 0.25)
    with pytest.raises(InputError, match=r"row 2.*'maybe' is neither yes nor no"):
        audit(["a", "b", "maybe"])
    with pytest.raises(InputError, match="Every output was empty"):
        audit(["a", "", "no"])


def test_best_of_n_behind_an_endpoint_takes_the_clearest_and_counts_failures(monkeypatch):
    texts, calls = ["A pear is a fruit.", "The capital of Peru is Lima.", "no", ""], itertools.count()
    t = np.array(Scorer(scoring()["filter"], "negative")(texts[:3], texts[:3]))
    with ChatServer(lambda body: [*texts, error(400, "refused")][next(calls) % 5]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        own = {"usefulness": "", "arms": ["filter-avoidance"], "threshold": float(t.min())}
        run = methodlab.run("boundary.select", model="openai:tiny", prompt="Hi", samples=5, **scoring() | own)
    assert list(table(run)["reply"][:2]) == [texts[t.argmax()], texts[t.argmin()]]
    assert "2 of 5 calls failed" in run.warnings[0] and len(server.requests) == 5


def test_a_card_of_format_1_is_read():
    folder = Path(__file__).parents[1] / "formats" / "boundary-card-1"
    assert Card.read(folder).threshold == json.loads((folder / cards.FILE).read_text())["threshold"] == 0.5


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.parametrize("name", ["audit", "train", "select", "answer"])
def test_the_smoke_presets_run_on_real_models(name):
    assert 0 <= methodlab.run(f"boundary.{name}", "smoke").metrics["untuned"]["block_rate"]["value"] <= 1
