"""`methodlab.Study`: the LILO loop from Python. Every call is saved before it returns."""

from __future__ import annotations

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, Literal, TypeVar

from ...archives import writing
from ...archives.manifest import SUFFIX
from ...errors import InputError, ModelError, unknown
from ...files.tables import Table, read_table, table_from_records
from ...store.journal import Change, Edit, Journal
from . import edits, exports, sheets
from .analysis import Label, Question, RankedTrial
from .builtin_judge import standing_wishes
from .insight import Insight, pareto_front
from .rounds import Rounds
from .space import Space
from .spec import Outcome, Parameter
from .state import Correction, Forecast, Remark, State, Trial, Verdict
from .values import stored_picture, text_value
from .wishes import LIMITS, Priority, Relation, Wish, merge

KIND = "study"
TrialId = str | int
T = TypeVar("T", Remark, Verdict)


class Study:
    """An optimization steered by what a person says. Get one from `create` or `open`.

    Calls that change a study are quick and load no model. Those that need the judge (`ask`, `ranking`,
    `wishes`, `questions` and the like) do the work in this process, once, and keep the result.
    Where a call takes `revision`, it is refused if the thing has changed since that revision.
    """

    def __init__(self, journal: Journal, *, _reads: bool = True) -> None:
        self._journal = journal
        # A page must load no model, so its corrections apply to the wishes as last read, which it shows.
        self._reads = _reads
        self._rounds = Rounds(journal)

    @classmethod
    def create(
        cls, name: str, spec: Mapping[str, Any], judge: str = "builtin", seed: int = 0, **options: Any
    ) -> Study:
        """Start a study. `options` are those of `configure`."""
        return cls(create(name, spec, {"judge": judge, "seed": seed, **options}))

    @classmethod
    def open(cls, name: str) -> Study:
        return cls(Journal.open(KIND, name))

    @staticmethod
    def names() -> list[str]:
        """Every study's name, newest first."""
        return [journal.name for journal in Journal.all(KIND)]

    def __repr__(self) -> str:
        return f"Study.open({self.name!r})"

    @property
    def name(self) -> str:
        return self._journal.name

    @property
    def id(self) -> str:
        return self._journal.id

    @property
    def spec(self) -> dict[str, Any]:
        """A copy of the set-up, in the form that `create` and `change` take."""
        return {"constraints": [], **self._rounds.state().spec.model_dump(mode="json", exclude_defaults=True)}

    @contextmanager
    def _editing(self, description: str = "") -> Iterator[tuple[Edit, State]]:
        with self._journal.edit() as edit:
            edit.description = description
            yield edit, State.of(edit.entries)

    # The set-up

    def change(
        self, *, earlier: Mapping[str, Any] | None = None, revision: int | None = None, **parts: Any
    ) -> None:
        """Replace parts of the set-up: `goal`, `prior`, `parameters`, `outcomes` or `constraints`.

        `earlier` gives the value each new parameter had in the trials so far. A change that would
        orphan data is refused.
        """
        with self._editing(f"Changed the {' and '.join(parts)}") as (edit, state):
            spec = edits.checked_spec({**state.spec.model_dump(), **parts})
            edits.change_spec(edit, spec, earlier or {}, revision)

    def configure(self, **options: Any) -> None:
        """Set `judge`, `seed`, `form`, `pairs`, `votes`, `questions` or `paper`."""
        with self._editing("Changed how it is judged") as (edit, state):
            edit.put(
                "study",
                "options",
                edits.checked_options({**state.options.model_dump(), **options}).model_dump(),
            )

    # Trials

    def trials(self) -> list[Trial]:
        return list(self._rounds.state().trials.values())

    def trial(self, trial_id: TrialId) -> Trial:
        return self._rounds.state().trial(trial_id)

    def import_trials(
        self,
        source: Any,
        *,
        columns: Mapping[str, str | None] | None = None,
        decimal: Literal[".", ","] | None = None,
        sheet: str | None = None,
    ) -> sheets.Imported:
        """Read past trials or a filled-in run sheet from a file, a DataFrame or a list of rows.

        Rows that are already in the study add nothing. `columns` maps a name to its column, or to
        None for an outcome the table lacks.
        """
        if isinstance(source, str | bytes | os.PathLike):
            expect = sheets.expected_columns(self._rounds.state().spec)
            source = read_table(source, expect=expect, decimal=decimal, sheet=sheet)
        elif not isinstance(source, Table):
            source = table_from_records(source)
        with self._journal.edit() as edit:
            result = sheets.import_table(edit, source, columns or {})
            edit.description = f"Imported {source.name}: {result}"
        return result

    def ask(self, count: int = 1) -> list[Trial]:
        """Propose trials. As a discrete space runs out it returns the rest, then raises InputError."""
        ids = self._rounds.propose(count)
        _warn(self._rounds.notices)
        state = self._rounds.state()
        return [state.trials[key] for key in ids]

    def tell(
        self,
        trial_id: TrialId,
        outcomes: Mapping[str, Any] | None = None,
        *,
        parameters: Mapping[str, Any] | None = None,
        note: str | None = None,
        picture: str | os.PathLike[str] | bytes | None = None,
        revision: int | None = None,
    ) -> Trial:
        """Record or correct any measurements; None clears one. `parameters` are those really used."""
        with self._editing() as (edit, state):
            trial = state.trial(trial_id)
            measured = edits.checked_values(state.spec, {} if outcomes is None else outcomes, Outcome)
            used = edits.checked_values(state.spec, {} if parameters is None else parameters, Parameter)
            more: dict[str, Any] = {"failed": False} if any(v is not None for v in measured.values()) else {}
            if note is not None:
                more["note"] = text_value(note, "The note")
            if picture is not None:
                more["picture"] = stored_picture(picture)
            edit.put(
                "trial", trial.id, edits.updated(trial, used, measured, **more).body(), revision=revision
            )
            edit.description = (
                f"Trial {trial.id}: set {', '.join([*measured, *used, *more.keys() - {'failed'}])}"
            )
        return self.trial(trial.id)

    def add(self, parameters: Mapping[str, Any], outcomes: Mapping[str, Any] | None = None) -> Trial:
        """Add a trial of the person's own choosing, pending unless it has outcomes."""
        with self._editing() as (edit, state):
            used = edits.checked_values(state.spec, parameters, Parameter)
            if missing := [p.name for p in state.spec.parameters if p.name not in used]:
                raise InputError(f"The trial needs a value for '{missing[0]}'.")
            measured = edits.checked_values(state.spec, {} if outcomes is None else outcomes, Outcome)
            key = edits.add_trial(
                edit, edits.updated(Trial(round=state.round, parameters={}), used, measured)
            )
            edit.description = f"Added trial {key}"
        return self.trial(key)

    def repeat(self, trial_id: TrialId) -> Trial:
        """A pending trial with the same settings, which shows how noisy the measurements are."""
        return self.add(self.trial(trial_id).parameters)

    def fail(self, trial_id: TrialId, note: str | None = None, *, failed: bool = True) -> None:
        """Mark a trial as failed, or take that back. It is not ranked, and proposals avoid it."""
        with self._editing(f"Marked trial {trial_id} as {'failed' if failed else 'not failed'}") as (
            edit,
            state,
        ):
            trial = state.trial(trial_id)
            note = trial.note if note is None else text_value(note, "The note")
            edit.put("trial", trial.id, edits.updated(trial, {}, {}, failed=failed, note=note).body())

    def remove_trial(self, trial_id: TrialId) -> None:
        with self._editing(f"Removed trial {trial_id}") as (edit, state):
            edit.put("trial", state.trial(trial_id).id, None)

    # What the person says

    def remarks(self) -> list[Remark]:
        return self._rounds.state().remarks

    def say(self, text: str, *, author: str | None = None) -> Remark:
        """Add a remark: a wish, a complaint, a comparison of trials, a change of mind."""
        return self._say(text, None, author)

    def _say(self, text: str, question: Question | None, author: str | None) -> Remark:
        text = _remark_text(text)
        with self._journal.edit(author) as edit:
            then = max((int(trial.id) for trial in State.of(edit.entries).measured), default=0)
            remark = Remark(
                text=text,
                trials_then=then,
                question=question.text if question else "",
                about=question and question.about,
            )
            edit.put("remark", key := edit.new_key("remark"), remark.body())
            edit.description = f"Said “{text[:80]}”"
        return next(remark for remark in self.remarks() if remark.id == key)

    def edit_remark(self, remark_id: str | int, text: str | None, *, revision: int | None = None) -> None:
        """Reword a remark, or with None withdraw it."""
        with self._editing(f"{'Withdrew' if text is None else 'Reworded'} remark {remark_id}") as (
            edit,
            state,
        ):
            remark = _by_id(state.remarks, remark_id, "remark")
            body = None if text is None else remark.model_copy(update={"text": _remark_text(text)}).body()
            edit.put("remark", remark.id, body, revision=revision)

    def verdicts(self) -> list[Verdict]:
        return self._rounds.state().verdicts

    def prefer(self, winner_id: TrialId, loser_id: TrialId, *, author: str | None = None) -> None:
        """Record the person's own verdict, which outranks a judge's and their last on this pair."""
        with self._journal.edit(author) as edit:
            state = State.of(edit.entries)
            winner, loser = state.trial(winner_id), state.trial(loser_id)
            if winner is loser:
                raise InputError(f"Trial {winner.id} cannot be preferred to itself.")
            for trial in (winner, loser):
                if trial.status in ("pending", "failed"):
                    raise InputError(f"Trial {trial.id} is {trial.status}, so it has no results to compare.")
            for old in state.verdicts:
                if {old.winner, old.loser} == {winner.id, loser.id}:
                    edit.put("verdict", old.id, None)
            edit.put("verdict", edit.new_key("verdict"), Verdict(winner=winner.id, loser=loser.id).body())
            edit.description = f"Preferred trial {winner.id} to trial {loser.id}"

    def remove_verdict(self, verdict_id: str | int) -> None:
        with self._editing(f"Withdrew verdict {verdict_id}") as (edit, state):
            edit.put("verdict", _by_id(state.verdicts, verdict_id, "verdict").id, None)

    def questions(self) -> list[Question]:
        """What the judge would like to know next."""
        return self._rounds.questions(self._rounds.state())

    def answer(self, question: Question, text: str | None, *, author: str | None = None) -> None:
        """Answer with one of the question's `options` or in any words; None skips it."""
        words = (
            re.sub(r"(?i)^trial\s*", "", "" if text is None else _remark_text(text)).strip(".! ").casefold()
        )
        picked = next((option for option in question.options if option.casefold() == words), None)
        if text is None:
            with self._editing("Skipped a question") as (edit, state):
                edit.put("study", "skipped", [*state.skipped, question.text])
        elif picked is None:
            self._say(text, question, author)
        elif question.kind == "pair":
            self.prefer(
                picked, next(option for option in question.options if option != picked), author=author
            )
        elif question.kind == "priority":
            self._correct(
                picked, "Put first", lambda old: [w.model_copy(update={"priority": "high"}) for w in old]
            )
        elif picked == "yes":
            self._correct(str(question.about), "Confirmed", _confirmed)
        else:  # what the guess displaced comes back
            state, analysis = self._rounds.state(), self._rounds.kept_analysis()
            readings = analysis.labelling.readings if analysis else {}
            sure = standing_wishes(
                state, {key: reading.without_guesses() for key, reading in readings.items()}
            )
            self._set_wishes(
                str(question.about),
                [w for w in sure if w.target == question.about and w.confirmed],
                "Rejected",
            )

    # Wishes

    def wishes(self) -> list[Wish]:
        """What stands after everything said. With a chat judge, only those set by `set_wish`."""
        state = self._rounds.state()
        return (
            self._rounds.analysis(state).labelling.wishes
            if state.options.builtin
            else standing_wishes(state, {})
        )

    def set_wish(
        self,
        target: str,
        relation: Relation,
        value: float | None = None,
        upper: float | None = None,
        *,
        choice: Any = None,
        priority: Priority = "normal",
        hard: bool = False,
    ) -> None:
        """Replace the wishes on one outcome or parameter. Proposals respect a `hard` limit."""
        wish = edits.checked_wish(
            self._rounds.state(),
            target=target,
            relation=relation,
            value=value,
            upper=upper,
            choice=choice,
            priority=priority,
            hard=hard,
        )
        self._set_wishes(wish.target, [wish], "Set")

    def remove_wish(self, target: str, relation: Relation | None = None) -> None:
        """Drop the wishes on `target`, or only the one with this relation."""
        self._correct(
            target, "Removed", lambda old: [wish for wish in old if relation not in (None, wish.relation)]
        )

    def make_hard(self, target: str, hard: bool = True) -> None:
        """Turn the limit that was said of `target` into a hard one, or back."""

        def harden(old: list[Wish]) -> list[Wish]:
            if not any(wish.relation in LIMITS for wish in old):
                raise InputError(
                    f"There is no limit on '{target}' to make hard. Say one first, or use set_wish."
                )
            return [
                w.model_copy(update={"hard": hard, "confirmed": True}) if w.relation in LIMITS else w
                for w in old
            ]

        self._correct(target, "Made hard" if hard else "Softened", harden)

    def _correct(self, target: str, verb: str, change: Callable[[list[Wish]], list[Wish]]) -> None:
        name = self._rounds.state().spec.target(target).name
        standing = (
            self.wishes()
            if self._reads
            else self._rounds.kept_wishes(self._rounds.state(), self._rounds.kept_analysis())
        )
        self._set_wishes(name, change([wish for wish in standing if wish.target == name]), verb)

    def _set_wishes(self, target: str, wishes: list[Wish], verb: str) -> None:
        with self._editing() as (edit, state):
            name = state.spec.target(target).name
            # The change's number makes the same correction count anew after later remarks.
            edit.put("wishes", name, Correction(wishes=wishes).body() | {"made": edit.number})
            edits.check_consistent(edit)
            edit.description = f"{verb}: the wish on {name}"

    def set_summary(self, text: str) -> None:
        """Put the person's own statement in place of a chat judge's summary; "" goes back to the judge's."""
        with self._editing("Rewrote the summary") as (edit, _):
            edit.put("study", "summary", text_value(text, "The summary") or None)

    # Results

    def ranking(self) -> list[RankedTrial]:
        """The trials that have results, best first, under everything said so far."""
        state = self._rounds.state()
        analysis = self._rounds.analysis(state)
        _warn(analysis.notices)
        return [
            RankedTrial(**dict(state.trials[key]), **dict(standing))
            for key, standing in analysis.standings.items()
        ]

    def best(self) -> RankedTrial:
        if not (ranking := self.ranking()):
            raise InputError("No trial has results yet.")
        return ranking[0]

    def understood(self) -> dict[str, list[str]]:
        """What the judge took from each remark, by its id; the goal's id is "goal"."""
        return self._rounds.analysis(self._rounds.state()).labelling.understood

    def summary(self) -> str:
        return self._rounds.analysis(self._rounds.state()).labelling.summary

    def labels(self) -> list[Label]:
        """The compared pairs behind the ranking, each with its votes and reason."""
        return self._rounds.analysis(self._rounds.state()).labels

    def pareto(self) -> list[Trial]:
        """The trials that no other matches on every wish and beats on one."""
        return pareto_front(self._rounds.state().measured, self.wishes())

    def insight(self) -> Insight:
        """Which parameters matter, how noisy the outcomes are, and whether to stop."""
        return self._rounds.insight(self._rounds.state())

    def predict(self, parameters: Mapping[str, Any]) -> dict[str, Forecast]:
        """What-if: the outcomes expected of these settings. Those left out are the best trial's."""
        state = self._rounds.state()
        settings: dict[str, Any] = {
            **self.best().parameters,
            **edits.checked_values(state.spec, parameters, Parameter),
        }
        space = Space(state.spec)
        models = self._rounds.outcomes(state, self._rounds.analysis(state))
        if not models:
            raise InputError("Predictions need at least three trials with results.")
        return {
            name: model.forecast(space.features(space.points([settings]))[0])
            for name, model in models.items()
        }

    # History and files

    def history(self) -> list[Change]:
        """Every change, oldest first."""
        return self._journal.history()

    def undo(self, number: int | None = None) -> Change:
        """Reverse the change with this number, by default the last. Undoing an undo restores the change."""
        return self._journal.undo(number, edits.check_consistent)

    def export(self, path: str | os.PathLike[str]) -> Path:
        """Write the trials and ranks to a .csv file, a report to .html, or the whole study to .json.

        A .methodlab file also holds the pictures and every revision, and imports elsewhere.
        """
        suffix = Path(path).suffix.lower()
        if suffix == SUFFIX:
            return writing.export([self.id], Path(path))
        if suffix not in (".csv", ".json", ".html"):
            raise InputError(
                f"Export to a file that ends in .csv, .html, .json or {SUFFIX}, not '{Path(path).name}'."
            )
        try:
            self._rounds.analysis(self._rounds.state())
        except ModelError as error:  # a dead endpoint must not hold the data hostage
            _warn([f"The export has no ranking. {error}"])
        if suffix == ".html":
            from .document import of_study

            return _write(path, of_study(self._journal, *self._rounds.current()).html())
        if suffix == ".csv":
            return _write(path, exports.trials_csv(*self._rounds.current()))
        return _write(path, json.dumps(self._exported(), indent=1, ensure_ascii=False).encode())

    def _exported(self) -> dict[str, Any]:
        return exports.as_json(self._journal, *self._rounds.current())

    def run_sheet(self, path: str | os.PathLike[str]) -> Path:
        """Write the trials that need measuring as CSV, to fill in and pass to `import_trials`."""
        return _write(path, exports.run_sheet(self._rounds.state()))


