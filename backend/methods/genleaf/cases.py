"""A cell to lay out: two rows of transistors, or one row of sub-cells."""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from ...errors import InputError, unknown
from ...files.cells import listed
from .scripts import Script, Shape

MOST_UNITS = 64


class Finger(NamedTuple):
    left: str
    gate: str
    right: str

    def turned(self, flip: int = 1) -> Finger:
        return Finger(self.right, self.gate, self.left) if flip else self


class Pin(NamedTuple):
    name: str
    net: str
    #: Where its stub lands, in nanometres.
    x: int
    y: int
    #: 3 from the local layer, and 2 from the first metal.
    cuts: int


class Block(NamedTuple):
    cell: str
    width: int
    height: int
    pins: tuple[Pin, ...]


class Case(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    #: The P row and the N row, of one length. None is a blank.
    rows: tuple[tuple[Finger | None, ...], ...] = ()
    blocks: tuple[Block, ...] = ()
    ports: tuple[str, ...] = ()
    supplies: tuple[str, ...] = ()
    #: The placement that was read from its layout.
    golden: Script | None = None

    @property
    def mode(self) -> Literal["finger", "block"]:
        return "finger" if self.rows else "block"

    @property
    def shape(self) -> Shape:
        return (2, len(self.rows[0])) if self.rows else (1, len(self.blocks))

    def renumbered(self, rng: random.Random) -> Case:
        """With an order that tells nothing of the layout, and `golden` carried over.

        Both rows list their fingers by gate, the gates in a random order, each with its supply on the left.
        """
        size = self.shape[1]
        if self.blocks:
            orders, turns = [rng.sample(range(size), size)], [[0] * size]
            changes: dict[str, object] = {"blocks": tuple(self.blocks[n] for n in orders[0])}
        else:
            rank = {gate: rng.random() for gate in sorted({f.gate for row in self.rows for f in row if f})}
            keys = [[(rank[f.gate] if f else 2, rng.random()) for f in row] for row in self.rows]
            orders = [sorted(range(size), key=own.__getitem__) for own in keys]
            turns = [
                [int(bool(f and self._side(f.left, rng) > self._side(f.right, rng))) for f in row]
                for row in self.rows
            ]
            own = zip(self.rows, orders, turns, strict=True)
            changes = {"rows": tuple(tuple((f := row[n]) and f.turned(t[n]) for n in o) for row, o, t in own)}
        if old := self.golden:
            changes["golden"] = Script(
                tuple(tuple(new.index(n) for n in row) for row, new in zip(old.order, orders, strict=True)),
                tuple(
                    tuple(f ^ turn[n] for n, f in zip(row, flips, strict=True))
                    for row, flips, turn in zip(old.order, old.flip, turns, strict=True)
                ),
            )
        return self.model_copy(update=changes)

    def _side(self, net: str, rng: random.Random) -> float:
        return (0 if net in self.supplies else 2 if net in self.ports else 1) + rng.random()

    def signature(self) -> Hashable:
        """Equal for two cells that differ only in their names and numbering."""
        import igraph

        edges: list[tuple[Hashable, Hashable]] = []
        kinds: dict[Hashable, str] = {}
        for r, row in enumerate(self.rows):
            for n, finger in ((n, each) for n, each in enumerate(row) if each):
                kinds |= {(r, n): f"row {r}", (r, n, "gate"): "gate"}
                edges += [((r, n), end) for end in {finger.left, finger.right, (r, n, "gate")}]
                edges.append(((r, n, "gate"), finger.gate))
        for n, block in enumerate(self.blocks):
            kinds |= {(n,): block.cell} | {(n, pin.name): f"pin {pin.name}" for pin in block.pins}
            edges += [((n, pin.name), end) for pin in block.pins for end in ((n,), pin.net)]
        kinds = {end: "supply" if end in self.supplies else "net" for _, end in edges} | kinds
        number, palette = {node: n for n, node in enumerate(kinds)}, sorted(set(kinds.values()))
        graph = igraph.Graph(len(kinds), [(number[a], number[b]) for a, b in edges])
        graph.vs["kind"] = list(kinds.values())
        graph = graph.permute_vertices(
            graph.canonical_permutation(color=list(map(palette.index, kinds.values())))
        )
        return tuple(graph.vs["kind"]), frozenset(map(frozenset, graph.get_edgelist()))


def refuse_size(name: str, units: int) -> None:
    if units > MOST_UNITS:
        raise InputError(f"{name} has over {MOST_UNITS} units in a row, which is no leaf cell.")


def padded(rows: Sequence[Sequence[Finger]]) -> tuple[tuple[Finger | None, ...], ...]:
    return tuple((*row, *[None] * (max(map(len, rows)) - len(row))) for row in rows)


def named(wanted: str, names: Iterable[str]) -> str:
    """By the whole name or its ending, such as nand2_1, in any letter case."""
    known, folded = list(names), wanted.strip().casefold()
    found = [name for name in known if name.casefold() == folded]
    if len(found := found or [name for name in known if name.casefold().endswith(f"_{folded}")]) > 1:
        raise InputError(f"'{wanted}' could be {listed(found)}. Write its whole name.")
    if not found:
        raise unknown("cell", wanted, known)
    return found[0]
