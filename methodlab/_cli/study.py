"""`methodlab study ...`: the LILO loop from a terminal. Each command is one call to `methodlab.Study`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import methodlab

from ..backend.errors import InputError
from ..backend.files.configs import read_config
from .terminal import AsJson, assignments, progress, show, show_json, show_table

if TYPE_CHECKING:
    from ..backend.methods.lilo.state import Trial
    from ..backend.methods.lilo.study import Study

app = typer.Typer(help="Steer an optimization by saying what you want (LILO).", no_args_is_help=True)

Values = Annotated[list[str] | None, typer.Argument(metavar="NAME=VALUE...")]
Sets = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")]
Revision = Annotated[int | None, typer.Option(help="Refuse if it has changed since this revision.")]


@contextmanager
def _working(name: str) -> Iterator[Study]:
    """The study, with progress shown for calls that may take a while."""
    study = methodlab.Study.open(name)
    with progress() as report:
        study._rounds.progress = report
        yield study


@contextmanager
def _changing(name: str, as_json: bool) -> Iterator[Study]:
    """The study; afterwards, the change that the block made is printed."""
    with _working(name) as study:
        before = len(study.history())
        yield study
    changes = study.history()[before:]
    show(
        changes[-1] if changes else None, changes[-1].description if changes else "Nothing changed.", as_json
    )


def _show_trials(study: Study, trials: Sequence[Trial], **first: Sequence[Any]) -> None:
    fields = [field for field in study._rounds.state().spec.fields if field.type != "picture"]
    rows = [
        [*(column[i] for column in first.values()), t.id, *(t.values.get(f.name) for f in fields)]
        for i, t in enumerate(trials)
    ]
    show_table([*first, "trial", *(field.label for field in fields)], rows)


@app.command()
def new(
    name: str,
    spec: Annotated[Path | None, typer.Option(help="The set-up, in JSON, TOML or YAML.")] = None,
    table: Annotated[
        Path | None, typer.Option(help="Past trials. Without --spec, the set-up is guessed from them.")
    ] = None,
    outcome: Annotated[list[str] | None, typer.Option(help="A column of --table that is an outcome.")] = None,
    goal: str | None = None,
    judge: str = "builtin",
    seed: int = 0,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Create a study. --set takes form, pairs, votes, questions and paper."""
    from ..backend.files.tables import read_table
    from ..backend.methods.lilo import guessing, study

    past = read_table(table, expect=outcome or ()) if table else None
    if spec:
        described = read_config(spec)
    elif past:
        described = guessing.spec_for(past, *guessing.roles(past, outcome or ()))
    else:
        raise InputError("Give the study's set-up with --spec FILE, or past trials with --table FILE.")
    described |= {} if goal is None else {"goal": goal}
    made = study.Study(
        study.create(name, described, {"judge": judge, "seed": seed, **assignments(sets)}, past)
    )
    lists = [
        f"{part.title()}: {', '.join(each['name'] for each in made.spec[part])}"
        for part in ("parameters", "outcomes")
    ]
    show(
        {"id": made.id, "name": made.name, "spec": made.spec},
        "\n".join([made.history()[0].description, *lists]),
        as_json,
    )


@app.command("list")
def list_studies(as_json: AsJson = False) -> None:
    """List the studies, newest first."""
    names = methodlab.Study.names()
    show(names, "\n".join(names) or "There are no studies yet.", as_json)


@app.command("import")
def import_trials(
    name: str,
    file: Path,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=COLUMN", help="NAME= if the table lacks it.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="'.' or ','.")] = None,
    sheet: str | None = None,
    as_json: AsJson = False,
) -> None:
    """Import past trials or a filled-in run sheet."""
    columns = {key: value or None for key, value in assignments(column, parse=False).items()}
    result = methodlab.Study.open(name).import_trials(file, columns=columns, decimal=decimal, sheet=sheet)  # type: ignore[arg-type]
    show(asdict(result), "\n".join([f"{result}.", *result.notes]), as_json)


@app.command()
def say(name: str, text: str, as_json: AsJson = False) -> None:
    """Add a remark. `show` tells what was understood."""
    remark = methodlab.Study.open(name).say(text)
    show(remark, f"Saved as remark {remark.id}.", as_json)


