"""Putting a data set to use: a LoRA adapter, or its nearest pairs as examples in the prompt."""

from __future__ import annotations

import random

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...models import embeddings
from ...models.chat import Request
from ...texts import whole_sentences
from . import inputs, prompts
from .settings import Align, Ask

EXAMPLE_CULTURE = "Farming village"


def align(settings: Align, context: Context) -> Result:
    from ...training import examples, loop, losses
    from ...training.trainee import Trainee

    pairs, blank = inputs.pairs(settings.dataset)
    pairs = [pair for pair in pairs if settings.dataset or pair.culture == EXAMPLE_CULTURE]
    if len(cultures := {pair.culture for pair in pairs} - {""}) > 1:
        raise InputError(
            f"The file holds {len(cultures)} cultures. Select one's pairs with caredio.trim first."
        )
    trainee = Trainee(settings.model, context.progress, settings.precision)
    speaker = examples.Speaker(trainee.model, settings.max_tokens)

    # By question, so that no held-out question is also trained on.
    questions = list(dict.fromkeys(pair.question for pair in pairs))
    kept_back = set(random.Random(context.seed).sample(questions, int(settings.held_out * len(questions))))
    made = [(speaker.example(Request(p.question, settings.system).messages(), p.answer), p) for p in pairs]
    training, held_out = (
        [e for e, p in made if e.counted and (p.question in kept_back) is back] for back in (False, True)
    )
    if not training:
        raise InputError("No pair is left to train on: its question alone fills max_tokens.")
    if (cut := sum(each.cut for each, _ in made)) or blank:
        context.warn(
            f"Of {len(pairs) + blank} pairs, {blank} were blank and {cut} were cut to fit max_tokens."
        )

    context.progress(0, "Loading the model")
    trainee.fresh(settings, context.seed)

    def measure(step: int) -> list[float]:
        if found := losses.mean_losses(trainee, held_out, settings.pass_tokens):
            context.curve("loss", step, float(np.mean(found)), arm="held out")
        return found

    before, trained_before = measure(0), losses.mean_losses(trainee, training, settings.pass_tokens)
    loop.fit(trainee, training, losses.supervised(trainee, settings.pass_tokens), settings, context, measure)
    after, trained_after = (
        losses.mean_losses(trainee, each, settings.pass_tokens) for each in (held_out, training)
    )
    trainee.save(context.artifact("adapter", "adapter"))
    metrics = {
        "adapter": {
            "held_out_loss": Metric.of(after),
            "training_loss": Metric.of(trained_after),
            "held_out_gain": Metric.of(np.subtract(before, after).tolist()),
        },
        "before": {"held_out_loss": Metric.of(before), "training_loss": Metric.of(trained_before)},
    }
    return Result(metrics=metrics, data={"training": len(training), "held_out": len(held_out)})


def ask(settings: Ask, context: Context) -> Result:
    """One question, answered in each way."""
    pairs, _ = inputs.pairs(settings.dataset)
    vectors = embeddings.embed([settings.question, *(pair.question for pair in pairs)])
    nearest = [pairs[i] for i in np.argsort(-vectors[1:] @ vectors[0], kind="stable")[: settings.shots]]
    ways = {
        "Plain": (settings.model, ""),
        "Told the culture": (settings.model, prompts.role(settings.culture)),
        "With the nearest pairs": (settings.model, prompts.few_shot(settings.culture, nearest)),
        **({"With the adapter": (settings.adapted, settings.system)} if settings.adapted else {}),
    }
    answers: dict[str, str] = {}
    for name in dict.fromkeys(name for name, _ in ways.values()):
        context.progress(len(answers) / len(ways), f"Asking {name}")
        own = {
            way: Request(settings.question, system, max_tokens=160)
            for way, (n, system) in ways.items()
            if n == name
        }
        for way, reply in zip(own, context.chat(name).complete(list(own.values())), strict=True):
            answers[way] = (
                f"(No answer: {reply.error}.)" if reply.error else whole_sentences(reply.text, reply.cut_off)
            )
    return Result(data={"answers": answers, "nearest": [pair.question for pair in nearest]})
