"""`attention.sweep`: how long clusters last at each beta, beside the theory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from ...models import devices
from . import hypotheses, theory
from .settings import Motion, Sweep
from .simulation import FORMAT
from .starts import Start, Tokens, start_of

MOST_TOKENS = 1000
_MOST_CHAINS = 2_000_000


def swept_start(whole: Start, settings: Sweep) -> Start:
    rows = np.flatnonzero(whole.cells == np.arange(len(whole.x)))
    start = (
        whole
        if settings.start == "all"
        else Start(Tokens(whole.x[rows]), whole.matrix)
        if len(rows)
        else None
    )
    if start is None or len(np.unique(start.cells)) < 2:
        raise InputError(
            "Under this matrix the tokens form fewer than two lasting clusters, so there is no exit to time. "
            "A cluster needs a token that scores itself highest; the identity gives that."
        )
    if len(start.x) > MOST_TOKENS:
        raise InputError(f"A sweep takes up to {MOST_TOKENS:,} tokens, not {len(start.x):,}.")
    return start


def median(times: np.ndarray) -> Metric:
    """With the 95% interval from order statistics. Each is None where censored runs hide it."""
    from scipy.stats import binom

    ordered, rank = np.sort(times), int(binom.ppf(0.025, len(times), 0.5))
    ends = [ordered[rank - 1], ordered[-rank]] if rank else [np.inf, np.inf]
    value, low, high = (float(t) if np.isfinite(t) else None for t in (ordered[(len(times) - 1) // 2], *ends))
    return Metric(value=value, low=low and value and low, high=high)


def slope(betas: np.ndarray, exits: np.ndarray, rng: np.random.Generator) -> Metric:
    """Of the log median exit time, over the upper half of the betas that have one. Chains are resampled."""
    usable = np.flatnonzero(np.isfinite(exits).mean(1) > 0.75)
    usable = usable[len(usable) // 2 :] if len(usable) > 3 else usable
    if len(usable) < 2:
        return Metric(value=None)

    def fitted(times: np.ndarray) -> float:
        logs = np.log(np.median(times, axis=1))
        return np.polyfit(betas[usable], logs, 1)[0] if np.isfinite(logs).all() else np.nan

    times = exits[usable]
    again = [
        fitted(np.take_along_axis(times, rng.integers(times.shape[1], size=times.shape), 1))
        for _ in range(200)
    ]
    low, high = np.nanquantile(again, [0.025, 0.975]) if times.shape[1] > 1 else (None, None)
    return Metric(value=fitted(times), low=low, high=high)


def sweep(settings: Sweep, context: Context) -> Result:
    from .chains import Chains

    whole, betas = start_of(settings, context.seed), np.unique(settings.betas)
    if len(betas) * settings.chains > _MOST_CHAINS:
        raise InputError(f"Betas times chains may be at most {_MOST_CHAINS:,}.")
    for note in whole.tokens.notes:
        context.warn(note)
    start = swept_start(whole, settings)
    epsilon = settings.epsilon or 2 * start.diameter * settings.gamma
    grid = np.unique(np.geomspace(1, settings.horizon, 120).round())
    device = devices.with_float64(context.device)
    chains = Chains(start, settings.gamma, epsilon, settings.horizon, settings.moves, device, grid)
    found = chains.run(
        betas, settings.chains, context.seed, lambda done: context.progress(0.8 * done, "Running chains")
    )
    smooth = chains.softmax(betas, lambda done: context.progress(0.8 + 0.2 * done, "Running softmax"))

    # All chains of one beta are censored at one time, so that no run's own course decides its censoring.
    known = np.minimum(np.where(np.isinf(found.exit), found.known, np.inf).min(1), settings.horizon)
    exits = np.where(found.exit <= known[:, None], found.exit, np.inf)
    if (cut := np.isinf(exits).mean(1) >= 0.5).any():
        context.warn(
            f"At {cut.sum()} of {len(betas)} betas, from {betas[cut][0]:g}, half the chains or more never "
            "exited, so there is no median. Raise moves or horizon, or lower epsilon."
        )
    fit = slope(betas, exits, np.random.default_rng(context.seed))
    data: dict[str, Any] = {
        "betas": betas.tolist(),
        "epsilon": epsilon,
        "tokens": len(start.x),
        "exit": [median(times).model_dump() for times in exits],
        "first_move": [Metric.of(t).model_dump() if np.isfinite(t).all() else None for t in found.first_move],
        "censored": np.isinf(exits).mean(1).tolist(),
        "known": known.tolist(),
        "grid": grid.tolist(),
        "chain": np.where(grid <= found.known.min(1)[:, None], found.diameters.clip(0, 1), np.nan)
        .round(3)
        .tolist(),
        "softmax": smooth.round(3).tolist(),
        **_predicted(start, settings, betas, epsilon),
    }
    rows = (
        [
            beta,
            chain,
            *(t if math.isfinite(t) else None for t in times),
            None if math.isfinite(times[1]) else until,
            FORMAT,
        ]
        for beta, until, moved, left in zip(betas, known, found.first_move, exits, strict=True)
        for chain, times in enumerate(zip(moved, left, strict=True), 1)
    )
    columns = ["beta", "chain", "first_move", "exit", "censored_at", "methodlab_format"]
    context.artifact("exits", "exits.csv").write_bytes(csv_bytes(columns, rows))
    metrics = {"chain": {"exit_slope": fit, "censored": Metric(value=np.isinf(exits).mean())}}
    if data["bound_slope"]:
        metrics["trapping-bound"] = {"exit_slope": Metric(value=data["bound_slope"])}
    return Result(metrics=metrics, data=data)


def _predicted(start: Start, settings: Sweep, betas: np.ndarray, epsilon: float) -> dict[str, Any]:
    """Only what the theory says of this start."""
    found: dict[str, Any] = {"law": None, "bound": None, "bound_slope": None}
    if settings.start == "corners":
        found["law"] = [theory.first_move(start.x, start.matrix, beta) for beta in betas]
        k, c0 = epsilon / settings.gamma, theory.gap(start.x, start.matrix)
        if (
            hypotheses.metastability(start, Motion(gamma=settings.gamma)).applies
            and k >= 2 * start.diameter - 1e-9
        ):
            times = [theory.trapping_time(0.5, beta, c0, k, len(start.x)) for beta in betas]
            found |= {"bound": [t if t > 1 else None for t in times], "bound_slope": c0 * k / (2 * (1 + k))}
    return found
