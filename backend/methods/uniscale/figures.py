"""The quality-cost frontier, regret, and which settings were chosen."""

from __future__ import annotations

from collections import Counter
from itertools import cycle

import numpy as np
from plotly.graph_objects import Figure

from ...experiment import Metric
from ...plotting import COLOURS, GREY, band, plain, styled
from ...store.rows import Run
from .actions import short

_ARMS = {
    "uniscale": "UniScale",
    "best-fixed": "Best fixed setting",
    "cheapest": "Cheapest model",
    "largest": "Largest model",
    "neural-ucb": "NeuralUCB",
    "mlp": "MLP",
    "knn": "k-NN",
}
_MAIN = {"uniscale": COLOURS[0], "best-fixed": COLOURS[1], "random": GREY, "oracle": COLOURS[2]}
_MAIN |= {"cheapest": COLOURS[3], "largest": COLOURS[5]}


def arm_name(arm: str) -> str:
    return _ARMS.get(arm) or arm.replace("-", " ").capitalize()


def figures(run: Run) -> list[Figure]:
    return [frontier(run), regret(run), shares(run)]


def frontier(run: Run) -> Figure:
    figure, hover = Figure(), "%{text}<br>accuracy %{y:.1%}, cost %{x:.3~r}<extra></extra>"
    measured = "accuracy" if run.metrics["uniscale"]["accuracy"]["value"] is not None else "reward"
    fixed = [point for point in run.data["fixed"] if point["accuracy"] is not None]
    for number, model in enumerate(dict.fromkeys(point["model"] for point in fixed)):
        points = sorted(
            (point for point in fixed if point["model"] == model), key=lambda point: point["cost"]
        )
        figure.add_scatter(
            x=[point["cost"] for point in points],
            y=[point["accuracy"] for point in points],
            text=[plain(point["label"]) for point in points],
            mode="lines+markers",
            line={"color": GREY, "width": 1},
            name="Fixed settings, a line for each model",
            legendgroup="fixed",
            showlegend=number == 0,
            hovertemplate=hover,
        )
        figure.add_scatter(
            x=[points[0]["cost"]],
            y=[points[0]["accuracy"]],
            text=[plain(short(model)) + "&nbsp;" * 3],
            mode="text",
            textposition="middle left",
            textfont={"color": GREY, "size": 11},
            cliponaxis=False,
            legendgroup="fixed",
            showlegend=False,
            hoverinfo="skip",
        )
    if swept := run.data.get("frontier"):
        figure.add_scatter(
            x=[cost for _, _, cost in swept],
            y=[accuracy for _, accuracy, _ in swept],
            text=[f"UniScale with a cost weight of {weight}" for weight, _, _ in swept],
            mode="lines+markers",
            line={"color": COLOURS[0], "width": 2.5},
            name="UniScale at other cost weights",
            hovertemplate=hover,
        )
    for arm in (arm for arm in _MAIN if arm in run.metrics):
        y = run.metrics[arm][measured]
        above, below = (
            abs((y[end] or 0) - (y["value"] or 0)) * (y[end] is not None) for end in ("high", "low")
        )
        figure.add_scatter(
            x=[run.metrics[arm]["cost"]["value"]],
            y=[y["value"]],
            error_y={"array": [above], "arrayminus": [below], "thickness": 1},
            text=[arm_name(arm)],
            mode="markers",
            marker={"color": _MAIN[arm], "size": 13, "symbol": "diamond"},
            name=arm_name(arm),
            hovertemplate=hover,
        )
    free = any(x == 0 for trace in figure.data for x in trace.x)
    figure.update_xaxes(type="linear" if free else "log", dtick=None if free else "D2", tickformat="~g")
    if not free and (spent := np.log10([x for trace in figure.data for x in trace.x if x])).size:
        span = np.ptp(spent) or 1  # with room on the left for a model's name
        figure.update_xaxes(range=[spent.min() - 0.17 * span, spent.max() + 0.03 * span])
    figure.update_yaxes(tickformat=".0%")
    return styled(figure, f"cost of a question ({run.data['unit']})", measured, 430)


def references(run: Run) -> list[str]:
    return [arm for arm in ("best-fixed", "oracle", "largest", "cheapest") if arm in run.metrics]


def regret(run: Run, against: str = "") -> Figure:
    """Reward lost so far beside one arm. Arms other than the main ones appear on a click in the legend."""
    figure, rounds, totals = Figure(), run.data["curves"]["rounds"], run.data["curves"]["totals"]
    against, others = against or next(iter(references(run)), ""), cycle(COLOURS[3:])
    for arm in (arm for arm in totals if arm != against):
        lost = np.array(totals[against]) - totals[arm] if against else np.array(totals[arm])
        colour = _MAIN.get(arm) or next(others)
        if arm == "uniscale" and len(lost) > 1:
            spans = [Metric.of(column) for column in lost.T]
            band(figure, rounds, [s.low or 0 for s in spans], [s.high or 0 for s in spans], colour)
        figure.add_scatter(
            x=rounds,
            y=lost.mean(0).tolist(),
            mode="lines",
            name=arm_name(arm),
            line={"color": colour, "width": 3 if arm == "uniscale" else 1.5},
            visible=True
            if (arm in _MAIN and arm != "oracle") or arm in ("routing-only", "knn")
            else "legendonly",
        )
    for name, place in (("warm-up ends", run.data["warm_up"]), ("the change", run.data.get("change"))):
        if place:
            figure.add_vline(place, line_dash="dot", line_color=GREY, annotation_text=name)
    lost_to = f"regret: reward behind the {arm_name(against).lower()}" if against else "total reward"
    return styled(figure, "questions so far", lost_to, 430)


def shares(run: Run) -> Figure:
    late = [choice["setting"] for choice in run.data["choices"] if choice["round"] > run.data["warm_up"]]
    counts = Counter(late).most_common(8)[::-1]
    figure = Figure().add_bar(
        x=[times / len(late) for _, times in counts], y=[plain(label) for label, _ in counts], orientation="h"
    )
    return styled(
        figure, f"share of the last {len(late):,} choices", "", 110 + 22 * len(counts)
    ).update_xaxes(tickformat=".0%")
