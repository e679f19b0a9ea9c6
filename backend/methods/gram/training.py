"""gram.train: the routed model and its baselines, each trained, scored, and then made to relearn."""

from __future__ import annotations

import shutil
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...experiment import Context, Result
from ...models import devices
from . import branches, descent, forgetting, planning, report, storing
from .checkpoints import Checkpoints
from .modules import Routed
from .planning import Plan, Training
from .routes import CORE
from .scoring import mean_loss, text_losses
from .settings import Train

Tell = Callable[[str], None]


def _watched(network: Routed, plan: Plan, on: tuple[int, ...]) -> list[float]:
    """The validation loss of each topic, and last of the core, which is where `CORE` points in a list."""
    sources, levels = [*range(len(plan.corpus.topics)), CORE], dict.fromkeys(on, 1.0)
    return [mean_loss(network, plan.tokens.watched[s], levels, plan.settings.batch) for s in sources]


def _faded(network: Routed, plan: Plan, level: float) -> list[float]:
    """Each topic's validation loss with only its own module, at this level."""
    held, topics = plan.tokens.watched, range(len(plan.corpus.topics))
    return [mean_loss(network, held[topic], {topic: level}, plan.settings.batch) for topic in topics]


def _score(network: Routed, plan: Plan, arm: str, on: tuple[int, ...], tell: Tell) -> dict[str, Any]:
    running, texts = on if arm == "gram" else (), {}
    for label, held in plan.tokens.scored.items():
        tell("scoring")
        texts[label] = text_losses(network, held, dict.fromkeys(running, 1.0), plan.settings.batch).tolist()
    return {"arm": arm, "on": list(on), "texts": texts, "watched": _watched(network, plan, running)}


def _relearned(network: Routed, plan: Plan, tell: Tell) -> dict[str, Any]:
    """Each topic is relearned from the same start, to which the network then returns."""
    if not plan.settings.relearn_steps:
        return {}
    start, curves, texts = forgetting.snapshot(network), [], {}
    for number, topic in enumerate(plan.corpus.topics):
        curves.append(
            forgetting.relearn(
                network, number, plan.tokens, plan.settings, plan.seed, lambda: tell("relearning")
            )
        )
        texts[topic] = text_losses(network, plan.tokens.scored[topic], {}, plan.settings.batch).tolist()
        network.load_state_dict(start)
    return {"relearned": {"curves": curves, "texts": texts}}


def _branched(network: Routed, plan: Plan, tell: Tell) -> Iterator[dict[str, Any]]:
    rank = branches.rank_for(network, plan.module_size)
    for topic, routes in enumerate(plan.branches):
        tick = partial(tell, f"an adapter for {plan.corpus.topics[topic]}")
        with branches.branched(network, routes, rank, plan.tokens, plan.settings, plan.seed, tick):
            score = _score(network, plan, "lora", (topic,), tell)
        yield score


def _examined(network: Routed, plan: Plan, training: Training, tell: Tell) -> Iterator[dict[str, Any]]:
    for on in training.profiles:
        score = _score(network, plan, training.arm, on, tell)
        if training.arm == "gram" and not on:
            score["fade"] = [[level, *_faded(network, plan, level)] for level in planning.FADE]
        yield score | (_relearned(network, plan, tell) if training.arm == "dense" or not on else {})
    if training.arm == "dense" and "unlearned" in plan.settings.baselines:
        forgetting.unlearn(network, plan.tokens, plan.settings, plan.seed, lambda: tell("unlearning"))
        yield _score(network, plan, "unlearned", (), tell) | _relearned(network, plan, tell)
    if training.arm == "filtered" and training.profiles == [()]:
        yield from _branched(network, plan, tell)


def _draw(network: Routed, plan: Plan, training: Training, step: int, context: Context) -> list[float]:
    *topics, core = losses = _watched(network, plan, ())
    name = "GRAM, modules off" if training.arm == "gram" else training.name
    context.curve("core loss", step, core, name)
    context.curve("topic loss", step, statistics.fmean(topics), name)
    if training.arm == "gram":
        context.curve("topic loss", step, statistics.fmean(_faded(network, plan, 1)), "GRAM, own module on")
    return losses


def _carry_out(plan: Plan, number: int, kept: Checkpoints, context: Context) -> None:
    settings, training, steps = plan.settings, plan.trainings[number], plan.settings.steps
    title = f"Model {number + 1} of {len(plan.trainings)}, {training.name}"
    network = plan.network(training.arm, context.device)

    def tell(doing: str, share: float = 1) -> None:
        context.progress((number + share) / len(plan.trainings), f"{title}: {doing}")

    optimiser = descent.optimiser_for(network, settings.peaks, settings.weight_decay)
    kept.restore(network, optimiser)
    points = planning.DENSE_POINTS if training.arm == "dense" else planning.POINTS
    drawn = {round(steps * (point + 1) / points) for point in range(points)}
    for step in descent.descend(
        network,
        optimiser,
        training.routes,
        plan.tokens.sources,
        settings,
        seed=plan.seed,
        name=f"the model '{training.name}'",
        done=kept.state["step"],
    ):
        if step in drawn:
            kept.state["curve"].append([step, *_draw(network, plan, training, step, context)])
        kept.stepped(step, network, optimiser, last=step == steps)
        tell(f"step {step:,} of {steps:,}", step / steps)
    del optimiser
    if training.arm == "gram":
        manifest = storing.Manifest(
            topics=plan.corpus.topics,
            module_width=settings.module_width,
            context=settings.context,
            base=settings.base,
        )
        storing.save(storing.Model(network, plan.tokenizer, manifest), kept.model)
    scores = list(_examined(network, plan, training, tell))
    if training.arm == "gram" and plan.base:
        del network
        scores.append(_score(plan.network("untouched", context.device), plan, "untouched", (), tell))
    kept.finished(training.name, scores)


def train(settings: Train, context: Context) -> Result:
    plan, outline = planning.prepare(settings, context)
    context.preview({"plan": outline})
    kept, counts = Checkpoints(context), {label: held.counts for label, held in plan.tokens.scored.items()}

    def so_far() -> Result:
        return report.result(
            plan.corpus.topics, counts, kept.state["scores"], kept.state["curves"].get("dense")
        )

    for number in range(kept.state["finished"], len(plan.trainings)):
        _carry_out(plan, number, kept, context)
        devices.release_memory()
        context.metrics(so_far().metrics)
    shutil.move(kept.model, context.artifact("model", "model"))
    result = so_far()
    result.data["plan"] = outline
    return result
