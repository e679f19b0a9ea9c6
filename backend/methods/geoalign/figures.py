"""Training curves, readiness by depth, and the deviation scores with their cut."""

from __future__ import annotations

import numpy as np
from plotly.graph_objects import Figure

from ... import run_figures
from ...plotting import COLOURS, GREY, styled
from ...store.rows import Run


def of_training(run: Run) -> list[Figure]:
    if "curves" not in run.data:
        return []
    figures = []
    for name, title in (
        ("clean_reward", "held-out reward"),
        ("oscillation", "oscillation (lower is steadier)"),
    ):
        arms = {arm: own[name] for arm, own in run.metrics.items() if name in own}
        points = run_figures.estimates(list(arms), {title: list(arms.values())})
        figures += [styled(points, " ", title, 300).update_layout(showlegend=False)] * bool(arms)
    titles = {"reward": "reward before corruption", "gradient_norm": "gradient norm"}
    curves = [
        run_figures.curve(
            title, {"": {arm: (list(range(1, len(y) + 1)), y) for arm, y in run.data["curves"][name].items()}}
        )
        for name, title in titles.items()
    ]
    return [*figures[:1], curves[0], *figures[1:], curves[1]]


def of_audit(run: Run) -> list[Figure]:
    if not (table := run.data.get("readiness")):
        return []
    series = {f"pooling {p}": [each for each in table if each["pooling"] == p] for p in ("mean", "last")}
    figure = run_figures.estimates(sorted({round(each["depth"], 2) for each in table}), series, joined=True)
    for height, name in ((0.5, "chance"), (run.settings["ready"], "ready")):
        figure.add_hline(height, line={"color": GREY, "dash": "dash"}, annotation_text=name)
    return [styled(figure, "depth", "held-out pairs ordered rightly").update_yaxes(tickformat=".0%")]


def histogram(scores: np.ndarray, planted: np.ndarray, cut: float | None) -> Figure:
    known, figure = np.isfinite(scores), Figure()
    edges = np.histogram_bin_edges(scores[known], 40)
    for name, rows, colour in (("rollouts", ~planted, COLOURS[0]), ("planted errors", planted, COLOURS[1])):
        if rows.any():
            counts = np.histogram(scores[known & rows], edges)[0].tolist()
            figure.add_bar(
                x=((edges[1:] + edges[:-1]) / 2).tolist(), y=counts, name=name, marker_color=colour
            )
    if cut is not None:
        figure.add_vline(cut, line={"color": GREY, "dash": "dash"}, annotation_text="cut")
    return styled(figure, "deviation score", "rollouts", 300).update_layout(barmode="stack")
