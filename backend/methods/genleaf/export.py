"""A block-mode layout as GDS, with its sub-cells as references, checked by extracting it again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

import klayout.db as db

from ...errors import InputError
from .abstracts import HALF_CUT, HALF_PAD
from .cases import Case
from .engine import route
from .gds import Wiring, labels
from .layers import Layers
from .scripts import Script

_HALF_WIRE, _HALF_VIA = 70, 75

Drawn = Callable[[str], db.Cell | None]


def sub_cells(cases: Iterable[Case], drawn: Drawn) -> db.Layout:
    layout = db.Layout()
    layout.dbu = 0.001
    for name in dict.fromkeys(block.cell for case in cases for block in case.blocks):
        if not (cell := drawn(name)):
            raise InputError(f"No GDS can be written, since the sub-cell {name} came without its own.")
        layout.create_cell(name).copy_tree(cell)
    return layout


def as_bytes(layout: db.Layout) -> bytes:
    options = db.SaveLayoutOptions()
    options.format, options.gds2_write_timestamps, options.write_context_info = "GDS2", False, False
    return layout.write_bytes(options)


def gds(case: Case, script: Script, drawn: Drawn, layers: Layers) -> bytes:
    """Raises unless the nets that KLayout extracts from it are the case's."""
    layout, routed = sub_cells([case], drawn), route(case, script)
    top = layout.create_cell(case.name)

    def box(role: str, left: int, bottom: int, right: int, up: int, half: tuple[int, int]) -> None:
        top.shapes(layout.layer(*layers[role])).insert(db.Box(left, bottom, right, up).enlarged(*half))

    def label(name: str, role: str, point: db.Point) -> None:
        top.shapes(layout.layer(*layers[f"{role}_label"])).insert(db.Text(name, point.x, point.y))

    box("boundary", 0, 0, routed.units[-1].right, routed.units[-1].top, (0, 0))
    for unit in routed.units:
        cell = layout.cell(case.blocks[unit.number].cell)
        at = db.Trans(db.Trans.M90, unit.right, 0) if unit.flip else db.Trans(unit.left, 0)
        top.insert(db.CellInstArray(cell.cell_index(), at))
        for name, role, point in labels(cell, layers) if not unit.left else ():
            if name in case.supplies:
                label(name, role, at * point)
    for net, stubs in routed.stubs.items():
        if net in case.ports:
            label(net, "local" if stubs[0].cuts == 3 else "metal1", db.Point(*stubs[0][:2]))
        if trunk := routed.trunks.get(net):
            box("metal1", trunk.left, trunk.y, trunk.right, trunk.y, (_HALF_WIRE, _HALF_WIRE))
            for x, y, cuts in stubs:
                box("metal2", x, y, x, trunk.y, (_HALF_WIRE, _HALF_WIRE))
                for height in (y, trunk.y):
                    box("via1", x, height, x, height, (_HALF_VIA, _HALF_VIA))
                    box("metal1", x, height, x, height, HALF_PAD)
                    box("metal2", x, height, x, height, HALF_PAD)
                if cuts == 3:
                    box("local_via", x, y, x, y, (HALF_CUT, HALF_CUT))
    if faults := mismatches(case, script, top, layers):
        raise InputError(f"No GDS is written for {case.name}, since extracting it shows that {faults[0]}.")
    return as_bytes(layout)


def mismatches(case: Case, script: Script, top: db.Cell, layers: Layers) -> list[str]:
    """Opens and shorts, found by probing each sub-cell's own pin labels."""
    wiring, found = Wiring(top, layers), defaultdict[str, set[str]](set)
    for unit in route(case, script).units:
        nets = {pin.name: pin.net for pin in case.blocks[unit.number].pins} | {n: n for n in case.supplies}
        for name, role, point in labels(top.layout().cell(case.blocks[unit.number].cell), layers):
            if name in nets:
                x = unit.right - point.x if unit.flip else unit.left + point.x
                found[nets[name]].add(wiring.net(role, db.Point(x, point.y)))
    faults = [f"{net} is open" for net, own in found.items() if len(own) > 1 or "" in own]
    return faults + [f"{a} touches {b}" for a in found for b in found if a < b and found[a] & found[b]]
