"""Wirelength by arm, a layout's drawing, and the trade-off among a cell's scripts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure

from ...plotting import COLOURS, GREY, faint, plain, styled
from ...run_figures import estimates
from ...store.rows import Run
from .cases import Case
from .engine import GRID, Layout


def by_arm(run: Run) -> list[Figure]:
    arms = {arm: own["wirelength"] for arm, own in run.metrics.items() if "wirelength" in own}
    figure = styled(
        estimates(list(arms), {"wirelength": list(arms.values())}), " ", "µm of wire in a cell", 320
    )
    return [figure.update_layout(showlegend=False).update_yaxes(rangemode="tozero")]


def drawing(case: Case, layout: Layout, extent: float) -> Figure:
    """`extent` is the width of the axis in µm, so that drawings side by side share a scale."""
    figure = Figure()
    for unit in layout.units:
        left, right, bottom, top = (each / 1000 for each in unit[2:])
        edge = {"line": {"color": GREY, "width": 1}, "fillcolor": faint(GREY, 0.2), "layer": "below"}
        figure.add_shape(type="rect", x0=left, x1=right, y0=bottom, y1=top, **edge)
        name = f"<br>{plain(case.blocks[unit.number].cell.rpartition('__')[2])}" if case.blocks else ""
        place = {"y": top, "yanchor": "bottom"} if unit.bottom else {"y": bottom, "yanchor": "top"}
        figure.add_annotation(
            x=(left + right) / 2, text=f"{unit.number}{'↔' * unit.flip}{name}", showarrow=False, **place
        )
        if case.rows:
            gate = (unit.left + GRID) / 1000
            figure.add_shape(
                type="line",
                x0=gate,
                x1=gate,
                y0=bottom,
                y1=top,
                line={"color": GREY, "width": 5},
                layer="below",
            )
    for number, net in enumerate(sorted(layout.stubs)):
        stubs, trunk, colour = layout.stubs[net], layout.trunks.get(net), COLOURS[number % len(COLOURS)]
        ends = (trunk.y, trunk.y) if trunk else (min(s.y for s in stubs), max(s.y for s in stubs))
        points = [p for s in stubs for p in ((s.x, s.y), (s.x, ends[0]), None)]
        points += [(trunk.left, trunk.y), (trunk.right, trunk.y)] if trunk else []
        x, y = ([p and p[axis] / 1000 for p in points] for axis in (0, 1))
        style = {
            "line": {"color": colour, "width": 3 if trunk else 1.5},
            "marker": {"size": 7, "symbol": "square"},
        }
        figure.add_scatter(x=x, y=y, mode="lines+markers", name=plain(net), hoverinfo="name", **style)
        if trunk or net in case.ports:
            at = {
                "x": min(s.x for s in stubs) / 1000,
                "y": sum(ends) / 2000,
                "xanchor": "left",
                "yanchor": "bottom",
            }
            figure.add_annotation(text=plain(net[-12:]), showarrow=False, font_color=colour, xshift=3, **at)
    styled(figure, "µm", "", 340).update_layout(showlegend=False, margin_t=10)
    return figure.update_xaxes(range=[-0.1, extent + 0.1], showgrid=False).update_yaxes(visible=False)


def trade_off(arms: Mapping[str, Layout], candidates: Sequence[Layout]) -> Figure:
    figure = Figure()
    for number, (name, own) in enumerate(
        {**{arm: [each] for arm, each in arms.items()}, "the model's draws": candidates}.items()
    ):
        symbol = ("circle-open", "square-open", "diamond-open", "x-thin-open", "triangle-up-open")[number % 5]
        marker = (
            {"size": 14, "symbol": symbol, "line_width": 2} if name in arms else {"size": 7, "color": GREY}
        )
        x, y = [each.wirelength for each in own], [each.tracks for each in own]
        figure.add_scatter(x=x, y=y, name=plain(name), mode="markers", marker=marker)
    return styled(figure, "µm of wire", "tracks", 320).update_yaxes(dtick=1)