@app.command()
def ask(name: str, count: Annotated[int, typer.Argument()] = 1, as_json: AsJson = False) -> None:
    """Propose trials."""
    with _working(name) as study:
        trials = study.ask(count)
    if as_json:
        return show_json(trials)
    _show_trials(study, trials)
    for trial in trials:
        expected = [f"{key} {forecast}" for key, forecast in trial.predicted.items()]
        chances = [f"{limit}: {chance:.0%}" for limit, chance in trial.chances.items()]
        print(
            f"Trial {trial.id}: {trial.reason}"
            + (f"\n  Expected: {'; '.join(expected + chances)}" if expected else "")
        )


@app.command()
def tell(
    name: str,
    trial: str,
    outcomes: Values = None,
    used: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A setting that differed from the proposal."),
    ] = None,
    note: str | None = None,
    picture: Path | None = None,
    failed: Annotated[bool, typer.Option("--failed")] = False,
    revision: Revision = None,
    as_json: AsJson = False,
) -> None:
    """Record a trial's measurements. NAME= clears one."""
    study = methodlab.Study.open(name)
    if not (outcomes or used or picture or failed) and note is None:
        raise InputError("Give at least one measurement as NAME=VALUE, or --failed.")
    measured, settings = assignments(outcomes, parse=False), assignments(used, parse=False)
    study.tell(trial, measured, parameters=settings, note=note, picture=picture, revision=revision)
    if failed:
        study.fail(trial)
    told = study.trial(trial)
    show(told, f"Trial {told.id} is {told.status}.", as_json)


@app.command()
def prefer(name: str, winner: str, loser: str, as_json: AsJson = False) -> None:
    """Record that one trial is better than another."""
    with _changing(name, as_json) as study:
        study.prefer(winner, loser)


