"""A world map of one source's scores. Plotly's own maps fetch their outlines, so this draws bundled ones."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from plotly.colors import sample_colorscale
from plotly.graph_objects import Figure

from ....plotting import GREY, faint, plain, styled
from ..countries import Country, countries, located
from .look import Data, interval, is_self, number

_SCALE = [[0, "#F2D9A0"], [0.5, "#7DBBE0"], [1, "#004C7A"]]
_MOST_LABELS = 16


def equal_earth(longitude: np.ndarray, latitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Šavrič, Patterson and Jenny's equal-area projection, from degrees."""
    theta = np.arcsin(np.sqrt(3) / 2 * np.sin(np.radians(latitude)))
    height = np.polynomial.Polynomial([0, 1.340264, 0, -0.081106, 0, 0, 0, 0.000893, 0, 0.003796])
    return 2 / np.sqrt(3) * np.radians(longitude) * np.cos(theta) / height.deriv()(theta), height(theta)


def _shapes(drawn: Iterable[Country]) -> dict[str, list[float | None]]:
    x: list[float | None] = []
    y: list[float | None] = []
    for ring in (ring for country in drawn for ring in country.outlines):
        across, up = equal_earth(np.array(ring[::2]), np.array(ring[1::2]))
        x += [*across.round(3).tolist(), None]
        y += [*up.round(3).tolist(), None]
    return {"x": x, "y": y}


def world_map(data: Data, source: int) -> Figure | None:
    """None unless the cultures are countries."""
    if not (places := located(data["cultures"])):
        return None
    cells = {
        culture: cell
        for k, (culture, cell) in enumerate(zip(data["cultures"], data["scores"][source], strict=True))
        if culture in places and not is_self(data, source, k)
    }
    values = [cell[0] for cell in cells.values()]
    low, high = min(values, default=0) - 1, max(values, default=0) + 1
    outline = {"mode": "lines", "fill": "toself", "line": {"color": "rgba(255, 255, 255, 0.7)", "width": 0.6}}
    figure = Figure().add_scatter(
        **_shapes(countries()), **outline, fillcolor=faint(GREY, 0.22), hoverinfo="skip"
    )
    hovers = [f"{plain(culture)}: {number(cell[0])} ({interval(cell)})" for culture, cell in cells.items()]
    for (culture, cell), hover in zip(cells.items(), hovers, strict=True):
        tint = sample_colorscale(_SCALE, (cell[0] - low) / (high - low))[0]
        figure.add_scatter(
            **_shapes([places[culture]]),
            **outline,
            fillcolor=tint,
            text=hover,
            hoverinfo="text",
            hoveron="fills",
        )
    x, y = equal_earth(*np.array([places[culture].centre for culture in cells]).reshape(-1, 2).T)
    bar = {"title": "Score", "thickness": 12, "len": 0.6, "outlinewidth": 0}
    sizes = [3 if places[culture].outlines else 10 for culture in cells]
    marker = {
        "color": values,
        "colorscale": _SCALE,
        "cmin": low,
        "cmax": high,
        "colorbar": bar,
        "size": sizes,
        "line_width": 0,
        "opacity": 1,
    }
    figure.add_scatter(
        x=x.tolist(), y=y.tolist(), mode="markers", marker=marker, hovertext=hovers, hoverinfo="text"
    )
    if len(cells) <= _MOST_LABELS:
        _label(figure, [f"{plain(c)} <b>{number(cell[0])}</b>" for c, cell in cells.items()], x, y)
    styled(figure, height=500).update_layout(showlegend=False, margin_t=10)
    figure.update_xaxes(visible=False, range=[-2.3, 2.75], constrain="domain")
    return figure.update_yaxes(visible=False, range=[-1.08, 1.35], scaleanchor="x", constrain="domain")


def _label(figure: Figure, texts: list[str], x: np.ndarray, y: np.ndarray) -> None:
    """Each label on a short line, in the nearest place that covers no other label or country's centre."""
    pixels = np.c_[x, y] * 190
    taken = [(a, b, 10.0) for a, b in pixels]
    spots = [(0, 26), (0, -26), (70, 0), (-70, 0), (30, 50), (30, -50), (0, 74), (0, -74)]
    for text, (a, b), across, up in zip(texts, pixels, x, y, strict=True):
        half = 3.4 * (len(text) - 7) + 6
        right, above = next(
            (
                (r, u)
                for r, u in spots
                if all(abs(a + r - c) >= half + w or abs(b + u - d) >= 21 for c, d, w in taken)
            ),
            spots[0],
        )
        taken.append((a + right, b + above, half))
        figure.add_annotation(
            x=across,
            y=up,
            ax=right,
            ay=-above,
            text=text,
            arrowcolor=GREY,
            arrowwidth=1,
            arrowhead=0,
            font={"size": 12, "color": "#1F2933"},
            bgcolor="rgba(255, 255, 255, 0.85)",
        )
