"""The placer and the channel router, which turn a script into tracks, wirelength and vias."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from .cases import Case
from .scripts import Script

METRICS = ("tracks", "wirelength", "vias", "width")
#: In nanometres: between finger mode's grid points, between tracks, and from the row's top to the first.
GRID, PITCH, CLEAR = 230, 460, 560
#: Finger mode's drawing: the height of a row.
ROW = 650


class Unit(NamedTuple):
    number: int
    flip: int
    left: int
    right: int
    bottom: int
    top: int


class Stub(NamedTuple):
    x: int
    y: int
    cuts: int


class Trunk(NamedTuple):
    left: int
    right: int
    track: int
    y: int


class Layout(NamedTuple):
    """Its metrics are in µm, and its shapes in nanometres."""

    tracks: int
    wirelength: float
    vias: int
    width: float
    units: list[Unit]
    #: For every signal net, and for those that need a wire.
    stubs: dict[str, list[Stub]]
    trunks: dict[str, Trunk]

    @property
    def metrics(self) -> dict[str, float]:
        return dict(zip(METRICS, self[:4], strict=True))


def left_edge(spans: Mapping[str, tuple[int, int]], spacing: int) -> dict[str, int]:
    """From left to right, each span takes the lowest track on which it keeps its spacing."""
    ends: list[int] = []
    found = {}
    for net, (left, right) in sorted(spans.items(), key=lambda item: item[1]):
        found[net] = track = next((n for n, end in enumerate(ends) if left - end >= spacing), len(ends))
        ends[track : track + 1] = [right]
    return found


def _trunks(xs: Mapping[str, set[int]], spacing: int, first: int) -> tuple[dict[str, Trunk], int]:
    spans = {net: (min(own), max(own)) for net, own in xs.items() if len(own) > 1}
    tracks = left_edge(spans, spacing)
    trunks = {net: Trunk(*spans[net], track, first + track * PITCH) for net, track in tracks.items()}
    return trunks, max(tracks.values(), default=-1) + 1


def _fingers(case: Case, script: Script) -> Layout:
    """A slot has its left diffusion, gate and right diffusion on three grid points."""
    placed, xs, slot, facing = [], defaultdict[str, set[int]](set), -1, ["", ""]
    for position in range(case.shape[1]):
        picks = [(order[position], flip[position]) for order, flip in zip(*script, strict=True)]
        pair = [(f := row[n]) and f.turned(flip) for row, (n, flip) in zip(case.rows, picks, strict=True)]
        slot += 1 + any(f and net and f.left != net for f, net in zip(pair, facing, strict=True))
        facing = [f.right if f else "" for f in pair]
        for row, finger in enumerate(pair):
            if finger:
                placed.append((row, picks[row], left := (2 * slot + 1) * GRID, finger))
                for point, net in enumerate(finger):
                    xs[net].add(left + point * GRID)
    signals = {net: own for net, own in xs.items() if net not in case.supplies}
    trunks, tracks = _trunks(signals, GRID, ROW + PITCH)
    bottoms, stubs = (ROW + (tracks + 1) * PITCH, 0), {net: list[Stub]() for net in signals}
    for row, _, left, finger in placed:
        for point, net in enumerate(finger):
            stubs.get(net, []).append(Stub(left + point * GRID, bottoms[row] + ROW // 2, 1))
    units = [
        Unit(*pick, left, left + 2 * GRID, bottoms[row], bottoms[row] + ROW) for row, pick, left, _ in placed
    ]
    length, vias = sum(t.right - t.left for t in trunks.values()), sum(len(xs[net]) for net in trunks)
    return Layout(tracks, length / 1000, vias, (slot + 2) * 2 * GRID / 1000, units, stubs, trunks)


def _blocks(case: Case, script: Script) -> Layout:
    """Abutted sub-cells, a trunk for each net in a channel above them, and a stub down to each pin."""
    units, stubs, left = [], defaultdict[str, list[Stub]](list), 0
    for number, flip in zip(script.order[0], script.flip[0], strict=True):
        block = case.blocks[number]
        units.append(Unit(number, flip, left, left + block.width, 0, block.height))
        for pin in block.pins:
            stubs[pin.net].append(Stub(left + (block.width - pin.x if flip else pin.x), pin.y, pin.cuts))
        left += block.width
    xs = {net: {stub.x for stub in own} for net, own in stubs.items()}
    trunks, tracks = _trunks(xs, PITCH, units[0].top + CLEAR)
    length = sum(t.right - t.left + sum(t.y - stub.y for stub in stubs[net]) for net, t in trunks.items())
    vias = sum(stub.cuts for net in trunks for stub in stubs[net])
    return Layout(tracks, length / 1000, vias, left / 1000, units, dict(stubs), trunks)


def route(case: Case, script: Script) -> Layout:
    return _fingers(case, script) if case.rows else _blocks(case, script)
