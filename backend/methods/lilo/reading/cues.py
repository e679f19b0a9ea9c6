"""English words that settle a clause's direction, limit or priority without a model."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..wishes import Priority, Relation
from . import lexicon


def _flips(text: str) -> int:
    text = lexicon.LOW.sub(
        " ",
        re.sub(r"(?i)\b(?:no matter|if not|why not|not only|no-go)\b", lambda m: "bad" * ("-" in m[0]), text),
    )
    return len(lexicon.NEGATION.findall(text)) + bool(lexicon.BAD.search(text))


def negated(text: str) -> bool:
    return _flips(text) % 2 == 1


def direction(text: str) -> tuple[int, bool]:
    """+1 for more, -1 for less or 0, and whether the words leave no doubt. Mask names out first."""
    text = lexicon.HIGH.sub(" ", lexicon.LOW.sub(" ", text))
    if match := lexicon.TOO.search(text):
        return (-1 if match["up"] else 1), not re.search(r"(?i)too (much|many|little|few) (?!#)\w", text)
    if re.search(r"(?i)\btoo #", text):  # "too bitter", of bitterness
        return -1, True
    if lexicon.SHORT_OF.search(text):
        if sized := re.search(rf"(?i)\b(?:({lexicon.UP_ADJECTIVES})|{lexicon.DOWN_ADJECTIVES}) enough", text):
            return (1 if sized[1] else -1), True
        return (
            (1, False)
            if re.search(r"(?i)(enough|lack\w*|insufficient|short on) (\w+ )?#|# enough", text)
            else (0, False)
        )
    wishing = lexicon.DESIRE.search(re.sub(r"(?i)\bthan\b.*|\bkeeps\b", "", text)) or lexicon.GOOD.search(
        text
    )
    if (match := lexicon.STATE.search(text)) and not wishing:
        return (-1 if match["up"] else 1) * (-1 if lexicon.NEGATION.search(text) else 1), False
    signs = [1 if match["up"] else -1 for match in lexicon.SIGNED.finditer(text)]
    if not signs:
        unwanted = re.search(
            r"(?i)\b(no|not|zero|without|avoid|don't (want|like)|hate|can't stand) (any |the |it |so |as )?#",
            text,
        )
        return (-1 if unwanted else 0), False
    flips = _flips(text)
    return signs[0] * (-1) ** flips, len(set(signs)) == 1 and flips == 0


def comparison(before: str, after: str, clause: str, *, duration: bool) -> tuple[Relation | None, bool]:
    """The relation that the words round a number put it in, and whether they leave no doubt."""
    kinds = [str(match.lastgroup) for match in lexicon.BEFORE_NUMBER.finditer(before)]
    kind = next(
        (k for k in reversed(kinds) if k not in ("about", "tilde", "reach")), kinds[-1] if kinds else None
    )
    if (
        kind in ("at_most", "above", "below")
        and kinds[-1] == "about"
        and re.search(r"(?i)\b(clos|near)", before)
    ):
        kind = "about"
    if (match := lexicon.AFTER_NUMBER.search(after)) and kind in (None, "about", "tilde", "reach"):
        kind = match.lastgroup
    if kind in ("faster", "slower"):
        kind = "below" if (kind == "faster") == duration else "above"
    if kind in ("above", "below", "reach"):
        flips = _flips(clause) + bool(re.search(r"(?i)\btoo \w", clause) and not lexicon.BAD.search(clause))
        wishing = lexicon.DESIRE.search(clause) or lexicon.GOOD.search(clause)
        # "Above 80 the seals melt" warns against a region without one negative word.
        warning = (
            not flips
            and not wishing
            and bool(lexicon.CONDITION.match(clause))
            and (len(after.split()) > 3 or "," in after)
        )
        upward = (kind != "below") == ((flips + warning) % 2 == 0)
        return ("at_least" if upward else "at_most"), kind != "reach" and not warning and flips < 2
    settled: dict[str | None, Relation] = {
        **dict.fromkeys(["at_least", "ge", "plus"], "at_least"),
        **dict.fromkeys(["at_most", "le", "up_to"], "at_most"),
        **dict.fromkeys(["about", "tilde"], "about"),
    }
    return settled.get(kind), kind in settled and kind != "up_to"


def priority(text: str) -> Priority:
    if lexicon.LOW.search(text):
        return "low"
    return "high" if lexicon.HIGH.search(text) else "normal"


def is_condition(text: str, consequence: str) -> bool:
    """Whether a fragment is a warning that the next completes: "over 5 and we lose money"."""
    told = re.match(
        r"(?i)(we|I|it|they|you|the|my|our|people|\w+s) \w", consequence
    ) and not lexicon.DESIRE.search(consequence)
    opens = re.match(r"(?i)\W*(?:if|when|once|whenever|unless)\b", text) or (
        lexicon.CONDITION.match(text) and told
    )
    return bool(opens) and not lexicon.LOW.search(text) and not lexicon.DESIRE.search(text)


def conditional(text: str) -> bool:
    """Whether indifference stops at a number: "I don't mind unless it passes 5", not "forget the 5"."""
    return bool(re.search(r"(?i)\b(unless|until|if|up to)\b", text))


def qualifies(text: str) -> bool:
    return bool(
        lexicon.AFTER_NUMBER.fullmatch(text.strip())
        or re.fullmatch(
            r"(?i)roughly|approx\w*|ideally|(give or take|plus or minus|±|\+/?-) ?\d.*", text.strip()
        )
    )


def choosing(text: str) -> bool:
    """Whether a value named here is being chosen or refused, and not merely mentioned."""
    return (
        len(text.split()) <= 2
        or negated(text)
        or bool(lexicon.DESIRE.search(text) or re.search(r"(?i)\b(use|rather|stick|switch)", text))
    )


def complains(text: str) -> bool:
    """Whether the clause finds fault with how things are, and does not say how they should be."""
    fault = lexicon.COMPLAINT.search(text) or lexicon.SHORT_OF.search(text) or lexicon.STATE.search(text)
    return (
        bool(fault)
        and not lexicon.DESIRE.search(text)
        and not lexicon.GOOD.search(text.replace("enough", ""))
    )


def wishful(text: str) -> bool:
    """Whether the clause has the ring of a wish or a complaint."""
    return bool(
        lexicon.DESIRE.search(text)
        or lexicon.SHORT_OF.search(text)
        or re.search(r"(?i)\btoo \w|as possible", text)
    )


def _nothing_left(text: str, allowed: Iterable[str]) -> bool:
    words = re.findall(r"[^\W\d_][\w']*", text.lower())
    return set(words) <= lexicon.FILLER | set(allowed)


def only_priority(text: str) -> bool:
    """Whether the clause says how much something matters and nothing more."""
    rest = lexicon.ONLY.sub(" ", lexicon.HIGH.sub(" ", lexicon.LOW.sub(" ", text)))
    weighs = rest != text or re.search(r"(?i)\b(matters?|important|cares?|focus|priority)\b", text)
    return bool(weighs) and _nothing_left(rest, lexicon.OF_IMPORTANCE)


def only_cues(text: str, units: Iterable[str]) -> bool:
    """Whether the clause has no subject of its own: "keep it under 5 mm", "the lower the better"."""
    for pattern in (
        lexicon.LOW,
        lexicon.HIGH,
        lexicon.INDIFFERENCE,
        lexicon.BEFORE_NUMBER,
        lexicon.AFTER_NUMBER,
        lexicon.TOO,
        lexicon.SIGNED,
        lexicon.NEGATION,
        lexicon.BAD,
        lexicon.GOOD,
        lexicon.DESIRE,
    ):
        text = pattern.sub(" ", text)
    return _nothing_left(
        text, [*lexicon.OF_IMPORTANCE, *lexicon.OF_AMOUNT, *re.findall(r"\w+", " ".join(units).lower())]
    )
