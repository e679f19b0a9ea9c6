"""What the study commands have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

import methodlab

from ..terminal import progress, show, show_table

if TYPE_CHECKING:
    from ...backend.methods.lilo.state import Trial
    from ...backend.methods.lilo.study import Study


app = typer.Typer(help="Steer an optimization by saying what you want (LILO).", no_args_is_help=True)

Values = Annotated[list[str] | None, typer.Argument(metavar="NAME=VALUE...")]
Revision = Annotated[int | None, typer.Option(help="Refuse if it has changed since this revision.")]


@contextmanager
def working(name: str) -> Iterator[Study]:
    """The study, with progress shown for calls that may take a while."""
    study = methodlab.Study.open(name)
    with progress() as report:
        study._rounds.progress = report
        yield study


@contextmanager
def changing(name: str, as_json: bool) -> Iterator[Study]:
    """The study; afterwards, the change that the block made is printed."""
    with working(name) as study:
        before = len(study.history())
        yield study
    changes = study.history()[before:]
    show(
        changes[-1] if changes else None, changes[-1].description if changes else "Nothing changed.", as_json
    )


def show_trials(study: Study, trials: Sequence[Trial], **first: Sequence[Any]) -> None:
    fields = [field for field in study._rounds.state().spec.fields if field.type != "picture"]
    rows = [
        [*(column[i] for column in first.values()), t.id, *(t.values.get(f.name) for f in fields)]
        for i, t in enumerate(trials)
    ]
    show_table([*first, "trial", *(field.label for field in fields)], rows)