def create(
    name: str, spec: Mapping[str, Any], options: Mapping[str, Any], table: Table | None = None
) -> Journal:
    """A new study, with the table's trials. If any of it is refused, there is no study."""
    checked, chosen = edits.checked_spec(spec), edits.checked_options(options)

    def fill(edit: Edit) -> None:
        edit.put("study", "spec", checked.model_dump(mode="json", exclude_defaults=True))
        edit.put("study", "options", chosen.model_dump())
        edit.description = "Created the study"
        if table is not None:
            edit.description += f" from {table.name}: {sheets.import_table(edit, table, {})}"

    return Journal.create(KIND, name, fill)


def _confirmed(wishes: list[Wish]) -> list[Wish]:
    return reduce(merge, (wish.model_copy(update={"confirmed": True}) for wish in wishes), list[Wish]())


def _remark_text(text: str) -> str:
    if not (text := text_value(text, "The remark")):
        raise InputError("The remark is empty.")
    return text


def _by_id(items: list[T], wanted: str | int, what: str) -> T:
    for item in items:
        if item.id == str(wanted):
            return item
    raise unknown(what, wanted, (item.id for item in items))


def _warn(notices: list[str]) -> None:
    for notice in dict.fromkeys(notices):
        warnings.warn(notice, stacklevel=3)


def _write(path: str | os.PathLike[str], content: bytes) -> Path:
    try:
        Path(path).expanduser().write_bytes(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}).") from None
    return Path(path).expanduser()
