"""Figures that suit any experiment: curves, a metric across runs, and a sweep."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from .plotting import COLOURS, plain, styled
from .sweeps import Sweep

_MOST_POINTS = 1000
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")

Line = tuple[list[float], list[float | None]]
Estimate = Mapping[str, Any] | None


def thinned(line: Line) -> Line:
    """A long curve's lowest and highest point in each stretch, so that no spike is lost."""
    steps, values = line
    if len(steps) <= _MOST_POINTS:
        return line
    heights, kept = np.array(values, dtype=float), {0, len(steps) - 1}
    for stretch in np.array_split(np.arange(len(steps)), _MOST_POINTS // 2):
        kept |= {stretch[heights[stretch].argmin()], stretch[heights[stretch].argmax()]}
    return [steps[i] for i in sorted(kept)], [values[i] for i in sorted(kept)]


def curve(name: str, by_run: Mapping[str, Mapping[str, Line]]) -> Figure:
    """Colour tells the runs apart and dashes their arms; with one run, colour tells the arms apart."""
    figure, arms = Figure(), list(dict.fromkeys(arm for lines in by_run.values() for arm in lines))
    for number, (title, lines) in enumerate(by_run.items()):
        for arm, line in lines.items():
            colour, dash = (number, arms.index(arm)) if len(by_run) > 1 else (arms.index(arm), 0)
            steps, values = thinned(line)
            figure.add_scatter(
                x=steps,
                y=values,
                name=plain(" · ".join(filter(None, [title, arm])) or name),
                mode="lines+markers" if len(steps) < 30 else "lines",
                line_color=COLOURS[colour % len(COLOURS)],
                line_dash=_DASHES[(dash + colour // len(COLOURS)) % len(_DASHES)],
            )
    return styled(figure, "step", name, height=320).update_layout(uirevision=name)


def estimates(x: Sequence[Any], series: Mapping[str, Sequence[Estimate]], *, joined: bool = False) -> Figure:
    """Each series' values with their intervals, along numbers or side by side at each category."""
    figure = Figure()
    for number, (name, found) in enumerate(series.items()):
        value, low, high = (
            np.array([m and m[end] for m in found], dtype=float) for end in ("value", "low", "high")
        )
        figure.add_scatter(
            x=list(x) if joined else [plain(each) for each in x],
            y=value.tolist(),
            error_y={
                "array": (high - value).tolist(),
                "arrayminus": (value - low).tolist(),
                "thickness": 1.5,
            },
            name=plain(name),
            mode="lines+markers" if joined else "markers",
            marker={"size": 10, "symbol": _SYMBOLS[number // len(COLOURS) % len(_SYMBOLS)]},
            showlegend=True,
        )
    if joined:
        return figure.update_xaxes(tickvals=list(x), type="log" if 0 < 30 * min(x) <= max(x) else "linear")
    return figure.update_layout(scattermode="group", scattergap=0.6).update_xaxes(type="category")


def by_arm(metrics: Mapping[str, Mapping[str, Estimate]], names: Mapping[str, str], y: str) -> Figure:
    """Shares, side by side for each arm that has them. `names` gives the metrics and their titles."""
    arms = [arm for arm, own in metrics.items() if names.keys() & own.keys()]
    series = {title: [metrics[arm].get(name) for arm in arms] for name, title in names.items()}
    figure = estimates(arms, {title: found for title, found in series.items() if any(found)})
    return styled(figure, " ", y).update_yaxes(tickformat=".0%", range=[-0.04, 1.04])


def sweep(found: Sweep, metric: str, along: str | None, arms: Sequence[str]) -> Figure:
    """The metric against one setting, with a series for each arm and each value of the other settings."""
    points = [point for point in found.summary if point["runs"]]
    values = [point["settings"].get(along, "all seeds") for point in points]
    numeric = all(type(value) in (int, float) and math.isfinite(value) for value in values)
    x = sorted(set(values)) if numeric else list(dict.fromkeys(map(str, values)))
    series: dict[str, list[Estimate]] = {}
    for point, value in zip(points, values, strict=True):
        others = [f"{name} {each}" for name, each in point["settings"].items() if name != along]
        for arm in (arm for arm in arms if metric in point["metrics"].get(arm, {})):
            line = series.setdefault(", ".join([arm, *others]), [None] * len(x))
            line[x.index(value if numeric else str(value))] = point["metrics"][arm][metric]
    return styled(estimates(x, series, joined=numeric and len(x) > 1), along or " ", metric.replace("_", " "))
