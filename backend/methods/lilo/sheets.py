"""Trials from a table: past results as new trials, or a filled-in run sheet by trial id."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...errors import InputError
from ...files.tables import Table
from ...store.journal import Edit
from .edits import add_trial, updated
from .reading.quantities import conversion
from .space import Space
from .spec import Outcome, Parameter, Spec, Value
from .state import State, Trial
from .values import outcome_value, parameter_value, text_value

ID, STATUS, NOTE = "trial_id", "trial_status", "trial_note"
_FAILED = ("failed", "fail")


@dataclass
class Imported:
    """The ids of the trials that an import added, changed and found as they were, and what it assumed."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {"added": self.added, "updated": self.updated, "already there": self.unchanged}
        return (
            ", ".join(
                f"{len(ids)} trial{'s' * (len(ids) != 1)} {what}" for what, ids in counts.items() if ids
            )
            or "No trials"
        )


def expected_columns(spec: Spec) -> list[str]:
    return [ID, *(name for f in spec.fields for name in (f.column, f.name) if name)]


def find_columns(table: Table, spec: Spec) -> dict[str, str | None]:
    """Each field's column: by its `column`, else by its name."""
    return {
        f.name: table.find(*filter(None, (f.column, f.label, f.name)))
        for f in spec.fields
        if f.type != "picture"
    }


def import_table(edit: Edit, table: Table, columns: Mapping[str, str | None]) -> Imported:
    """`columns` overrides the search for a field's column; None says that the table has none."""
    state = State.of(edit.entries)
    spec, result = state.spec, Imported(notes=list(table.notes))
    if not len(table):
        return result
    # Another study's export has ids too, which mean nothing to a study with no trials.
    ids = _cells(table, ID) if state.trials else [None] * len(table)
    given = {spec.field(name).name: column and table.require(column) for name, column in columns.items()}
    found = find_columns(table, spec) | given
    for name in (name for name, column in found.items() if column is None):
        described = spec.field(name)
        if not all(ids) and (
            isinstance(described, Parameter) or (name not in given and described.type == "number")
        ):
            table.require(*dict.fromkeys(filter(None, (described.column, name))))
    if not any(found.get(outcome.name) for outcome in spec.outcomes) and all(ids) and not table.find(STATUS):
        table.require(*(outcome.name for outcome in spec.outcomes))
    values = {
        name: _column(table, column, spec.field(name), result.notes)
        for name, column in found.items()
        if column
    }

    # A row without an id may be a trial that is already here, or the result of one that is pending.
    known: dict[tuple[Any, ...], list[Trial]] = defaultdict(list)
    for trial in state.trials.values():
        if trial.id not in ids:
            known[_settings_key(spec, trial.parameters)].append(trial)
    seen: set[str] = set()
    for row, (trial_id, status, note) in enumerate(
        zip(ids, _cells(table, STATUS), _cells(table, NOTE), strict=True)
    ):
        cells = {name: column[row] for name, column in values.items() if column[row] is not None}
        if not cells and not trial_id:
            result.notes.append(f"Skipped {table.where(row)}, which has no values for this study.")
            continue
        parameters = {p.name: cells[p.name] for p in spec.parameters if p.name in cells}
        outcomes = {o.name: cells[o.name] for o in spec.outcomes if o.name in cells}
        more: dict[str, Any] = {"note": text_value(note, table.where(row, NOTE))} if note else {}
        if status and status.casefold() not in ("pending", "partial", "finished", *_FAILED):
            raise InputError(
                f"{table.where(row, STATUS)}: '{status[:40]}' is no status. Write failed, or leave it as it "
                "was."
            )
        if status and status.casefold() in _FAILED:
            more["failed"] = True
        if trial_id:
            old: Trial | None = _by_id(state, table, row, trial_id, seen)
        elif blank := [p.name for p in spec.parameters if p.name not in parameters]:
            raise InputError(
                f"{table.where(row, found[blank[0]])} is empty, and every trial needs a value for each "
                "parameter."
            )
        else:
            old = _match(known[_settings_key(spec, parameters)], outcomes)
        if old is None:
            result.added.append(
                add_trial(
                    edit, updated(Trial(round=state.round, parameters={}), parameters, outcomes, **more)
                )
            )
            continue
        # A spreadsheet keeps 15 digits, which is no change of settings.
        changed = {k: v for k, v in parameters.items() if _rounded(v) != _rounded(old.parameters[k])}
        new = updated(
            old,
            changed,
            {k: v for k, v in outcomes.items() if _rounded(v) != _rounded(old.outcomes.get(k))},
            **more,
        )
        edit.put("trial", old.id, new.body())
        (result.unchanged if new == old else result.updated).append(old.id)

    space = Space(spec)
    outside = int(
        (
            ~space.allows(
                space.points([edit.entries["trial"][key].body["parameters"] for key in result.added])
            )
        ).sum()
    )
    if outside:
        result.notes.append(
            f"{outside} of the trials lie outside the ranges or constraints. They inform the models; "
            "proposals stay inside."
        )
    return result


def _cells(table: Table, name: str) -> list[str | None]:
    return table.texts(name) if table.find(name) else [None] * len(table)


def _column(table: Table, column: str, described: Parameter | Outcome, notes: list[str]) -> list[Any]:
    cells: list[Any]
    if described.type in ("choice", "text"):
        cells = table.texts(column)
    elif conversion(table.unit(column), described.unit) in (None, 1):
        cells = table.numbers(column, described.unit)
    else:
        cells = [
            c if c is None else conversion(table.unit(column), described.unit, c)
            for c in table.numbers(column)
        ]
        notes.append(f"Converted '{column}' from {table.unit(column)} to {described.unit}.")
    values: list[Value | None] = []
    for row, cell in enumerate(cells):
        try:
            if cell is None:
                values.append(None)
            else:
                values.append(
                    parameter_value(described, cell)
                    if isinstance(described, Parameter)
                    else outcome_value(described, cell)
                )
        except InputError as error:
            raise InputError(f"{table.where(row, column)}: {error}") from None
    return values


def _by_id(state: State, table: Table, row: int, trial_id: str, seen: set[str]) -> Trial:
    try:
        trial = state.trial(re.sub(r"[.,]0+$", "", trial_id))
    except InputError as error:
        raise InputError(f"{table.where(row, ID)}: {error} Leave the id blank to add a new trial.") from None
    if trial.id in seen:
        raise InputError(
            f"{table.where(row, ID)}: trial {trial.id} is in the table twice. Leave the id blank to add a "
            "repeat."
        )
    seen.add(trial.id)
    return trial


def _rounded(value: Value | None) -> Value | None:
    return float(f"{value:.12g}") if isinstance(value, float) else value


def _settings_key(spec: Spec, parameters: Mapping[str, Value]) -> tuple[Any, ...]:
    return tuple(_rounded(parameters[p.name]) for p in spec.parameters)


def _match(trials: list[Trial], outcomes: Mapping[str, Value]) -> Trial | None:
    """Take from the list the trial that these outcomes repeat or complete, the fullest first."""

    def agreements(trial: Trial) -> list[bool]:
        return [
            _rounded(trial.outcomes[name]) == _rounded(value)
            for name, value in outcomes.items()
            if name in trial.outcomes
        ]

    fitting = [t for t in trials if all(agreements(t)) and (agreements(t) or not t.failed or not outcomes)]
    best = max(fitting, key=lambda trial: len(agreements(trial)), default=None)
    if best is not None:
        trials.remove(best)
    return best
