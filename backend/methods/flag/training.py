"""`flag.train` and `flag.sweep`: FLAG beside its baselines on held-out sections."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from functools import partial

import numpy as np

from ... import intervals
from ...experiment import Context, Metric, Result
from ...training.stages import Stages
from . import example, outputs, scores
from .model import Card, Model
from .settings import BLIND, FLAG, RIDGE, Fitting, Looking, Shape, Sweep, Train
from .study import Scored, Study, Task

ONE = "one-sample"


def notes(settings: Fitting) -> list[str]:
    said = [example.NOTE] * (not settings.train)
    said += ["Genes are aligned with a co-expression stand-in, not a gene model."] * (
        not settings.gene_embeddings and settings.alignment > 0
    )
    return [" ".join([*said, "The exact forms of GSC and SSC are ours. For research use only."])]


def in_words(own: Mapping[str, Metric]) -> str:
    found = [(name.upper(), own[name].value) for name in ("pcc", "gsc", "ssc")]
    return ", ".join(f"{name} {'undefined' if value is None else f'{value:.2f}'}" for name, value in found)


def _card(task: Task, trained: Model, draws: list[np.ndarray]) -> Card:
    given, seen = dict(task.settings), np.vstack([each.features for each in task.spots()])
    pitches = [each.pitch * each.microns for each in task.study.training if each.microns]
    return Card(
        genes=task.genes,
        shape=Shape(**{name: given[name] for name in Shape.model_fields}),
        looking=Looking(**{name: given[name] for name in Looking.model_fields}),
        pitch=float(np.median(pitches)) if pitches else None,
        reliability=outputs.by_gene([each.mean(0) for each in draws], task.truths),
        usual=np.quantile((trained.scaling.standard(seen) ** 2).mean(1), 0.99),
    )


def train(settings: Train, context: Context) -> Result:
    study, arms = Study(settings, context), list(dict.fromkeys([FLAG, *settings.arms]))
    task = Task(study, settings.genes)
    study.look(stages := Stages(context, study.costs() | dict.fromkeys(arms, settings.steps)))

    def keep(trained: Model, draws: list[np.ndarray]) -> None:
        _card(task, trained, draws).save(trained, stages.folder / "model")
        np.savez(stages.folder / "draws", *draws)

    found: dict[str, Scored] = {}
    for arm in arms:
        own = stages.run(arm, partial(task.run, arm, keep=keep if arm == FLAG else None))
        found |= {arm: own["mean"]} | ({ONE: own["single"]} if arm == FLAG else {})
    baselines = task.baselines()
    found |= {arm: task.score(draws) for arm, draws in baselines.items()}
    metrics = {arm: scores.averaged(own) for arm, own in found.items()}

    shutil.copyfile(stages.folder / "model", context.artifact("model", "flag.safetensors"))
    with np.load(stages.folder / "draws.npz") as kept:
        draws = list(kept.values())
    reliability = Card.read(stages.folder / "model")[0].reliability
    ridge = outputs.by_gene([each[0] for each in baselines[RIDGE]], task.truths)
    outputs.write_genes(task.genes, {"pcc": reliability, "ridge_pcc": ridge}, context)
    held = zip(study.held, draws, task.truths, strict=True)
    predicted = [outputs.Predicted(each, study.seen[each.name], *own) for each, *own in held]
    outputs.write(predicted, task.genes, reliability, context)
    inside = [np.abs(t - d.mean(0)) <= 2 * d.std(0, ddof=1) for d, t in zip(draws, task.truths, strict=True)]
    by_spot = np.concatenate(inside).mean(1)
    metrics[FLAG]["coverage"] = intervals.resampled(
        lambda rows: by_spot[rows].mean(), range(len(by_spot)), 200
    )
    if constant := reliability.count(None):
        context.warn(f"{constant} genes are constant on the held-out spots, and enter no correlation.")
    summary = [
        f"On {', '.join(each.name for each in study.held)} and {len(task.genes)} genes, FLAG has "
        f"{in_words(metrics[FLAG])}. Ridge on the same features has {in_words(metrics[RIDGE])}.",
        f"Ignoring the image gives {in_words(metrics[BLIND])}, so read GSC only beside PCC.",
    ]
    by_section = {
        each.name: {arm: {name: pair[0] for name, pair in own[n].items()} for arm, own in found.items()}
        for n, each in enumerate(study.held)
    }
    return Result(
        metrics=metrics, data={"summary": summary, "notes": notes(settings), "sections": by_section}
    )


def sweep(settings: Sweep, context: Context) -> Result:
    study = Study(settings, context)
    tasks = {len(task.genes): task for task in (Task(study, count) for count in sorted(set(settings.genes)))}
    costs = {f"{FLAG}, {count} genes": settings.steps * count / 50 for count in tasks}
    costs |= {f"joint, {count} genes": settings.steps / 5 for count in tasks}
    study.look(stages := Stages(context, study.costs() | costs))
    metrics: dict[str, dict[str, Metric]] = {}
    for count, task in tasks.items():
        found = {a: stages.run(f"{a}, {count} genes", partial(task.run, a))["mean"] for a in (FLAG, "joint")}
        found |= {arm: task.score(draws) for arm, draws in task.baselines().items() if arm in (RIDGE, BLIND)}
        for arm, own in found.items():
            averaged = scores.averaged(own)
            metrics.setdefault(arm, {}).update({f"{k}_{count}": averaged[k] for k in ("pcc", "gsc", "ssc")})
        context.metrics(metrics)
    first, last = min(tasks), max(tasks)
    said = [
        f"{title} goes from {metrics[arm][f'pcc_{first}'].value or 0:.2f} to "
        f"{metrics[arm][f'pcc_{last}'].value or 0:.2f}"
        for arm, title in ((FLAG, "FLAG's PCC"), ("joint", "joint diffusion's"), (RIDGE, "and ridge's"))
    ]
    summary = [f"From {first} genes to {last}, {', '.join(said)}."]
    return Result(metrics=metrics, data={"summary": summary, "notes": notes(settings), "counts": list(tasks)})
