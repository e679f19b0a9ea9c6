"""A study as files: the trials and labels as CSV, a run sheet for the bench, and everything as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...files.exports import csv_bytes
from ...store.journal import Journal
from .analysis import Analysis
from .sheets import ID, NOTE, STATUS
from .state import State, Trial

FORMAT = 1
_STANDING = ("rank", "rank_low", "rank_high", "chance_best")


def _sheet(state: State, trials: Sequence[Trial], extra: dict[str, list[Any]]) -> bytes:
    fields = [field for field in state.spec.fields if field.type != "picture"]
    rows = [
        [
            t.id,
            *(t.values.get(f.name) for f in fields),
            t.status,
            t.note,
            *(column[i] for column in extra.values()),
            FORMAT,
        ]
        for i, t in enumerate(trials)
    ]
    return csv_bytes([ID, *(f.label for f in fields), STATUS, NOTE, *extra, "methodlab_format"], rows)


def run_sheet(state: State) -> bytes:
    """The trials that still need measurements, with blanks to fill in."""
    return _sheet(state, [t for t in state.trials.values() if t.status in ("pending", "partial")], {})


def trials_csv(state: State, analysis: Analysis | None) -> bytes:
    """Every trial, the ranked ones first and best first."""
    standings = analysis.standings if analysis else {}
    trials = sorted(
        state.trials.values(), key=lambda t: standings[t.id].rank if t.id in standings else len(standings) + 1
    )
    extra = {name: [getattr(standings.get(t.id), name, None) for t in trials] for name in _STANDING}
    return _sheet(state, trials, {**extra, "trial_round": [t.round for t in trials]})


def labels_csv(analysis: Analysis) -> bytes:
    columns = ["winner", "loser", "votes_for", "votes_against", "source", "reason"]
    return csv_bytes(
        [*columns, "methodlab_format"],
        [[*(getattr(label, c) for c in columns), FORMAT] for label in analysis.labels],
    )


def as_json(journal: Journal, state: State, analysis: Analysis | None) -> dict[str, Any]:
    """`analysis` is None when there is no current one; the keys that come from it are then empty."""

    def dump(items: Any) -> list[dict[str, Any]]:
        return [item.model_dump(mode="json", exclude={"order"}) for item in items]

    labelling = analysis.labelling.model_dump(mode="json") if analysis else {}
    return {
        "format": "methodlab.study",
        "version": FORMAT,
        "id": journal.id,
        "name": journal.name,
        "owner": journal.owner,
        "spec": state.spec.model_dump(mode="json", exclude_defaults=True),
        "options": state.options.model_dump(mode="json"),
        "trials": dump(state.trials.values()),
        "remarks": dump(state.remarks),
        "verdicts": dump(state.verdicts),
        "corrections": dump(state.corrections),
        "own_summary": state.summary,
        "judged_by": labelling.get("judge"),
        **{key: labelling.get(key) for key in ("wishes", "summary", "understood", "ratings", "checks")},
        "labels": dump(analysis.labels) if analysis else [],
        "ranking": [{"id": trial, **s.model_dump()} for trial, s in analysis.standings.items()]
        if analysis
        else [],
        "notices": analysis.notices if analysis else [],
        "history": [asdict(change) for change in journal.history()],
    }
