"""How far the scores can be trusted: against sample size, across seeds, and over the codebook's rounds."""

from __future__ import annotations

import numpy as np
from plotly.graph_objects import Figure

from ....plotting import COLOURS, GREY, band, styled
from .look import Data, colour, is_self, labels

_MOST_CURVES = 8


def _by_size(figure: Figure, sizes: list[int], y: str) -> Figure:
    return styled(figure, "Texts on each side", y).update_xaxes(type="log", tickvals=sorted(set(sizes)))


def size_curve(data: Data, curve: Data, source: int) -> Figure:
    """One source against its closest cultures."""
    figure, names = Figure(), labels(data["cultures"])
    others = [k for k in range(len(names)) if not is_self(data, source, k)]
    for rank, k in enumerate(sorted(others, key=lambda k: -data["scores"][source][k][0])[:_MOST_CURVES]):
        if rank < 2:
            band(figure, curve["sizes"], curve["low"][k], curve["high"][k], colour(k))
        figure.add_scatter(
            x=curve["sizes"], y=curve["mean"][k], mode="lines+markers", name=names[k], line_color=colour(k)
        )
    return _by_size(figure, curve["sizes"], "Score")


def agreement(data: Data) -> Figure | None:
    figure, sizes = Figure(), []
    for index, (name, curve) in enumerate(zip(labels(data["sources"]), data["agreement"], strict=True)):
        if curve["share"]:
            figure.add_scatter(
                x=curve["sizes"], y=curve["share"], mode="lines+markers", name=name, line_color=colour(index)
            )
            sizes += curve["sizes"][:-1] or curve["sizes"]
    if not sizes:
        return None
    _by_size(figure, sizes, "Same closest culture").update_layout(
        legend={"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}
    )
    return figure.update_yaxes(range=[0, 1.04], tickformat=".0%")


def seeds(data: Data) -> Figure | None:
    """Each score under the run's codebook against the same score under the others."""
    if not data["seeds"]:
        return None
    scores, figure = np.array(data["seeds"]["scores"]), Figure()
    sources, cultures = labels(data["sources"]), labels(data["cultures"])
    pairs = [(i, k) for i, k in np.ndindex(scores.shape[1:]) if not is_self(data, i, k)]
    own, *others = (each[tuple(np.transpose(pairs))].tolist() for each in scores)
    ends = [min(own), max(own)]
    figure.add_scatter(
        x=ends, y=ends, mode="lines", line={"color": GREY, "width": 1}, hoverinfo="skip", showlegend=False
    )
    for number, (other, size) in enumerate(zip(others, data["seeds"]["sizes"][1:], strict=True)):
        hover = [f"{sources[i]} · {cultures[k]}" for i, k in pairs]
        figure.add_scatter(
            x=own,
            y=other,
            mode="markers",
            name=f"Seed +{number + 1}, {size} codes",
            marker_color=colour(number),
            hovertext=hover,
        )
    return styled(figure, "Score under this codebook", "Under another seed's")


def refinement(data: Data) -> Figure:
    rounds = data["rounds"]
    losses = [each["loss"] for each in rounds]
    kept = losses.index(min(losses))
    figure = Figure().add_scatter(
        y=losses,
        mode="lines+markers+text",
        text=[f"{each['groups']} codes" + ", kept" * (n == kept) for n, each in enumerate(rounds)],
        textposition="top center",
        cliponaxis=False,
        marker={"size": 9, "color": [COLOURS[n == kept] for n in range(len(rounds))]},
        hovertext=[f"Loss {each['loss']:.3f}, distortion {each['distortion']:.3f}" for each in rounds],
        hoverinfo="text",
    )
    return styled(figure, "Round", "Rate-distortion loss", 280).update_xaxes(dtick=1)
