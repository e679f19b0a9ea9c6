"""A study's figures. `ranked` is always the measured trials, best first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from ...plotting import COLOURS, GREY, band, plain, styled
from .analysis import Analysis
from .insight import Insight
from .outcomes import OutcomeModel
from .space import Space
from .spec import Named, Parameter, Spec, Value
from .state import State, Trial
from .wishes import Wish

BLUE, ORANGE, GREEN = COLOURS[:3]
_LEADERS = 15


def _axis(trials: Sequence[Trial], field: Named) -> list[Any]:
    values = [trial.values.get(field.name) for trial in trials]
    return [plain(value) for value in values] if getattr(field, "values", ()) else values


def _scale(field: Named) -> str:
    return "category" if getattr(field, "values", ()) else "log" if getattr(field, "log", False) else "linear"


def _limits(wishes: Sequence[Wish], name: str) -> list[float]:
    return [
        end for wish in wishes if wish.target == name for end in (wish.value, wish.upper) if end is not None
    ]


def trade_off(
    state: State, ranked: Sequence[Trial], wishes: Sequence[Wish], front: Sequence[Trial], x: Named, y: Named
) -> Figure:
    figure = Figure()
    ranks = list(range(1, len(ranked) + 1))
    figure.add_scatter(
        x=_axis(ranked, x),
        y=_axis(ranked, y),
        mode="markers",
        showlegend=False,
        hoverinfo="text+x+y",
        text=[f"Trial {trial.id}, rank {rank}" for trial, rank in zip(ranked, ranks, strict=True)],
        marker={
            "color": ranks,
            "colorscale": [[0, BLUE], [0.3, COLOURS[4]], [1, "#C9CED4"]],
            "size": 9,
            "colorbar": {"title": "Rank", "thickness": 10},
        },
    )
    figure.add_scatter(
        x=_axis(front, x),
        y=_axis(front, y),
        mode="markers",
        name="Pareto front",
        hoverinfo="skip",
        marker={"symbol": "circle-open", "size": 16, "color": GREEN},
    )
    figure.add_scatter(
        x=_axis(ranked[:1], x),
        y=_axis(ranked[:1], y),
        mode="markers",
        name=f"Best: trial {ranked[0].id}",
        hoverinfo="skip",
        marker={"symbol": "star", "size": 16, "color": ORANGE},
    )
    expected = [
        trial.model_copy(
            update={"outcomes": {name: forecast.value for name, forecast in trial.predicted.items()}}
        )
        for trial in state.trials.values()
        if trial.status == "pending" and trial.predicted
    ]
    if expected:
        figure.add_scatter(
            x=_axis(expected, x),
            y=_axis(expected, y),
            mode="markers",
            name="Proposed (predicted)",
            hoverinfo="text+x+y",
            text=[f"Trial {trial.id}" for trial in expected],
            marker={"symbol": "diamond-open", "size": 11, "color": COLOURS[5], "line_width": 2},
        )
    for value in _limits(wishes, x.name):
        figure.add_vline(value, line_dash="dash", line_color=GREY)
    for value in _limits(wishes, y.name):
        figure.add_hline(value, line_dash="dash", line_color=GREY)
    return styled(figure, x.label, y.label).update_xaxes(type=_scale(x)).update_yaxes(type=_scale(y))


def rank_ranges(ranked: Sequence[Trial], analysis: Analysis) -> Figure:
    standings = [analysis.standings[trial.id] for trial in ranked[:_LEADERS]]
    figure = Figure().add_scatter(
        x=[s.rank for s in standings],
        y=[f"Trial {trial.id}" for trial in ranked[:_LEADERS]],
        mode="markers",
        marker={"size": 9},
        error_x={
            "array": [s.rank_high - s.rank for s in standings],
            "arrayminus": [s.rank - s.rank_low for s in standings],
            "width": 3,
        },
        text=[f"{s.chance_best:.0%} likely to be the best" for s in standings],
        hoverinfo="text+y",
    )
    return (
        styled(figure, "Rank", height=455)
        .update_yaxes(autorange="reversed")
        .update_xaxes(tickformat="d", dtick=1 if len(ranked) < 13 else None)
    )


def progress(ranked: Sequence[Trial], analysis: Analysis) -> Figure:
    utilities = [analysis.standings[trial.id].utility for trial in ranked]
    rounds = sorted({trial.round for trial in ranked})
    # The first in rank order, so that the line agrees with the ranking.
    leaders = [next(i for i, trial in enumerate(ranked) if trial.round <= number) for number in rounds]
    jitter = np.random.default_rng(0).uniform(-0.12, 0.12, len(ranked))
    jitter[leaders] = 0
    figure = Figure().add_scatter(
        x=np.array([trial.round for trial in ranked]) + jitter,
        y=utilities,
        mode="markers",
        name="Trials",
        marker={"color": GREY, "opacity": 0.6},
        text=[f"Trial {trial.id}" for trial in ranked],
        hoverinfo="text",
    )
    figure.add_scatter(
        x=rounds,
        y=[utilities[i] for i in leaders],
        mode="lines+markers",
        name="Best so far",
        line_color=BLUE,
        marker_size=10,
        text=[f"Trial {ranked[i].id}" for i in leaders],
        hoverinfo="text",
    )
    styled(figure, "Round", "Estimated preference (no unit)").update_yaxes(showticklabels=False)
    return figure.update_xaxes(dtick=1, range=[rounds[0] - 0.5, rounds[-1] + 0.5])


def _panels(count: int, across: int) -> tuple[Figure, list[dict[str, int]]]:
    across = min(count, across)
    rows = ceil(count / across)
    figure = make_subplots(rows, across, vertical_spacing=0.3 / rows, horizontal_spacing=0.3 / across)
    return styled(figure, height=max(260 * rows, 340)).update_layout(showlegend=False), [
        {"row": i // across + 1, "col": i % across + 1} for i in range(count)
    ]


def parameters(state: State, ranked: Sequence[Trial]) -> Figure:
    figure, places = _panels(len(state.spec.parameters), 4)
    for parameter, place in zip(state.spec.parameters, places, strict=True):
        figure.add_scatter(
            x=_axis(ranked, parameter),
            y=list(range(1, len(ranked) + 1)),
            mode="markers",
            text=[f"Trial {t.id}" for t in ranked],
            hoverinfo="text+x+y",
            marker={
                "color": [ORANGE] + [BLUE] * (len(ranked) - 1),
                "size": [12] + [6] * (len(ranked) - 1),
                "opacity": 0.75,
                "line_width": 0,
            },
            **place,
        )
        figure.update_xaxes(title=plain(parameter.label), type=_scale(parameter), **place)
    return figure.update_yaxes(autorange="reversed").update_yaxes(title="Rank", col=1)


def importance(insight: Insight) -> Figure:
    names = list(next(iter(insight.importance.values())))
    figure = Figure().add_heatmap(
        z=[list(shares.values()) for shares in insight.importance.values()],
        x=[plain(name) for name in names],
        y=[plain(s) for s in insight.importance],
        colorscale=[[0, "#F1F6FA"], [1, BLUE]],
        zmin=0,
        showscale=False,
        texttemplate="%{z:.0%}",
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    return styled(figure).update_xaxes(type="category").update_yaxes(type="category", autorange="reversed")


def along(spec: Spec, parameter: Parameter, count: int = 41) -> list[Value]:
    """Values that the parameter can take, from its low to its high."""
    if parameter.values:
        return list(parameter.values)
    space = Space(spec)
    points = space.rounded(space.from_unit(np.linspace(0, 1, count)[:, None] * np.ones(len(space.low))))
    return list(dict.fromkeys(space.settings(point)[parameter.name] for point in points))


def slices(
    spec: Spec,
    models: Mapping[str, OutcomeModel],
    settings: Mapping[str, Value],
    varied: str,
    wishes: Sequence[Wish],
) -> Figure:
    """Each outcome's prediction as one parameter varies and the others keep these settings."""
    space, parameter = Space(spec), next(p for p in spec.parameters if p.name == varied)
    values = [*along(spec, parameter), settings[varied]]
    features = space.features(space.points([{**settings, varied: value} for value in values]))
    x: list[Any] = [plain(value) for value in values] if parameter.values else values
    figure, places = _panels(len(models), 3)
    for (name, model), place in zip(models.items(), places, strict=True):
        mean, low, high = model.interval(features)
        if parameter.values:
            figure.add_scatter(
                x=x[:-1],
                y=mean[:-1],
                mode="markers",
                marker_color=BLUE,
                error_y={"array": high - mean, "arrayminus": mean - low},
                name="",
                **place,
            )
        else:
            band(figure, x[:-1], low[:-1].tolist(), high[:-1].tolist(), BLUE, **place)
            figure.add_scatter(x=x[:-1], y=mean[:-1], mode="lines", line_color=BLUE, name="", **place)
        figure.add_scatter(
            x=x[-1:],
            y=mean[-1:],
            mode="markers+text",
            text=[f"{mean[-1]:.3g}"],
            textposition="top center",
            cliponaxis=False,
            marker={"color": ORANGE, "size": 11},
            name="",
            **place,
        )
        for value in _limits(wishes, name):
            figure.add_hline(value, line_dash="dash", line_color=GREY, **place)
        figure.update_yaxes(title=plain(spec.field(name).label), **place)
    return figure.update_xaxes(title=plain(parameter.label), type=_scale(parameter))
