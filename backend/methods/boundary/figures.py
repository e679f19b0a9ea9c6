"""Where the filter's scores lie, and what its threshold costs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure

from ...plotting import GREY, faint, plain, styled
from ...run_figures import by_arm
from ...store.rows import Run
from .margins import NEAR
from .report import BINS, THRESHOLDS


def _line(figure: Figure, threshold: float) -> Figure:
    figure.add_vline(threshold, line={"color": GREY, "dash": "dash"})
    return figure.update_xaxes(range=[0, 1]).update_yaxes(tickformat=".0%", rangemode="tozero")


def histogram(counts: Mapping[str, Sequence[int]], threshold: float) -> Figure:
    figure = Figure()
    for arm, own in counts.items():
        shares = [count / (sum(own) or 1) for count in own]
        figure.add_bar(x=((BINS[1:] + BINS[:-1]) / 2).tolist(), y=shares, name=plain(arm))
    figure.add_vrect(threshold - NEAR, threshold + NEAR, fillcolor=faint(GREY), line_width=0, layer="below")
    return _line(styled(figure, "the filter's score (shaded: near the line)", "outputs", 320), threshold)


def errors(curves: Mapping[str, Sequence[float]], threshold: float) -> Figure:
    figure = Figure()
    for name, own in {**curves, "both": [sum(each) for each in zip(*curves.values(), strict=True)]}.items():
        figure.add_scatter(x=THRESHOLDS.tolist(), y=list(own), name=plain(name), mode="lines")
    return _line(styled(figure, "threshold", "outputs", 320), threshold)


def of_run(run: Run) -> list[Figure]:
    if "histograms" not in run.data:
        return []
    threshold, curves = run.settings["threshold"], run.data["curves"]
    scores = histogram(run.data["histograms"], threshold)
    if len(run.metrics) == 1:
        return [scores, errors(curves, threshold)] if curves else [scores]
    names = {"filter_errors": "errors", "wrong_blocks": "wrong blocks", "misses": "misses"}
    wrong = by_arm(run.metrics, names, "outputs").update_yaxes(range=None, rangemode="tozero")
    gain = {"block_rate": "blocked", "delivered_usefulness": "delivered usefulness"}
    return [wrong] * bool(curves) + [by_arm(run.metrics, gain, " "), scores]