@app.command("show")
def show_study(
    name: str,
    top: Annotated[int, typer.Option(min=1, help="Rows of the ranking to print.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show what was understood, the ranking and the open trials."""
    with _working(name) as study:
        ranking = study.ranking()
    if as_json:
        return show_json(study._exported() | {"ranking": ranking})
    for remark in study._rounds.state().transcript:
        print(f"[{remark.id}] {remark.text}", *study.understood().get(remark.id, []), sep="\n    -> ")
    print(f"Wanted: {study.summary() or 'nothing yet, so the order below means nothing'}")
    for verdict in study.verdicts():
        print(f"Verdict {verdict.id}: trial {verdict.winner} over trial {verdict.loser}")
    if shown := ranking[:top]:
        _show_trials(
            study,
            shown,
            rank=[f"{t.rank} ({t.rank_low}-{t.rank_high})" for t in shown],
            best=[f"{t.chance_best:.0%}" for t in shown],
        )
    if others := [trial for trial in study.trials() if trial.status != "finished"]:
        _show_trials(study, others, status=[trial.status for trial in others])


@app.command()
def export(name: str, file: Path, as_json: AsJson = False) -> None:
    """Write the trials to a .csv file, or the whole study to a .json file."""
    with _working(name) as study:
        path = study.export(file)
    show({"path": path}, f"Wrote {path}", as_json)


@app.command()
def sheet(name: str, file: Path, as_json: AsJson = False) -> None:
    """Write a run sheet to fill in at the bench and import again."""
    path = methodlab.Study.open(name).run_sheet(file)
    show({"path": path}, f"Wrote {path}", as_json)


@app.command()
def questions(name: str, as_json: AsJson = False) -> None:
    """List what the judge would like to know."""
    with _working(name) as study:
        found = study.questions()
    show(
        found,
        "\n".join(f"{n}. {question.text}" for n, question in enumerate(found, 1)) or "No questions.",
        as_json,
    )


@app.command()
def answer(
    name: str, number: int, text: Annotated[str | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """Answer a question by its number in `questions`, or with no text skip it."""
    with _changing(name, as_json) as study:
        if not 1 <= number <= len(found := study.questions()):
            raise InputError(f"There is no question {number}: {len(found)} are open.")
        study.answer(found[number - 1], text)


@app.command(context_settings={"ignore_unknown_options": True})  # so that a value may be negative
def wish(
    name: str,
    target: str,
    relation: Annotated[
        str | None,
        typer.Argument(
            help="more, less, at_least, at_most, about, between, is, is_not, unimportant or none."
        ),
    ] = None,
    values: Annotated[list[str] | None, typer.Argument()] = None,
    priority: str = "normal",
    hard: Annotated[bool, typer.Option("--hard/--soft")] = False,
    as_json: AsJson = False,
) -> None:
    """Set the wish on an outcome or parameter. With no relation, make its limit hard or soft."""
    with _changing(name, as_json) as study:
        if relation is None:
            study.make_hard(target, hard)
        elif relation == "none":
            study.remove_wish(target)
        else:
            names = ["choice"] if relation in ("is", "is_not") else ["value", "upper"]
            if len(values or ()) > len(names):
                raise InputError(f"'{relation}' takes at most {len(names)} values.")
            fields: dict[str, Any] = {
                "relation": relation,
                "priority": priority,
                **dict(zip(names, values or (), strict=False)),
            }
            study.set_wish(target, hard=hard, **fields)


@app.command()
def add(
    name: str,
    parameters: Values = None,
    repeat: Annotated[str | None, typer.Option(help="Start from this trial's settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a pending trial of your own, or a repeat."""
    study = methodlab.Study.open(name)
    trial = study.add(
        {**(study.trial(repeat).parameters if repeat else {}), **assignments(parameters, parse=False)}
    )
    show(trial, f"Added trial {trial.id}.", as_json)


@app.command()
def reword(name: str, remark: str, text: str, revision: Revision = None, as_json: AsJson = False) -> None:
    """Change the text of a remark."""
    with _changing(name, as_json) as study:
        study.edit_remark(remark, text, revision=revision)


@app.command()
def remove(
    name: str,
    kind: Annotated[str, typer.Argument(help="trial, remark or verdict.")],
    key: str,
    as_json: AsJson = False,
) -> None:
    """Remove a trial, remark or verdict. `undo` brings it back."""
    with _changing(name, as_json) as study:
        if kind not in ("trial", "remark", "verdict"):
            raise InputError(f"Remove a trial, a remark or a verdict, not '{kind}'.")
        study.edit_remark(key, None) if kind == "remark" else study.remove_trial(
            key
        ) if kind == "trial" else study.remove_verdict(key)


@app.command()
def change(
    name: str,
    spec: Annotated[Path | None, typer.Option(help="Parts of the set-up to replace.")] = None,
    earlier: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A new parameter's value so far.")
    ] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Change the set-up. --set takes its parts, and the options of `new`, judge and seed among them."""
    from ..backend.methods.lilo.spec import Options

    parts = {**(read_config(spec) if spec else {}), **assignments(sets)}
    options = {key: parts.pop(key) for key in list(parts) if key in Options.model_fields}
    if parts and options:
        raise InputError("Change the set-up and the options in separate commands.")
    with _changing(name, as_json) as study:
        study.configure(**options) if options else study.change(
            earlier=assignments(earlier, parse=False), **parts
        )


@app.command()
def history(name: str, as_json: AsJson = False) -> None:
    """List every change."""
    changes = methodlab.Study.open(name).history()
    if as_json:
        return show_json(changes)
    rows = [
        (
            c.number,
            f"{datetime.fromtimestamp(c.time):%Y-%m-%d %H:%M}",
            c.author,
            c.description + " (undone)" * c.undone,
        )
        for c in changes
    ]
    show_table(["change", "time", "author", "what"], rows)


@app.command()
def undo(name: str, number: Annotated[int | None, typer.Argument()] = None, as_json: AsJson = False) -> None:
    """Reverse a change, by default the last."""
    with _changing(name, as_json) as study:
        study.undo(number)


@app.command()
def insight(name: str, as_json: AsJson = False) -> None:
    """Show which parameters matter, the Pareto front, and advice on when to stop."""
    with _working(name) as study:
        found, front = study.insight(), [trial.id for trial in study.pareto()]
    if as_json:
        return show_json(found.model_dump() | {"pareto": front})
    names = [parameter["name"] for parameter in study.spec["parameters"]]
    show_table(
        ["share of", *names],
        [[subject, *(f"{shares[n]:.0%}" for n in names)] for subject, shares in found.importance.items()],
    )
    print(f"Pareto front: {', '.join(front) or 'none yet'}\n{found.advice}")


@app.command()
def predict(name: str, parameters: Values = None, as_json: AsJson = False) -> None:
    """Predict the outcomes of some settings. Those left out are the best trial's."""
    with _working(name) as study:
        found = study.predict(assignments(parameters, parse=False))
    if as_json:
        return show_json(found)
    show_table(
        ["outcome", "expected", "95% from", "to"], [(key, f.value, f.low, f.high) for key, f in found.items()]
    )
