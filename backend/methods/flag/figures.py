"""Scores by arm, expression over the tissue, and the genes' correlations."""

from __future__ import annotations

import base64
from collections.abc import Sequence

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from ...plotting import plain, styled
from ...run_figures import estimates
from ...store.rows import Run
from .maps import Map

_SCORES = {"pcc": "PCC (each gene's level)", "gsc": "GSC (co-expression)", "ssc": "SSC (spatial texture)"}
_MOST_GENES = 100


def by_arm(run: Run) -> list[Figure]:
    if not (arms := [arm for arm, own in run.metrics.items() if "pcc" in own]):
        return []
    series = {title: [run.metrics[arm][name] for arm in arms] for name, title in _SCORES.items()}
    return [styled(estimates(arms, series), " ", "correlation with the truth")]


def by_count(run: Run) -> list[Figure]:
    counts, found = run.data["counts"], []
    for name, title in _SCORES.items():
        series = {arm: [own[f"{name}_{count}"] for count in counts] for arm, own in run.metrics.items()}
        found.append(styled(estimates(counts, series, joined=True), "genes", title, 320))
    return found


def tissue(own: Map, values: np.ndarray, limits: tuple[float, float], colours: str = "Viridis") -> Figure:
    """One gene over the picture. Spots are squares in the picture's own units, so they scale with it."""
    from scipy.spatial import KDTree

    places, figure = own.places, Figure()
    pitch = np.median(KDTree(places).query(places, 2)[0][:, 1]) if len(places) > 1 else 20
    if len(own.picture):
        figure.add_image(
            source=f"data:image/jpeg;base64,{base64.b64encode(own.picture.tobytes()).decode()}",
            hoverinfo="skip",
        )
    figure.add_bar(
        x=places[:, 0],
        base=places[:, 1] - 0.35 * pitch,
        y=np.full(len(places), 0.7 * pitch),
        width=0.7 * pitch,
        marker={
            "color": values,
            "colorscale": colours,
            "cmin": limits[0],
            "cmax": limits[1],
            "line_width": 0,
            "colorbar": {"thickness": 12, "len": 0.8},
        },
        hovertemplate="%{marker.color:.2f}<extra></extra>",
    )
    styled(figure, height=400).update_xaxes(visible=False).update_layout(barmode="overlay", margin_t=5)
    return figure.update_yaxes(visible=False, autorange="reversed", scaleanchor="x")


def co_expression(own: Map, genes: Sequence[str]) -> Figure:
    """The panel's first genes, in the order that clusters the first of the matrices."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    from .scores import correlations

    shown = {"Measured": own.truth, "Predicted": own.mean, "One draw": own.sample}
    found = {name: correlations(each[:, :_MOST_GENES]) for name, each in shown.items() if len(each)}
    order = leaves_list(linkage(np.nan_to_num(next(iter(found.values()))), "average"))
    names = [plain(genes[n]) for n in order]
    figure = make_subplots(
        1, len(found), subplot_titles=list(found), shared_yaxes=True, horizontal_spacing=0.02
    )
    for column, matrix in enumerate(found.values(), 1):
        figure.add_heatmap(
            z=matrix[np.ix_(order, order)], x=names, y=names, coloraxis="coloraxis", row=1, col=column
        )
    figure.update_layout(coloraxis={"colorscale": "RdBu_r", "cmin": -1, "cmax": 1})
    figure.update_xaxes(showticklabels=False, type="category")
    return styled(figure, height=420).update_yaxes(autorange="reversed", type="category")
