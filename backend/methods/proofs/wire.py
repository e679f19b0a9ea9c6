"""All that passes between prover, verifier and oracle, checked for form and written down.

A prover is a generator. It yields a list to send it, and None to wait for a challenge, so it cannot see a
challenge before its messages are fixed.
"""

from __future__ import annotations

import random
import re
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any, Literal, TypeVar

import numpy as np

from .field import Field

T = TypeVar("T")
Proving = Generator[Any, Any, T]
Entry = dict[str, Any]
Oracle = Callable[[list[int]], list[int]]
Kind = Literal["field", "bit", "hash"]
_BITS = {"field": 64, "bit": 1, "hash": 256}
_HASH = re.compile("[0-9a-f]{64}")


class Rejected(Exception):
    """The verifier's reason."""


def _whole(values: Any, count: int, below: int) -> bool:
    sized = isinstance(values, list) and len(values) == count
    return sized and all(type(value) is int and 0 <= value < below for value in values)


class Wire:
    """The verifier's end. `recorded` entries are replayed in place of the prover and the random draws."""

    def __init__(
        self,
        field: Field,
        oracle: Oracle | None = None,
        prover: Proving[None] | None = None,
        rng: random.Random | None = None,
        recorded: Iterable[Entry] = (),
    ) -> None:
        self.field, self._oracle, self._prover, self._rng = field, oracle, prover, rng
        self._recorded = deque(recorded)
        self.entries: list[Entry] = []
        #: Each check with the number of entries before it, and whether it held.
        self.checks: list[tuple[int, str, bool]] = []
        self.bits = self.queries = 0
        self.seconds = {"prover": 0.0, "oracle": 0.0}
        self._offered: Any = None
        self._advance(None)

    def _advance(self, challenge: list[int] | None) -> None:
        began = time.perf_counter()
        try:
            self._offered = self._prover and self._prover.send(challenge)
        except StopIteration:
            self._offered = self._prover = None
        if isinstance(self._offered, np.ndarray):
            self._offered = self._offered.ravel().tolist()
        self.seconds["prover"] += time.perf_counter() - began

    def _replayed(self, sender: str, name: str) -> Any:
        entry = self._recorded.popleft() if self._recorded else {}
        self.require((entry.get("from"), entry.get("name")) == (sender, name), f"The {sender} sends: {name}")
        return entry.get("value")

    def _write(self, sender: str, name: str, value: Any) -> None:
        self.entries.append(
            {"from": sender, "name": name, "value": list(value) if isinstance(value, list) else value}
        )

    def check(self, holds: bool | np.bool_, what: str) -> None:
        self.checks.append((len(self.entries), what, bool(holds)))
        if not holds:
            raise Rejected(what)

    def require(self, holds: bool, what: str) -> None:
        """A check of form, which is shown only if it fails."""
        if not holds:
            self.check(False, what)

    def receive(self, name: str, count: int, kind: Kind = "field") -> Any:
        value = self._offered if self._rng else self._replayed("prover", name)
        self._write("prover", name, value)
        if kind == "hash":
            sized = isinstance(value, list) and len(value) == count
            formed = sized and all(isinstance(each, str) and _HASH.fullmatch(each) for each in value)
        else:
            formed = _whole(value, count, 2 if kind == "bit" else self.field.p)
        self.require(formed, f"The message has the right form: {count:,} {kind} value{'s' * (count != 1)}")
        self.bits += count * _BITS[kind]
        self._advance(None)
        return self.entries[-1]["value"]

    def draw(self, name: str, count: int, below: int = 0, *, distinct: bool = False) -> list[int]:
        """Field elements, or numbers below `below`, which the prover is then told."""
        below = below or self.field.p
        if self._rng is None:
            drawn = self._replayed("verifier", name)
            formed = _whole(drawn, count, below) and not (distinct and len(set(drawn)) < count)
            self.require(formed, "The recorded challenge has the right form")
        else:
            self.require(self._offered is None, "The prover sends nothing more than it is asked for")
            rng = self._rng
            drawn = (
                rng.sample(range(below), count) if distinct else [rng.randrange(below) for _ in range(count)]
            )
        self._write("verifier", name, drawn)
        self._advance(list(drawn))
        return drawn

    def ask(self, query: list[int], *, point: bool = False) -> list[int]:
        """The oracle's answers at these rows, or its one value at this point."""
        count, began = 1 if point else len(query), time.perf_counter()
        answers = (
            self._oracle(query)
            if self._oracle and not self._recorded
            else self._replayed("oracle", "answers")
        )
        self.seconds["oracle"] += time.perf_counter() - began
        self._write("oracle", "answers", answers)
        self.require(_whole(answers, count, self.field.p if point else 2), "The oracle answers each query")
        self.queries += count
        return answers

    def close(self) -> None:
        self.require(not self._recorded and self._offered is None, "Nothing follows the last message")

    @property
    def rounds(self) -> int:
        """How many times the prover has spoken."""
        senders = [entry["from"] for entry in self.entries]
        return sum(now == "prover" != before for before, now in zip(["", *senders], senders, strict=False))
