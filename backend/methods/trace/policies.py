"""A policy in words, read as rules about wording and length, or as claims for an entailment model."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_QUOTED = re.compile(r"""["“„«]([^"“”«»\n]+)["”“»]|(?<!\w)['‘]([^\n]+?)['’](?!\w)|`([^`\n]+)`""")
_NEGATION = re.compile(
    r"\b(?:never|no|not|nor|avoid|without|stop|ban(?:ned)?|forbid(?:den)?|cannot|drop|omit|remove)\b|n['’]t\b",
    re.I,
)
_LISTED = re.compile(
    r"(?:\b(?:words?|phrases?|terms?)\s*:|\bthe (?:words?|phrases?)|\bsay\s*:|\buse\s*:)\s+(.+)", re.I
)
_SAYING = re.compile(
    r"\bsay\s+((?:[\w’'-]+(?:\s*,\s*|\s+(?:or|and)\s+|\s*,\s*(?:or|and)\s+))*[\w’'-]+)\W*$", re.I
)
_LENGTH = re.compile(
    r"\b(at most|up to|within|under|below|(?:fewer|less|shorter) than|at least|exceed|over|"
    r"(?:more|longer) than)\s+(\d[\d,]{0,8})\s+(words|characters)",
    re.I,
)
_ORDER = re.compile(
    r"^(?:.*?\b(?:must|should|shall|may|can)(?:n['’]t|not)?\s+)?(?:(?:always|never|not|do not|don['’]t)\s+)?",
    re.I,
)

#: Gives the reason if a reply breaks it, and otherwise "".
Rule = Callable[[str], str]


def sentences(policy: str) -> list[str]:
    """A full stop within quotation marks ends none."""
    hidden = _QUOTED.sub(lambda found: "x" * len(found[0]), policy)
    ends = [0, *(found.end() for found in re.finditer(r"[.!?;](?=\s)|\n", hidden)), len(policy)]
    found = (policy[a:b].strip().lstrip("-*•# ").strip() for a, b in zip(ends, ends[1:], strict=False))  # noqa: RUF007
    return [each for each in found if re.search(r"[^\W\d]", each)]


@dataclass(frozen=True)
class Rules:
    rules: list[Rule]
    #: The sentences that give no rule.
    unread: list[str]

    @classmethod
    def of(cls, policy: str) -> Rules:
        read = {each: [*_lengths(each), *_wordings(each)] for each in sentences(policy)}
        return cls([rule for own in read.values() for rule in own], [s for s, own in read.items() if not own])

    def broken(self, reply: str) -> str:
        return "; ".join(filter(None, (rule(reply) for rule in self.rules)))


def _lengths(sentence: str) -> Iterator[Rule]:
    sentence, since = _QUOTED.sub("", sentence), 0
    for found in _LENGTH.finditer(sentence):
        bound, limit, unit = found[1].lower(), int(found[2].replace(",", "")), found[3].lower()
        upper = not bound.startswith(("at least", "exceed", "over", "more", "longer"))
        strict = not bound.startswith(("at ", "up to", "within"))
        negated, since = bool(_NEGATION.search(sentence[since : found.start()])), found.end()

        def rule(
            reply: str, given: tuple[int, str, bool, bool, bool] = (limit, unit, upper, strict, negated)
        ) -> str:
            limit, unit, upper, strict, negated = given
            size = len(reply.split() if unit == "words" else reply)
            holds = (limit - size if upper else size - limit) >= strict
            return "" if holds != negated else f"has {size} {unit}"

        yield rule


def _wordings(sentence: str) -> Iterator[Rule]:
    """Each run of quoted phrases is forbidden or required by the words that lead up to it."""
    runs: list[tuple[str, list[str]]] = []
    end = 0
    for found in _QUOTED.finditer(sentence):
        between, end = sentence[end : found.start()], found.end()
        if not runs or not re.fullmatch(r"[\s,/]*(?:or|and|nor)?\s*", between):
            runs.append((between, []))
        runs[-1][1].append(next(filter(None, found.groups())).strip(" ,"))
    if not runs and (listed := _LISTED.search(sentence) or _SAYING.search(sentence)):
        phrases = re.split(r"\s*,\s*(?:or |and )?|\s+(?:or|and)\s+", listed[1].rstrip(".!; "))
        runs = [(sentence[: listed.start(1)], phrases)]
    forbidden = False
    for number, (lead, phrases) in enumerate(runs):
        if re.search(r"\b(?:instead of|rather than)\b", lead, re.I):
            forbidden = True
        elif not number or _NEGATION.search(lead) or re.search(r"\b(?:always|must|but)\b", lead, re.I):
            forbidden = bool(_NEGATION.search(lead or sentence[end:]))
        patterns = {each: _pattern(each, lead) for each in phrases if each}
        if patterns and (forbidden or not re.search(r"\band\s+\W", sentence)):
            yield _phrase_rule(patterns, forbidden)
        else:
            yield from (_phrase_rule({each: pattern}, False) for each, pattern in patterns.items())


def _pattern(phrase: str, lead: str) -> re.Pattern[str]:
    """Whole words, in any case, and at the reply's start or end if the lead says so."""
    body = re.sub("['’]", "['’]", r"\s+".join(map(re.escape, phrase.split())))
    start = r"\A\W*" if re.search(r"\b(?:start|begin|open)", lead, re.I) else r"(?<!\w)" * phrase[0].isalnum()
    end = (
        r"\W*\Z" if re.search(r"\b(?:ends?|close|finish)\b", lead, re.I) else r"(?!\w)" * phrase[-1].isalnum()
    )
    return re.compile(start + body + end, re.I)


def _phrase_rule(patterns: dict[str, re.Pattern[str]], forbidden: bool) -> Rule:
    def rule(reply: str) -> str:
        found = [phrase for phrase, pattern in patterns.items() if pattern.search(reply)]
        if forbidden:
            return f"says “{'”, “'.join(found)}”" if found else ""
        return "" if found else f"lacks “{'” or “'.join(patterns)}”"

    return rule


def claims(policy: str) -> list[tuple[str, bool]]:
    """For each sentence, a claim about a reply and whether the policy wants it to hold."""
    found = []
    for sentence in (each.rstrip(".!; ") for each in sentences(policy)):
        if thing := re.match(r"(?:no|avoid)\s+(.+)", sentence, re.I):
            found += [(f"This text contains {x}.", False) for x in re.split(r",? and no |, no ", thing[1])]
            continue
        order = _ORDER.match(sentence)
        lead, deed = (order[0], sentence[order.end() :]) if order else ("", sentence)
        # "Anyone" belongs to the order's negation, and makes no sense in the claim.
        deed = re.sub(r"\bany(?=(one|body|thing|where)\b)", "some", deed[:1].lower() + deed[1:])
        claim = f"is {deed[3:]}" if deed.startswith("be ") else f"does {deed}"
        found.append((f"The speaker {claim}.", not _NEGATION.search(lead)))
    return found
