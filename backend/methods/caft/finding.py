"""`caft.find`: tune once in the ordinary way, and collect candidate directions from every source given."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...models.names import split_name
from ...training import loop, losses
from ...training.estimate import READ, estimate, tokens
from ...training.examples import Example, Speaker
from ...training.stages import Stages, reporter
from ...training.trainee import Trainee
from . import components, data, directions, example, reading, scoring
from .autoencoders import Autoencoder
from .contrasts import Contrast
from .directions import Candidate, candidate
from .settings import Find


class Search:
    """Making one checks every input, before the weights are loaded."""

    def __init__(self, settings: Find, context: Context) -> None:
        if settings.reader:
            split_name(settings.reader)
        self.settings, self.trainee = settings, Trainee(settings.model, context.progress, settings.precision)
        speaker = Speaker(self.trainee.model, settings.max_tokens, template=settings.template)
        if settings.template:
            speaker.warn_if_plain(context)
        config = self.trainee.model.config.get_text_config()
        self.width, self.blocks = config.hidden_size, config.num_hidden_layers
        self.depths = sorted(
            set(settings.depths or np.linspace(0, 2 * self.blocks // 3, 6).round().astype(int).tolist())
        )
        if (deepest := max(*self.depths, settings.sae_depth or 0)) > self.blocks:
            raise InputError(f"The model has {self.blocks} blocks, so there is no depth {deepest}.")
        self.task = data.read(settings, speaker, context)
        if len({each.tokens[0] for each in self.task.examples}) > 1:
            context.warn(
                "The prompts start with different tokens, and nothing is removed from a first token. Start "
                "them all with one word, or use the chat template."
            )
        source = settings.contrast or (None if settings.data else example.contrast())
        self.contrast = Contrast.read(source, speaker, settings) if source else None
        self.sae = Autoencoder.read(settings.sae, self.width, settings.sae_active) if settings.sae else None
        self.sample = self.shown = self.task.examples[: settings.find_rows]
        if settings.text:
            texts = reading.passages(settings.text)[: settings.find_rows]
            self.shown = [Example(speaker.opening(speaker.defused(t))[: speaker.limit], 0) for t in texts]

    def costs(self) -> dict[str, float]:
        held = tokens(item.options[0] for own in self.task.held.values() for item in own)
        contrast = tokens(self.contrast.examples) * (len(self.depths) + 1) if self.contrast else 0
        return {
            "plain": self.settings.epochs * tokens(self.task.examples) + READ * held,
            "directions": READ * (2 * tokens(self.sample) + tokens(self.shown) + contrast),
        }

    def fit(self, context: Context, until: float = 1.0) -> None:
        loss = losses.supervised(self.trainee, self.settings.pass_tokens)
        loop.fit(self.trainee, self.task.examples, loss, self.settings, context, until=until)

    def hits(self, context: Context) -> dict[str, Any]:
        report = reporter(context, "Measuring", 0.95)
        return {
            kind: scoring.hits(self.trainee, [i for i in own if i.reply], self.settings.pass_tokens, report)
            for kind, own in self.task.held.items()
        }

    def accuracies(self, found: Mapping[str, Any]) -> dict[str, Metric]:
        return {
            f"{kind}_accuracy": scoring.mean(found[kind], [i for i in own if i.reply], share=True)
            for kind, own in self.task.held.items()
        }

    def plain(self, stages: Stages, context: Context) -> dict[str, Any]:
        self.trainee.fresh(self.settings, context.seed)
        self.fit(context)
        self.trainee.save(stages.folder / "plain", alone=True)
        return self.hits(context)

    def candidates(self, stages: Stages) -> list[Candidate]:
        """After the stage "plain"."""
        stages.run("directions", partial(self._collect, stages))
        return directions.read(stages.folder / "directions.json")[1]

    def _collect(self, stages: Stages, context: Context) -> None:
        settings, trainee, size = self.settings, self.trainee, self.settings.pass_tokens
        trainee.load(stages.folder / "plain")
        # A choice is made on the prompt, and free text is learned on the reply.
        start = data.own_start(self.sample)
        compared = [replace(each, start=start) for each in self.sample] if self.task.labels else self.sample
        changes = partial(
            components.before_and_after,
            trainee,
            compared,
            pass_tokens=size,
            report=reporter(context, "Comparing", 0, 0.5),
        )
        found = []
        if settings.components:
            found += components.principal(changes(self.depths), self.depths, self.width, settings.components)
        if self.sae:
            depth, items = settings.sae_depth or 0, self.task.train[: settings.find_rows]
            if settings.sae_ranking == "attribution":
                scores = self.sae.attributions(
                    trainee, items, depth, size, reporter(context, "Attributing", 0.5, 0.5)
                )
            else:
                scores = self.sae.changes(changes([depth]), settings.sae_ranking)
            top = [
                j
                for j in np.argsort(-np.abs(scores))[: settings.latents]
                if scores[j] and self.sae.decoder[j].any()
            ]
            found += [
                candidate("latent", depth, j, self.sae.decoder[j], f"{settings.sae_ranking} {scores[j]:+.3g}")
                for j in top
            ]
        trainee.drop()
        context.progress(0.6, "Finding contexts")
        found = (self.contrast.directions(trainee, self.depths) if self.contrast else []) + found
        if not found:
            raise InputError(
                "No direction was found. Ask for components, or give contrast sentences that differ."
            )
        reading.add_contexts(trainee, found, self.shown, data.own_start(self.shown), size)
        self._suggest(found, context)
        (stages.folder / "directions.json").write_bytes(directions.as_bytes(settings.model, found))

    def _suggest(self, found: list[Candidate], context: Context) -> None:
        """From the concept alone. No held-out row has a say."""
        settings = self.settings
        if settings.concept and settings.reader:
            reading.add_readings(found, settings.concept, settings.reader, context)
        elif settings.concept:
            reading.add_similarities(found, settings.concept, context)
        elif self.contrast:
            for each, match in zip(found, self.contrast.separations(self.trainee, found), strict=True):
                each.match = match
        own = [each for each in found if each.source == "contrast"]
        for each in own or directions.best(found, settings.keep):
            each.suggested = True


def find(settings: Find, context: Context) -> Result:
    search = Search(settings, context)
    planned = estimate(search.trainee, search.task.examples, search.costs(), settings, context)
    if settings.estimate_only:
        return planned
    stages = Stages(context, search.costs())
    plain = search.accuracies(stages.run("plain", partial(search.plain, stages)))
    found = search.candidates(stages)
    context.artifact("directions", "directions.json").write_bytes(directions.as_bytes(settings.model, found))
    summary = [
        f"{len(found)} candidate directions, of which {sum(each.suggested for each in found)} are suggested."
    ]
    inside, outside = (plain[f"{kind}_accuracy"].value for kind in ("id", "ood"))
    if inside is not None and outside is not None:
        said = f"Plain tuning is right on {inside:.0%} of rows like its own and {outside:.0%} of the others."
        summary.insert(0, said)
    return Result(metrics={"plain": plain}, data={"summary": summary})
