"""Plotly figures of the attention experiments."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from ...plotting import COLOURS, GREY, plain, styled
from ...run_figures import estimates
from ...store.rows import Run
from .heads import MEASURES
from .settings import RULES, TITLES

Data = Mapping[str, Any]
_NIGHT = [(0, "#101a33"), (0.35, "#2b5fa8"), (0.7, "#4fc3d9"), (1, "#fdf3c4")]


def of_simulation(run: Run) -> list[Figure]:
    figures = []
    for chart in run.data["charts"]:
        figure = Figure()
        for line in chart["lines"]:
            style = (
                {"color": COLOURS[RULES.index(line["kind"])]}
                if line["kind"] in RULES
                else {"color": GREY, "dash": "dash"}
            )
            figure.add_scatter(
                x=run.data["steps"],
                y=line["y"],
                name=plain(line["name"]),
                line=style,
                showlegend=bool(line["name"]),
            )
        for mark in chart["marks"]:
            figure.add_vline(
                mark["step"], line_color=GREY, line_dash="dot", annotation_text=plain(mark["name"])
            )
        figure.update_yaxes(type="log" if chart["log"] else "linear", exponentformat="power")
        figures.append(styled(figure, "step", chart["title"]))
    return figures


def exit_times(data: Data) -> Figure:
    betas = data["betas"]
    figure = estimates(
        betas, {"Median exit": data["exit"], "Mean first move": data["first_move"]}, joined=True
    )
    figure.update_traces(mode="markers", marker_size=7)
    for key, name, colour, dash in (
        ("law", "its exact law", COLOURS[1], "solid"),
        ("bound", "Theorem: the median is above this", COLOURS[0], "dash"),
    ):
        if data[key]:
            shown = [t if t and t <= 10 * max(data["grid"]) else None for t in data[key]]
            figure.add_scatter(
                x=betas, y=shown, name=name, mode="lines", line={"color": colour, "dash": dash, "width": 1.5}
            )
    if hidden := [i for i, exits in enumerate(data["exit"]) if exits["value"] is None]:
        figure.add_scatter(
            x=[betas[i] for i in hidden],
            y=[data["known"][i] for i in hidden],
            name="Exit later than this",
            mode="markers",
            marker={"symbol": "triangle-up-open", "size": 9, "color": COLOURS[0]},
        )
    figure.update_xaxes(tickvals=None, type="linear").update_yaxes(type="log", exponentformat="power")
    return styled(figure, "β", "steps", 420)


def phases(data: Data, rule: str = "chain") -> Figure:
    figure, shares = Figure(), np.array(data[rule], dtype=float).T
    reached = np.flatnonzero((shares > 0).any(1))
    last = min(reached.max(initial=0) + 8, len(shares) - 1)
    figure.add_heatmap(
        x=data["betas"],
        y=np.log10(data["grid"][: last + 1]),
        z=shares[: last + 1],
        zmin=0,
        zmax=1,
        colorscale=_NIGHT,
        colorbar={"tickvals": [0, 1], "ticktext": ["one point", "apart"], "thickness": 10, "outlinewidth": 0},
        hoverongaps=False,
        hovertemplate="β %{x}, step 10^%{y:.1f}: %{z:.0%} of the diameter<extra></extra>",
    )
    if rule == "chain":
        for name, times, dash in (
            ("Median exit", [each["value"] for each in data["exit"]], "solid"),
            ("Theorem's floor", data["bound"], "dash"),
        ):
            if times:
                logs = [t and math.log10(t) for t in times]
                figure.add_scatter(
                    x=data["betas"], y=logs, name=name, mode="lines", line={"color": COLOURS[5], "dash": dash}
                )
    powers = list(range(16))
    top = math.log10(data["grid"][last])
    figure.update_yaxes(
        tickvals=powers, ticktext=[f"10<sup>{p}</sup>" for p in powers], range=[0, top], showgrid=False
    )
    return styled(figure, "β", f"steps ({TITLES[rule]})", 420)


def of_sweep(run: Run) -> list[Figure]:
    return [exit_times(run.data), phases(run.data), phases(run.data, "softmax")]


def head_map(data: Data, measure: str, chosen: tuple[int, int] | None = None) -> Figure:
    """A square for each head, as a point so that it can be clicked."""
    values = data["measures"][measure]
    cells = [(layer, head, value) for layer, row in enumerate(values) for head, value in enumerate(row)]
    layers, heads, colours = zip(*cells, strict=True)
    size = min(max(260 // max(len(values), len(values[0])), 9), 26)
    figure = Figure().add_scatter(
        x=heads,
        y=layers,
        mode="markers",
        marker={
            "symbol": "square",
            "size": size,
            "color": colours,
            "colorscale": _NIGHT,
            "colorbar": {"thickness": 10, "outlinewidth": 0},
            "line": {
                "color": [COLOURS[5] if cell[:2] == chosen else GREY for cell in cells],
                "width": [3 if cell[:2] == chosen else 0.5 for cell in cells],
            },
        },
        unselected={"marker": {"opacity": 1}},
        hovertemplate="layer %{y}, head %{x}: %{marker.color}<extra></extra>",
    )
    for update, count in ((figure.update_xaxes, len(values[0])), (figure.update_yaxes, len(values))):
        update(
            showgrid=False, zeroline=False, dtick=1 + count // 17, range=[-0.6, count - 0.4], fixedrange=True
        )
    return styled(figure, "head", "layer", 90 + (size + 6) * len(values)).update_layout(margin_t=10)


def eigenvalues(values: np.ndarray) -> Figure:
    figure = Figure().add_bar(
        y=values[::-1], marker_color=[COLOURS[int(v < 0)] for v in values[::-1]], marker_line_width=0
    )
    return styled(figure, "rank", "eigenvalue", 260).update_layout(margin_t=10, bargap=0)


def of_survey(run: Run) -> list[Figure]:
    return [
        head_map(run.data, name).update_layout(title=MEASURES[name], margin_t=40)
        for name in ("hardmax_clusters", "fair_steps", "positive")
    ]
