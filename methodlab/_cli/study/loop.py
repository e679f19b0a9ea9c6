"""The commands of a round: set up, speak, propose, measure."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import methodlab

from ...backend.errors import InputError
from ...backend.files.configs import read_config
from ..terminal import AsJson, Sets, assignments, show, show_json
from .shared import Revision, Values, app, changing, show_trials, working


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
    from ...backend.files.tables import read_table
    from ...backend.methods.lilo import guessing, study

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
    with working(name) as study:
        trials = study.ask(count)
    if as_json:
        return show_json(trials)
    show_trials(study, trials)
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
    with changing(name, as_json) as study:
        study.prefer(winner, loser)


@app.command()
def questions(name: str, as_json: AsJson = False) -> None:
    """List what the judge would like to know."""
    with working(name) as study:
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
    with changing(name, as_json) as study:
        if not 1 <= number <= len(found := study.questions()):
            raise InputError(f"There is no question {number}: {len(found)} are open.")
        study.answer(found[number - 1], text)
