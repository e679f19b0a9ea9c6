"""Lists inside one cell of a table."""

from __future__ import annotations

import ast
import json
import re
import warnings
from contextlib import suppress


def texts_in(cell: str) -> list[str]:
    """Those of a list as JSON or Python writes it, or else the cell as one text."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith("[") else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):
                found = parse(cell)
            if isinstance(found, list) and all(isinstance(each, str) for each in found):
                return [each.strip() for each in found if each.strip()]
    return [cell] * bool(cell)


def items_in(cell: str) -> list[str]:
    """Short names, which may also be separated by commas, semicolons, bars or line breaks."""
    parts = (part.strip(" []'\"") for text in texts_in(cell.strip()) for part in re.split(r"[,;|\n]", text))
    return [part for part in parts if part]
