"""One look for every figure."""

from __future__ import annotations

import html

from plotly.graph_objects import Figure

#: Okabe and Ito's colours, which stay apart for colour-blind readers and on a dark page.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
GREY = "#8A94A0"


def plain(text: object) -> str:
    """Text that Plotly will not read as markup."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def faint(colour: str, alpha: float = 0.15) -> str:
    return f"rgba({', '.join(str(int(colour[i : i + 2], 16)) for i in (1, 3, 5))}, {alpha})"


def styled(figure: Figure, x: str | None = None, y: str | None = None, height: int = 380) -> Figure:
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0}
    figure.update_layout(
        height=height, margin={"l": 10, "r": 10, "t": 40, "b": 10}, legend=legend, colorway=COLOURS
    )
    return figure.update_layout(xaxis_title=plain(x), yaxis_title=plain(y or "")) if x else figure


def band(
    figure: Figure, x: list[float], low: list[float], high: list[float], colour: str, **place: int
) -> None:
    """Shade an interval round a curve."""
    figure.add_scatter(
        x=[*x, *x[::-1]],
        y=[*high, *low[::-1]],
        mode="lines",
        fill="toself",
        fillcolor=faint(colour),
        line_width=0,
        hoverinfo="skip",
        showlegend=False,
        **place,
    )
