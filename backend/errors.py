"""Errors whose message is written for the user and shown without a traceback."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class InputError(ValueError):
    """Something the user supplied cannot be used. The message names the cause; nothing was changed."""


class ModelError(InputError):
    """The chosen model cannot be reached, loaded or understood."""


class ConflictError(InputError):
    """Someone else changed the same thing first."""


class StorageError(InputError):
    """The data folder cannot be read or written just now, as when its disk is full."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that does not exist, with the nearest one or the first few that do."""
    names = list(known)
    by_case = {n.casefold(): n for n in names}
    close = difflib.get_close_matches(str(name).casefold(), by_case, n=1, cutoff=0.75)
    if close and not str(name).isdigit():
        hint = f"Did you mean '{by_case[close[0]]}'?"
    elif names:
        hint = "There are: " + ", ".join(names[:12]) + (", …" if len(names) > 12 else ".")
    else:
        hint = "There are none yet."
    return InputError(f"There is no {what} '{name}'. {hint}")


@contextmanager
def validating(subject: str) -> Iterator[None]:
    """Turn pydantic's report into one InputError that names each faulty field of `subject`."""
    try:
        yield
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            place = " ".join(str(p + 1) if isinstance(p, int) else p for p in fault["loc"])
            if fault["type"] == "value_error":
                faults.append(str(fault["ctx"]["error"]).rstrip("."))
            elif fault["type"] == "extra_forbidden":
                faults.append(f"'{place}' is not a known field")
            elif fault["type"] == "missing":
                faults.append(f"'{place}' is missing")
            else:
                message = fault["msg"][0].lower() + fault["msg"][1:]
                faults.append(f"{place or 'value'}: {message} (got {fault['input']!r:.60})")
        raise InputError(f"{subject}: {'; '.join(faults)}.") from None
