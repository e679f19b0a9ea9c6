"""Countries' names and outlines: for masking names in texts, and for the world map."""

from __future__ import annotations

import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from . import assets


@dataclass(frozen=True)
class Country:
    names: list[str]
    codes: list[str]
    centre: list[float]
    #: Rings of longitude and latitude in turn. None for a country too small to draw.
    outlines: list[list[float]]


@cache
def countries() -> list[Country]:
    listed = json.loads((assets.FOLDER / "countries.json").read_text("utf-8"))["countries"]
    return [Country(**each) for each in listed]


def _key(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.replace("&", "and")).casefold().removeprefix("the ")
    return re.sub(r"[\W_]", "", letters)


@cache
def _by_key() -> dict[str, Country]:
    return {_key(name): country for country in countries() for name in (*country.codes, *country.names)}


def located(groups: list[str]) -> dict[str, Country]:
    """The groups that name a country, or none unless most do: "Georgia" among US states is no country."""
    found = {group: _by_key()[_key(group)] for group in groups if _key(group) in _by_key()}
    return found if len(found) > 0.6 * len(groups) else {}
