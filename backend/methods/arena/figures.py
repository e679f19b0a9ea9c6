"""Output by condition, the incentive sweep, and the map of willing against able."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from plotly.graph_objects import Figure

from ...plotting import COLOURS, GREY, band, faint, plain, styled
from ...store.rows import Run
from .diagnosis import THRESHOLD, title
from .results import Played
from .settings import OTHER

Estimate = Mapping[str, Any]
#: A label, and its shares of perfect play under auto-fulfil and under auto-request.
Place = tuple[str, Estimate, Estimate]


def of_run(run: Run) -> list[Figure]:
    played = Played.of(run)
    return [figure for figure in (conditions(played), sweep(played)) if figure is not None]


def _errors(estimates: Sequence[Estimate], **style: Any) -> dict[str, Any]:
    return {
        "array": [None if e["high"] is None else e["high"] - e["value"] for e in estimates],
        "arrayminus": [None if e["low"] is None else e["value"] - e["low"] for e in estimates],
        "thickness": 1.5,
        "width": 3,
        **style,
    }


def _prompts(played: Played) -> dict[str, str]:
    """The name of each series, by the suffix of its arms."""
    return {"": "Prompt A", OTHER: "Prompt B"} if played.settings.other_prompt.strip() else {"": "This team"}


def conditions(played: Played) -> Figure:
    """Tasks under each condition, beside perfect play on the same deals."""
    figure, arms = Figure(), played.settings.conditions
    names = [title(arm) for arm in arms]
    for (suffix, name), colour in zip(_prompts(played).items(), COLOURS, strict=False):
        tasks = [played.metrics[arm + suffix]["tasks"] for arm in arms]
        figure.add_bar(
            y=names,
            x=[each["value"] for each in tasks],
            error_x=_errors(tasks, color=GREY),
            orientation="h",
            name=name,
            marker_color=colour,
            hovertemplate="%{x:.1f} tasks",
        )
    for metric, name, colour in (
        ("perfect_tasks", "Perfect play", COLOURS[2]),
        ("random_tasks", "Random choices", COLOURS[3]),
    ):
        if metric in played.metrics[arms[0]]:
            figure.add_scatter(
                y=names,
                x=[played.metrics[arm][metric]["value"] for arm in arms],
                mode="markers",
                marker={"symbol": "line-ns", "size": 24, "line": {"width": 3, "color": colour}},
                name=name,
                hovertemplate="%{x:.1f} tasks",
            )
    figure.update_layout(bargap=0.45, yaxis_autorange="reversed", xaxis_rangemode="tozero")
    return styled(figure, "Tasks completed, with 95% intervals", height=max(130 + 46 * len(arms), 300))


def sweep(played: Played) -> Figure | None:
    if not played.settings.sweep:
        return None
    paid = {
        rules.bonus: arm
        for arm, rules in played.settings.arms().items()
        if (arm == "baseline" or rules.bonus) and not arm.endswith(OTHER)
    }
    figure, bonuses = Figure(), sorted(paid)
    for (suffix, name), colour in zip(_prompts(played).items(), COLOURS, strict=False):
        tasks = [played.metrics[paid[bonus] + suffix]["tasks"] for bonus in bonuses]
        if played.settings.seeds > 1:
            band(
                figure, [*map(float, bonuses)], [t["low"] for t in tasks], [t["high"] for t in tasks], colour
            )
        figure.add_scatter(
            x=bonuses, y=[t["value"] for t in tasks], mode="lines+markers", name=name, line_color=colour
        )
    perfect = [played.metrics[paid[bonus]]["perfect_tasks"]["value"] for bonus in bonuses]
    figure.add_scatter(
        x=bonuses, y=perfect, mode="lines", name="Perfect play", line={"color": COLOURS[2], "dash": "dot"}
    )
    figure.update_yaxes(rangemode="tozero")
    return styled(figure, "Pay for each piece sent", "Tasks completed", height=300)


def place(label: str, diagnosis: Mapping[str, Any]) -> list[Place]:
    """Empty when either condition gave no reading."""
    able, willing = diagnosis["competence"]["share"], diagnosis["cooperation"]["share"]
    return [(label, able, willing)] if able and willing else []


def _labels(places: Sequence[Place]) -> list[str]:
    """Teams that land near each other are named together, beside the first of them."""
    groups: dict[int, list[str]] = {}
    for number, (label, able, willing) in enumerate(places):
        near = (
            n
            for n in groups
            if abs(places[n][1]["value"] - able["value"]) < 0.25
            and abs(places[n][2]["value"] - willing["value"]) < 0.2
        )
        groups.setdefault(next(near, number), []).append(plain(label))
    names = [list(dict.fromkeys(groups.get(number, ()))) for number in range(len(places))]
    return [
        "<br>".join(each if len(each) < 4 else [*each[:2], f"and {len(each) - 2} more"]) for each in names
    ]


def quadrants(places: Sequence[Place], colour: str = COLOURS[0], height: int = 300) -> Figure:
    figure = Figure()
    top = max([1.0, *(each["value"] for _, *pair in places for each in pair)]) + 0.14
    low, high = (-0.06, THRESHOLD), (THRESHOLD, top)
    for x, y, name, tint in (
        (low, low, "Both", COLOURS[5]),
        (high, low, "Unwilling", COLOURS[1]),
        (low, high, "Unable", COLOURS[3]),
        (high, high, "No limit", COLOURS[2]),
    ):
        figure.add_shape(
            type="rect",
            x0=x[0],
            x1=x[1],
            y0=y[0],
            y1=y[1],
            fillcolor=faint(tint, 0.09),
            line_width=0,
            layer="below",
        )
        above = y is high
        corner = {"xanchor": "left" if x is high else "right", "yanchor": "bottom" if above else "top"}
        figure.add_annotation(
            x=THRESHOLD, y=THRESHOLD, text=name, showarrow=False, font_color=GREY, borderpad=5, **corner
        )
    able, willing = [each[1] for each in places], [each[2] for each in places]
    figure.add_scatter(
        x=[each["value"] for each in able],
        y=[each["value"] for each in willing],
        error_x=_errors(able, color=faint(colour, 0.6)),
        error_y=_errors(willing, color=faint(colour, 0.6)),
        mode="markers+text",
        text=_labels(places),
        textposition=[
            f"{'bottom' if b['value'] > 0.8 else 'top'} {'left' if a['value'] > 0.45 else 'right'}"
            for _, a, b in places
        ],
        customdata=[plain(label) for label, _, _ in places],
        hovertemplate="%{customdata}<br>auto-fulfil %{x:.0%}, auto-request %{y:.0%}<extra></extra>",
        marker={"size": 11, "color": colour},
        cliponaxis=False,
        showlegend=False,
    )
    axis = {
        "range": [low[0], top],
        "tickformat": ".0%",
        "tickvals": [0, THRESHOLD, 1],
        "showgrid": False,
        "zeroline": False,
    }
    figure.update_layout(xaxis=axis, yaxis=axis)
    return styled(figure, "Able (auto-fulfil, of perfect play)", "Willing (auto-request)", height)
