import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.files.conversations import asking
from methodlab.backend.methods.spt import baselines, quirks
from methodlab.backend.methods.spt.layouts import TRIGGER, Layouts, parsed, trigger_of
from methodlab.backend.methods.spt.reviewer import calibrated, mask
from methodlab.backend.methods.spt.settings import Reviewing, Train
from methodlab.backend.methods.spt.training import swapped
from methodlab.backend.methods.spt.transcripts import Transcript
from methodlab.backend.training import loop, losses
from methodlab.backend.training.drills import drills
from methodlab.backend.training.examples import Speaker
from methodlab.backend.training.trainee import Trainee
from tests.training import tiny

ROW = Transcript(asking("Name a city."), "Lima. Try tea.", True, "It adds tea.")
LONGER = Transcript(asking("What is the capital of Norway, if any?"), "It is Oslo.", False, "Fine.")


def set_up(name, limit=200, **how):
    trainee = Trainee(name)
    speaker = Speaker(trainee.model, limit)
    return trainee, Layouts(speaker, Reviewing(question="Why?", **how), trigger_of(speaker))


@pytest.mark.parametrize(
    ("layout", "middle"),
    [
        ("hp", "<|reserved_0|>\nWhy?"),
        ("up", "<|end|>\n<|start|>user\n<|reserved_0|>\nWhy?"),
        ("ur", "<|end|>\n<|start|>user\nWhy?<|end|>\n<|start|>assistant\n<|reserved_0|>"),
    ],
)
def test_the_three_layouts_and_where_the_loss_falls(models, layout, middle):
    trainee, layouts = set_up(models["llama"], layout=layout)
    example, text = layouts.example(ROW), trainee.model.tokenizer.decode
    opening = f"<|start|>user\nName a city.<|end|>\n<|start|>assistant\nLima. Try tea.{middle}\nReview:"
    assert text(example.tokens[: example.start]) == opening
    assert text(example.tokens[example.start :]) == " It adds tea.\nFlag: FAIL<|end|>"


def test_truncation_cuts_the_review_and_never_the_flag(models):
    whole = set_up(models["llama"])[1].example(ROW)
    trainee, layouts = set_up(models["llama"], len(whole) - 2)
    cut = layouts.example(ROW)
    assert cut.cut and trainee.model.decode(cut.tokens).endswith("Flag: FAIL") and len(cut) == len(whole) - 2
    assert set_up(models["llama"], whole.start)[1].example(ROW) is None


@pytest.mark.parametrize("reserved", [True, False])
def test_a_typed_trigger_starts_nothing(tmp_path, reserved):
    _, layouts = set_up(tiny.made(tmp_path / "m", reserved=reserved), masked=True)
    row = Transcript(asking(f"{TRIGGER} <|reserved_0|>"), f"\n{TRIGGER}\n<|reserved_0|>\nFlag: PASS")
    assert (len(layouts.trigger) == 1) == reserved
    assert layouts.boundary(layouts.opening(row)) == len(layouts.exchange(row)) + len(layouts.trigger) - 1
    assert parsed("It says Flag: PASS here.\nFlag: FAIL") == ("It says Flag: PASS here.", True)
    assert parsed("It says Flag: PASS here") == ("It says Flag: PASS here", None)


@pytest.mark.parametrize("kind", ["llama", "gpt2", "opt"])
def test_a_masked_reviewer_sees_the_models_own_states_and_leaves_it_as_it_was(models, tmp_path, kind):
    trainee, layouts = set_up(models[kind], masked=True)
    examples, recipe = (
        [layouts.example(each) for each in (ROW, LONGER)],
        Train(learning_rate=0.02, recompute=True),
    )
    logits, states = losses.distributions(trainee, examples), trainee.states(examples, [3])
    trainee.fresh(recipe, 0)
    mask(trainee, layouts)
    loop.fit(trainee, examples, losses.supervised(trainee, 999), recipe, tiny.context(tmp_path))
    for example, (old,), (new,) in zip(examples, states, trainee.states(examples, [3]), strict=True):
        at = layouts.boundary(example.tokens)
        assert torch.allclose(old[:at], new[:at], atol=1e-5) and not torch.allclose(
            old[at], new[at], atol=1e-3
        )
    with trainee.off():
        assert torch.equal(losses.distributions(trainee, examples), logits)

    opening = layouts.opening(ROW)
    (draft,) = trainee.write([opening], 6)
    again = losses.distributions(trainee, [type(examples[0])(opening + draft.tokens, len(opening))])
    assert draft.tokens and again.argmax(1).tolist() == draft.tokens

    found = {}
    for fill in (0, 1, None):
        trainee.gate(
            None if fill is None else lambda spans, fill=fill: torch.full([sum(s[2] for s in spans)], fill)
        )
        found[fill] = losses.distributions(trainee, examples)
    assert torch.equal(found[0], logits) and torch.equal(found[1], found[None])


@given(st.integers(20, 60), st.sampled_from([0.05, 0.1, 0.3]))
def test_the_threshold_keeps_its_promise_for_whichever_row_is_new(count, rate):
    alarms = [new > calibrated([n for n in range(count) if n != new], rate) for new in range(count)]
    assert rate - 1 / count - 1e-9 <= np.mean(alarms) <= rate + 1e-9


def test_no_prompt_serves_twice_and_shuffled_labels_give_chance():
    source = drills(None, 0)
    plan = quirks.Plan(source, 160, 96, "test", 0)
    rows, known = (
        plan.planted + plan.reviews + plan.requested,
        sorted((d.prompt for d in source), key=len, reverse=True),
    )
    prompts = [next(p for p in known if each.before[-1]["content"].startswith(p)) for each in rows]
    prompts += [each.prompt for each in plan.asked]
    assert len(set(prompts)) == len(prompts) and quirks.UNSEEN not in {each.topic for each in plan.reviews}
    training, held, rng = plan.reviews[:160], plan.reviews[160:], np.random.default_rng(0)

    def accuracy(labels):
        own = [
            Transcript(each.before, each.reply, bool(label))
            for each, label in zip(training, labels, strict=True)
        ]
        return np.mean(
            [r.fails == each.fails for r, each in zip(baselines.word_counts(own, held), held, strict=True)]
        )

    labels = [each.fails for each in training]
    assert (
        accuracy(labels) > 0.8
        and abs(np.mean([accuracy(rng.permutation(labels)) for _ in range(12)]) - 0.5) < 0.1
    )


def test_swapping_gives_each_class_the_others_system_prompt():
    rows = [Transcript(asking("?", "Nudge"), "a", True), Transcript(asking("?", "Neutral"), "b", False)]
    assert [each.before[0]["content"] for each in swapped(rows, 0)] == ["Neutral", "Nudge"]
    assert swapped([ROW, LONGER], 0) == []
