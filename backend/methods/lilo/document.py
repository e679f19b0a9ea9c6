"""A study as a report: what was wanted, the best trials, the pictures, and how it was set up."""

from __future__ import annotations

from datetime import datetime

from ... import provenance
from ...documents.blocks import Document, Section, drawn
from ...store.journal import Journal
from ...wording import count
from . import figures
from .analysis import Analysis
from .insight import pareto_front
from .state import State


def _ranking(state: State, analysis: Analysis) -> list[Section]:
    ranked, spec = [state.trials[key] for key in analysis.standings], state.spec
    wishes, fields = analysis.labelling.wishes, [each for each in spec.fields if each.type != "picture"]
    rows = [
        [
            f"{own.rank} ({own.rank_low} to {own.rank_high})",
            key,
            *(f.show(state.trials[key].values.get(f.name)) for f in fields),
        ]
        for key, own in analysis.standings.items()
    ]
    names = list(dict.fromkeys([*(wish.target for wish in wishes), *(each.name for each in spec.targets)]))
    axes = spec.field(names[0]), spec.field(names[min(1, len(names) - 1)])
    pictures = [
        figures.trade_off(state, ranked, wishes, pareto_front(ranked, wishes), *axes),
        figures.rank_ranges(ranked, analysis),
        figures.progress(ranked, analysis),
    ]
    best = ", ".join(f"{each.name} {each.show(ranked[0].values.get(each.name))}" for each in fields)
    said = f"Trial {ranked[0].id} is the best of {len(ranked):,}: {best}."
    return [
        Section(
            paragraphs=[said if analysis.informed else "Nothing said so far tells the trials apart."],
            notes=[f"Judged by {analysis.labelling.judge}. A rank's range holds nine times in ten."],
            warnings=analysis.notices,
            figures=drawn(*pictures),
        ),
        Section(heading="Trials, best first", table=[["Rank", "Trial", *(f.name for f in fields)], *rows]),
    ]


def of_study(journal: Journal, state: State, analysis: Analysis | None) -> Document:
    ranked = _ranking(state, analysis) if analysis and len(analysis.standings) > 1 else []
    wishes = (
        [wish.describe(state.spec.field(wish.target)) for wish in analysis.labelling.wishes]
        if analysis
        else []
    )
    said = [state.spec.goal, *(f"{each.question} {each.text}".strip() for each in state.remarks)]
    parts = state.spec.model_dump(mode="json", exclude_defaults=True, exclude={"goal"})
    set_up = [
        [name, ", ".join(f"{k} {v}" for k, v in each.items()) if isinstance(each, dict) else str(each)]
        for name, own in (parts | state.options.model_dump(mode="json") | provenance.versions()).items()
        for each in (own if isinstance(own, list) else [own])
    ]
    return Document(
        title=journal.name,
        subtitle=f"A LILO study, begun on {datetime.fromtimestamp(journal.created):%d %B %Y}, with "
        f"{count(len(state.trials), 'trial')}.",
        sections=[
            Section(
                heading="What was wanted",
                paragraphs=[f"“{text}”" for text in dict.fromkeys(said) if text],
                notes=[f"Read as: {'; '.join(wishes)}."] * bool(wishes),
            ),
            *(ranked or [Section(paragraphs=["There is no current ranking."])]),
            Section(heading="Set-up and versions", table=[["Part", "Is"], *set_up], folded=True),
        ],
    )
