"""`kan.sweep`: the effects of width, steps, epsilon and rows on public data, beside the paper's orders."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from . import accounting, ledger
from .descent import one_thread
from .examples import rows_of
from .reading import Rows, fingerprint, own_rows, own_table
from .settings import Axis, Sweep
from .splines import Array
from .training import kan_task, refuse_without_table

#: A larger synthetic table is stood in for by this many rows, with the noise of the whole.
MOST_SIMULATED = 5000


@dataclass(frozen=True)
class Prediction:
    """The order of one of the paper's upper bounds, as a slope on logarithmic axes."""

    arm: str
    metric: str
    slope: float
    words: str


PREDICTIONS: dict[str, Prediction] = {
    "width": Prediction("plain", "train_loss", 0, "training loss without privacy"),
    "steps": Prediction("plain", "train_loss", -1, "training loss without privacy"),
    "epsilon": Prediction("private", "added_loss", -1, "test loss that the noise adds"),
    "rows": Prediction("plain", "gap", -1, "test less training loss, without privacy"),
}


def check(settings: Sweep) -> None:
    refuse_without_table(settings)
    if not settings.test_share:
        raise InputError("A sweep compares scores on held-out rows, so `test_share` must be above 0.")
    if not settings.table:
        return
    own_rows(table := own_table(settings), settings)
    if held := ledger.holding(fingerprint(table), ledger.ledgers()):
        raise InputError(
            f"These rows are private: they are charged to '{held.name}'. Settings chosen on them would leak. "
            "Sweep a public table like them, or the synthetic example with as many `rows` and `columns`."
        )
    if not settings.public:
        raise InputError(
            "A sweep gives no privacy. Set `public` if the table is public. Otherwise sweep the synthetic "
            "example with as many `rows` and `columns`, or sweep kan.train, which charges every model."
        )


