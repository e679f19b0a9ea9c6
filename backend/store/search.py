"""Finding runs: by words, by comparisons such as `rounds>3`, and by filters, in any order."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from ..errors import InputError, unknown
from . import rows
from .database import transaction
from .rows import Run, Status, marks

_NAME = r'"[^"]+"|[^\s"<>=!]+'
_TERM = re.compile(rf'({_NAME})\s*(>=|<=|!=|==?|>|<)\s*("[^"]*"|[^\s<>=]*)|"([^"]*)"|(\S+)')
_COLUMNS = ("created", "seed", "seconds", "size", "priority", "name", "status", "experiment", "owner")
_TEXT = "id || ' ' || experiment || ' ' || name || ' ' || note || tags || settings || coalesce(error, '')"
_MOST_TERMS = 20

#: A piece of SQL and its parameters.
_Sql = tuple[str, list[Any]]


@dataclass(frozen=True)
class Query:
    text: str = ""
    experiments: Sequence[str] = ()
    statuses: Sequence[str] = ()
    #: A run must have all of them.
    tags: Sequence[str] = ()
    sweep: str | None = None
    #: Look in the trash instead.
    deleted: bool = False
    #: Experiments to leave out.
    excluding: Sequence[str] = ()
    #: A column, a setting, a metric or `arm.metric`; with a minus sign before it, highest first.
    order: str = "-created"


def find(query: Query, limit: int, offset: int = 0, *, with_data: bool = False) -> tuple[list[Run], int]:
    """One page of the runs that match, and how many match in all."""
    tests = _tests(query)
    where, values = " AND ".join(sql for sql, _ in tests), [v for _, each in tests for v in each]
    key, key_values = _value(query.order.removeprefix("-"))
    order = f"{key} {'DESC' if query.order.startswith('-') else 'ASC'}"
    if key != "created":
        order += " NULLS LAST, created DESC"
    with transaction() as db:
        # Only row numbers are sorted, so that no whole row is read but those of the page.
        found = db.execute(f"SELECT rowid FROM runs WHERE {where} ORDER BY {order}", [*values, *key_values])
        numbers = [number for (number,) in found]
        one = f"SELECT {rows.columns(with_data=with_data)} FROM runs WHERE rowid = ?"
        page = numbers[offset : offset + limit]
        return [rows.as_run(db.execute(one, (number,)).fetchone()) for number in page], len(numbers)


def choices() -> tuple[list[str], list[str]]:
    """The experiments that have runs, and the tags in use."""
    with transaction() as db:
        experiments = [name for (name,) in db.execute("SELECT DISTINCT experiment FROM runs ORDER BY 1")]
        lists = db.execute("SELECT DISTINCT tags FROM runs WHERE tags != '[]'").fetchall()
    return experiments, sorted({tag for (tags,) in lists for tag in json.loads(tags)}, key=str.casefold)


def _tests(query: Query) -> list[_Sql]:
    for status in set(query.statuses) - set(get_args(Status)):
        raise unknown("status", status, get_args(Status))
    # Left to choose, SQLite reads every row through the index on `deleted`, though another fits better.
    trash = f"{'+' if query.sweep else ''}deleted IS {'NOT ' * query.deleted}NULL"
    tests: list[_Sql] = [
        (trash, []),
        (f"experiment NOT IN ({marks(query.excluding)})", list(query.excluding)),
    ]
    for column, wanted in (("+experiment", query.experiments), ("+status", query.statuses)):
        if wanted:
            tests.append((f"{column} IN ({marks(wanted)})", list(wanted)))
    if query.sweep:
        tests.append(("sweep = ?", [query.sweep]))
    tests += [("EXISTS (SELECT 1 FROM json_each(tags) WHERE value = ?)", [tag]) for tag in query.tags]
    terms = _TERM.findall(query.text)
    if len(terms) > _MOST_TERMS or len(query.text) > 1000:
        raise InputError(f"A search takes at most {_MOST_TERMS} terms and 1,000 characters.")
    for name, sign, value, phrase, word in terms:
        tests.append(_comparison(name.strip('"'), sign, value) if name else _words(phrase or word))
    return tests


def _words(text: str) -> _Sql:
    # LIKE ignores the case of ASCII letters only, and JSON columns hold the others as escapes.
    cases = {text} if text.isascii() else {text, text.lower(), text.upper(), text.capitalize()}
    forms = cases | {json.dumps(case)[1:-1] for case in cases}
    patterns = ["%" + re.sub(r"[%_\\]", r"\\\g<0>", form) + "%" for form in forms]
    return "(" + " OR ".join([rf"{_TEXT} LIKE ? ESCAPE '\'"] * len(patterns)) + ")", patterns


def _comparison(name: str, sign: str, text: str) -> _Sql:
    if not text:
        raise InputError(f"'{name}{sign}' needs a value after it, as in rounds>3 or judge=oracle.")
    value: Any = {"true": 1, "false": 0}.get(text.lower(), text.strip('"'))
    try:
        value = number if math.isfinite(number := float(text)) else value
    except ValueError:
        if sign[0] in "<>":
            raise InputError(f"'{name}{sign}{text}' must compare with a number.") from None
    sql, values = _value(name)
    if sign[0] == ">":  # with an upper end, since to SQLite any text is greater than any number
        return f"{sql} BETWEEN ? AND 1e999", [
            *values,
            value if "=" in sign else math.nextafter(value, math.inf),
        ]
    return f"{sql} {sign} ? COLLATE NOCASE", [*values, value]


def _value(name: str) -> _Sql:
    """A column; else a setting; else a metric, of the arm named before a dot or of the first that has it."""
    if name in _COLUMNS:
        return name, []
    arm, _, metric = re.sub(r'["\\]', "", name).rpartition(".")
    if arm:
        return "json_extract(metrics, ?)", [f"$.{json.dumps(arm)}.{json.dumps(metric)}.value"]
    path = f"$.{json.dumps(metric)}"
    any_arm = "SELECT json_extract(value, ?) AS found FROM json_each(metrics) WHERE found IS NOT NULL"
    return f"coalesce(json_extract(settings, ?), ({any_arm}))", [path, f"{path}.value"]
