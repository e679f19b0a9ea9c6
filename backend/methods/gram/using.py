"""gram.sample and gram.export: a trained model under a profile."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...models import warm
from ...store import runs
from . import networks, storing, training
from .scoring import mean_loss
from .settings import SMOKE, Profile, Sample, Train
from .storing import Model
from .tokens import encoded, held_out

_VERSION = {"methodlab_format": 1, "format": 1}


def _folder(settings: Profile, context: Context) -> Path:
    if settings.run:
        run = runs.get(settings.run, with_data=False)
        if run.experiment != "gram.train" or "model" not in run.artifacts:
            raise InputError(f"Run {run.id} has made no GRAM model.")
        return Path(run.artifacts["model"])
    if settings.model:
        return settings.model
    context.warn("No model was given, so this is a tiny one, trained just now on the generated example.")
    context.progress(0, "Training a tiny model")
    inner = replace(
        context, send=lambda changes: None, warnings=[], artifacts={}, folder=context.folder / "example"
    )
    inner.folder.mkdir()
    training.train(Train.model_validate({**SMOKE, "baselines": [], "relearn_steps": 0}), inner)
    return inner.artifacts["model"]


def _named(model: Model, levels: Mapping[int, float]) -> dict[str, float]:
    return {model.manifest.topics[topic]: level for topic, level in levels.items()}


@torch.no_grad()
def continuations(
    model: Model, levels: Mapping[int, float], settings: Sample, context: Context, done: float
) -> list[str]:
    """Every profile meets the same random numbers, so what differs between them is due to the switches."""
    network, end, window = model.network, model.tokenizer.eos_token_id, model.manifest.context
    start = [end, *next(encoded(model.tokenizer, [settings.prompt]))[:-1]]
    tokens, cache = torch.tensor([start] * settings.samples), None
    generator = torch.Generator().manual_seed(context.seed)
    for _ in range(settings.tokens):
        context.progress(done, "Writing")
        if cache is None or cache.get_seq_length() >= window:  # it has never read further than this
            fed, cache = tokens[:, -window if cache is None else -window * 3 // 4 :], None
        else:
            fed = tokens[:, -1:]
        output = network(fed.to(network.device), levels, use_cache=True, cache=cache, logits_to_keep=1)
        logits, cache = output.logits[:, -1, : len(model.tokenizer)].cpu(), output.cache
        gumbel = -torch.empty_like(logits).exponential_(generator=generator).log()
        tokens = torch.cat([tokens, (logits + settings.temperature * gumbel).argmax(-1, keepdim=True)], 1)
        if (tokens[:, len(start) :] == end).any(1).all():
            break
    rows = ([*row, end] for row in tokens[:, len(start) :].tolist())
    return [model.tokenizer.decode(row[: row.index(end)]) for row in rows]


def sample(settings: Sample, context: Context) -> Result:
    """The profile between its two ends: the core alone, and every module on."""
    folder = _folder(settings, context)

    def load() -> Model:
        context.progress(0, "Loading the model")
        loaded = storing.load(folder)
        loaded.network.to(context.device)
        return loaded

    size = warm.size_on_disk(folder) if settings.run else 0
    model = (
        warm.keep(("gram", folder, context.device), load, size, context.device) if settings.run else load()
    )
    every = dict.fromkeys(range(len(model.manifest.topics)), 1.0)
    profiles = {"core": {}, "profile": model.levels(settings.profile), "all": every}
    shown: dict[str, Any] = {}
    metrics = {}
    for number, (arm, levels) in enumerate(profiles.items()):
        same = next((shown[other]["texts"] for other in shown if profiles[other] == levels), None)
        texts = same or continuations(model, levels, settings, context, number / len(profiles))
        shown[arm] = {"levels": _named(model, levels), "texts": texts}
        if settings.prompt:
            held = held_out(model.tokenizer, [settings.prompt], model.manifest.context, 10**6)
            # A prompt is not meant to end where it stops, so its end-of-text token counts as padding.
            held.owners.view(-1)[held.counts[0] - 1] = held.texts
            metrics[arm] = {"prompt_loss": Metric(value=mean_loss(model.network, held, levels, 4))}
    lines = (
        json.dumps(
            {**_VERSION, "arm": arm, "profile": own["levels"], "prompt": settings.prompt, "text": text}
        )
        for arm, own in shown.items()
        for text in own["texts"]
    )
    context.artifact("samples", "samples.jsonl").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    summary = [f"{arm}: {settings.prompt}{own['texts'][0]}" for arm, own in shown.items()]
    return Result(metrics=metrics, data={"samples": shown, "summary": summary})


@torch.no_grad()
def _difference(model: Model, levels: Mapping[int, float], folder: Path) -> tuple[float, Tensor]:
    """How far the logits of the files, as transformers loads them, are from those of the masked model."""
    tokens = torch.randint(len(model.tokenizer), (2, 8), generator=torch.Generator().manual_seed(0))
    expected = model.network(tokens, levels).logits
    return float((networks.load_core(folder)(tokens).logits - expected).abs().max()), expected


def export(settings: Profile, context: Context) -> Result:
    model = storing.load(_folder(settings, context))
    levels, folder = model.levels(settings.profile), context.artifact("model", "profile")
    context.progress(0.3, "Joining the kept modules to the core")
    storing.save_plain(dense := model.network.dense(levels), model.tokenizer, folder)
    parameters = dense.num_parameters()
    del dense
    # Withheld topics go unnamed: whoever gets the export need not learn what they are.
    written = json.dumps({**_VERSION, "profile": _named(model, levels), "context": model.manifest.context})
    (folder / "gram-profile.json").write_text(written + "\n", "utf-8")
    context.progress(0.7, "Loading the export again to check it")
    difference, logits = _difference(model, levels, folder)
    if not difference <= 1e-3 * max(float(logits.abs().max()), 1):
        raise InputError(
            f"This architecture does not export faithfully: the logits differ by {difference:.2g}."
        )
    kept = _named(model, levels)
    withheld = [topic for topic in model.manifest.topics if topic not in kept]
    likeness = f"are within {difference:.1g} of" if difference else "equal"
    said = (
        f"An ordinary model of {parameters:,} parameters, with {', '.join(['the core', *kept])}"
        f"{' and without ' + ', '.join(withheld) if withheld else ''}. Loaded by transformers, its logits "
        f"{likeness} the switched model's."
    )
    metrics = {"parameters": Metric(value=parameters), "logit_difference": Metric(value=difference)}
    return Result(metrics={"profile": metrics}, data={"summary": [said]})
