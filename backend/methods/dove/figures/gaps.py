"""Where a source's values differ from a culture's: the transport plan, and the gaps code by code."""

from __future__ import annotations

import textwrap
from collections import defaultdict

import numpy as np
from plotly.graph_objects import Figure

from ....plotting import COLOURS, GREY, faint, plain, styled
from .look import MISSING, SURPLUS, Data, group_of, labels

_CODES_SHOWN = 14
_OTHER, _UNMATCHED = -1, -2
_TINTS = {
    "matched": faint(GREY, 0.25),
    "surplus": faint(SURPLUS, 0.45),
    "missing": faint(MISSING, 0.45),
    "moved": faint(COLOURS[2], 0.55),
}

#: From a code of the source, to a code of the culture, and its kind.
Band = tuple[int, int, str]


def shares(data: Data, source: int, culture: int) -> tuple[np.ndarray, np.ndarray]:
    return np.array(data["profiles"][group_of(data, source)]), np.array(data["profiles"][culture])


def largest_gaps(data: Data, source: int, culture: int, each_way: int = 7) -> list[int]:
    """Codes, from the most missing to the most surplus."""
    gap = np.subtract(*shares(data, source, culture))
    order = np.argsort(gap, kind="stable").tolist()
    return [k for k in order[:each_way] if gap[k] < -1e-3] + [k for k in order[-each_way:] if gap[k] > 1e-3]


def gap_bars(data: Data, errors: list[list[float]], source: int, culture: int) -> Figure:
    ours, theirs = shares(data, source, culture)
    error = 196 * np.hypot(errors[group_of(data, source)], errors[culture])
    codes, figure = largest_gaps(data, source, culture), Figure()
    for name, tint, sign in (("Missing", MISSING, -1), ("Surplus", SURPLUS, 1)):
        own = [k for k in codes if sign * (ours[k] - theirs[k]) > 0]
        figure.add_bar(
            x=[100 * (ours[k] - theirs[k]) for k in own],
            y=[codes.index(k) for k in own],
            error_x={"array": error[own].tolist(), "color": GREY, "width": 0, "thickness": 1.5},
            customdata=own,
            hovertext=[f"{plain(data['codes'][k])}: {ours[k]:.1%} against {theirs[k]:.1%}" for k in own],
            hoverinfo="text",
            orientation="h",
            marker_color=tint,
            name=name,
        )
    styled(figure, "Difference in share, points", height=120 + 33 * max(len(codes), 4))
    figure.update_layout(barmode="relative", dragmode=False).update_xaxes(fixedrange=True)
    names = ["<br>".join(map(plain, textwrap.wrap(data["codes"][k], 26))) for k in codes]
    return figure.update_yaxes(
        tickvals=list(range(len(codes))),
        ticktext=names,
        autorange="reversed",
        zeroline=False,
        showgrid=False,
        tickfont_size=13,
        fixedrange=True,
    )


def bands(data: Data, flows: Data, source: int, culture: int) -> tuple[list[int], dict[Band, float]]:
    """The codes that differ most, from surplus to missing, and the plan's mass between them and the rest."""
    ours, theirs = shares(data, source, culture)
    weight = np.abs(ours - theirs) + 0.3 * np.maximum(ours, theirs)
    shown = sorted(np.argsort(-weight)[:_CODES_SHOWN].tolist(), key=lambda k: theirs[k] - ours[k])

    def node(code: int) -> int:
        return code if code in shown else _OTHER

    masses: dict[Band, float] = defaultdict(float)
    for k, stays in enumerate(flows["stays"]):
        masses[node(k), node(k), "matched"] += stays
        masses[node(k), _UNMATCHED, "surplus"] += max(ours[k] - flows["sent"][k], 0)
        masses[_UNMATCHED, node(k), "missing"] += max(theirs[k] - flows["received"][k], 0)
    for start, end, mass in flows["moves"]:
        masses[node(start), node(end), "moved"] += mass
    # What the other codes match among themselves would dwarf the rest.
    return shown, {
        band: mass for band, mass in masses.items() if mass >= 1.5e-3 and band[:2] != (_OTHER, _OTHER)
    }


def flow_chart(data: Data, flows: Data, source: int, culture: int) -> Figure:
    """The plan from the source's codes to the culture's. What it leaves unmatched is surplus or missing.

    Drawn from polygons, since Plotly's Sankey puts its labels over the bands and reorders them.
    """
    shown, masses = bands(data, flows, source, culture)
    orders = [_OTHER, *shown, _UNMATCHED], [_UNMATCHED, *shown, _OTHER]
    gap, figure = 0.04 * sum(masses.values()), Figure()
    tops: dict[tuple[int, Band], float] = {}
    for side, profile in enumerate(shares(data, source, culture)):
        top, sign = 0.0, 2 * side - 1
        label = {"xanchor": ("right", "left")[side], "xshift": 16 * sign, "showarrow": False, "font_size": 13}
        for k in orders[side]:
            start = top
            for band in [
                b for other in orders[1 - side] for b in masses if (b[side], b[1 - side]) == (k, other)
            ]:
                tops[side, band] = top
                top += masses[band]
            if top == start:
                continue
            name = f"{plain(data['codes'][k])} · {profile[k]:.1%}" if k >= 0 else "Other values"
            tint = (MISSING, SURPLUS)[side] if k == _UNMATCHED else GREY
            if k == _UNMATCHED:
                name = f"<b>{('Missing', 'Surplus')[side]} · {top - start:.1%}</b>"
            figure.add_shape(
                type="rect", x0=side, x1=side + 0.012 * sign, y0=start, y1=top, fillcolor=tint, line_width=0
            )
            figure.add_annotation(x=side, y=(start + top) / 2, text=name, **label)
            top += gap
        head = labels(data["cultures"])[culture] if side else labels(data["sources"])[source]
        figure.add_annotation(x=side, y=0, yshift=22, text=f"<b>{head}</b>", **label | {"font_size": 15})

    x = np.linspace(0, 1, 25)
    for band, mass in sorted(masses.items(), key=lambda item: list(_TINTS).index(item[0][2])):
        edge = tops[0, band] + (tops[1, band] - tops[0, band]) * x**2 * (3 - 2 * x)
        ends = (plain(data["codes"][k]) if k >= 0 else "Other values" for k in band[:2] if k != _UNMATCHED)
        figure.add_scatter(
            x=np.r_[x, x[::-1]].round(3).tolist(),
            y=np.r_[edge, edge[::-1] + mass].round(4).tolist(),
            mode="none",
            fill="toself",
            fillcolor=_TINTS[band[2]],
            text=f"{mass:.1%} {band[2]}: {' → '.join(dict.fromkeys(ends))}",
            hoverinfo="text",
            hoveron="fills",
        )
    styled(figure, height=640).update_layout(showlegend=False, margin_t=10)
    figure.update_xaxes(visible=False, fixedrange=True, range=[-0.42, 1.42])
    return figure.update_yaxes(visible=False, fixedrange=True, autorange="reversed")
