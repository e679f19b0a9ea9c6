"""The embedding, and with it the script behind each training cell's golden layout."""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from ...experiment import Context, Metric
from ...training import scratch
from ...training.stages import Stages
from . import bayes, embedding, search
from .cases import Case
from .embedding import Embedding, Likeness
from .engine import route
from .scripts import Script, parse
from .settings import Train

_REFERENCE_CALLS, _FROM_GOLDEN = 5000, 2


def referenced(case: Case) -> Case:
    """A cell with no layout gets a reference from annealing."""
    if case.golden:
        return case
    found = search.annealed(
        Script.plain(case.shape), search.cost_of(case), _REFERENCE_CALLS, random.Random(0)
    )
    return case.model_copy(update={"golden": found})


def objective(case: Case, likeness: Likeness, scripts: Sequence[Script]) -> list[float]:
    """f = (t + w + v)/3, each over the golden layout's, less the likeness to it."""
    assert case.golden
    golden, layouts = route(case, case.golden), [route(case, each) for each in scripts]
    return ([search.relative(each, golden) for each in layouts] - likeness(layouts, [golden])[:, 0]).tolist()


class Teacher:
    def __init__(
        self, training: Sequence[Case], held: Sequence[Case], settings: Train, stages: Stages
    ) -> None:
        self.training, self.settings, rng = training, settings, random.Random(stages.context.seed)
        self._layouts, file = {}, stages.folder / "embedding"
        for case in [*training, *held]:
            stages.context.progress(0, "Drawing placements")
            self._layouts[case.name] = embedding.placements(case, rng)

        def embed(stage: Context) -> None:
            own = [self._layouts[case.name] for case in training]
            save_file(scratch.weights(embedding.fit(training, own, settings.embedding_steps, stage)), file)

        stages.run("embedding", embed)
        self._network = scratch.restored(Embedding, load_file(file), "cpu")
        self._found = stages.run("scripts", self._search)
        torch.manual_seed(stages.context.seed)
        self.metrics = {
            arm: {
                "rank_correlation": Metric.of(
                    [Likeness(own, c, self._layouts[c.name]).agreement() for c in held]
                )
            }
            for arm, own in (("embedding", self._network), ("untrained-embedding", Embedding()))
        }
        for arm in ("bayes-search", "random-search"):
            self.metrics[arm] = {"objective": Metric.of([each[arm] for each in self._found])}

    def likeness(self, case: Case) -> Likeness:
        return Likeness(self._network, case, self._layouts[case.name])

    def _search(self, stage: Context) -> list[dict[str, Any]]:
        """The optimiser is first compared with random search, and only then given the golden order."""
        found = stage.restored or []
        for case in self.training[len(found) :]:
            assert case.golden
            rng, value = (
                random.Random(f"{stage.seed} {case.name}"),
                partial(objective, case, self.likeness(case)),
            )
            optimiser = bayes.Optimiser(case.shape, value, rng)
            for _ in range(self.settings.search_rounds):
                stage.progress(len(found) / len(self.training), case.name)
                optimiser.step()
            blind = value([Script.random(case.shape, rng) for _ in optimiser.seen])
            compared = {"bayes-search": min(optimiser.seen.values()), "random-search": float(np.min(blind))}
            optimiser.add([case.golden])
            for _ in range(min(_FROM_GOLDEN, self.settings.search_rounds)):
                optimiser.step()
            found.append(compared | {"script": optimiser.best.text})
            stage.checkpoint(found)
        return found

    def lessons(self, count: int, rng: random.Random) -> list[tuple[Case, Script]]:
        """Renumbered cells with their scripts. Of two mirror images, always the same is taught."""
        found = []
        for number in range(count):
            case, own = self.training[number % len(self.training)], self._found[number % len(self.training)]
            copy = case.model_copy(update={"golden": parse(own["script"], case.shape)}).renumbered(rng)
            assert copy.golden
            found.append((copy, min(copy.golden, copy.golden.mirrored())))
        return found
