"""What an answer costs, and what it is then worth."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from ...errors import InputError
from .actions import Model

Objective = Literal["cost", "quality"]
#: On being right, on the verifier's score, and on being cheap.
Weights = tuple[float, float, float]
WEIGHTS: dict[str, Weights] = {"cost": (0.1, 0.1, 0.8), "quality": (0.4, 0.4, 0.2)}
MONEY, FLOPS = "money", "tera-eFLOPs"


def weights_for(objective: str, cost_weight: float | None = None) -> Weights:
    if objective not in WEIGHTS:
        raise InputError(f"The objective is 'cost' or 'quality', not {objective!r}.")
    if cost_weight is None:
        return WEIGHTS[objective]
    if not 0 <= cost_weight <= 1:
        raise InputError(f"The cost weight must be from 0 to 1, not {cost_weight}.")
    return (1 - cost_weight) / 2, (1 - cost_weight) / 2, cost_weight


def equivalent_flops(
    parameters: float, kv: float, group: float, intensity: float, prompt: float, output: float, samples: int
) -> float:
    """Kinetics' cost of N samples: 2 N P Lo + 2 r N Li D Lo + r N D Lo^2 + I (2 Li D Lo + N D Lo^2)."""
    computation = samples * output * (2 * parameters + group * kv * (2 * prompt + output))
    return computation + intensity * kv * output * (2 * prompt + samples * output)


def unit_of(models: Sequence[Model]) -> str:
    """Money if every model has a price, and otherwise equivalent FLOPs. The two are never mixed."""
    unpriced = [each.name for each in models if each.price_in is None and each.price_out is None]
    if not unpriced:
        return MONEY
    if unsized := [each.name for each in models if each.size is None]:
        raise InputError(
            f"Give every model a price, or every model a size. {unpriced[0]} has no price, and "
            f"{unsized[0]} has no size."
        )
    return FLOPS


def call_cost(model: Model, unit: str, intensity: float, prompt: float, output: float, samples: int) -> float:
    """Of `samples` replies to one prompt, each `output` tokens long."""
    if unit == MONEY:
        return samples * (prompt * (model.price_in or 0) + output * (model.price_out or 0)) / 1e6
    size = model.size or 1.0
    kv = model.kv_size or 40_000 * size ** (1 / 3)  # a rough fit to dense models with grouped heads
    return equivalent_flops(size * 1e9, kv, model.kv_group, intensity, prompt, output, samples) / 1e12


def limits_of(costs: Iterable[float]) -> tuple[float, float]:
    """The ends of a logarithmic scale. A free answer sits a decade below the cheapest paid one."""
    known = [float(cost) for cost in costs if math.isfinite(cost)]
    paid = [cost for cost in known if cost > 0] or [1.0]
    return min(paid) / (10 if len(paid) < len(known) else 1), max(paid)


def on_scale(value: Any, limits: tuple[float, float]) -> Any:
    """(ln v - ln low) / (ln high - ln low), clipped to [0, 1]. It is 0 where the ends meet."""
    low, high = limits
    return np.log(np.minimum(np.maximum(value, low), high) / low) / (math.log(high / low) or 1.0)


def targets(correct: Any, score: Any, cost: Any, limits: tuple[float, float]) -> np.ndarray:
    """(..., 3): what the weights apply to. A verdict or score that is NaN hands its weight to the other."""
    right, rated = np.where(np.isnan(correct), score, correct), np.where(np.isnan(score), correct, score)
    return np.stack([right, rated, 1 - on_scale(cost, limits)], axis=-1)
