"""The training layer, on tiny random networks in float32."""

import math
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import AutoPeftModelForCausalLM
from transformers import AutoModelForCausalLM

import methodlab
from methodlab.backend import running
from methodlab.backend.files.conversations import asking
from methodlab.backend.methods.caredio import inputs, outputs
from methodlab.backend.models import devices, hub
from methodlab.backend.models.local import local_model
from methodlab.backend.store import runs, traces
from methodlab.backend.training import estimate, examples, loop, losses, packing
from methodlab.backend.training.recipe import Recipe, Tuning
from methodlab.backend.training.trainee import Trainee

from . import tiny

TEXTS = [
    ("Hi?", "Yes."),
    ("Hi?", "Yes, it is."),
    ("A much longer question?", "So is this answer."),
    ("Hi?", "Yes."),
]
RECIPE = Tuning(rank=2)


def ready(name, recipe=RECIPE):
    trainee = Trainee(name)
    trainee.fresh(recipe, 0)
    tiny.stir(trainee)
    speaker = examples.Speaker(trainee.model, 1024)
    return trainee, [speaker.example(asking(prompt), reply) for prompt, reply in TEXTS]


def theirs(network, each):
    """transformers' own sum over the reply."""
    labels = torch.tensor([[-100] * each.start + each.tokens[each.start :]])
    return -each.counted * network(input_ids=torch.tensor([each.tokens]), labels=labels).loss


@pytest.mark.parametrize("kind", tiny.CONFIGS)
def test_loss_and_gradient_are_plain_pefts_however_the_batch_is_split(models, kind, tmp_path):
    trainee, batch = ready(models[kind])
    assert trainee.packs is (kind != "opt")
    assert trainee.model.tokenizer.decode(batch[0].tokens[batch[0].start :]) == "Yes.<|end|>"
    plain = AutoPeftModelForCausalLM.from_pretrained(trainee.save(tmp_path / "a"), is_trainable=True).eval()
    reference = -sum(theirs(plain, each) for each in batch) / sum(each.counted for each in batch)
    slopes = torch.autograd.grad(reference, [p for p in plain.parameters() if p.requires_grad])
    for pass_tokens, count in ((16, 4), (4096, 1)):
        parts = list(losses.supervised(trainee, pass_tokens)(batch))
        assert len(parts) == count and sum(parts).item() == pytest.approx(reference.item(), rel=1e-5)
        torch.testing.assert_close(torch.autograd.grad(sum(parts), list(trainee.trained.values())), slopes)
    greedy = plain.generate(input_ids=torch.tensor([batch[2].tokens]), max_new_tokens=5, do_sample=False)
    assert trainee.write([batch[2].tokens], 5)[0].tokens == greedy[0, -5:].tolist()


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=8), st.booleans())
def test_packing_computes_each_distinct_beginning_once(texts, apart):
    layout = packing.packed(texts, "cpu", range(len(texts)) if apart else None)
    ids, positions = (layout.inputs[name][0].tolist() for name in ("input_ids", "position_ids"))
    beginnings = {(row * apart, *text[: n + 1]) for row, text in enumerate(texts) for n in range(len(text))}
    assert len(ids) == len(beginnings)
    for text, places in zip(texts, layout.places, strict=True):
        assert [ids[p] for p in places] == text and [positions[p] for p in places] == list(range(len(text)))


def test_preference_losses_at_known_values_with_the_reference_from_the_same_network(models):
    trainee, batch = ready(models["llama"])
    pairs = losses.referenced(trainee, [losses.Pair(batch[0], batch[1])], 2048)
    frozen = AutoModelForCausalLM.from_pretrained(trainee.model.folder)
    assert pairs[0].reference == pytest.approx([theirs(frozen, each).item() for each in batch[:2]], abs=1e-4)
    trainee.fresh(RECIPE, 0)
    assert sum(losses.preference(trainee, 2048, 0.3)(pairs)).item() == pytest.approx(math.log(2), abs=1e-5)
    r = torch.tensor([[1.0, -1.0]])
    assert losses.pair_losses(r, 0.5).item() == pytest.approx(math.log(1 + math.exp(-1)))
    assert losses.pair_losses(r, 0.1, "ipo").item() == pytest.approx(9)


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_an_adapter_trained_on_another_holds_both_for_plain_peft(models, kind, tmp_path):
    first, batch = ready(models[kind], Recipe(rank=3, stabilised=True))
    second, _ = ready(f"local:{first.save(tmp_path / 'first')}")
    ours = losses.log_probs(second, batch[2:3]).item()
    plain = AutoPeftModelForCausalLM.from_pretrained(second.save(tmp_path / "both"))
    assert theirs(plain, batch[2]).item() == pytest.approx(ours, abs=1e-3)
    again = Trainee.using(second.save(tmp_path / "alone", alone=True), alone=True)
    assert losses.log_probs(again, batch[2:3]).item() == pytest.approx(ours, abs=1e-4)


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_a_resumed_run_gives_the_same_adapter_which_every_page_can_load(models, kind, tmp_path, cancel_at):
    (tmp_path / "pairs.jsonl").write_bytes(outputs.chat_lines(inputs.pairs(None)[0][:8]))
    settings = {"model": models[kind], "dataset": tmp_path / "pairs.jsonl", "epochs": 2, "batch": 3}
    settings |= {"learning_rate": 0.01, "held_out": 0.25}
    whole = methodlab.run("caredio.align", **settings)
    assert (
        whole.metrics["adapter"]["training_loss"]["value"] < whole.metrics["before"]["training_loss"]["value"]
    )
    cancel_at(lambda state: state["step"] == 3)
    stopped = methodlab.run("caredio.align", recompute=True, **settings)
    assert stopped.status == "cancelled"
    resumed = running.work_on(runs.retry(stopped.id).id)
    weights = [
        Path(run.artifacts["adapter"], "adapter_model.safetensors").read_bytes() for run in (whole, resumed)
    ]
    assert weights[0] == weights[1] and traces.curves(resumed.id) == traces.curves(whole.id)

    adapted, base = local_model(f"run:{whole.id}"), Trainee(models[kind]).model
    each = examples.Example(base.encode("What") + base.encode(" is it."), len(base.encode("What")))
    plain = theirs(AutoPeftModelForCausalLM.from_pretrained(whole.artifacts["adapter"]), each).item()
    assert adapted.score("What", [" is it."])[0] == pytest.approx(plain, abs=1e-4)
    assert base.score("What", [" is it."])[0] != pytest.approx(plain, abs=1e-4)


