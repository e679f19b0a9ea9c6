"""Groups in one value space, and single texts on a UMAP."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

import numpy as np
from plotly.graph_objects import Figure

from ....plotting import GREY, faint, plain, styled
from .look import Data, Placer, colour, group_names, group_of, labels

_ARROWS = 10
_CHI_95 = 2.448  # the radius that holds 95% of a standard normal in two dimensions
_BARE = {"showgrid": False, "zeroline": False, "showticklabels": False}


def _padded(values: np.ndarray, share: float) -> tuple[float, float]:
    pad = max(float(np.ptp(values)), 0.05) * share
    return float(values.min()) - pad, float(values.max()) + pad


def value_space(data: Data, axes_of: str = "space", arrows: int = _ARROWS) -> Figure:
    """Cultures as circles and sources as diamonds, in 95% ellipses, with the values that pull each way."""
    space, names, cultures = data[axes_of], labels(group_names(data)), len(data["cultures"])
    points, figure = np.array(space["points"]), Figure()
    turn = np.linspace(0, 2 * np.pi, 41)
    tints = [colour(index) if index < cultures else GREY for index in range(len(names))]
    for gain in data["priming"]:
        tints[group_of(data, gain["source"])] = colour(gain["culture"])
    rings = []
    for index, (point, covariance) in enumerate(zip(points, space["covariances"], strict=True)):
        spread, axes = np.linalg.eigh(covariance)
        ring = point + _CHI_95 * (np.c_[np.cos(turn), np.sin(turn)] * np.sqrt(np.maximum(spread, 0))) @ axes.T
        rings.append(ring)
        x, y = ring.round(4).T.tolist()
        # Sources' wider ellipses would muddy the cultures' if they were filled too.
        filled = {"fill": "toself", "fillcolor": faint(tints[index], 0.15), "line_width": 0}
        look = filled if index < cultures else {"line": {"color": faint(tints[index], 0.35), "width": 1}}
        figure.add_scatter(x=x, y=y, mode="lines", hoverinfo="skip", showlegend=False, **look)
    xs, ys = (_padded(values, 0.1) for values in np.concatenate(rings).T)
    for name, symbol, own in (
        ("Cultures", "circle", slice(cultures)),
        ("Sources", "diamond", slice(cultures, None)),
    ):
        if names[own]:
            x, y = points[own].T.tolist()
            marker = {
                "color": tints[own],
                "size": 14,
                "symbol": symbol,
                "line": {"color": "white", "width": 1},
            }
            figure.add_scatter(
                x=x,
                y=y,
                mode="markers",
                marker=marker,
                name=name,
                hovertext=names[own],
                hoverinfo="text",
                showlegend=False,
            )

    placer, notes = Placer(xs, ys, 950, 520), []
    for x, y in points:
        placer.reserve(x, y)
    for index, (name, (x, y)) in enumerate(zip(names, points, strict=True)):
        name = next(
            (f"as {names[g['culture']]}" for g in data["priming"] if group_of(data, g["source"]) == index),
            name,
        )
        if shift := placer.shift(x, y, name):
            font: Data = {"size": 13, "weight": 600} if index < cultures else {"size": 12}
            notes.append(
                {
                    "x": x,
                    "y": y,
                    "text": name,
                    "showarrow": False,
                    "xshift": shift[0],
                    "yshift": shift[1],
                    "font": font,
                }
            )
    for gain in data["priming"]:
        x, y = points[[group_of(data, gain["plain"]), group_of(data, gain["source"])]].T.tolist()
        line = {"color": faint(colour(gain["culture"]), 0.7), "width": 1.5, "dash": "dot"}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False, zorder=-1)

    loadings = np.array(space["loadings"])
    strongest = [k for k in np.argsort(-np.linalg.norm(loadings, axis=1))[: 2 * _ARROWS] if loadings[k].any()]
    room = np.where(loadings[strongest] > 0, [xs[1], ys[1]], [xs[0], ys[0]])
    scale = 0.9 / max((loadings[strongest] / room).max(initial=0), 1e-9)
    shown = 0
    for k in strongest:
        x, y = (scale * loadings[k]).tolist()
        if shown < arrows and (shift := placer.shift(x, y, data["codes"][k], centred=True)):
            shown += 1
            figure.add_scatter(
                x=[0, 0.93 * x],
                y=[0, 0.93 * y],
                mode="lines",
                line={"color": faint(GREY, 0.3), "width": 1},
                hoverinfo="skip",
                showlegend=False,
                zorder=-2,
            )
            font = {"color": GREY, "size": 12, "style": "italic"}
            notes.append(
                {
                    "x": x,
                    "y": y,
                    "text": plain(data["codes"][k]),
                    "showarrow": False,
                    "yshift": shift[1],
                    "font": font,
                }
            )
    first, second = (f"{share:.0%} of the differences" for share in space["explained"])
    styled(figure, f"First axis, {first}", f"Second axis, {second}", 580).update_layout(
        annotations=notes, margin_t=10
    )
    return figure.update_xaxes(range=xs, **_BARE).update_yaxes(range=ys, **_BARE)


def subgroup_name(data: Data, subgroup: Data) -> str:
    return ", ".join({data["codes"][k].partition(" + ")[0]: None for k in subgroup["codes"]}) or "All alike"


def text_map(data: Data, focus: int | None = None, openings: Sequence[str] = ()) -> Figure | None:
    """Every group, or the group `focus` against the rest: a culture is then coloured by subgroup."""
    if not (texts := data["texts"]):
        return None
    x, y, group, code, subgroup = (np.array(texts[key]) for key in ("x", "y", "group", "code", "subgroup"))
    names, figure = labels(group_names(data)), Figure()

    def draw(rows: np.ndarray, name: str, tint: str, symbol: str = "circle", size: int = 6) -> None:
        hover = [
            f"<b>{plain(data['codes'][code[row]])}</b> · {names[group[row]]}"
            + "".join(f"<br>{plain(line)}" for line in textwrap.wrap(openings[row] if openings else "", 60))
            for row in np.flatnonzero(rows).tolist()
        ]
        marker = {"color": tint, "size": size, "symbol": symbol}
        figure.add_scatter(
            x=x[rows].tolist(),
            y=y[rows].tolist(),
            mode="markers",
            marker=marker,
            name=name,
            hovertext=hover,
            hoverinfo="text",
        )

    if focus is None:
        for index, name in enumerate(names[: len(data["cultures"])]):
            draw(group == index, name, faint(colour(index), 0.7))
        if data["has_candidates"]:
            draw(group >= len(data["cultures"]), "Sources", GREY, "diamond", 6)
    else:
        draw(group != focus, "Other texts", faint(GREY, 0.2), size=5)
        own = [index for index, each in enumerate(texts["subgroups"]) if each["culture"] == focus]
        for place, index in enumerate(own):
            draw(subgroup == index, f"Subgroup {place + 1}", colour(place), size=8)
        if not own:
            draw(group == focus, names[focus], colour(0), size=8)

    placer, notes = Placer(_padded(x, 0.05), _padded(y, 0.05), 800, 520), []
    for k in np.argsort(-np.bincount(code), kind="stable")[:24]:
        if len(own_points := np.c_[x, y][code == k][:200]) >= 3:
            centre = own_points[np.linalg.norm(own_points[:, None] - own_points, axis=2).sum(1).argmin()]
            if shift := placer.shift(centre[0], centre[1], data["codes"][k], centred=True):
                font = {"size": 12, "color": "#1F2933"}
                notes.append(
                    {
                        "x": centre[0],
                        "y": centre[1],
                        "text": plain(data["codes"][k]),
                        "showarrow": False,
                        "yshift": shift[1],
                        "font": font,
                        "bgcolor": "rgba(255, 255, 255, 0.72)",
                    }
                )
    styled(figure, height=600).update_layout(annotations=notes, legend_itemsizing="constant")
    return figure.update_xaxes(**_BARE).update_yaxes(**_BARE)
