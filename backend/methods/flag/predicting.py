"""`flag.predict`: expression for a new scan, from a trained model."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...training.stages import reporter
from . import example, features, outputs, panel, scores, sections
from .model import Card
from .settings import FLAG, OWN, PRESETS, Predict, Train
from .study import scored
from .training import in_words, train


def predict(settings: Predict, context: Context) -> Result:
    image, microns = settings.image, settings.microns_per_pixel
    if not settings.model:
        train(fitting := Train(**PRESETS[settings.example] | {"arms": []}), context)
        del context.artifacts["genes"]
        if not image and not settings.section:
            image = example.write(context.folder, 9, fitting.example_side) / "image.jpg"
            microns = example.MICRONS
    card, trained = Card.load(settings.model or context.artifacts["model"], context.device)
    if settings.section:
        section = sections.read(settings.section, settings, context.folder, context.warn)
    elif card.looking.encoder == OWN or not (card.pitch and image and microns):
        raise InputError("The model was trained on your own features. Give a section that has them.")
    else:
        section = sections.gridded(image, microns, card.pitch)
    features.check(section, card.looking)
    truth = panel.values(section, card.genes) if settings.section else None
    seen = features.seen(section, card.looking, context)
    if seen.features.shape[1] != len(trained.scaling.centre):
        raise InputError(
            f"The features are {seen.features.shape[1]} wide, and the model's {len(trained.scaling.centre)}."
        )
    if (strange := (trained.scaling.standard(seen.features) ** 2).mean(1) > card.usual).mean() > 0.1:
        context.warn(
            f"{strange.mean():.0%} of the spots look unlike the training ones, in stain, scale or tissue. "
            "The model's held-out scores may not hold here."
        )
    pitch = card.pitch / section.microns if card.pitch and section.microns else section.pitch
    if section.pitch < pitch / 3:
        raise InputError(f"The spots are {pitch / section.pitch:.0f} times as close as those trained on.")
    show = reporter(context, "Drawing")
    draws = trained.draws(section.places / pitch, seen.features, settings, context.seed, show)
    outputs.write([outputs.Predicted(section, seen, draws, truth)], card.genes, card.reliability, context)
    metrics = {
        "spots": Metric(value=section.data.n_obs),
        "std": Metric(value=np.std(draws, 0, ddof=1).mean()),
    }
    summary = [f"{len(card.genes)} genes are predicted at {section.data.n_obs:,} spots of {section.name}."]
    if truth is not None:
        metrics |= scores.averaged([scored(draws.mean(0)[None], truth, section, settings.neighbours)])
        summary.append(f"Against its counts they have {in_words(metrics)}.")
    notes = ["The model was trained on simulated tissue."] * (not settings.model) + ["For research use only."]
    return Result(metrics={FLAG: metrics}, data={"summary": summary, "notes": notes})
