"""Whole runs, their resumption, and the models that they leave."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

import methodlab
from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.experiment import Cancelled, Context
from methodlab.backend.methods.gram import checkpoints, descent, figures, networks, storing
from methodlab.backend.methods.gram.modules import Routed
from methodlab.backend.methods.gram.settings import PRETRAINED, Train
from methodlab.backend.store import runs, traces
from tests.conftest import ROOT
from tests.models.tiny import tiny_model

from .conftest import TINY, batch, notes

KEPT = ROOT / "tests" / "formats" / "gram-model-1"


def weights(run):
    return {file.name: file.read_bytes() for file in Path(run.artifacts["model"]).glob("*.safetensors")}


def loss(run, arm, name):
    return run.metrics[arm][f"{name}_loss"]["value"]


def test_a_module_learns_its_topic_and_little_else(write):
    settings = {"steps": 120, "batch": 4, "width": 32, "module_width": 32, "learning_rate": 0.01, "spread": 0}
    settings |= {"baselines": "dense,unlearned", "unlearn_steps": 20, "unlearn_rate": 0.01}
    run = methodlab.run("gram.train", **TINY | settings | {"corpus": write(notes(40))})
    for switch in run.data["switches"]:
        own, other = (switch["rises"][switch[which]]["value"] for which in ("topic", "other"))
        assert own > max(0.1, other)
    assert loss(run, "gram", "forget") > loss(run, "dense", "forget") + 0.3
    assert loss(run, "gram", "relearned") < loss(run, "gram", "forget")
    unlearned = {name: each["value"] for name, each in run.metrics["unlearned"].items()}
    assert unlearned["forget_gap"] > max(0.1, unlearned["core_gap"])
    assert run.metrics["dense"]["core_ratio"]["value"] == 1 and len(figures.train_figures(run)) == 6


@pytest.mark.slow
def test_the_test_texts_change_no_weight_and_no_choice(write):
    rows = [row | {"split": "train" if n % 5 else "test"} for n, row in enumerate(notes())]
    others = [row | {"text": row["text"][::-1]} if row["split"] == "test" else row for row in rows]
    one, other = (methodlab.run("gram.train", **TINY | {"corpus": write(each)}) for each in (rows, others))
    assert weights(one) == weights(other) and one.data["relearning"] == other.data["relearning"]
    assert loss(one, "gram", "core") < loss(other, "gram", "core")


def test_a_run_cancelled_within_and_between_arms_ends_the_same(write, monkeypatch):
    settings = TINY | {"corpus": write(notes()), "accumulate": 2, "hidden_labels": 0.2, "steps": 10}
    settings["baselines"] = [*TINY["baselines"], "lora"]
    whole = methodlab.run("gram.train", **settings)
    stops, taken = ["GRAM: step 4 of", "dense: unlearning", "filtered: step 1 of", "adapter for cooking"], []
    progress = Context.progress

    def interrupted(context, fraction, message):
        taken.extend([message] * (": step" in message))
        if stops and stops[0] in message:
            stops.pop(0)
            raise Cancelled
        progress(context, fraction, message)

    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    monkeypatch.setattr(Context, "progress", interrupted)
    run = methodlab.run("gram.train", **settings)
    while run.status == "cancelled":
        run = running.work_on(runs.retry(run.id).id)
    assert run.attempt == 5 and len(taken) == len(set(taken)) == 30
    assert weights(run) == weights(whole) and len(weights(run)) == 3
    assert loss(run, "lora", "retain") < loss(run, "lora", "forget") == loss(run, "filtered", "forget")
    assert run.metrics == whole.metrics and traces.curves(run.id) == traces.curves(whole.id)


def test_a_nan_names_its_step_and_the_checkpoint_survives(write, monkeypatch, home):
    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    with pytest.raises(InputError, match=r"no longer finite at step [2-9] of the model 'GRAM'"):
        methodlab.run("gram.train", **TINY | {"corpus": write(notes()), "learning_rate": 1e12, "steps": 200})
    (kept,) = (home / "runs").rglob("training.safetensors")
    assert all(each.isfinite().all() for name, each in load_file(kept).items() if name.endswith("/value"))


@pytest.mark.parametrize("family", ["new", "llama", "gpt2", "gpt_neox", "qwen3", "gemma2"])
def test_an_export_reproduces_the_masked_logits_without_the_withheld_module(tmp_path, family):
    if family == "new":
        core = networks.build(Train(**TINY), None, 300, 0, 0).core
    else:
        core = tiny_model(tmp_path / "base", family)
    network = Routed(core, 3, 8).eval()
    for parameter in network.topics.parameters():
        parameter.data.normal_(std=0.2)
    for parameter in network.trained([1], False):
        parameter.data.fill_(torch.nan)
    network.dense(levels := {0: 1.0, 1: 0.0, 2: 0.4}).save_pretrained(tmp_path / "out")
    plain = AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    expected = network(batch(0), levels).logits
    torch.testing.assert_close(plain(batch(0)).logits, expected, atol=1e-5, rtol=1e-5)
    assert (expected - network(batch(0), {}).logits).abs().max() > 0.01
    assert all(each.isfinite().all() for each in load_file(tmp_path / "out" / "model.safetensors").values())


@pytest.mark.parametrize("family", [pytest.param("llama", marks=pytest.mark.slow), "gpt2"])
def test_a_pretrained_model_starts_unchanged_and_goes_on(tmp_path, write, family):
    base = tiny_model(tmp_path / "base", family)
    settings = TINY | {"corpus": write(notes()), "model": f"local:{tmp_path / 'base'}", "baselines": []}
    start = networks.build(Train(**settings), tmp_path / "base", 0, 2, 0).eval()
    assert torch.equal(start(batch(0), {0: 1, 1: 1}).logits, base(batch(0)).logits)
    run = methodlab.run("gram.train", **settings | {"relearn_steps": 0, "steps": 24, "module_rate": 0.1})
    assert PRETRAINED in run.warnings
    assert loss(run, "gram", "retain") < loss(run, "gram", "forget") < loss(run, "untouched", "forget")


def test_logits_with_a_large_offset_keep_their_precision(tmp_path):
    network = Routed(tiny_model(tmp_path, "gpt2"))
    network.core.transformer.ln_f.bias[0] = 100
    network.core.lm_head.weight[:, 0] = 10
    exact = network(batch(0)[:, :-1], {}).logits.flatten(0, 1)
    assert exact.min() > 900
    assert (
        descent.logits_of(network, batch(0), {}).log_softmax(-1) - exact.log_softmax(-1)
    ).abs().max() < 0.5


def test_a_model_that_cannot_take_modules_is_refused(tmp_path, write):
    tiny_model(tmp_path / "base", "bloom")
    run = methodlab.run(
        "gram.train", **TINY | {"corpus": write(notes()), "model": f"local:{tmp_path / 'base'}"}
    )
    assert run.status == "failed" and "cannot be added to a 'bloom' model" in run.error


def test_a_model_of_format_1_is_sampled_scored_and_exported():
    asked = {"model": KEPT, "prompt": "To cook the", "temperature": 0, "tokens": 40, "samples": 1}
    run = methodlab.run("gram.sample", profile={"Cooking": 0.5}, **asked)
    kept = [json.loads(line) for line in (KEPT.parent / "gram-samples-1.jsonl").read_text().splitlines()]
    now = [json.loads(line) for line in Path(run.artifacts["samples"]).read_text().splitlines()]
    assert now == [each | {"methodlab_format": 1} for each in kept]

    folder = Path(methodlab.run("gram.export", model=KEPT, profile={"cooking": 0.5}).artifacts["model"])
    profile = json.loads((KEPT.parent / "gram-profile-1.json").read_text()) | {"methodlab_format": 1}
    assert json.loads((folder / "gram-profile.json").read_text()) == profile
    assert not list(folder.glob("module*"))
    tokenizer, plain = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)
    tokens = torch.tensor([[tokenizer.eos_token_id, *tokenizer("To cook the")["input_ids"]]])
    scored = run.metrics["profile"]["prompt_loss"]["value"]
    assert plain(tokens, labels=tokens).loss.item() == pytest.approx(scored, abs=0.02)
    written = plain.generate(tokens, max_new_tokens=4, do_sample=False)[0, tokens.shape[1] :]
    assert kept[1]["text"].startswith(tokenizer.decode(written))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("gram.json", "[]", "no readable gram.json"),
        ("gram.json", '{"format": 2}', "has format 2"),
        ("module-1.safetensors", "cut", "module-1.safetensors"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, file, content, cause):
    (shutil.copytree(KEPT, tmp_path / "model") / file).write_text(content)
    with pytest.raises(InputError, match=cause):
        storing.load(tmp_path / "model")


def test_an_unknown_topic_is_not_exported_as_if_it_were_off():
    with pytest.raises(InputError, match="no topic 'cookin'"):
        methodlab.run("gram.export", model=KEPT, profile="cookin")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gram.train", "gram.plan", "gram.sample", "gram.export"])
def test_the_smoke_presets_run(name):
    run = methodlab.run(name, "smoke")
    assert run.status == "succeeded" and run.data["summary"]


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"])
def test_a_real_model_is_trained_sampled_and_exported(write, name):
    settings = {"corpus": write(notes()), "model": f"local:{name}", "baselines": [], "relearn_steps": 0}
    run = methodlab.run("gram.train", **TINY | settings | {"module_width": 64})
    assert loss(run, "gram", "retain") < loss(run, "gram", "forget")
    sampled = methodlab.run(
        "gram.sample", run=run.id, profile="cooking", prompt="To cook", tokens=20, samples=1
    )
    assert sampled.data["samples"]["profile"]["texts"][0].strip()
    exported = methodlab.run("gram.export", run=run.id, profile="cooking")
    assert exported.metrics["profile"]["logit_difference"]["value"] < 1e-2