def _values(settings: Sweep, axis: Axis, rows: int) -> list[Any]:
    given: dict[Axis, list[Any]] = {
        "width": settings.widths,
        "steps": settings.step_counts,
        "epsilon": settings.epsilons,
        "rows": [max(rows // 2**k, 1) for k in range(5)],
    }
    return sorted(set(given[axis]))


class _Repeat:
    """One split and start. Every value of an axis shares them, and the seed of the noise."""

    def __init__(
        self, settings: Sweep, rows: Rows, seed: int, scale: float, tick: Callable[[], None]
    ) -> None:
        self._settings, self._rows, self._seed, self._scale, self._tick = settings, rows, seed, scale, tick
        self._known: dict[tuple[Any, ...], dict[str, float]] = {}

    def _scores(self, width: int, steps: int, rows: int | None, mu: float | None) -> dict[str, float]:
        if (key := (width, steps, rows, mu)) not in self._known:
            settings = self._settings.model_copy(
                update={"width": width, "steps": steps, "plain_steps": steps}
            )
            task = kan_task(self._rows, settings, self._seed)
            task = replace(task, x=task.x[:rows], y=task.y[:rows])
            gaussians = np.random.default_rng([self._seed, 3]).standard_normal
            privacy = None if mu is None else task.privacy(settings, mu, gaussians)
            found = task.scores(task.fit(settings, privacy, lambda done: self._tick()))
            self._known[key] = {name: math.nan if m.value is None else m.value for name, m in found.items()}
        return self._known[key]

    def at(self, axis: Axis, value: Any) -> dict[str, dict[str, float]]:
        at: dict[str, Any] = self._settings.model_dump() | {"rows": None, axis: value}
        mu, plain_steps = accounting.mu_of(at["epsilon"], at["delta"]), at["plain_steps"]
        mu *= 1 if axis == "rows" else self._scale
        private = dict(self._scores(at["width"], at["steps"], at["rows"], mu))
        if axis == "epsilon":
            private["added_loss"] = (
                private["loss"] - self._scores(at["width"], at["steps"], None, math.inf)["loss"]
            )
        plain = self._scores(at["width"], value if axis == "steps" else plain_steps, at["rows"], None)
        return {"private": private, "plain": plain}


def slope(x: list[float], samples: Array) -> Metric:
    """Of log mean against log x, with a jackknife interval. `samples` is (x, repeats)."""
    repeats = samples.shape[1]
    means = np.array([samples.mean(axis=1), *(np.delete(samples, i, 1).mean(axis=1) for i in range(repeats))])
    if (kept := (means > 0).all(axis=0)).sum() < 2:
        return Metric(value=None)
    whole, *parts = np.polyfit(np.log(x)[kept], np.log(means[:, kept]).T, 1)[0]
    return Metric.of((whole + (repeats - 1) * (np.mean(parts) - np.array(parts))).tolist())


def _best(values: list[Any], accuracies: Array) -> dict[str, Any]:
    """The most accurate value, and those that it does not clearly beat, repeat for repeat."""
    best = int(np.argmax(accuracies.mean(axis=1)))
    leads = [Metric.of((accuracies[best] - each).tolist()).low or 0 for each in accuracies]
    return {"best": values[best], "tied": [v for v, lead in zip(values, leads, strict=True) if lead <= 0]}


@one_thread()
def sweep(settings: Sweep, context: Context) -> Result:
    generated = not settings.table and settings.example == "synthetic"
    simulated = settings.model_copy(update={"rows": min(settings.rows, MOST_SIMULATED)})
    rng = np.random.default_rng(context.seed)
    rows = rows_of(simulated, rng)
    count = len(kan_task(rows, settings, 0).y)
    scale = settings.rows / simulated.rows if generated else 1
    axes = {axis: _values(settings, axis, count) for axis in settings.vary}
    points = [(axis, value) for axis, values in axes.items() for value in values]
    samples: dict[tuple[str, str, str], dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    done = 0

    def tick() -> None:
        context.progress(done / (settings.repeats * len(points)), f"Repeat {done // len(points) + 1}")

    for seed in rng.integers(2**32, size=settings.repeats).tolist():
        repeat = _Repeat(settings, rows_of(simulated, rng) if generated else rows, seed, scale, tick)
        for axis, value in points:
            for arm, found in repeat.at(axis, value).items():
                for name, score in found.items():
                    samples[axis, arm, name][value].append(score)
            done += 1

    if scale > 1:
        context.warn(
            f"{count:,} rows stood in for {settings.rows:,}, with the noise that {settings.rows:,} get."
        )
    majority = max(np.mean(rows.y[rows.y != 0] == sign) for sign in (-1, 1))
    metrics: dict[str, dict[str, Metric]] = {"private": {}, "plain": {}}
    curves: dict[str, Any] = {
        axis: {"x": values, "private": {}, "plain": {}} for axis, values in axes.items()
    }
    lines = []
    for (name_of_axis, arm, name), by_value in samples.items():
        curve, table = curves[name_of_axis], np.array(list(by_value.values()))
        curve[arm][name] = [Metric.of(each).model_dump() for each in by_value.values()]
        lines += [
            [name_of_axis, x, arm, name, *m.values(), 1]
            for x, m in zip(by_value, curve[arm][name], strict=True)
        ]
        if (arm, name) == (PREDICTIONS[name_of_axis].arm, PREDICTIONS[name_of_axis].metric):
            metrics[arm][f"slope_in_{name_of_axis}"] = slope(curve["x"], table)
        if (arm, name) == ("private", "accuracy") and name_of_axis in ("width", "steps"):
            curve |= _best(curve["x"], table)
            metrics[arm][f"best_{name_of_axis}"] = Metric(value=curve["best"])
    header = ["varied", "at", "arm", "metric", "value", "low", "high", "methodlab_format"]
    context.artifact("table", "sweep.csv").write_bytes(csv_bytes(header, lines))
    return Result(metrics=metrics, data={"curves": curves, "majority": float(majority)})
