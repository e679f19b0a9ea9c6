"""The batching engine against transformers itself, on small networks with random weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.models import attention, devices, engine
from methodlab.backend.models.drafts import Draft
from methodlab.backend.models.linears import Int8
from methodlab.backend.models.local import LocalModel
from methodlab.backend.models.plain_engine import PlainEngine
from tests.models import tiny

STORY = "Once upon a time there was a long beginning that many texts had in common. "
PAIRS = [
    (STORY, "The end."),
    (STORY, "The middle, which goes on for a good while longer than the end."),
    (STORY + "And", "?"),
    ("Unrelated", " text"),
    (STORY, "The end."),
]
UNKNOWN = ["bloom", "gemma2", "mamba"]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    return tiny.tiny_model(folder), LocalModel(folder, "cpu", "float32")


def expected(plain, model, pairs):
    return np.concatenate([tiny.log_likelihoods(plain, *map(model.encode, pair)) for pair in pairs])


def written(model, drafts):
    for _ in model.write(drafts):
        pass
    return [draft.tokens for draft in drafts]


def samples(model, count, length=30):
    return [Draft(model.encode(STORY), length, temperature=1, seed=seed) for seed in range(count)]


@pytest.mark.parametrize("family", [*sorted(engine.FAMILIES), *UNKNOWN])
def test_each_architecture_scores_and_writes_as_transformers_does(family, tmp_path):
    plain, model = tiny.tiny_model(tmp_path, family), LocalModel(tmp_path, "cpu", "float32")
    assert isinstance(model.engine(), PlainEngine) == (family in UNKNOWN)
    assert np.concatenate(model.log_likelihoods(PAIRS)) == pytest.approx(
        expected(plain, model, PAIRS), abs=1e-3
    )
    prompts = [model.encode(text) for text in (STORY, STORY + "More", "Short")]
    assert written(model, [Draft(p, 5) for p in prompts]) == [tiny.greedy(plain, p, 5) for p in prompts]


@pytest.mark.parametrize("family", ["llama", "gpt2"])
@pytest.mark.parametrize(("precision", "error"), [("upcast", 1e-4), ("bfloat16", 0.1), ("int8", 0.15)])
def test_each_precision_stays_close_to_float32(family, precision, error, tmp_path):
    if precision == "int8" and not devices.has_onednn():
        pytest.skip("int8 needs an x86 CPU with AVX2")
    plain, model = tiny.tiny_model(tmp_path, family), LocalModel(tmp_path, "cpu", precision)
    for pairs in (PAIRS, PAIRS[:1]):  # long runs are masked, and short ones listed
        found = np.concatenate(model.log_likelihoods(pairs))
        assert np.abs(found - expected(plain, model, pairs)).mean() < error


@pytest.mark.skipif(not devices.has_onednn(), reason="int8 needs an x86 CPU with AVX2")
@pytest.mark.parametrize("family", sorted(engine.FAMILIES - {"llama", "gpt2"} | {"mamba"}))
def test_each_architecture_runs_when_int8_is_chosen(family, tmp_path):
    plain, model = tiny.tiny_model(tmp_path, family), LocalModel(tmp_path, "cpu", "int8")
    found = np.concatenate(model.log_likelihoods(PAIRS[:1]))
    assert np.corrcoef(found, expected(plain, model, PAIRS[:1]))[0, 1] > 0.95


@pytest.mark.skipif(not devices.has_onednn(), reason="int8 needs an x86 CPU with AVX2")
def test_one_huge_activation_does_not_drown_the_rest_in_int8():
    random = torch.Generator().manual_seed(0)
    weights, x = torch.randn(64, 2048, generator=random), torch.randn(3, 2048, generator=random)
    x[:, 7], weights[:, 7] = 300, 0  # plain rounding would turn most of x into 0
    exact = x @ weights.T
    assert (Int8([weights], None)(x) - exact).norm() < 0.15 * exact.norm()


@pytest.mark.skipif(devices.best_device() == "cpu", reason="needs a GPU")
@pytest.mark.parametrize("family", ["llama", "gpt2", "mistral", "bloom"])
def test_a_gpu_scores_and_writes_as_the_cpu_does(family, tmp_path):
    plain, model = tiny.tiny_model(tmp_path, family), LocalModel(tmp_path, precision="float32")
    exact = expected(plain, model, PAIRS)
    assert np.concatenate(model.log_likelihoods(PAIRS)) == pytest.approx(exact, abs=1e-2)
    assert np.abs(np.concatenate(LocalModel(tmp_path).log_likelihoods(PAIRS)) - exact).mean() < 0.15
    assert written(model, samples(model, 3, 8)) == written(
        LocalModel(tmp_path, "cpu", "float32"), samples(model, 3, 8)
    )


def test_the_attention_that_gpus_use_writes_the_same(llama, monkeypatch):
    _, model = llama
    listed = written(model, samples(model, 3))
    monkeypatch.setattr(attention, "_mostly_shared", lambda runs: True)
    assert written(model, samples(model, 3)) == listed


def test_an_offset_in_all_of_gpt2s_logits_costs_bfloat16_no_digits(tmp_path):
    plain = tiny.tiny_model(tmp_path, "gpt2")
    plain.transformer.ln_f.bias[0], plain.lm_head.weight[:, 0] = 200, 1
    plain.save_pretrained(tmp_path)
    model = LocalModel(tmp_path, "cpu", "bfloat16")
    assert np.abs(np.concatenate(model.log_likelihoods(PAIRS)) - expected(plain, model, PAIRS)).mean() < 0.1


texts = st.lists(st.sampled_from(["a", "b", "ab" * 15]), min_size=1, max_size=4).map("".join)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=6), st.integers(1, 200), st.integers(8, 80))
def test_no_bound_on_memory_or_on_a_pass_changes_the_scores(llama, pairs, slots, pass_tokens):
    plain, model = llama
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model.engine(), "most_slots", slots)
        patch.setattr(engine, "PASS_TOKENS", pass_tokens)
        patch.setattr(engine, "RESTING_SLOTS", 40)
        patch.setattr(engine, "_HEADROOM", 0)
        found = np.concatenate(model.log_likelihoods(pairs))
    assert found == pytest.approx(expected(plain, model, pairs), abs=1e-3)


def test_a_shared_prompt_is_computed_once_and_then_remembered(tmp_path):
    tiny.tiny_model(tmp_path)
    model = LocalModel(tmp_path, "cpu", "float32")
    written(model, samples(model, 10, length=4))
    assert model.tokens_computed == len(STORY) + 10 * 3
    written(model, samples(model, 1, length=1))
    assert model.tokens_computed == len(STORY) + 10 * 3 + 1


def test_a_reply_does_not_depend_on_its_batch_mates(llama):
    _, model = llama
    together = written(model, samples(model, 6))
    assert together == [written(model, [draft])[0] for draft in samples(model, 6)]
    assert len(set(map(tuple, together))) == 6


def test_a_full_memory_delays_replies_and_does_not_change_them(llama, tmp_path):
    tiny.tiny_model(tmp_path)
    model = LocalModel(tmp_path, "cpu", "float32")
    model.engine().most_slots = 300
    assert written(model, samples(model, 5, 120)) == written(llama[1], samples(model, 5, 120))
    assert len(model.engine()._slots) == 300
    assert model.tokens_computed > len(STORY) + 5 * 119, "some had to give up their slots"


def test_a_finished_reply_leaves_at_once_and_a_waiting_one_takes_its_place(llama, monkeypatch):
    _, model = llama
    monkeypatch.setattr(model.engine(), "width", 2)
    drafts = [Draft(model.encode("Hi"), length) for length in (6, 2, 3)]
    assert list(model.write(drafts)) == [[], [0, 1], [0, 1], [0, 2], [0, 2], [0, 2], [0]]


def test_memory_is_given_back_after_a_large_batch(llama, monkeypatch):
    plain, model = llama
    monkeypatch.setattr(engine, "RESTING_SLOTS", 150)
    written(model, samples(model, 20))
    assert len(model.engine()._slots) <= 150
    before = model.tokens_computed
    assert model.log_likelihoods(PAIRS[:1])[0] == pytest.approx(expected(plain, model, PAIRS[:1]), abs=1e-3)
    assert model.tokens_computed - before == len(PAIRS[0][1]), "the prompt is still there"


def test_an_interrupted_pass_leaves_nothing_half_written(llama):
    plain, model = llama
    pairs = [("A text that no other test has used", " before now.")]

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with (
        model.engine().network.model.layers[0].register_forward_hook(interrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        model.log_likelihoods(pairs)
    assert model.log_likelihoods(pairs)[0] == pytest.approx(expected(plain, model, pairs), abs=1e-3)


def test_a_paused_batch_and_another_caller_do_not_disturb_each_other(llama):
    plain, model = llama
    drafts = samples(model, 3, length=8)
    for _ in model.write(drafts):
        found = np.concatenate(model.log_likelihoods(PAIRS[:3]))
        assert found == pytest.approx(expected(plain, model, PAIRS[:3]), abs=1e-3)
    assert [draft.tokens for draft in drafts] == written(model, samples(model, 3, length=8))


def test_empty_contexts_and_continuations_are_scored_and_counted(llama):
    plain, model = llama
    seen = []
    found = model.log_likelihoods([("", "Hi"), ("Hi", "")], lambda *counts: seen.append(counts))
    assert found == [pytest.approx(tiny.log_likelihoods(plain, [256], model.encode("Hi")), abs=1e-3), []]
    assert seen[-1] == (2, 2)
