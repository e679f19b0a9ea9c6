"""vs.typicality: how much do raters favour text that a base model finds likely?

A Bradley–Terry fit, P(a is preferred to b) = σ(α (ℓ_a − ℓ_b)), where ℓ is a response's mean log-likelihood
for each token given its prompt.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import Field

from ...errors import InputError
from ...experiment import Context, Metric, Result, Settings
from . import exports
from .examples import FOLDER
from .intervals import Estimate
from .preferences import Pair, read_pairs

_MOST_GROUPS = 12
_CHUNK = 64  # pairs between checkpoints


class Typicality(Settings):
    preferences: Path | None = Field(
        None, description="A table of prompt, chosen and rejected. Empty for a small model-labelled example."
    )
    model: str = Field(
        "local:HuggingFaceTB/SmolLM2-360M", description="A local base model, one that was not tuned to chat."
    )
    group: str = Field("", description="A column whose values are also fitted separately.")
    pairs: int = Field(2000, ge=5, description="The most pairs to score, drawn at random.")


def bradley_terry(differences: np.ndarray, clusters: Sequence[object]) -> list[Estimate]:
    """One weight for each column of `differences` (winner minus loser), with errors clustered by prompt.

    They are NaN when the columns separate the pairs perfectly, as the likelihood then has no maximum.
    """
    from scipy.special import expit

    x, weights = differences, np.zeros(differences.shape[1])
    unknown = [Estimate(math.nan)] * len(weights)
    for _ in range(50):  # Newton's method
        miss = expit(-x @ weights)
        information = (x.T * miss * (1 - miss)) @ x
        if np.linalg.matrix_rank(information) < len(weights):
            return unknown
        step = np.linalg.solve(information, x.T @ miss)
        weights = weights + step
        if np.abs(step).max() < 1e-9:
            break
    else:
        return unknown
    index = np.unique(list(map(str, clusters)), return_inverse=True)[1]
    if (count := index.max() + 1) < 3:
        return [Estimate(each) for each in weights]
    scores = np.zeros((count, len(weights)))
    np.add.at(scores, index, x * miss[:, None])
    errors = np.sqrt(((scores @ np.linalg.inv(information)) ** 2).sum(0) * count / (count - 1))
    return [Estimate(weight, error, count - 1) for weight, error in zip(weights, errors, strict=True)]


def fit(settings: Typicality, context: Context) -> Result:
    pairs = read_pairs(settings.preferences or FOLDER / "preferences.jsonl", settings.group, context.warn)
    if len(groups := sorted({pair.group for pair in pairs} - {""})) > _MOST_GROUPS:
        raise InputError(
            f"'{settings.group}' has {len(groups)} values, and at most {_MOST_GROUPS} are fitted."
        )
    if not settings.preferences:
        context.warn(
            "These pairs are model-written and model-labelled, mostly for the plainer wording. "
            "They show how the fit works, and say nothing about people."
        )
    pairs = [
        pairs[i]
        for i in sorted(np.random.default_rng(context.seed).permutation(len(pairs))[: settings.pairs])
    ]
    pairs, scored = _scored(pairs, settings.model, context)
    likelihood, length = scored[:, 0, 0] - scored[:, 1, 0], np.log(scored[:, 0, 1] / scored[:, 1, 1])

    def metrics(members: np.ndarray) -> dict[str, Metric]:
        prompts, x = [pairs[i].prompt for i in members], np.c_[likelihood, length][members]
        (alone,), (alpha, longer) = bradley_terry(x[:, :1], prompts), bradley_terry(x, prompts)
        return {
            "alpha": alone.metric(),
            "alpha_at_equal_length": alpha.metric(),
            "length_weight": longer.metric(),
            "typical_wins": _share(x[:, 0], prompts),
            "longer_wins": _share(x[:, 1], prompts),
            "pairs": Metric(value=len(members)),
        }

    results = {"all": metrics(np.arange(len(pairs)))}
    for group in groups:
        if len(members := np.flatnonzero([pair.group == group for pair in pairs])):
            results[f"{settings.group}: {group}"] = metrics(members)
    if unfitted := [name for name, each in results.items() if each["alpha"].value is None]:
        context.warn(f"α has no finite estimate for {', '.join(unfitted)}: every pair points the same way.")
    rows = [
        asdict(pair) | {"chosen_log_likelihood": a, "rejected_log_likelihood": b, "model": settings.model}
        for pair, (a, b) in zip(pairs, scored[:, :, 0].tolist(), strict=True)
    ]
    exports.write(context, "pairs", rows)
    return Result(metrics=results, data={"bins": _bins(likelihood)})


def _scored(pairs: list[Pair], name: str, context: Context) -> tuple[list[Pair], np.ndarray]:
    """The pairs that the model can read, and [pair, chosen or rejected, (mean log-likelihood, tokens)]."""
    provider, _, source = name.partition(":")
    if provider != "local" or not source:
        raise InputError(
            f"The fit needs token likelihoods, so its model is local:<hub id or folder>, not {name}."
        )
    from ...models.local import local_model

    model = local_model(source, context.progress)
    if model.tokenizer.chat_template:
        context.warn(f"{source} has a chat template. If it was tuned to chat, use its base model instead.")

    def texts(pair: Pair) -> list[tuple[str, str]]:
        return [(f"Question: {pair.prompt}\nAnswer:", f" {each}") for each in (pair.chosen, pair.rejected)]

    fits = [p for p in pairs if all(len(model.encode(a + b)) + 4 < model.context_length for a, b in texts(p))]
    if len(fits) < 5:
        raise InputError(
            f"Only {len(fits)} pairs fit in the {model.context_length} tokens that {source} reads."
        )
    if len(fits) < len(pairs):
        context.warn(f"{len(pairs) - len(fits)} pairs are too long for {source}, and were skipped.")
    done: list[list[float]] = list(context.restored or [])
    for start in range(len(done) // 2, len(fits), _CHUNK):
        context.progress(start / len(fits), f"{start:,} of {len(fits):,} pairs scored")
        chunk = [each for pair in fits[start : start + _CHUNK] for each in texts(pair)]
        done += [[float(np.mean(tokens)), len(tokens)] for tokens in model.log_likelihoods(chunk)]
        context.checkpoint(done)
    return fits, np.array(done).reshape(-1, 2, 2)


def _share(differences: np.ndarray, prompts: Sequence[str]) -> Metric:
    """How often the winner has more of something, by prompt. A tie counts half, so chance is 0.5."""
    index = np.unique(prompts, return_inverse=True)[1]
    wins = (np.sign(differences) + 1) / 2
    share = Metric.of((np.bincount(index, wins) / np.bincount(index)).tolist())
    if share.low is None or share.high is None or share.low == share.high:
        return Metric(value=share.value)
    return Metric(value=share.value, low=max(share.low, 0), high=min(share.high, 1))


def _bins(differences: np.ndarray) -> list[dict[str, float]]:
    """By size of the gap in likelihood: how often the likelier response won."""
    ordered = differences[np.argsort(np.abs(differences))]
    return [
        {"gap": float(np.abs(part).mean()), "wins": int((part > 0).sum()), "count": len(part)}
        for part in np.array_split(ordered, min(8, max(1, len(ordered) // 8)))
    ]
