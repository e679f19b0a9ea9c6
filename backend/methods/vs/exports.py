"""Responses as rows, and rows as JSON Lines and CSV."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...experiment import Context
from ...files.exports import csv_bytes
from .parsing import Response
from .sampling import Stream

FORMAT = 1
Row = dict[str, Any]


def row(response: Response, stream: Stream) -> Row:
    """A response with all that is needed to tell where it came from."""
    options, verbalizes = stream.asking.options, stream.arm.method.verbalizes
    own = asdict(response)
    record = own.pop("record")
    return {
        "text": own.pop("text"),
        **({"record": record} if record else {}),
        "method": stream.arm.name,
        "probability": own.pop("probability"),
        "prompt": stream.task,
        **own,
        "model": options.model,
        "k": stream.k,
        "ceiling": stream.arm.ceiling,
        "wording": stream.asking.wording if verbalizes else None,
        "temperature": options.temperature,
        "top_p": options.top_p,
        "words": options.words,
        "seed": stream.seed,
    }


def write(context: Context, name: str, rows: Sequence[Row]) -> None:
    """Keep the artifacts `name` (JSON Lines) and `name`_csv."""
    rows = [{**each, "methodlab_format": FORMAT} for each in rows]
    # These three end a line for many readers, and JSON does not escape them.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    lines = "".join(json.dumps(each, ensure_ascii=False).translate(breaks) + "\n" for each in rows)
    context.artifact(name, f"{name}.jsonl").write_bytes(lines.encode("utf-8", "backslashreplace"))
    flattened = [flat(each) for each in rows]
    columns = list(dict.fromkeys(column for each in flattened for column in each))
    table = csv_bytes(columns, ([each.get(column) for column in columns] for each in flattened))
    context.artifact(f"{name}_csv", f"{name}.csv").write_bytes(table)


def flat(nested: Row) -> Row:
    """A record's fields come first, under their own names unless one is taken."""
    spread: Row = {}
    for part in ("record", "cells"):
        for name, value in nested.get(part, {}).items():
            column = f"{part}.{name}" if name in nested or name in spread else name
            spread[column] = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
    return spread | {name: value for name, value in nested.items() if name not in ("record", "cells")}
