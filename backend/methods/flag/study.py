"""The training and held-out sections of a run, read, checked and encoded once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context
from ...training.stages import Stages, reporter
from . import alignment, example, features, model, outputs, panel, scores, sections
from .baselines import Baselines
from .features import Seen
from .model import Model, Spots
from .sections import Section
from .settings import Fitting

#: For each held-out section, each score with its variance.
Scored = list[dict[str, list[float]]]


def _divided(settings: Fitting, context: Context) -> tuple[list[Section], list[Section]]:
    paths = [*settings.train, *settings.test] or [
        example.write(context.folder, number, settings.example_side) for number in range(1, 5)
    ]
    found: list[Section] = []
    for path in paths:
        context.progress(0, f"Reading {path.name}")
        section = sections.read(path, settings, context.folder, context.warn)
        features.check(section, settings)
        for other in found:
            if other.data.shape == section.data.shape and not (other.data.X != section.data.X).nnz:
                raise InputError(
                    f"{other.name} and {section.name} hold the same counts. Give each only once."
                )
        taken = any(other.name == section.name for other in found)
        found.append(replace(section, name=f"{section.name} ({len(found) + 1})") if taken else section)
    if len(found) > 1:
        return found[: -len(settings.test) or -1], found[-len(settings.test) or -1 :]
    (whole,) = found
    held = whole.places[:, 0] > np.quantile(whole.places[:, 0], 0.7)
    context.warn("With one section, its right-hand part is held out, which flatters every method.")
    return [whole.only(~held)], [whole.only(held, f"{whole.name} (right)")]


def scored(draws: np.ndarray, truth: np.ndarray, section: Section, neighbours: int) -> dict[str, list[float]]:
    if (kept := outputs.measured(truth)).sum() < sections.FEWEST_SPOTS:
        raise InputError(f"Only {kept.sum()} spots of {section.name} have a count on the panel's genes.")
    return scores.jackknifed(draws[:, kept], truth[kept], section.places[kept], neighbours)


class Study:
    def __init__(self, settings: Fitting, context: Context) -> None:
        self.settings, self.context = settings, context
        self.training, self.held = _divided(settings, context)
        self.seen: dict[str, Seen] = {}

    def costs(self) -> dict[str, float]:
        """Of looking, in updates of a network."""
        return {f"looking at {each.name}": each.data.n_obs / 3 for each in (*self.training, *self.held)}

    def look(self, stages: Stages) -> None:
        def work(number: int, section: Section, stage: Context) -> None:
            own = features.seen(section, self.settings, stage)
            picture = np.frombuffer(own.picture, np.uint8)
            np.savez(stages.folder / f"seen-{number}", features=own.features, picture=picture, zoom=own.zoom)

        for number, section in enumerate([*self.training, *self.held]):
            stages.run(f"looking at {section.name}", partial(work, number, section))
            with np.load(stages.folder / f"seen-{number}.npz") as kept:
                self.seen[section.name] = Seen(
                    kept["features"], kept["picture"].tobytes(), float(kept["zoom"])
                )
        if len({each.features.shape[1] for each in self.seen.values()}) > 1:
            raise InputError("The sections' features differ in width. Make them all with one encoder.")


class Task:
    """One panel of genes on a study. Making it checks them, and needs no features yet."""

    def __init__(self, study: Study, wanted: int | Sequence[str]) -> None:
        self.study, self.settings, warn = study, study.settings, study.context.warn
        self.genes = panel.chosen(study.training, wanted, warn)
        self._values = [panel.values(each, self.genes) for each in study.training]
        self.truths = [panel.values(each, self.genes) for each in study.held]
        self.score([each[None] for each in self.truths])
        values = np.concatenate(self._values)
        if given := self.settings.gene_embeddings:
            found = alignment.read(given, self.genes, len(values), warn)
            self.embeddings = found[outputs.measured(values)] if found.ndim == 3 else found
        else:
            self.embeddings = alignment.stand_in(values[outputs.measured(values)])

    def spots(self) -> list[Spots]:
        found = []
        for section, values in zip(self.study.training, self._values, strict=True):
            kept, own = outputs.measured(values), self.study.seen[section.name].features
            found.append(Spots(section.places[kept] / section.pitch, own[kept], values[kept]))
        return found

    def score(self, draws: Sequence[np.ndarray]) -> Scored:
        own = zip(draws, self.truths, self.study.held, strict=True)
        return [scored(*each, self.settings.neighbours) for each in own]

    def baselines(self) -> dict[str, list[np.ndarray]]:
        spots, study = self.spots(), self.study
        fitted = Baselines(np.vstack([s.features for s in spots]), np.vstack([s.values for s in spots]))
        drawn = [fitted.draws(study.seen[each.name].features, study.context.seed) for each in study.held]
        return {arm: [each[arm] for each in drawn] for arm in drawn[0]}

    def run(
        self, arm: str, stage: Context, keep: Callable[[Model, list[np.ndarray]], None] | None = None
    ) -> dict[str, Any]:
        """Train an arm, and score the mean of its draws and each draw alone."""
        trained, draws = model.fit(arm, self.spots(), self.embeddings, self.settings, stage), []
        for section in self.study.held:
            own, show = (
                self.study.seen[section.name].features,
                reporter(stage, f"Drawing {section.name}", 0.95),
            )
            draws.append(trained.draws(section.places / section.pitch, own, self.settings, stage.seed, show))
        if keep:
            keep(trained, draws)
        return {"mean": self.score([each.mean(0)[None] for each in draws]), "single": self.score(draws)}
