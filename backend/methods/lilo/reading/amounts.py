"""A clause's numbers as amounts of one target, judged against the values seen of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..spec import Named
from .quantities import Quantity, has_unit, in_unit


@dataclass(frozen=True)
class Amounts:
    #: The lowest and highest value seen of each numeric target.
    ranges: Mapping[str, tuple[float, float]]

    def outside(self, value: float, target: Named) -> float:
        """How far a value lies beyond those seen of the target, in units of their spread."""
        low, high = self.ranges.get(target.name, (value, value))
        return max(low - value, value - high, 0) / max(high - low, 0.2 * abs(high), 1e-12)

    def of(self, number: Quantity, target: Named) -> float | None:
        """The number in the target's unit; None when its own unit is of another kind."""
        if (value := in_unit(number, target.unit)) is not None:
            return value
        if in_unit(number, "%") is not None and not target.unit:
            return min(number.value, number.value / 100, key=lambda v: self.outside(v, target))
        return None if target.unit and has_unit(number) else number.value

    def span(
        self, first: Quantity, second: Quantity, tolerance: bool, target: Named
    ) -> tuple[float, float] | None:
        """The ends of a range. A number without a unit borrows the other's."""
        a = self.of(first if has_unit(first) or tolerance else replace(first, units=second.units), target)
        b = self.of(second if has_unit(second) else replace(second, units=first.units), target)
        if a is None or b is None:
            return None
        if not tolerance:
            return min(a, b), max(a, b)
        relative = in_unit(second, "%") is not None and in_unit(second, target.unit) is None
        margin = abs(a * second.value / 100 if relative else b)
        return a - margin, a + margin
