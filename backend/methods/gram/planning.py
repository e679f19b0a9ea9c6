"""All that can be known before training: what the corpus holds, what is doubtful, and what it will cost."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import wording
from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...models import devices, hub
from . import descent, networks, overlap, routes
from .corpus import Corpus, read_corpus
from .forgetting import RELEARNING_CHECKS
from .modules import Routed
from .routes import CORE, UNLABELLED, Route
from .scoring import text_losses
from .settings import PRETRAINED, Train
from .tokens import HeldOut, Tokens, tokenised

#: Points on each model's validation curve. The dense model's has more, since a power law is fitted to it.
POINTS, DENSE_POINTS = 10, 25
FADE = (0.0, 0.25, 0.5, 0.75, 1.0)
_FEW_BATCHES, _MANY_PASSES = 20, 4


@dataclass(frozen=True)
class Training:
    """One model to train."""

    arm: str
    name: str
    routes: list[Route]
    #: The sets of topics that it is scored as having. Only GRAM has more than one.
    profiles: list[tuple[int, ...]]


@dataclass(frozen=True)
class Plan:
    settings: Train
    seed: int
    corpus: Corpus
    base: Path | None
    tokenizer: Any
    tokens: Tokens
    trainings: list[Training]
    #: For the lora baseline: each topic's routes, and the parameters of a module, which an adapter matches.
    branches: list[list[Route]]
    module_size: int

    def network(self, arm: str, device: str) -> Routed:
        modules = len(self.corpus.topics) * (arm == "gram")
        return networks.build(self.settings, self.base, len(self.tokenizer), modules, self.seed).to(device)


def _trainings(topics: list[str], laid_out: list[Route], settings: Train) -> Iterator[Training]:
    every = tuple(range(len(topics)))
    profiles = [(), *((t,) for t in every), *(every[:t] + every[t + 1 :] for t in every), every]
    yield Training("gram", "GRAM", laid_out, list(dict.fromkeys(profiles)))
    if "dense" in settings.baselines:
        yield Training("dense", "dense", routes.plain(laid_out, every), [every])
    if "filtered" in settings.baselines:
        yield Training("filtered", "filtered", routes.plain(laid_out, ()), [()])
    for t in every if "filtered-each" in settings.baselines else ():
        yield Training("filtered", f"filtered with {topics[t]}", routes.plain(laid_out, (t,)), [(t,)])


def _sources(corpus: Corpus, tokens: Tokens, counts: dict[int, int], batch: int) -> list[dict[str, Any]]:
    names, texts = (
        {**dict(enumerate(corpus.topics)), CORE: "core", UNLABELLED: "unlabelled"},
        corpus.training(),
    )
    return [
        {
            "name": names[source],
            "topic": source >= 0,
            "texts": len(texts[source]),
            "tokens": len(own.tokens),
            "batches": counts[source],
            "passes": counts[source] * batch / own.sequences,
        }
        for source, own in tokens.sources.items()
    ]


def _scarcity(sources: list[dict[str, Any]]) -> Iterator[str]:
    for source in (each for each in sources if each["topic"] or each["name"] == "core"):
        name = f"The topic {source['name']}" if source["topic"] else "The core"
        remedy = "Add steps or raise oversample." if source["topic"] else "Add steps or lower oversample."
        if not source["batches"]:
            raise InputError(f"{name} has too small a share of the text to get one batch. {remedy}")
        if source["batches"] < _FEW_BATCHES:
            yield f"{name} gets only {source['batches']} of the batches, and will learn little. {remedy}"
        if source["passes"] > _MANY_PASSES:
            yield (
                f"{name} has little text for this many steps: its {source['tokens']:,} tokens are repeated "
                f"{source['passes']:.0f} times, and may be learnt by heart."
            )


def _timed(work: Callable[[], object]) -> float:
    """The median of a few calls, after one that warms up."""
    taken: list[float] = []
    while len(taken) < 2 or (len(taken) < 6 and sum(taken) < 2):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken[1:])


def _seconds(plan: Plan, device: str) -> float:
    """From the time of a few real steps, on a model that is then thrown away."""
    settings, tokens, topics = plan.settings, plan.tokens, len(plan.corpus.topics)
    network, batch = plan.network("gram", device), tokens.sources[CORE].batch(0, settings.batch)
    optimiser, batches = descent.optimiser_for(network, (0, 0), 0), [(Route(CORE, (0,)), batch)]
    step = _timed(
        lambda: descent.apply(network, optimiser, descent.gather(network, batches), "in a trial step")
    )
    micro = _timed(lambda: descent.gather(network, batches)) if settings.accumulate > 1 else 0
    held = HeldOut(batch, 0 * batch[:, 1:], 1)
    sequence = _timed(lambda: text_losses(network, held, {0: 1}, settings.batch)) / settings.batch

    unlearned, arms = "unlearned" in settings.baselines, {each.arm for each in plan.trainings}
    relearnings = topics * (len(arms) + unlearned) * bool(settings.relearn_steps)
    steps = relearnings * settings.relearn_steps + 2 * unlearned * settings.unlearn_steps
    steps += sum(map(len, plan.branches))
    scored, watched = (sum(len(h.tokens) for h in held.values()) for held in (tokens.scored, tokens.watched))
    profiles = sum(len(each.profiles) for each in plan.trainings) + unlearned + bool(plan.base)
    profiles += len(plan.branches)
    points = sum(DENSE_POINTS if each.arm == "dense" else POINTS for each in plan.trainings) + POINTS
    sequences = profiles * (scored + watched) + (points + len(FADE)) * watched
    sequences += relearnings * (RELEARNING_CHECKS + 3) * len(tokens.watched[0].tokens)
    training = len(plan.trainings) * settings.steps * (step + (settings.accumulate - 1) * micro)
    return training + steps * step + sequences * sequence


def prepare(settings: Train, context: Context) -> tuple[Plan, dict[str, Any]]:
    """The plan, and its outline as JSON. The cheapest checks come first."""
    context.progress(0, "Reading the corpus")
    corpus = read_corpus(settings, context.seed)
    near = overlap.nearest(corpus)
    for warning in [*corpus.warnings, *overlap.warnings(near), *[PRETRAINED] * bool(settings.model)]:
        context.warn(warning)
    base = hub.fetch(settings.base, context.progress) if settings.model else None
    footprint = networks.footprint(settings, base, len(corpus.topics), context.device)
    if footprint["bytes"] > 0.8 * footprint["room"]:
        context.warn(
            "Training needs most of the device's memory, and may run out. Lower the batch if it does."
        )
    if base:
        tokenizer = networks.load_tokenizer(base)
    else:
        context.progress(0, "Learning a vocabulary")
        texts = [each.text for each in corpus.documents if each.split == "train"]
        tokenizer = networks.new_tokenizer(texts, settings.vocabulary)
    tokens = tokenised(corpus, tokenizer, settings, context.seed, lambda said: context.progress(0, said))
    counts = routes.batch_counts({source: own.sequences for source, own in tokens.sources.items()}, settings)
    for warning in _scarcity(sources := _sources(corpus, tokens, counts, settings.batch)):
        context.warn(warning)
    trainings = list(_trainings(corpus.topics, routes.routed(counts, settings, context.seed), settings))
    branched = range(len(corpus.topics) * ("lora" in settings.baselines))
    branches = [routes.branch(topic, counts[topic], settings) for topic in branched]
    plan = Plan(
        settings, context.seed, corpus, base, tokenizer, tokens, trainings, branches, footprint["module"]
    )

    context.progress(0, "Timing a few steps")
    seconds = _seconds(plan, context.device)
    devices.release_memory()
    estimate = (
        f"Training {wording.count(len(trainings), 'model')} of about {footprint['core']:,} parameters, with "
        f"{footprint['module']:,} more in each module, should take about {wording.duration(seconds)} and "
        f"{wording.size(footprint['bytes'])} of memory. The {context.device} device has "
        f"{wording.size(footprint['room'])}."
    )
    context.log(estimate)
    return plan, {"estimate": estimate, "seconds": seconds, "sources": sources, "overlap": near, **footprint}


def plan(settings: Train, context: Context) -> Result:
    _, outline = prepare(settings, context)
    metrics = {name: Metric(value=outline[name]) for name in ("seconds", "bytes")}
    return Result(metrics={"estimate": metrics}, data={"plan": outline, "summary": [outline["estimate"]]})
