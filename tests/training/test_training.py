"""On tiny random networks with SmolLM2's tokenizer, in float32."""

from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import AutoPeftModelForCausalLM
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, LlamaConfig

import methodlab
from methodlab.backend import running
from methodlab.backend.experiment import Cancelled, Context
from methodlab.backend.methods.caredio import inputs, outputs
from methodlab.backend.models import devices, hub
from methodlab.backend.models.local import local_model
from methodlab.backend.store import runs, traces
from methodlab.backend.training import examples, loop, lora
from methodlab.backend.training.recipe import Recipe

pytestmark = pytest.mark.model

SIZES = {"vocab_size": 49152, "bos_token_id": 1, "eos_token_id": 2}
CONFIGS = {
    "llama": LlamaConfig(
        hidden_size=16, intermediate_size=32, num_hidden_layers=2, num_attention_heads=2, **SIZES
    ),
    "gpt2": GPT2Config(n_embd=16, n_layer=2, n_head=2, **SIZES),
}
QUICK = {"epochs": 2, "batch": 3, "learning_rate": 0.01, "held_out": 0.25}


@pytest.fixture(scope="module", params=CONFIGS)
def folder(request, tmp_path_factory):
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(CONFIGS[request.param]).save_pretrained(
        made := tmp_path_factory.mktemp("tiny")
    )
    AutoTokenizer.from_pretrained(hub.fetch("HuggingFaceTB/SmolLM2-135M-Instruct")).save_pretrained(made)
    return made


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setenv("METHODLAB_DEVICE", "cpu")
    monkeypatch.setattr(devices, "_cpu_has_bfloat16", lambda: False)


@pytest.fixture
def settings(folder, tmp_path):
    (tmp_path / "pairs.jsonl").write_bytes(outputs.chat_lines(inputs.pairs(None)[0][:8]))
    return {"model": f"local:{folder}", "dataset": tmp_path / "pairs.jsonl", **QUICK}


def made(model):
    texts = [
        ("Hi?", "Yes."),
        ("A much longer question, is it not?", "It is, and so is this answer."),
        ("So?", "No."),
    ]
    return [examples.example(model, [{"role": "user", "content": q}], a, 1024) for q, a in texts]


def test_the_loss_is_transformers_own_on_the_reply_however_the_batch_is_split(folder):
    model = local_model(str(folder))
    batch, network = made(model), lora.with_adapter(model, Recipe(), 0).eval()
    assert model.tokenizer.decode(batch[0].tokens[batch[0].start :]) == "Yes.<|im_end|>"
    reference = sum(
        each.counted
        * network(
            input_ids=torch.tensor([each.tokens]),
            labels=torch.tensor([[-100] * each.start + each.tokens[each.start :]]),
        ).loss
        for each in batch
    ) / sum(each.counted for each in batch)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    for pass_tokens, count in ((16, 3), (4096, 1)):
        parts = list(loop.supervised(network, Recipe(pass_tokens=pass_tokens))(batch))
        assert len(parts) >= count and sum(parts).item() == pytest.approx(reference.item(), rel=1e-5)
        torch.testing.assert_close(
            torch.autograd.grad(sum(parts), trained),
            torch.autograd.grad(reference, trained, retain_graph=True),
        )


def test_a_resumed_run_gives_the_same_adapter_which_peft_and_every_page_can_load(
    settings, folder, monkeypatch
):
    whole = methodlab.run("caredio.align", **settings)
    assert (
        whole.metrics["adapter"]["training_loss"]["value"] < whole.metrics["before"]["training_loss"]["value"]
    )
    checkpoint = Context.checkpoint

    def stopping(context, state, files):
        checkpoint(context, state, files)
        if state["step"] == 3:
            raise Cancelled

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(Context, "checkpoint", stopping)
        stopped = methodlab.run("caredio.align", recompute=True, **settings)
    assert stopped.status == "cancelled"
    resumed = running.work_on(runs.retry(stopped.id).id)
    weights = [
        Path(run.artifacts["adapter"], "adapter_model.safetensors").read_bytes() for run in (whole, resumed)
    ]
    assert weights[0] == weights[1] and traces.curves(resumed.id) == traces.curves(whole.id)

    adapted, base = local_model(f"run:{whole.id}"), local_model(str(folder))
    ids = torch.tensor([base.encode("Keep it.")])
    theirs = (
        -AutoPeftModelForCausalLM.from_pretrained(whole.artifacts["adapter"])(input_ids=ids, labels=ids).loss
        * 2
    )
    assert adapted.score("Keep", [" it."])[0] == pytest.approx(theirs.item(), abs=1e-4)
    assert base.score("Keep", [" it."])[0] != pytest.approx(theirs.item(), abs=1e-4)


def test_the_rate_warms_up_for_a_tenth_then_follows_a_cosine():
    rates = [Recipe(learning_rate=1).rate(step, 20) for step in range(20)]
    assert rates[:3] == [0.5, 1, 1] and rates[11] == pytest.approx(0.5) and 0 < rates[-1] < 0.01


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
    with pytest.raises(methodlab.InputError, match="An adapter needs"):
        hub.fetch(str(tmp_path))