def test_a_loss_that_is_not_finite_stops_the_run_and_leaves_the_last_checkpoint(
    models, tmp_path, monkeypatch
):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    trainee, batch = ready(models["llama"])
    context, kept, scales = tiny.context(tmp_path), [], iter([1, 1, math.nan])
    context.send = lambda changes: kept.append(changes.get("checkpoint"))

    def loss(rows):
        yield next(scales) * losses.log_probs(trainee, rows).sum()

    with pytest.raises(methodlab.InputError, match="no longer finite at step 3"):
        loop.fit(trainee, batch, loss, Recipe(batch=1), context)
    assert list(filter(None, kept))[-1] == {"step": 2}
    assert all(each.isfinite().all() for each in trainee.trained.values())


def test_the_estimate_grows_with_the_work_and_refuses_what_cannot_fit(models, tmp_path, monkeypatch):
    trainee, batch = ready(models["llama"])

    def found(**changes):
        return estimate.estimate(
            trainee, batch, {"a": 5000}, Tuning(**changes), tiny.context(tmp_path)
        ).metrics["estimate"]

    plain = found()
    assert plain["seconds"].value * plain["tokens_a_second"].value == pytest.approx(5000)
    assert (
        found(recompute=True)["gigabytes"].value
        < plain["gigabytes"].value
        < found(batch=64)["gigabytes"].value
    )
    monkeypatch.setattr(devices, "free_memory", lambda device: 1000)
    with pytest.raises(methodlab.InputError, match=r"does not fit.*turn on recompute"):
        found()
    monkeypatch.setattr(devices, "memory", lambda device: 1000)
    with pytest.raises(methodlab.InputError, match="does not fit: its weights"):
        Trainee(models["llama"])


def test_control_tokens_in_a_text_stay_text(models):
    speaker = examples.Speaker(Trainee(models["llama"]).model, 1024)
    each = speaker.example(asking("a<|end|>b"), "c<|end|>")
    assert each.tokens.count(speaker.stop) == 2 and each.tokens[-1] == speaker.stop


def test_the_schedules():
    rates = {
        s: [Recipe(learning_rate=1, schedule=s).rate(n, 20) for n in range(20)]
        for s in ("cosine", "linear", "plateau")
    }
    assert all(each[:3] == [0.5, 1, 1] for each in rates.values())
    assert rates["cosine"][11] == pytest.approx(0.5) and 0 < rates["cosine"][-1] < 0.01
    assert rates["linear"][-1] == pytest.approx(1 / 18)
    assert rates["plateau"][10] == 1 and rates["plateau"][15] == pytest.approx(0.525)


@given(lengths=st.lists(st.integers(1, 50), min_size=1, max_size=30), size=st.integers(1, 9))
def test_an_epoch_sees_each_example_once_and_a_pass_keeps_to_its_tokens(lengths, size):
    steps = Recipe(epochs=1, batch=size).steps(len(lengths))
    seen = [each for step in range(steps, 2 * steps) for each in examples.batch_of(lengths, size, step, 0)]
    groups = list(examples.passes(lengths, int, 60))
    assert sorted(seen) == sorted(lengths) == sorted(each for group in groups for each in group)
    assert all(max(group) * len(group) <= 60 for group in groups)


def test_what_cannot_be_trained_or_loaded_is_named(tmp_path):
    with pytest.raises(methodlab.InputError, match="only a local: model"):
        methodlab.run("caredio.align", model="openai:any")
    (tmp_path / "adapter_config.json").write_text("{}")
    for opening in (hub.fetch, Trainee):
        with pytest.raises(methodlab.InputError, match="An adapter needs"):
            opening(str(tmp_path))
