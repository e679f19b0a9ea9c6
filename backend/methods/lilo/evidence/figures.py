"""Figures for a `lilo.benchmark` run."""

from __future__ import annotations

from plotly.graph_objects import Figure

from ....experiment import Metric
from ....plotting import COLOURS, GREY, band, styled
from ....store.runs import Run

_NAMES = {
    "lilo": "LILO",
    "preferential": "Preferential BO",
    "true-utility": "True-utility BO",
    "llm-direct": "LLM direct",
    "llm-two-step": "LLM two-step",
    "random": "Random search",
}


def arm_name(run: Run, method: str) -> str:
    bound = run.settings["judge"] == "oracle" and method in ("lilo", "llm-two-step")
    return _NAMES[method] + " with oracle labels (upper bound)" * bound


def benchmark_figures(run: Run) -> list[Figure]:
    figure = Figure()
    for method, curves in run.data.get("curves", {}).items():
        colour = GREY if method == "random" else COLOURS[list(_NAMES).index(method)]
        points = [Metric.of(values) for values in zip(*curves, strict=True)]
        rounds: list[float] = list(range(1, len(points) + 1))
        if len(curves) > 1:  # every utility lies between 0 and 1
            band(
                figure,
                rounds,
                [max(p.low or 0, 0) for p in points],
                [min(p.high or 0, 1) for p in points],
                colour,
            )
        name = arm_name(run, method)
        figure.add_scatter(
            x=rounds,
            y=[p.value for p in points],
            name=name,
            line={"color": colour, "dash": "dash" if "bound" in name else "solid"},
        )
    return [styled(figure, "Round", "Best true utility so far", 440).update_xaxes(dtick=1)]
