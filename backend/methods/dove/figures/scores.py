"""The table of scores, and the gain from priming."""

from __future__ import annotations

from plotly.graph_objects import Figure, Heatmap

from ....plotting import COLOURS, GREY, styled
from .look import SCALE, Data, ceiling_name, group_of, interval, is_self, labels, number, score_range


def score_table(data: Data) -> Figure:
    """Sources by cultures, with the ceilings below. Each source's closest culture is framed."""
    cultures, sources = labels(data["cultures"]), labels(data["sources"])
    names = [f"{name} · {data['sizes'][group_of(data, i)][0]:,} texts" for i, name in enumerate(sources)]
    names += [f"<b>{ceiling_name(data)}</b> · {each['size']:,} texts" for each in data["ceilings"]]
    rows = [
        [None if is_self(data, i, k) else cell for k, cell in enumerate(row)]
        for i, row in enumerate(data["scores"])
    ] + [each["scores"] for each in data["ceilings"]]
    roomy = len(cultures) <= 14

    def written(cell: list[float]) -> str:
        below = f"<br><span style='font-size:11px'>{interval(cell)}</span>" if roomy else ""
        return f"<b>{number(cell[0])}</b>{below}"

    low, high = score_range(data)
    figure = Figure(
        Heatmap(
            z=[[cell and cell[0] for cell in row] for row in rows],
            text=[[written(cell) if cell else "" for cell in row] for row in rows],
            hovertext=[
                [
                    f"{name}<br>{culture}: {number(cell[0])} ({interval(cell)})" if cell else ""
                    for culture, cell in zip(cultures, row, strict=True)
                ]
                for name, row in zip(names, rows, strict=True)
            ],
            texttemplate="%{text}" if len(cultures) <= 30 else None,
            textfont_size=15 if roomy else 11,
            textfont_color="#14212B",
            hoverinfo="text",
            hoverongaps=False,
            colorscale=SCALE,
            zmin=low,
            zmax=high,
            showscale=len(cultures) > 30,
            xgap=3,
            ygap=3,
        )
    )
    frames = [
        {
            "type": "rect",
            "x0": k - 0.49,
            "x1": k + 0.49,
            "y0": i - 0.47,
            "y1": i + 0.47,
            "line": {"color": COLOURS[1], "width": 3},
        }
        for i, k in enumerate(data["best"])
        if len(cultures) > 1
    ]
    styled(figure, height=70 + len(rows) * (50 if roomy else 26)).update_layout(shapes=frames)
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True, "tickfont_size": 13}
    figure.update_xaxes(tickvals=list(range(len(cultures))), ticktext=cultures, side="top", **axis)
    return figure.update_yaxes(tickvals=list(range(len(rows))), ticktext=names, autorange="reversed", **axis)


def priming(data: Data) -> Figure | None:
    if not (gains := data["priming"]):
        return None
    figure, names = Figure(), labels(data["sources"])
    kinds = (
        ("gain", "On the culture it was primed with", COLOURS[0], -0.14),
        ("elsewhere", "On the other cultures", GREY, 0.14),
    )
    for key, name, colour, offset in kinds:
        if cells := [gain[key] for gain in gains if gain[key]]:
            figure.add_scatter(
                x=[cell[0] for cell in cells],
                y=[row + offset for row in range(len(cells))],
                error_x={
                    "array": [c[2] - c[0] for c in cells],
                    "arrayminus": [c[0] - c[1] for c in cells],
                    "width": 0,
                },
                hovertext=[f"{number(c[0], True)} ({interval(c, True)})" for c in cells],
                hoverinfo="text",
                mode="markers",
                marker={"color": colour, "size": 11},
                name=name,
            )
    figure.add_vline(0, line={"color": GREY, "width": 1})
    styled(figure, "Change in score from priming", height=130 + 46 * len(gains))
    return figure.update_yaxes(
        tickvals=list(range(len(gains))),
        ticktext=[names[gain["source"]] for gain in gains],
        range=[len(gains) - 0.5, -0.5],
        showgrid=False,
        zeroline=False,
    )
