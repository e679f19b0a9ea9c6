"""Results on standard output, progress on standard error, and settings from arguments and files."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any

import typer
from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..backend.errors import InputError
from ..backend.models.hub import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Sets = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")]
Queue = Annotated[bool, typer.Option("--queue", help="Hand it to the pool and return at once.")]
Options = Annotated[
    list[str] | None,
    typer.Option(
        "--option",
        metavar="KEY=VALUE",
        help="name, tags, priority, device (auto, gpu or cpu), threads, time_limit (seconds), token_limit, "
        "memory_limit (GB) or stall_limit (seconds).",
    ),
]


def show_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value), indent=1))


def show(value: Any, text: str, as_json: bool) -> None:
    show_json(value) if as_json else print(text)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(
            *(Text("" if c is None else f"{c:.5g}" if isinstance(c, float) else str(c)) for c in row)
        )
    Console(width=None if sys.stdout.isatty() else 240).print(table)


@contextmanager
def progress() -> Iterator[Progress]:
    """A spinner on a terminal; in a log, one line for each new message, at most one a second.

    Whatever a library prints meanwhile goes to standard error too, and cannot spoil the JSON.
    """
    console, last = Console(stderr=True), ("", 0.0)
    with redirect_stdout(sys.stderr), console.status("Working") as status:

        def report(fraction: float, message: str) -> None:
            nonlocal last
            status.update(Text(f"{fraction:4.0%} {message}"))
            if not console.is_terminal and message != last[0] and time.monotonic() - last[1] > 1:
                last = message, time.monotonic()
                print(f"{fraction:4.0%} {message}", file=sys.stderr)

        yield report


def assignments(items: Iterable[str] | None, *, parse: bool = True) -> dict[str, Any]:
    """KEY=VALUE arguments. With `parse`, a value is JSON where it parses, otherwise text."""
    values = {}
    for item in items or ():
        key, equals, text = item.partition("=")
        if not equals or not key.strip():
            raise InputError(f"'{item}' should be written KEY=VALUE.")
        try:
            values[key.strip()] = json.loads(text) if parse else text
        except (ValueError, RecursionError):
            values[key.strip()] = text
    return values
