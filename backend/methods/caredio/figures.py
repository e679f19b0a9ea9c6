"""The selected pairs beside random ones, and every point by its two scores."""

from __future__ import annotations

import numpy as np
from plotly.graph_objects import Figure

from ...plotting import COLOURS, GREY, styled
from ...run_figures import estimates
from ...store.rows import Run

_ARMS = {"caredio": "Selected", "random": "As many at random"}


def arm_name(run: Run, arm: str) -> str:
    return _ARMS.get(arm) or f"All of {arm}"


def figures(run: Run) -> list[Figure]:
    names = [
        name for name in ("consensus", "distinctiveness") if run.metrics["random"][name]["value"] is not None
    ]
    series = {
        arm_name(run, arm): [metrics.get(name) for name in names] for arm, metrics in run.metrics.items()
    }
    scores = styled(estimates(names, series), " ", "mean over pairs").update_yaxes(range=[-0.03, 1.03])
    return [scores, _points(run)]


def _points(run: Run) -> Figure:
    figure, table = Figure(), np.array(run.data["points"], dtype=float).reshape(-1, 3)
    if np.isnan(table[:, 0]).all():
        figure.add_histogram(x=table[:, 1].tolist(), marker_color=COLOURS[0], xbins_size=0.025)
        return styled(figure, "distinctiveness", "points")
    # A panel gives few different shares, so the dots are spread a little.
    spread = np.random.default_rng(0).uniform(-0.02, 0.02, len(table))
    built = "rounds" in run.settings
    for kept, name, colour in (
        (0, "Point left out" if built else "Point", GREY),
        (1, "Point kept", COLOURS[0]),
    ):
        rows = table[:, 2] == kept
        figure.add_scatter(
            x=table[rows, 1].tolist(),
            y=(table[:, 0] + spread)[rows].tolist(),
            customdata=table[rows, 0].tolist(),
            mode="markers",
            name=name,
            marker={"color": colour, "size": 8, "opacity": 0.7},
            hovertemplate="distinctiveness %{x:.2f}<br>consensus %{customdata:.2f}",
        )
    if run.settings.get("thresholds") == "fixed":
        figure.add_hline(run.settings["least_consensus"] - 0.025, line_dash="dot", line_color=GREY)
        figure.add_vline(run.settings["least_distinctiveness"], line_dash="dot", line_color=GREY)
    return styled(figure, "distinctiveness", "consensus")
