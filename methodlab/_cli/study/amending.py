"""Commands that correct or change what a study holds."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import methodlab

from ...backend.errors import InputError
from ...backend.files.configs import read_config
from ..terminal import AsJson, Sets, assignments, show, show_json, show_table

if TYPE_CHECKING:
    pass

from .shared import Revision, Values, app, changing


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
    with changing(name, as_json) as study:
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
    with changing(name, as_json) as study:
        study.edit_remark(remark, text, revision=revision)


@app.command()
def remove(
    name: str,
    kind: Annotated[str, typer.Argument(help="trial, remark or verdict.")],
    key: str,
    as_json: AsJson = False,
) -> None:
    """Remove a trial, remark or verdict. `undo` brings it back."""
    with changing(name, as_json) as study:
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
    from ...backend.methods.lilo.spec import Options

    parts = {**(read_config(spec) if spec else {}), **assignments(sets)}
    options = {key: parts.pop(key) for key in list(parts) if key in Options.model_fields}
    if parts and options:
        raise InputError("Change the set-up and the options in separate commands.")
    with changing(name, as_json) as study:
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
    with changing(name, as_json) as study:
        study.undo(number)


@app.command()
def summary(name: str, text: str, as_json: AsJson = False) -> None:
    """Put your own statement in place of a chat judge's summary. An empty one goes back to the judge's."""
    with changing(name, as_json) as study:
        study.set_summary(text)
