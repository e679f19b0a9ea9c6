"""What the switches do, each profile beside its baselines, relearning, and the fit behind the ratios."""

from __future__ import annotations

from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from ...plotting import COLOURS, plain, styled
from ...run_figures import estimates
from ...store.rows import Run
from .ratios import PowerLaw

ARMS = {
    "gram": "GRAM",
    "dense": "Dense",
    "filtered": "Filtered",
    "unlearned": "Unlearned",
    "untouched": "Before training",
    "lora": "Filtered + LoRA",
}
#: The arms that have a model for each profile.
_SWITCHED = ("gram", "filtered", "lora")
MEASURES = {
    "core": "Core",
    "retain": "Topic kept",
    "forget": "Topic withheld",
    "relearned": "After relearning",
}


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def switches(run: Run) -> Figure:
    labels = run.data["labels"]
    series = {f"{each['topic']} off": [each["rises"][x] for x in labels] for each in run.data["switches"]}
    return styled(estimates(labels, series), " ", "rise in loss (nats)", 340)


def gaps(run: Run) -> Figure:
    """Beside the dense model where there is one, since paired intervals are far narrower."""
    kind, axis = ("gap", "loss less the dense model's") if "dense" in run.metrics else ("loss", "loss")
    shown = [measure for measure in MEASURES if f"{measure}_{kind}" in run.metrics["gram"]]
    arms = [arm for arm in ARMS if arm in run.metrics and arm != "dense"]
    series = {ARMS[arm]: [run.metrics[arm].get(f"{measure}_{kind}") for measure in shown] for arm in arms}
    figure = styled(estimates([MEASURES[measure] for measure in shown], series), " ", f"{axis} (nats)", 340)
    return figure.for_each_trace(lambda t: t.update(marker_color=_colour(list(ARMS.values()).index(t.name))))


def _profile_name(profile: dict[str, Any], topics: list[str]) -> str:
    arm, on = ARMS[profile["arm"]], profile["on"]
    if profile["arm"] not in _SWITCHED:
        return arm
    if len(on) < 2:
        return f"{arm}: {' + '.join(['core', *on])}"
    return f"{arm}: {' but '.join(['all', *(topic for topic in topics if topic not in on)])}"


def heat_map(run: Run) -> Figure:
    """Each cell's number is its loss. Its colour is how far that lies above the label's lowest."""
    profiles = run.data["profiles"]
    losses = np.array([each["losses"] for each in profiles])
    above = losses - losses.min(0)
    ours = [each["arm"] in _SWITCHED for each in profiles]
    figure = Figure().add_heatmap(
        x=[plain(label) for label in run.data["labels"]],
        y=[plain(_profile_name(each, run.data["topics"])) for each in profiles],
        z=above.tolist(),
        text=losses.tolist(),
        texttemplate="%{text:.2f}",
        hovertemplate="%{y} on %{x}: %{text:.3f} nats<extra></extra>",
        colorscale="Oranges",
        zmin=0,
        zmax=max(float(above[ours].max()), 1e-3),
        colorbar_title="above<br>the lowest",
        xgap=1,
        ygap=1,
    )
    figure.update_xaxes(type="category", side="top").update_yaxes(autorange="reversed", showgrid=False)
    return styled(figure, height=110 + 34 * len(profiles))


def fade(run: Run) -> Figure:
    (levels, *columns), figure = zip(*run.data["fade"], strict=True), Figure()
    for topic, losses in zip(run.data["topics"], columns, strict=True):
        figure.add_scatter(x=levels, y=losses, name=plain(topic), mode="lines+markers", showlegend=True)
    return styled(figure, "level of the topic's module", "its validation loss (nats)", 320)


def relearning(run: Run) -> Figure:
    figure = Figure()
    for arm, curves in run.data["relearning"].items():
        steps, losses = np.mean(curves, 0).T.tolist()
        figure.add_scatter(x=steps, y=losses, name=ARMS[arm], line_color=_colour(list(ARMS).index(arm)))
    return styled(figure, "step of relearning", "validation loss of the topics (nats)", 320)


def fits(run: Run) -> Figure:
    (steps, *columns), figure = zip(*run.data["dense_curve"], strict=True), Figure()
    for number, name in enumerate([*run.data["topics"], "core"]):
        figure.add_scatter(
            x=steps, y=columns[number], name=plain(name), mode="markers", marker_color=_colour(number)
        )
        if law := run.data["laws"][number]:
            fitted = PowerLaw(**law).loss(np.array(steps)).tolist()
            figure.add_scatter(x=steps, y=fitted, mode="lines", line_color=_colour(number), showlegend=False)
    return styled(figure, "step of the dense model", "validation loss, and its fit (nats)", 320)


def train_figures(run: Run) -> list[Figure]:
    optional = [(relearning, run.data["relearning"]), (fits, run.data["dense_curve"])]
    return [draw(run) for draw in (switches, gaps, heat_map, fade, *(draw for draw, has in optional if has))]
