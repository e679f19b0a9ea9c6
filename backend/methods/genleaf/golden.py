"""From a drawn cell to its case: the transistors or sub-cells in the order that the designer chose."""

from __future__ import annotations

from collections.abc import Callable, Collection

import klayout.db as db
import numpy as np
from scipy.optimize import linear_sum_assignment

from ...errors import InputError
from .abstracts import Abstract
from .cases import Case, Finger, refuse_size
from .gds import Wiring, labels
from .layers import Layers
from .scripts import Script


def abstract_of(cell: db.Cell, layers: Layers, supplies: Collection[str]) -> Abstract:
    wiring = Wiring(cell, layers)
    if wiring.drawn["boundary"].is_empty():
        raise InputError(f"{cell.name} has no outline on {layers.written['boundary']}. Give its LEF too.")
    signals = [name for name in wiring.named if name not in supplies]
    pins = {name: (wiring.shapes(name, "local"), wiring.shapes(name, "metal1")) for name in signals}
    return Abstract(cell.name, wiring.drawn["boundary"].bbox(), pins, wiring.drawn["metal1"])


def _rows(name: str, wiring: Wiring) -> tuple[tuple[Finger | None, ...], ...]:
    refuse_size(name, wiring.gates.count() // 2)
    rows: list[list[tuple[int, Finger]]] = [[], []]
    for box in sorted((gate.bbox() for gate in wiring.gates.each()), key=lambda box: (box.left, box.bottom)):
        left, right = (
            wiring.net("diffusion", db.Point(x, box.center().y)) for x in (box.left - 1, box.right + 1)
        )
        if not (left and right):
            raise InputError(f"{name} has a transistor whose current does not run along the row.")
        outside = (wiring.drawn["well"] & db.Region(box)).is_empty()
        rows[outside].append((box.center().x, Finger(left, wiring.net("poly", box.center()), right)))
    longer, found = max(rows, key=len), []
    refuse_size(name, len(longer))
    for row in rows:  # the shorter row's fingers go under the nearest of the longer's
        gaps = np.subtract.outer([x for x, _ in row], [x for x, _ in longer]) ** 2
        at = dict(zip(sorted(linear_sum_assignment(gaps)[1]), (finger for _, finger in row), strict=True))
        found.append(tuple(at.get(place) for place in range(len(longer))))
    return tuple(found)


def case_of(
    cell: db.Cell, layers: Layers, supplies: Collection[str], abstract: Callable[[str], Abstract]
) -> Case | None:
    """None for a cell with nothing to place, such as a tie cell. Instances without pins are only shapes."""
    wiring = Wiring(cell, layers)
    instances = [each for each in cell.each_inst() if any(labels(each.cell, layers))]
    ports = tuple(name for name in wiring.named if name not in supplies)
    common = Case(name=cell.name, ports=ports, supplies=tuple(supplies))
    if not instances:
        if wiring.gates.is_empty():
            return None
        if len(ports) == len(wiring.named):
            raise InputError(f"No label of {cell.name} names a supply. Check layers and supplies.")
        rows = _rows(cell.name, wiring)
        return common.model_copy(update={"rows": rows, "golden": Script.plain((2, len(rows[0])))})
    refuse_size(cell.name, sum(each.size() for each in instances))
    placed = []
    for instance, at in ((each, at) for each in instances for at in each.cell_inst.each_trans()):
        own, mirrored = abstract(instance.cell.name), at.rot == db.Trans.M90.rot
        if instance.is_complex() or not (mirrored or at.rot == 0) or at.disp.y != instances[0].trans.disp.y:
            raise InputError(
                f"The sub-cells of {cell.name} are not one row, upright or mirrored left to right."
            )
        nets = {name: wiring.net(role, at * point) for name, role, point in labels(instance.cell, layers)}
        if missing := own.pins.keys() - {name for name, net in nets.items() if net}:
            raise InputError(f"The pins of {own.name} disagree: its layout has no label for {min(missing)}.")
        if tied := [name for name in own.pins if nets[name] in supplies]:
            raise InputError(
                f"In {cell.name}, pin {tied[0]} of {own.name} is on a supply, which is not routed."
            )
        placed.append(((at * own.box).left, int(mirrored), own.block(nets)))
    _, flips, blocks = zip(*sorted(placed), strict=True)
    return common.model_copy(
        update={"blocks": blocks, "golden": Script((tuple(range(len(blocks))),), (flips,))}
    )
