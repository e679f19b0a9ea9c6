"""Figures, drawn from a run's stored metrics and data."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from ...plotting import COLOURS, GREY, band, faint, plain, styled
from ...store.runs import Run
from .methods import METHODS, Arm
from .verdicts import LABELS, Metrics, title

_COLOURS = dict(zip(METHODS, (GREY, *(COLOURS[i] for i in (5, 1, 3, 0, 2, 4))), strict=True))
_MOST_ANSWERS = 60


def colour(arm: str) -> str:
    return _COLOURS.get(Arm(arm).method_name, COLOURS[0])


def _hover(text: str) -> str:
    return "<br>".join(map(plain, textwrap.wrap(text, 60, max_lines=8)))


def _errors(metrics: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        "array": [None if m["high"] is None else m["high"] - m["value"] for m in metrics],
        "arrayminus": [None if m["low"] is None else m["value"] - m["low"] for m in metrics],
        "thickness": 1.5,
    }


def bars(metrics: Metrics, metric: str) -> Figure:
    """One metric for each arm, with its interval."""
    values = {arm: m[metric] for arm, m in metrics.items() if m.get(metric, {}).get("value") is not None}
    figure = Figure().add_bar(
        y=[plain(title(arm)) for arm in values],
        x=[each["value"] for each in values.values()],
        error_x=_errors(list(values.values())) | {"color": "#5B6470"},
        marker_color=list(map(colour, values)),
        orientation="h",
        hovertemplate="%{y}: %{x:.3g}<extra></extra>",
    )
    styled(figure, f"{LABELS[metric].name}, with 95% intervals", height=100 + 40 * len(values))
    return figure.update_layout(margin_t=10).update_yaxes(autorange="reversed")


def response_map(shown: Mapping[str, Any]) -> Figure:
    """One panel for each arm, on the same axes, with the other arms' responses behind it."""
    arms = {arm: each["responses"] for arm, each in shown["arms"].items()}
    columns = len(arms) if len(arms) <= 4 else 3 if len(arms) in (5, 6, 9) else 4
    rows = math.ceil(len(arms) / columns)
    figure = make_subplots(
        rows,
        columns,
        shared_xaxes="all",
        shared_yaxes="all",
        subplot_titles=[plain(title(arm)) for arm in arms],
        horizontal_spacing=0.015,
        vertical_spacing=0.14 / rows,
    )
    x, y = np.reshape([each["point"] for responses in arms.values() for each in responses], (-1, 2)).T
    for place, (arm, responses) in enumerate(arms.items()):
        panel = {"row": place // columns + 1, "col": place % columns + 1, "mode": "markers"}
        figure.add_scatter(
            x=x, y=y, marker={"color": faint(GREY, 0.25), "size": 4}, hoverinfo="skip", **panel
        )
        times = Counter((each["text"], *each["point"]) for each in responses)
        figure.add_scatter(
            x=[key[1] for key in times],
            y=[key[2] for key in times],
            text=[_hover(key[0]) + f"<br><b>{count} times</b>" * (count > 1) for key, count in times.items()],
            marker={
                "color": colour(arm),
                "size": [min(10 * n**0.5, 50) for n in times.values()],
                "opacity": 0.8,
            },
            hovertemplate="%{text}<extra></extra>",
            **panel,
        )
    return _as_map(styled(figure, height=40 + 260 * rows)).update_annotations(font_size=14)


def _as_map(figure: Figure) -> Figure:
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    return (
        figure.update_xaxes(bare)
        .update_yaxes(bare)
        .update_layout(showlegend=False, plot_bgcolor=faint(GREY, 0.07))
    )


def sweep(metrics: Metrics, metric: str = "diversity") -> Figure:
    known = {arm: m[metric] for arm, m in metrics.items() if m[metric]["value"] is not None}
    swept = {arm: m for arm, m in known.items() if "@" in arm}
    ceilings = [float(arm.partition("@")[2]) for arm in swept]
    ends, figure = [max(ceilings, default=1) * 1.4, min(ceilings, default=1) / 1.4], Figure()
    for arm, m in known.items():
        if arm not in swept:
            if m["low"] is not None and not Arm(arm).method.verbalizes:
                band(figure, ends, [m["low"]] * 2, [m["high"]] * 2, colour(arm))
            line = {"color": colour(arm), "dash": "dash"}
            figure.add_scatter(x=ends, y=[m["value"]] * 2, mode="lines", line=line, name=title(arm))
    figure.add_scatter(
        x=ceilings,
        y=[m["value"] for m in swept.values()],
        error_y=_errors(list(swept.values())),
        mode="lines+markers",
        line_color=colour(next(iter(swept), "")),
        name="With the ceiling",
    )
    styled(figure, "Ceiling on the probability (lower asks for rarer responses)", LABELS[metric].name, 340)
    return figure.update_xaxes(type="log", autorange="reversed", tickvals=ceilings, tickformat="~g")


def generate_figures(run: Run) -> list[Figure]:
    metrics = ["diversity", *["quality"] * bool(run.settings["judge"])]
    drawn = [(sweep if run.settings["sweep"] else bars)(run.metrics, metric) for metric in metrics]
    return [*drawn, response_map(run.data["shown"][0])]


def answer_shares(tally: Mapping[str, Any], stated: bool = False) -> Figure:
    """How often each valid answer came up, one row for each arm, under the reference."""
    counts = {arm: np.array(each["stated" if stated else "counts"]) for arm, each in tally["arms"].items()}
    shares = {arm: each / (each.sum() or 1) for arm, each in counts.items() if each.any() or not stated}
    total = sum(shares.values(), np.zeros(len(tally["answers"])))
    order = np.arange(len(total)) if len(total) <= 12 else np.argsort(-total, kind="stable")[:_MOST_ANSWERS]
    names = [plain(tally["answers"][i]) for i in order]
    rows = max(len(shares), 1)
    titles = [plain(title(arm)) for arm in shares]
    figure = make_subplots(
        rows, 1, shared_xaxes=True, shared_yaxes="all", subplot_titles=titles, vertical_spacing=0.25 / rows
    )
    for row, (arm, share) in enumerate(shares.items(), 1):
        hover = "%{x}: %{y:.1%}<extra></extra>"
        figure.add_bar(
            x=names,
            y=share[order],
            marker_color=colour(arm),
            hovertemplate=hover,
            showlegend=False,
            row=row,
            col=1,
        )
        figure.add_scatter(
            x=names,
            y=np.array(tally["reference"])[order],
            mode="lines",
            line={"color": COLOURS[5], "dash": "dot", "width": 1.5},
            name="Reference",
            showlegend=row == 1,
            hovertemplate=hover,
            row=row,
            col=1,
        )
    styled(figure, height=140 + 120 * rows).update_annotations(font_size=14)
    return figure.update_xaxes(type="category").update_yaxes(tickformat=".0%")


def question_figures(run: Run) -> list[Figure]:
    return [answer_shares(run.data["tallies"][0]), bars(run.metrics, "coverage"), bars(run.metrics, "kl")]


def amounts(run: Run) -> Figure:
    figure = Figure()
    series = [(title(arm), colour(arm), each) for arm, each in run.data["amounts"].items()]
    for name, shade, values in [*series, ("Real people", COLOURS[2], run.data["real"])]:
        if values:
            steps = {"x": [min(values), *sorted(values)], "y": np.linspace(0, 1, len(values) + 1)}
            figure.add_scatter(**steps, mode="lines", line={"shape": "hv", "color": shade}, name=name)
    return styled(figure, "Amount named at the close", "Share naming this or less", 280)


def dialogue_figures(run: Run) -> list[Figure]:
    return [bars(run.metrics, "diversity"), *[amounts(run)] * any(run.data["amounts"].values())]


def growth(run: Run) -> Figure:
    curve = run.data["growth"]
    figure = Figure().add_scatter(x=curve["calls"], y=curve["unique"], mode="lines")
    return styled(figure, "Calls", "Unique rows", 340)


def cluster_map(run: Run) -> Figure:
    """Colours are clusters, and diamonds the rows chosen as most dissimilar."""
    rows = run.data["rows"]
    figure = Figure().add_scatter(
        x=[each["point"][0] for each in rows],
        y=[each["point"][1] for each in rows],
        text=[_hover(each["text"]) for each in rows],
        mode="markers",
        marker={
            "color": [COLOURS[each["cluster"] % len(COLOURS)] for each in rows],
            "symbol": ["diamond" if each["dissimilar"] else "circle" for each in rows],
            "size": [14 if each["dissimilar"] else 8 for each in rows],
        },
        hovertemplate="%{text}<extra></extra>",
    )
    return _as_map(styled(figure, height=340))


def dataset_figures(run: Run) -> list[Figure]:
    return [cluster_map(run), growth(run), *[bars(run.metrics, "diversity")] * bool(run.settings["pilot"])]


def sharpening(names: Sequence[str], before: Sequence[float], after: Sequence[float]) -> Figure:
    figure, labels = Figure(), list(map(plain, names))
    figure.add_bar(x=labels, y=list(before), name="Base model", marker_color=GREY)
    figure.add_bar(x=labels, y=list(after), name="After tuning", marker_color=COLOURS[0])
    return styled(figure, "Answer", "Probability", 340).update_yaxes(range=[0, 1], tickformat=".0%")


def typicality_curve(run: Run) -> Figure:
    from scipy.stats import binomtest

    bins, alpha, figure = run.data["bins"], run.metrics["all"]["alpha"], Figure()
    gaps = np.linspace(0, 1.1 * max(each["gap"] for each in bins), 40)

    def curve(weight: float) -> list[float]:
        return (0.5 + np.tanh(weight * gaps / 2) / 2).tolist()

    if alpha["low"] is not None and alpha["high"] is not None:
        band(figure, gaps.tolist(), curve(alpha["low"]), curve(alpha["high"]), COLOURS[0])
    if alpha["value"] is not None:
        fitted = f"Fit, α = {alpha['value']:.2f}"
        figure.add_scatter(x=gaps, y=curve(alpha["value"]), mode="lines", line_color=COLOURS[0], name=fitted)
    figure.add_scatter(x=gaps, y=curve(0), mode="lines", line={"color": GREY, "dash": "dash"}, name="No bias")
    tests = [binomtest(each["wins"], each["count"]) for each in bins]
    seen = [
        dict(zip(("value", "low", "high"), (t.statistic, *t.proportion_ci()), strict=True)) for t in tests
    ]
    figure.add_scatter(
        x=[each["gap"] for each in bins],
        y=[each["value"] for each in seen],
        error_y=_errors(seen),
        mode="markers",
        marker_color=COLOURS[1],
        name="Observed",
    )
    styled(figure, "Gap in log-likelihood for each token", "The likelier response wins", 340)
    return figure.update_yaxes(range=[0, 1.02], tickformat=".0%")
