"""Plotly figures, each drawn from a run's stored data alone."""

from __future__ import annotations

from plotly.graph_objects import Figure

from ....plotting import plain
from ....store.runs import Run
from .gaps import flow_chart
from .look import short
from .maps import text_map, value_space
from .reliability import agreement, seeds
from .scores import priming, score_table
from .world import world_map


def figures(run: Run) -> list[Figure]:
    data = run.data
    if "scores" not in data:
        return []
    source, best = short(data["sources"][0]), data["best"][0]
    notes = ["model-written example"] * data["example"]
    notes += ["built-in extractor, an approximation"] * (data["origin"]["extractor"] == "builtin")
    titled = {
        f"DOVE scores with 95% intervals{' (' + '; '.join(notes) + ')' if notes else ''}": score_table(data),
        "Cultures and sources in one value space": value_space(data),
        f"{source} against each country": world_map(data, 0),
        f"From the values of {source} to those of {data['cultures'][best]}": flow_chart(
            data, data["first_flows"], 0, best
        ),
        "The texts, placed by their values": text_map(data),
        "The gain from priming": priming(data),
        "How often fewer texts find the same closest culture": agreement(data),
        "Scores under codebooks from other seeds": seeds(data),
    }
    for title, figure in titled.items():
        if figure is not None:
            place = {"y": 1, "yanchor": "top", "pad": {"t": 10}}
            figure.update_layout(title={"text": plain(title), **place}, margin_t=figure.layout.margin.t + 50)
    return [figure for figure in titled.values() if figure is not None]
