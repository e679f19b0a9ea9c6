"""What was read from a remark, and how it changes the wishes that stood before it."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import BaseModel

from ..spec import Spec
from ..wishes import Wish, merge
from .verdicts import OTHERS


class Reading(BaseModel):
    wishes: list[Wish] = []
    #: Statements of importance. Each sets the priority of the wishes on its target, or stands in for one.
    emphases: list[Wish] = []
    #: What was found wanting in the results. It leaves a level standing, unless it speaks against it.
    complaints: list[Wish] = []
    #: Targets on which the person would give way.
    conceded: list[str] = []
    #: Whether the remark says that nothing else matters.
    exclusive: bool = False
    verdicts: list[tuple[str, str]] = []
    #: Why a clause changed nothing.
    notes: list[str] = []

    @property
    def all_wishes(self) -> list[Wish]:
        return [*self.complaints, *self.emphases, *self.wishes]

    def without_guesses(self) -> Reading:
        parts = ("wishes", "emphases", "complaints")
        return self.model_copy(
            update={part: [w for w in getattr(self, part) if w.confirmed] for part in parts}
        )

    @property
    def understood(self) -> bool:
        return bool(self.all_wishes or self.conceded or self.verdicts)

    def applied_to(self, standing: Sequence[Wish]) -> list[Wish]:
        wishes = list(standing)
        if self.exclusive and (named := {wish.target for wish in self.all_wishes}):
            wishes = [wish for wish in wishes if wish.target in named or wish.hard]
        for wish in self.wishes:
            wishes = merge(wishes, wish)
        for complaint in self.complaints:
            levels = [wish for wish in wishes if wish.target == complaint.target and wish.value is not None]
            if all(level.direction == -complaint.direction for level in levels):
                wishes = merge(wishes, complaint)
        for emphasis in self.emphases:
            if not any(w.target == emphasis.target and w.relation != "unimportant" for w in wishes):
                wishes = merge(wishes, emphasis)
        priorities = {**dict.fromkeys(self.conceded, "low"), **{e.target: e.priority for e in self.emphases}}
        return [w.model_copy(update={"priority": priorities.get(w.target, w.priority)}) for w in wishes]

    def describe(self, spec: Spec) -> list[str]:
        """One line for each thing understood, then one for each that was not."""
        lines = []
        for wish in self.wishes:
            marks = [f"{wish.priority} priority"] * (wish.priority != "normal") + ["unconfirmed"] * (
                not wish.confirmed
            )
            lines.append(wish.describe(spec.field(wish.target)) + (f" ({', '.join(marks)})" if marks else ""))
        ranks = {"high": "matters most", "normal": "matters", "low": "matters less"}
        lines += [f"{emphasis.target} {ranks[emphasis.priority]}" for emphasis in self.emphases]
        lines += [
            (
                f"{w.target} should be {'higher' if w.direction > 0 else 'lower'} (a level you have set "
                "still holds)"
            )
            for w in self.complaints
        ]
        lines += [f"{target} may give way" for target in self.conceded]
        lines += ["nothing else matters"] * (self.exclusive and self.understood)
        for winner, loser in self.verdicts:
            if OTHERS in (winner, loser):
                lines.append(
                    f"trial {loser} is the worst so far"
                    if winner == OTHERS
                    else f"trial {winner} is the best so far"
                )
            else:
                lines.append(f"trial {winner} is better than trial {loser}")
        if not lines and not self.notes:
            return ["No wish was found in this, so it changes nothing."]
        return [*lines, *self.notes]
