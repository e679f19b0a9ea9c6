"""Checking one typed or imported value against its parameter or outcome."""

from __future__ import annotations

import io
import math
import os
import unicodedata
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.numbers import parse_number
from ...store import blobs
from .spec import MAX_TEXT, Named, Outcome, Parameter, Value

_LARGEST = 1e100  # squares of it still fit a float
_PICTURE_BYTES = 20_000_000
_PICTURE_PIXELS = 50_000_000
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _number(field: Named, value: Any) -> float:
    if isinstance(value, str):
        try:
            value = parse_number(value, field.unit)
        except InputError as error:
            raise InputError(f"'{field.name}' takes a number: {error}") from None
    elif getattr(value, "ndim", None) == 0:  # a NumPy or torch scalar
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(value) < _LARGEST:  # type: ignore[operator]
        raise InputError(f"'{field.name}' takes a finite number, not {value!r:.60}.")
    return float(value)


def parameter_value(parameter: Parameter, value: Any, *, whole: bool = True) -> Value:
    """The value in the parameter's type. It may be outside the range, as a real trial's may."""
    if parameter.type == "choice":
        return _choice(parameter, value)
    number = _number(parameter, value)
    if parameter.log and number <= 0:
        raise InputError(f"'{parameter.name}' is on a log scale and must be above 0, not {number:g}.")
    if parameter.type == "int" and whole:
        if not number.is_integer():
            raise InputError(f"'{parameter.name}' takes a whole number, not {number:g}.")
        return int(number)
    return number


def _folded(value: Any) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().casefold()


def _choice(parameter: Parameter, value: Any) -> Value:
    text = _folded(value)
    for choice in parameter.values:
        if _folded(choice) == text or (isinstance(choice, bool) and _TRUTH.get(text) == choice):
            return choice
    for choice in parameter.values:
        if _folded(choice).rstrip(".") == text.rstrip("."):
            return choice
        # A spreadsheet turns 16 into 16.0, and 0.5 into 0,5.
        with suppress(InputError):
            if parse_number(str(choice)) == parse_number(text):
                return choice
    raise InputError(
        f"'{parameter.name}' takes one of {', '.join(map(str, parameter.values[:20]))}, not {value!r:.60}."
    )


def outcome_value(outcome: Outcome, value: Any) -> Value:
    """A number, a text, or for a picture the hash under which it is now stored."""
    if outcome.type == "number":
        return _number(outcome, value)
    return stored_picture(value) if outcome.type == "picture" else text_value(str(value), f"'{outcome.name}'")


def text_value(text: Any, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{what} must be text, not {text!r:.60}.")
    if len(text) > MAX_TEXT:
        raise InputError(f"{what} has {len(text):,} characters, and the limit is {MAX_TEXT:,}.")
    return text.encode(errors="replace").decode().replace("\0", "").strip()


def stored_picture(source: Any) -> str:
    """Check a picture, given as a path or as bytes, and keep it."""
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                source = file.read(_PICTURE_BYTES + 1)
        except (OSError, ValueError) as error:
            raise InputError(
                f"The picture {source!s:.200} cannot be read ({getattr(error, 'strerror', error)})."
            ) from None
    check_picture(source)
    return blobs.put(source)


def check_picture(source: object) -> None:
    from PIL import Image

    if not isinstance(source, bytes) or len(source) > _PICTURE_BYTES:
        raise InputError(f"A picture must be a file or bytes, of at most {_PICTURE_BYTES // 10**6} MB.")
    try:
        with Image.open(io.BytesIO(source), formats=["PNG", "JPEG", "WEBP", "GIF"]) as image:
            if math.prod(image.size) > _PICTURE_PIXELS:
                raise Image.DecompressionBombError
            image.load()
    except Image.DecompressionBombError:
        raise InputError(f"The picture has more than {_PICTURE_PIXELS // 10**6} million pixels.") from None
    except (OSError, ValueError, SyntaxError):
        raise InputError("The picture is damaged, or is not a PNG, JPEG, WebP or GIF file.") from None
