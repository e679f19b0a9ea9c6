"""Numbers and units in a sentence, and their value in a target's own unit."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_WORDS = {word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split())}
_TENS = {
    w: 10 * n
    for n, w in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "grand": 1e3, "million": 1e6, "billion": 1e9}
_COUNTED = (
    "second|minute|hour|day|week|fortnight|month|year|kilo(?:gram|metre|meter|watt|byte)?|gram|tonne|ton|pound|"
    "ounce|(?:milli|centi)?(?:metre|meter|litre|liter)|inch|foot|mile|degree|percent|(?:mega|giga)?byte|meg|gig|"
    "dollar|euro|buck|quid|cent|watt|volt|amp|bar|gallon"
)
_FRACTIONS = {
    "half": 0.5,
    "quarter": 0.25,
    "third": 1 / 3,
    "tenth": 0.1,
    "fifth": 0.2,
    "three quarters": 0.75,
}

#: Spellings that pint does not know, or knows as something else.
_ALIASES = {
    **dict.fromkeys(["c", "°c", "ºc", "degc", "deg c", "degrees c", "degrees celsius", "celsius"], "degC"),
    **dict.fromkeys(
        ["f", "°f", "ºf", "degf", "deg f", "degrees f", "degrees fahrenheit", "fahrenheit"], "degF"
    ),
    **dict.fromkeys(["%", "pct", "per cent"], "percent"),
    **dict.fromkeys(["$", "usd", "buck", "bucks", "dollars"], "dollar"),
    **dict.fromkeys(["€", "eur", "euros"], "euro"),
    **dict.fromkeys(["£", "gbp", "quid"], "sterling"),
    **dict.fromkeys(["kilo", "kilos", "kgs"], "kg"),
    **dict.fromkeys(["mb", "meg", "megs"], "MB"),
    **dict.fromkeys(["gb", "gig", "gigs"], "GB"),
    **dict.fromkeys(["secs", "sec"], "s"),
    **dict.fromkeys(["kph", "kmh"], "km/h"),
    **{
        "kb": "kB",
        "tb": "TB",
        "mpa": "MPa",
        "kpa": "kPa",
        "gpa": "GPa",
        "pa": "Pa",
        "kwh": "kWh",
        "wh": "Wh",
    },
    **{"kw": "kW", "w": "W", "v": "V", "khz": "kHz", "hz": "Hz", "mins": "min", "hrs": "h", "kn": "kN"},
    **{
        "n": "N",
        "mah": "mA*h",
        "ah": "A*h",
        "micron": "um",
        "microns": "um",
        "ton": "tonne",
        "tons": "tonne",
    },
    **{"cent": "centi_money", "cents": "centi_money", "pence": "centi_money", "ct": "centi_money"},
}
_MONEY = ("dollar", "euro", "sterling")
_NOT_UNITS = frozenset(
    (
        "a an at as in is it or and to of on the so if for but by be no me my we am are per max min point "
        "points times would will now then than this that from with tops"
    ).split()
) - {"min"}

_NUMBER = r"(?:\d{1,3}(?:[, ]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d+)?"
_QUANTITY = re.compile(
    r"(?<![\w.^/])(?P<sign>(?<![\w%°)] )(?<![\w%°)])[-−]|"
    rf"(?<=[a-z]{{2}} )[-−])?(?P<money>[$€£])?\s?(?P<number>{_NUMBER})(?!\d|(?:st|nd|rd|th|"
    r"D)\b)(?P<scale>k\b|\s(?:dozen|hundred|thousand|grand|million|billion)\b)?",
)
_UNIT = re.compile(r"(?:[°º] ?)?[^\W\d_][\w²³^·]*(?:/[\w²³^°]+)*|[%$€£°º]")


@dataclass(frozen=True)
class Quantity:
    value: float
    #: The words after the number that may be its unit, longest reading first.
    units: tuple[str, ...]
    start: int
    end: int


def digits(text: str) -> str:
    """The text with numbers in words written as digits: "half a second" becomes "0.5 second"."""

    def sub(pattern: str, replace: Any) -> None:
        nonlocal text
        text = re.sub(rf"\b{pattern}", replace, text, flags=re.IGNORECASE)

    ones = "|".join(list(_WORDS)[1:10])
    sub(
        rf"({'|'.join(_TENS)})(?:[- ]({ones}))?\b",
        lambda m: str(_TENS[m[1].lower()] + _WORDS.get((m[2] or "zero").lower(), 0)),
    )
    sub(rf"({'|'.join(list(_WORDS)[2:])})\b(?! quarters)", lambda m: str(_WORDS[m[1].lower()]))
    sub(r"(below|above|under|over|than|least|most|around|about|between) zero\b", r"\1 0")
    sub(rf"(?:one|(?<!\d )a) (?=(?:{'|'.join(_SCALES)})\b)", "1 ")
    sub(
        rf"(?:an? |one )?({'|'.join(_FRACTIONS)})(?: of)?[- ](?:an? )?(?=(?:{_COUNTED})\b)",
        lambda m: f"{_FRACTIONS[m[1].lower()]:.6g} ",
    )
    sub(rf"a couple (?:of )?(?=(?:{_COUNTED})s\b)", "2 ")
    sub(rf"one(?= (?:{_COUNTED}|and a half|and \d|to \d|[kcm]?[gml]\b))", "1")
    sub(
        r"(under|over|below|above|than|within|least|most|about|around|roughly|to|of|past|beyond|exceed|"
        rf"lasts?|inside|between|and) an? (?:full |whole |single )?(?=(?:{_COUNTED})\b)",
        r"\1 1 ",
    )
    sub(r"(\d+) and a half\b", r"\1.5")
    sub(rf"(\d+) ((?:{_COUNTED})s?) and a half\b", r"\1.5 \2")
    sub(r"(\d) hundred(?: and)? (\d\d)\b", r"\1\2")
    sub(r"(\d+) ?(?:h|hours?) ?(\d\d) ?(?:min(?:ute)?s?)?\b", lambda m: f"{60 * int(m[1]) + int(m[2])} min")
    sub(r"1 in (\d+)\b", lambda m: f"{100 / max(int(m[1]), 1):.6g} %")
    sub(r"one in (?:a )?(\d+)\b", lambda m: f"{100 / max(int(m[1]), 1):.6g} %")
    return re.sub(r"(\d) ?/ ?(10|5|100)\b", r"\1", re.sub(r"(\d) out of (?:10|5|100)\b", r"\1", text))


def quantities(text: str) -> list[Quantity]:
    found = []
    for match in _QUANTITY.finditer(text):
        number = match["number"]
        grouped = re.fullmatch(r"[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?", number)
        value = float(re.sub("[, ]", "", number) if grouped else number.replace(",", ".").replace(" ", ""))
        scale = (match["scale"] or "").strip()
        value *= (1e3 if scale == "k" else _SCALES.get(scale, 1)) * (-1 if match["sign"] else 1)
        if abs(value) < float("inf"):
            units = (match["money"],) if match["money"] else _units_after(text[match.end() :])
            found.append(Quantity(value, units, match.start(), match.end()))
    return found


def _units_after(rest: str) -> tuple[str, ...]:
    words: list[str] = []
    for _ in range(3):
        rest = rest.lstrip(" -" if not words else " ")
        if not (match := _UNIT.match(rest)):
            break
        words.append(match[0])
        rest = rest[match.end() :]
    if not words or words[0].lower() in _NOT_UNITS:
        return ()
    if len(words) == 3 and words[1] in ("per", "a", "an"):
        return f"{words[0]}/{words[2]}", words[0]
    return (" ".join(words[:2]), words[0]) if " ".join(words[:2]).lower() in _ALIASES else (words[0],)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    for money in _MONEY:
        registry.define(f"{money} = [{money}]")
    return registry


@lru_cache(maxsize=1024)
def _unit(text: str) -> Any:
    """The pint unit that the text spells, or None."""
    parts = [_ALIASES.get(part.lower(), part) for part in re.split(r"/| per ", text.strip())]
    spelled = re.sub(r"(?<=[a-z])([23])\b", r"**\1", "/".join(parts))
    if not re.fullmatch(
        r"[^\W\d_]+(\*\*[23]|[²³]|\^[23])?([/*·][^\W\d_]+(\*\*[23]|[²³]|\^[23])?){0,3}", spelled
    ):
        return None
    for attempt in (spelled, spelled.lower()):
        try:
            return _registry().Unit(attempt)
        except Exception:  # pint's parser raises its own errors and several built-in ones
            continue
    return None


def _plain(unit: str) -> str:
    return re.sub(r"[\s^]|(?<=\w\w)s$", "", _ALIASES.get(unit.lower(), unit).lower())


def in_unit(quantity: Quantity, unit: str) -> float | None:
    """The quantity in `unit`, or None when the words after it do not spell a unit of that kind."""
    # People drop the "per" part: "300 kg of cement" where the unit is kg/m3.
    for wanted in dict.fromkeys([unit, re.split(r"/| per ", unit)[0]]) if unit else ():
        for said in quantity.units:
            if _plain(said) == _plain(wanted):
                return quantity.value
            if _plain(said) in ("°", "º", "degree", "deg") and _plain(wanted) in ("degc", "degf", "°", "deg"):
                return quantity.value
            if _plain(said) == "centi_money" and _plain(wanted) in _MONEY:
                return quantity.value / 100
            if _plain(said) in _MONEY and _plain(wanted) == "centi_money":
                return quantity.value * 100
            if _plain(said) == "pound" and _plain(wanted) == "sterling":
                return quantity.value
            source, goal = _unit(said), _unit(wanted)
            if source is None and "/" in said and "/" in wanted:  # "requests per minute" against "req/s"
                source, goal = (_unit(f"count/{rate.rpartition('/')[2]}") for rate in (said, wanted))
            if source is None or goal is None or source.dimensionality != goal.dimensionality:
                continue
            if not source.dimensionless or _ratio_kind(source) == _ratio_kind(goal) != "":
                try:
                    return float(f"{_registry().Quantity(quantity.value, source).to(goal).magnitude:.10g}")
                except TypeError:  # such as degrees Celsius to a difference of them
                    continue
    return None


def conversion(source: str, goal: str, value: float = 1) -> float | None:
    """A value in one unit as a value in another, or None if they are not known to be of one kind."""
    return in_unit(Quantity(value, (source,), 0, 0), goal) if source else None


def _ratio_kind(unit: Any) -> str:
    """pint takes bytes, angles and percentages all for pure numbers; they do not convert to each other."""
    name = str(unit)
    if re.search("byte|bit", name):
        return "data"
    return "share" if name in ("percent", "ppm", "permille") else ""


def has_unit(quantity: Quantity) -> bool:
    """Whether a unit of some physical kind, or of money, follows the number."""
    return any(
        (unit := _unit(said)) is not None and (not unit.dimensionless or _ratio_kind(unit) == "data")
        for said in quantity.units
    )
