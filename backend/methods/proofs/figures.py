"""Figures of what a proof costs, and of how cheaters fare."""

from __future__ import annotations

from plotly.graph_objects import Figure

from ...plotting import COLOURS, GREY, plain, styled
from ...store.rows import Run

_ARMS = {
    "verifier": "This proof",
    "no-prover": "Sampling, with no prover",
    "ask-everything": "Asking about everything",
}


def queries(run: Run) -> list[Figure]:
    counts = {
        title: run.metrics[arm]["oracle_queries"]["value"] or 0
        for arm, title in _ARMS.items()
        if arm in run.metrics
    }
    figure = Figure().add_bar(
        x=list(counts.values()),
        y=list(counts),
        orientation="h",
        marker_color=[COLOURS[0], GREY, GREY],
        text=[f"{count:,.0f}" for count in counts.values()],
        textposition="outside",
        cliponaxis=False,
    )
    figure.update_yaxes(autorange="reversed")
    return [styled(figure, "queries to the oracle", "", 170).update_layout(margin={"t": 10, "r": 60})]


def acceptance(run: Run) -> list[Figure]:
    names, figure = [plain(name) for name in run.metrics], Figure()
    value, low, high = (
        [m["accept_rate"][end] or 0 for m in run.metrics.values()] for end in ("value", "low", "high")
    )
    figure.add_scatter(
        x=[m.get("bound", {}).get("value") for m in run.metrics.values()],
        y=names,
        name="Bound",
        mode="markers",
        marker={"symbol": "line-ns-open", "size": 22, "color": COLOURS[5], "line_width": 3},
    )
    figure.add_scatter(
        x=value,
        y=names,
        name="Measured, with its exact 95% interval",
        mode="markers",
        marker={"size": 10, "color": COLOURS[0]},
        error_x={
            "array": [b - a for a, b in zip(value, high, strict=True)],
            "arrayminus": [a - b for a, b in zip(value, low, strict=True)],
        },
    )
    figure.update_yaxes(autorange="reversed").update_xaxes(tickformat=".0%", range=[-0.03, 1.03])
    return [styled(figure, "accepted", "", 110 + 36 * len(names))]
