"""Linear constraints as people write them: "water + 2*days <= 380". Parsed, never executed."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...errors import InputError, unknown
from .spec import Parameter

_SYMBOLS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*"})
_LONGEST = 2000


@dataclass(frozen=True)
class Constraint:
    """low <= weights . x <= high, with one weight for each parameter."""

    text: str
    weights: np.ndarray
    low: float
    high: float


def parse(text: str, parameters: Sequence[Parameter]) -> list[Constraint]:
    """One constraint for each comparison in the text: "1 <= a + b <= 2" gives two."""
    try:
        return _parse(text, parameters)
    except InputError as error:
        raise InputError(f"The constraint '{text[:200]}' cannot be used. {error}") from None
    except (SyntaxError, ValueError, RecursionError, OverflowError):
        raise InputError(
            f"The constraint '{text[:200]}' cannot be read. Write sums of parameters and numbers on both "
            "sides of <=, >= or =, as in 'water + 2*days <= 380'."
        ) from None


def _parse(text: str, parameters: Sequence[Parameter]) -> list[Constraint]:
    if len(text) > _LONGEST:
        raise InputError(f"It is longer than {_LONGEST} characters.")
    # Names may hold spaces and signs, so they are swapped for placeholders, longest first.
    order = sorted(range(len(parameters)), key=lambda i: -len(parameters[i].name))
    names = "|".join(f"(?P<p{i}>{re.escape(parameters[i].name)})" for i in order)
    number = r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
    word = r"(?P<word>[^\W\d]\w*)"

    def swap(match: re.Match[str]) -> str:
        if match["word"]:
            raise unknown("parameter", match["word"], (p.name for p in parameters))
        return f" {float(match[0])!r} " if match["number"] else f" {match.lastgroup} "

    source = re.sub(
        rf"[`\"']?(?:{names})(?!\w)[`\"']?|{number}|{word}", swap, text.translate(_SYMBOLS), flags=re.I
    )
    source = re.sub(r"(?<=[\d)])\s+(?=p\d|\()", " * ", source)  # "2 days"
    tree = ast.parse(re.sub(r"(?<![<>=!])=(?!=)", "==", source).strip(), mode="eval").body
    if not isinstance(tree, ast.Compare):
        raise ValueError("no comparison")
    constraints = []
    sides = [_linear(side, parameters) for side in (tree.left, *tree.comparators)]
    for operator, (left, right) in zip(tree.ops, pairwise(sides), strict=True):
        if not isinstance(operator, ast.LtE | ast.GtE | ast.Eq):
            raise InputError("Compare with <=, >= or =.")
        weights, bound = (left - right)[:-1], float((right - left)[-1])
        if not np.isfinite([*weights, bound]).all():
            raise ValueError("not finite")
        if not weights.any():
            raise InputError("It involves no parameter.")
        low = -np.inf if isinstance(operator, ast.LtE) else bound
        constraints.append(Constraint(text, weights, low, np.inf if isinstance(operator, ast.GtE) else bound))
    return constraints


def _linear(node: ast.expr, parameters: Sequence[Parameter]) -> np.ndarray:
    """The expression's weight for each parameter, then its constant."""
    form = np.zeros(len(parameters) + 1)
    match node:
        case ast.Constant(value=float(value)):
            form[-1] = value
        case ast.Name(id=name):
            if (parameter := parameters[int(name[1:])]).type == "choice":
                raise InputError(f"'{parameter.name}' is a choice, and constraints take numbers.")
            form[int(name[1:])] = 1
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
            form = _linear(node.operand, parameters) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(op=operator):
            left, right = _linear(node.left, parameters), _linear(node.right, parameters)
            if isinstance(operator, ast.Add | ast.Sub):
                form = left + right if isinstance(operator, ast.Add) else left - right
            elif isinstance(operator, ast.Mult) and not (left[:-1].any() and right[:-1].any()):
                form = left * right[-1] if left[:-1].any() else right * left[-1]
            elif isinstance(operator, ast.Div) and not right[:-1].any() and right[-1]:
                form = left / right[-1]
            else:
                raise InputError("It is not linear. Write a ratio such as a/b <= 0.5 as a <= 0.5*b.")
        case _:
            raise ValueError("not arithmetic")
    return form
