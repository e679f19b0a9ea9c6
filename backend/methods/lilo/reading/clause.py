"""One clause, with its names and numbers picked out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from ..spec import Named
from . import cues, lexicon
from .names import Mention, mentions
from .quantities import Quantity, in_unit, quantities
from .verdicts import TRIAL

# A number that is only being replaced, or that gives a change and not a level.
_PASSED_OVER = re.compile(r"(?i)\b(?:instead of|rather than|not|by|from|said|old|earlier|out of)\W*$")
_RANGE_JOINT = re.compile(r"(?i)^\s*(?:[^\d\s-]+\s*){0,2}?(?:-|–|\.\.+|\bto\b|\bthrough\b)\s*$")
_TOLERANCE = re.compile(r"(?i)±|\+/?-|plus or minus|give or take")


class Clause:
    def __init__(self, text: str, fields: Sequence[Named]) -> None:
        self.text = text
        numbers = quantities(text)
        # In "under 5 minutes", "minutes" is the number's unit and not the name `rest_minutes`.
        self.named = [
            m
            for m in mentions(text, fields)
            if m.strength == 1
            or not any(0 <= m.start - q.end <= 1 and self._is_unit(m, q, fields) for q in numbers)
        ]
        #: The text with each name and trial replaced by #s, so that no word of theirs is taken for a cue.
        self.masked = TRIAL.sub(lambda m: "_" * len(m[0]), text)
        for mention in self.named:
            if mention.strength > 0.5:
                self.masked = (
                    self.masked[: mention.start]
                    + "#" * (mention.end - mention.start)
                    + self.masked[mention.end :]
                )
        self._all = [q for q in numbers if self.masked[q.end - 1] not in "#_"]
        self.numbers = [q for q in self._all if self.span is not None or not self._passed_over(q)]
        self.plain = re.sub("#+", "#", self.masked)

    def _is_unit(self, mention: Mention, number: Quantity, fields: Sequence[Named]) -> bool:
        return any(
            in_unit(number, field.unit) is not None for field in fields
        ) and mention.end - mention.start <= len(number.units[-1])

    def _passed_over(self, number: Quantity) -> bool:
        return bool(_PASSED_OVER.search(self.masked[: number.start])) and not re.match(
            r"(?i)\D*\b(up|upwards?|onwards?)\b(?! to)", self.masked[number.end :]
        )

    @property
    def span(self) -> tuple[Quantity, Quantity, bool] | None:
        """Two numbers that give a range, and whether the second is a tolerance round the first."""
        for a, b in pairwise(self._all):
            before, joint = self.masked[: a.start], self.masked[a.end : b.start]
            if _TOLERANCE.search(joint):
                return a, b, True
            if re.search(r"(?i)\bwithin\W*$", before) and re.search(r"(?i)\bof\W*$", joint):
                return b, a, True
            moved = re.search(
                r"(?i)\b(chang|mov|rais|lower|drop|bump|cut|reduc|increas|relax|tighten)\w*\b.*\bfrom\W*$",
                before,
            )
            if re.search(r"(?i)\bbetween\W*$", before) or (
                _RANGE_JOINT.match(joint) and not moved and "down" not in joint
            ):
                return a, b, False
        return None

    def around(self, number: Quantity) -> tuple[str, str]:
        """The words before and after a number, as far as its neighbours."""
        start = max((q.end for q in self._all if q.end <= number.start), default=0)
        end = min((q.start for q in self._all if q.start >= number.end), default=len(self.masked))
        return self.masked[start : number.start], self.masked[number.end : end]

    @property
    def listed(self) -> list[str]:
        """The names that are joined as in a list, and so share what the clause says."""
        strong = [m for m in self.named if m.strength > 0.5]
        joints = [self.masked[a.end : b.start] for a, b in pairwise(strong)]
        if joints and all(
            re.fullmatch(r"(?i)\s*(,|,? ?(and|or|nor|&|/|as well as))\s*(the |also )?", j) for j in joints
        ):
            return [m.target for m in strong]
        return []

    def names(self, field: Named) -> bool:
        return any(mention.target == field.name and mention.strength > 0.5 for mention in self.named)

    @property
    def compares(self) -> bool:
        """Whether it puts a number forward as a limit, a range or an aim."""
        return bool(self.span) or any(
            cues.comparison(*self.around(q), self.plain, duration=False)[0] for q in self.numbers
        )

    @property
    def leans_back(self) -> bool:
        """Whether it has no subject of its own: "keep it under 5 mm", "the lower the better"."""
        says = self.numbers or cues.direction(self.plain)[0] or lexicon.INDIFFERENCE.search(self.plain)
        return bool(says) and cues.only_cues(
            self.plain, [unit for number in self.numbers for unit in number.units]
        )

    @property
    def trails(self) -> bool:
        """Whether it only qualifies the number before it: "give or take", "at most", "or more"."""
        return not self.named and cues.qualifies(self.plain)

    @property
    def narrative(self) -> bool:
        """Whether it only tells of something, with no name, limit or word of wishing."""
        patterns = (lexicon.INDIFFERENCE, lexicon.RETRACTION, lexicon.ONLY)
        marked = cues.wishful(self.plain) or cues.priority(self.plain) != "normal"
        marked = marked or any([TRIAL.search(self.text), *(cue.search(self.plain) for cue in patterns)])
        return not (self.named or self.compares or marked) and len(self.text.split()) > 2

    @property
    def empty(self) -> bool:
        """Whether it has no word that could carry a wish."""
        rest = lexicon.PLEASANTRY.sub(" ", self.masked)
        return not self.named and all(w in lexicon.FILLER for w in re.findall(r"[^\W_][\w']*", rest.lower()))
