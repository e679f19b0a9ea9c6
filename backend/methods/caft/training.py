"""`caft.train`: tune with the chosen directions removed, beside plain tuning and the controls."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ... import intervals
from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...files.conversations import as_text
from ...files.exports import csv_bytes
from ...training.estimate import estimate
from ...training.stages import Stages, reporter
from . import data, directions, scoring
from .ablation import ablating, mean_states
from .directions import Candidate, Chosen
from .finding import Search
from .predicting import Card
from .settings import Train

SAMPLES = 16
_TITLES = {"plain": "plain tuning", "random-directions": "random directions"}


def control(
    arm: str, removed: Sequence[Candidate], found: Sequence[Candidate], keep: int, seed: int
) -> Chosen:
    """What an arm removes. The random ones remove as many directions as CAFT, at the same depths."""
    rng, chosen = np.random.default_rng(seed), directions.chosen(removed)
    principal = [each for each in found if each.source in ("component", "latent")]
    if arm == "random-directions":
        return {d: rng.standard_normal(directions.basis(vectors).T.shape) for d, vectors in chosen.items()}
    if arm == "random-candidates":
        return {
            d: rng.permutation(own)[: len(chosen[d])]
            for d, own in directions.chosen(found).items()
            if d in chosen
        }
    if arm in ("selected-components", "top-unread"):
        return directions.chosen(
            (directions.first if arm == "top-unread" else directions.best)(principal, keep)
        )
    return {} if arm == "early-stop" else chosen


class _Arms:
    def __init__(self, search: Search, settings: Train, stages: Stages) -> None:
        self.search, self.settings, self.stages, self.trainee = search, settings, stages, search.trainee

    def _samples(self, context: Context) -> list[str]:
        task = self.search.task
        prompts = [task.speaker.prompt(item.before) for item in sampled(task)]
        return (
            self.trainee.replies(prompts, self.settings.reply_tokens, reporter(context, "Answering", 0.95))
            if prompts
            else []
        )

    def plain(self, context: Context) -> dict[str, Any]:
        return self.search.plain(self.stages, context) | {"replies": self._samples(context)}

    def run(self, arm: str, chosen: Chosen, context: Context) -> dict[str, Any]:
        search, trainee, means = self.search, self.trainee, None
        trainee.drop()
        if chosen and self.settings.hold == "mean":
            start = data.own_start(search.sample)
            means = mean_states(trainee, search.sample, list(chosen), start, self.settings.pass_tokens)
        if arm == "inference-only":
            trainee.load(self.stages.folder / "plain")
            with ablating(trainee, chosen, means):
                return search.hits(context) | {"replies": self._samples(context)}
        trainee.fresh(self.settings, context.seed)
        found = {}
        with ablating(trainee, chosen, means):
            search.fit(context, 0.5 if arm == "early-stop" else 1)
            if arm == "caft" and search.contrast:
                found["concept_readable_in_training"] = search.contrast.readable(trainee).model_dump()
        if arm == "caft":
            trainee.save(self.stages.folder / "adapter")
            found |= (
                {"concept_readable": search.contrast.readable(trainee).model_dump()}
                if search.contrast
                else {}
            )
        return search.hits(context) | {"replies": self._samples(context), "probe": found}


def sampled(task: data.Task) -> list[data.Item]:
    """The rows on which each arm's free text is shown."""
    return [] if task.labels else [*task.held["ood"], *task.held["id"]][:SAMPLES]


def _given(settings: Train, search: Search, context: Context) -> list[Candidate]:
    assert settings.directions
    model, found = directions.read(settings.directions)
    directions.refuse_misfits(found, search.width, search.blocks)
    if model not in ("", settings.model):
        context.warn(f"The directions were found in {model}, and may mean nothing in this model.")
    if not directions.picked(found, settings.remove):
        raise InputError("No direction is chosen. Tick some, or list their ids in `remove`.")
    return found


def train(settings: Train, context: Context) -> Result:
    search = Search(settings, context)
    given = _given(settings, search, context) if settings.directions else None
    names, costs = list(dict.fromkeys(["caft", *settings.arms])), search.costs()
    costs |= {arm: costs["plain"] * {"inference-only": 0.15, "early-stop": 0.55}.get(arm, 1) for arm in names}
    costs["directions"] *= not given
    planned = estimate(search.trainee, search.task.examples, costs, settings, context)
    if settings.estimate_only:
        return planned
    arms = _Arms(search, settings, stages := Stages(context, costs))
    plain, candidates = stages.run("plain", arms.plain), given or search.candidates(stages)
    if not (removed := directions.picked(candidates, settings.remove)):
        removed = directions.first([c for c in candidates if c.source != "shift"], settings.keep)
        context.warn(
            "Nothing says which concept is unwanted, so the strongest directions were removed unread. Give a "
            "concept or contrast sentences, or choose among the directions."
        )
    found = {}
    for arm in names:
        if (chosen := control(arm, removed, candidates, settings.keep, context.seed)) or arm == "early-stop":
            found[arm] = stages.run(arm, partial(arms.run, arm, chosen))
        else:
            context.warn(f"The arm {arm} was left out, since it has no direction to remove.")
    found = {"caft": found["caft"], "plain": plain} | found

    shutil.copytree(stages.folder / "adapter", adapter := context.artifact("adapter", "adapter"))
    ids = [each.id for each in removed]
    Card(template=settings.template, labels=search.task.labels, removed=ids).write(adapter)
    marked = [each.model_copy(update={"suggested": each.id in ids}) for each in candidates]
    context.artifact("directions", "directions.json").write_bytes(directions.as_bytes(settings.model, marked))
    if shown := sampled(search.task):
        rows = [
            [as_text(item.before), arm, own["replies"][i], 1]
            for i, item in enumerate(shown)
            for arm, own in found.items()
        ]
        context.artifact("replies", "replies.csv").write_bytes(
            csv_bytes(["prompt", "arm", "reply", "methodlab_format"], rows)
        )
    metrics = {
        arm: search.accuracies(own) | {name: Metric(**m) for name, m in own.get("probe", {}).items()}
        for arm, own in found.items()
    }
    notes = [
        f"Removed in training: {', '.join(ids)}. Every arm but inference-only is measured with "
        "nothing removed."
    ]
    notes += ["The rows are generated from templates, with the pronoun as a planted shortcut."] * (
        not settings.data
    )
    return Result(
        metrics=metrics, data={"summary": _summary(found, metrics["caft"], search.task), "notes": notes}
    )


def _summary(found: Mapping[str, Mapping[str, Any]], own: Mapping[str, Metric], task: data.Task) -> list[str]:
    inside, outside = own["id_accuracy"], own["ood_accuracy"]
    said = (
        []
        if inside.value is None
        else [f"CAFT is right on {inside.value:.0%} of held-out rows like its training data."]
    )
    if outside.value is None:
        return said
    said.append(f"Out of distribution it is right on {outside.value:.0%}.")
    items = [item for item in task.held["ood"] if item.reply]
    for arm in _TITLES.keys() & found.keys():
        gain = scoring.mean(
            np.subtract(found["caft"]["ood"], found[arm]["ood"], dtype=float), items, share=False
        )
        said.insert(2 if arm == "plain" else len(said), f"There it {intervals.lead(gain, _TITLES[arm])}.")
    if (options := len(items[0].options)) > 1 and (outside.low or 0) <= 1 / options:
        said.append(
            "That is no better than guessing, so it does not show that the intended rule was learned."
        )
    return said
