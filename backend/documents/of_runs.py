"""The document of a run, a comparison or a sweep."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from .. import comparing, registry, run_figures, sweeps, wording
from ..archives.writing import disclosed
from ..plotting import styled
from ..store import groups, runs, traces
from ..store.rows import Run
from .blocks import Document, Section, drawn

_INTERVALS = "Bars and brackets are 95% intervals."
_PRIVATE = "It was trained on private data, so only what may be released is shown."
_MOST_FIGURES = 4


def _shareable(run: Run) -> Run:
    if not run.private:
        return run
    return replace(
        run, **{name: value for name, value in disclosed(run.as_json()).items() if hasattr(run, name)}
    )


def _words(name: str) -> str:
    return name.replace("_", " ")


def _texts(value: Any) -> list[str]:
    """An imported run's data may be any JSON."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _metrics(by_column: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    names = dict.fromkeys(name for own in by_column.values() for name in own)
    rows = [
        [_words(name), *(wording.estimate(own.get(name)) for own in by_column.values())] for name in names
    ]
    return [["", *by_column], *rows] if rows else []


def result(run: Run) -> Section:
    """What a run found, without how it was made."""
    run, figures = _shareable(run), []
    notes = [*_texts(run.data.get("notes")), *[_PRIVATE] * bool(run.private)]
    if run.status == "succeeded" and not run.private:
        try:
            figures = drawn(*registry.experiment(run.experiment).figures(run))
        except Exception:  # an imported run may come from another version, or have been edited
            notes.append("Its own figures cannot be drawn from what it stored.")
    unfinished = [f"This run is {run.status}. {run.error or ''}"] * (run.status != "succeeded")
    return Section(
        paragraphs=list(filter(None, [" ".join(_texts(run.data.get("summary"))), run.note])),
        notes=notes,
        warnings=[*unfinished, *run.warnings],
        figures=figures,
        table=_metrics(run.metrics),
    )


def _curves(found: Mapping[str, Run]) -> list[Section]:
    curves = {title: traces.curves(run.id) for title, run in found.items() if not run.private}
    names = dict.fromkeys(name for own in curves.values() for name in own)
    figures = [
        run_figures.curve(name, {title: own.get(name, {}) for title, own in curves.items()}) for name in names
    ]
    return [Section(heading="Curves", figures=drawn(*figures))] if figures else []


def of_run(run: Run) -> Document:
    facts = comparing.facts(shown := _shareable(run))
    settings = [[_words(name), facts.pop(name)] for name in ("seed", *shown.settings) if name in facts]
    facts |= {"time": wording.duration(shown.seconds)} if shown.seconds else {}
    return Document(
        title=run.name or run.experiment,
        subtitle=f"Methodlab run {run.id} of {run.experiment}, "
        f"{datetime.fromtimestamp(run.created):%d %B %Y}. {_INTERVALS}",
        sections=[
            result(run),
            *_curves({"": run}),
            Section(heading="Settings", table=[["Setting", "Value"], *settings], folded=True),
            Section(heading="Made with", table=[["Part", "Used"], *map(list, facts.items())], folded=True),
        ],
    )


def of_comparison(ids: Sequence[str]) -> Document:
    compared = [_shareable(runs.get(each.id)) for each in comparing.chosen(ids)]
    titles, metrics, figures = comparing.titles(compared), comparing.metrics(compared), []
    for name in list(dict.fromkeys(name for _, name in metrics))[:_MOST_FIGURES]:
        by_arm = {arm: values for (arm, each), values in metrics.items() if each == name}
        series = {title: [values[n] for values in by_arm.values()] for n, title in enumerate(titles)}
        figures.append(styled(run_figures.estimates(list(by_arm), series), " ", _words(name), 320))
    columns = {
        title: {f"{a}: {m}": own[n] for (a, m), own in metrics.items()} for n, title in enumerate(titles)
    }
    found = dict(zip(titles, compared, strict=True))

    def facts(or_same: bool) -> list[list[str]]:
        return [
            ["", *titles],
            *([name, *own] for name, own in comparing.differences(compared, or_same=or_same).items()),
        ]

    summaries = {title: " ".join(_texts(run.data.get("summary"))) for title, run in found.items()}
    return Document(
        title=f"{len(compared)} runs compared",
        subtitle=f"Methodlab runs {', '.join(run.id for run in compared)}. {_INTERVALS}",
        sections=[
            Section(
                paragraphs=[f"{title}: {said}" for title, said in summaries.items() if said],
                notes=list(dict.fromkeys(note for run in compared for note in _texts(run.data.get("notes")))),
                warnings=[f"{title}: {each}" for title, run in found.items() for each in run.warnings],
            ),
            Section(heading="What differs", table=facts(False)),
            Section(heading="Metrics", figures=drawn(*figures), table=_metrics(columns)),
            *_curves(found),
            Section(heading="All settings and versions", table=facts(True), folded=True),
        ],
    )


def of_sweep(sweep: sweeps.Sweep) -> Document:
    points = {
        ", ".join(f"{name} {value}" for name, value in point["settings"].items()) or "all seeds": {
            f"{arm}: {name}": metric for arm, own in point["metrics"].items() for name, metric in own.items()
        }
        for point in sweep.summary
    }
    pairs = [(arm, name) for point in sweep.summary for arm, own in point["metrics"].items() for name in own]
    arms, along = list(dict.fromkeys(arm for arm, _ in pairs)), next(iter(sweep.varied), None)
    names = list(dict.fromkeys(name for _, name in pairs))[:_MOST_FIGURES]
    summary = Section(
        figures=drawn(*(run_figures.sweep(sweep, n, along, arms) for n in names)), table=_metrics(points)
    )
    counts = ", ".join(f"{count} {status}" for status, count in sweep.counts.items())
    first = [each for run in sweep.runs[:1] for each in of_run(run).sections[-2:]]
    return Document(
        title=sweep.name or f"Sweep of {sweep.experiment}",
        subtitle=f"Methodlab sweep {sweep.id}: {counts}. Bars and brackets are 95% intervals over seeds.",
        sections=[
            Section(notes=[_PRIVATE]) if any(run.private for run in sweep.runs) else summary,
            *(each.model_copy(update={"heading": f"{each.heading}, of its first run"}) for each in first),
        ],
    )


def of(ids: Sequence[str]) -> Document:
    """A run's or a sweep's for one id, and a comparison for several."""
    if len(ids) != 1:
        return of_comparison(ids)
    return of_sweep(sweeps.get(ids[0])) if groups.exists(ids[0]) else of_run(runs.get(ids[0]))
