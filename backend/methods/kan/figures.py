"""Scores beside the baselines, a model's curves, and sweeps beside the predicted slopes."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from ...plotting import COLOURS, GREY, faint, plain, styled
from ...run_figures import estimates, thinned
from ...store.rows import Run
from . import splines
from .release import Model, read_model
from .sweeping import PREDICTIONS

MOST_PANELS = 12

_NETWORKS = {
    "KAN": ("private", "plain"),
    "Logistic regression": ("private-logistic", "logistic"),
    "MLP": ("private-mlp", "mlp"),
}
_WAYS = ("Private", "Not private")
ARM_NAMES = {"majority": "Majority class"} | {
    arm: f"{name}, {way.lower()}"
    for name, arms in _NETWORKS.items()
    for arm, way in zip(arms, _WAYS, strict=True)
}


def _majority_line(figure: Figure, value: float | None) -> Figure:
    if value is not None:
        figure.add_hline(value, line_dash="dot", line_color=GREY, annotation_text="majority class")
    return figure


def accuracies(run: Run) -> Figure:
    shown = {name: arms for name, arms in _NETWORKS.items() if arms[0] in run.metrics}
    series = {
        way: [run.metrics[arms[i]]["accuracy"] for arms in shown.values()] for i, way in enumerate(_WAYS)
    }
    figure = styled(estimates(list(shown), series), " ", "accuracy", 340)
    lowest = min(found["accuracy"]["low"] or 0 for found in run.metrics.values())
    figure.update_yaxes(range=[lowest - 0.03, 1.02])
    return _majority_line(figure, run.metrics["majority"]["accuracy"]["value"])


def _with_rates(run: Run) -> dict[str, str]:
    """Along the steps, the two arms differ by their learning rates as much as by privacy."""
    return {
        "private": f"Private, rate {run.settings['learning_rate']:g}",
        "plain": f"Not private, rate {run.settings['plain_learning_rate']:g}",
    }


def losses(run: Run) -> Figure:
    figure = Figure()
    for arm, way in _with_rates(run).items():
        steps, values = thinned((list(range(len(run.data["losses"][arm]))), run.data["losses"][arm]))
        figure.add_scatter(x=steps, y=values, name=way, mode="lines")
    return styled(figure, "step", "the KAN's training loss", 340)


def _along(model: Model, index: int, points: int) -> list[Any]:
    column = model.columns[index]
    return [plain(name) for name in column.categories] or column.grid(points).tolist()


def effects(model: Model) -> Figure:
    """The columns that move the prediction most, on one scale."""
    curves = model.effects()
    order = sorted(range(len(curves)), key=lambda i: -curves[i].std())[:MOST_PANELS]
    across = min(len(order), 4)
    down, titles = math.ceil(len(order) / across), [plain(model.columns[i].name[:32]) for i in order]
    figure = make_subplots(
        down, across, shared_yaxes="all", subplot_titles=titles, vertical_spacing=0.36 / down
    )
    for place, index in enumerate(order):
        at = {"row": place // across + 1, "col": place % across + 1}
        x, y = _along(model, index, len(curves[index])), curves[index].tolist()
        if model.columns[index].categories:
            figure.add_bar(x=x, y=y, marker_color=COLOURS[0], name="", **at).update_xaxes(
                type="category", **at
            )
        else:
            figure.add_scatter(x=x, y=y, mode="lines", line_color=COLOURS[0], name="", **at)
    figure.update_yaxes(title_text=plain(f"log-odds of {model.classes[1][:16]}"), col=1)
    return (
        styled(figure, height=60 + 210 * down)
        .update_layout(showlegend=False)
        .update_annotations(font_size=14)
    )


def _bundle(x: list[Any], curves: np.ndarray, mode: str) -> Figure:
    figure = Figure(layout_showlegend=False)
    for unit, curve in enumerate(curves.T):
        colour = faint(COLOURS[unit % len(COLOURS)], 0.7)
        figure.add_scatter(x=x, y=curve.tolist(), mode=mode, line_color=colour, name=f"unit {unit + 1}")
    return figure


def inner_edges(model: Model, index: int) -> Figure:
    column = model.columns[index]
    mode = "markers" if column.categories else "lines"
    figure = _bundle(_along(model, index, 61), model.edges(index, column.grid(61)), mode)
    figure.update_xaxes(type="category" if column.categories else "linear")
    return styled(figure, column.name, "added to each hidden unit", 320)


def outer_edges(model: Model) -> Figure:
    z, kan = np.linspace(-1, 1, 61), model.network
    curves = splines.basis(z, kan.size) @ model.weights[1].T / math.sqrt(kan.width)
    return styled(
        _bundle(z.tolist(), curves, "lines"), "hidden unit, after tanh", "added to the log-odds", 320
    )


def train_figures(run: Run) -> list[Figure]:
    """An imported run on private rows has its model and no scores."""
    model = read_model(Path(run.artifacts["model"]))
    scored = [accuracies(run), losses(run)] if run.data else []
    return [*scored, effects(model), inner_edges(model, 0), outer_edges(model)]


def predict_figures(run: Run) -> list[Figure]:
    if not run.data:
        return []
    figure = Figure().add_bar(x=np.linspace(0.025, 0.975, 20).tolist(), y=run.data["counts"])
    return [styled(figure, f"probability of {run.data['positive']}", "rows", 260)]


def sweep_pair(run: Run, axis: str) -> tuple[Figure, Figure]:
    """Accuracy along one axis, and the quantity that the paper bounds, with the order of that bound."""
    curve, predicted = run.data["curves"][axis], PREDICTIONS[axis]
    x = curve["x"]
    series = {way: curve[arm]["accuracy"] for arm, way in _with_rates(run).items()}
    left = _majority_line(estimates(x, series, joined=True), run.data["majority"])
    points = [m if (m["value"] or 0) > 0 else None for m in curve[predicted.arm][predicted.metric]]
    slope = run.metrics[predicted.arm][f"slope_in_{axis}"]
    value, low, high = (slope[end] or 0 for end in ("value", "low", "high"))
    name = "Measured" if slope["value"] is None else f"Slope {value:.2f} ({low:.2f} to {high:.2f})"
    right = estimates(x, {name: points}, joined=True)
    right.update_traces(line_color=COLOURS[predicted.arm == "plain"])
    if shown := [(at, m["value"]) for at, m in zip(x, points, strict=True) if m]:
        middle_x, middle_y = np.exp(np.log(shown).mean(axis=0))
        line = [middle_y * (at / middle_x) ** predicted.slope for at in x]
        right.add_scatter(
            x=x,
            y=line,
            mode="lines",
            line={"dash": "dash", "color": GREY},
            name=f"Paper's order: {predicted.slope:g}",
        )
        heights = np.log10([*line, *(value for _, value in shown)])
        right.update_yaxes(
            type="log", dtick="D2", tickformat="~g", range=[heights.min() - 0.3, heights.max() + 0.3]
        )
    for figure, y in ((left, "test accuracy"), (right, predicted.words)):
        styled(figure, axis, y, 340).update_xaxes(type="log", ticktext=[f"{at:g}" for at in x])
    return left, right


def sweep_figures(run: Run) -> list[Figure]:
    return [figure for axis in run.data["curves"] for figure in sweep_pair(run, axis)]
