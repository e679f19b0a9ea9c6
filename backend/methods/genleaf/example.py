"""A library that we compose: static CMOS gates as SPICE, and a half adder of sub-cells with only pins."""

from __future__ import annotations

import itertools
import random
from pathlib import Path

import klayout.db as db

from . import export, search
from .layers import Layers
from .library import Library
from .scripts import Script
from .settings import Process

NOTE = "We composed these cells."
ADDER = "half_adder"
_GROUPS = "2 11 3 21 111 4 31 22 211 1111 32 221 311 41".split()
_SUB_CELLS = {"pins_inv": "A Y", "pins_nand": "A B Y", "pins_nor": "A B Y"}
_ADDER = ("A B N nand", "A N P nand", "B N Q nand", "P Q SUM nand", "N CARRY inv")
_HEIGHT = 2720


def _gate(groups: str, kind: str, buffered: bool) -> str:
    """`aoi` has each group's inputs in series below and in parallel above. `oai` is its dual."""
    inputs = [[f"{'ABCD'[g]}{n + 1}" for n in range(int(size))] for g, size in enumerate(groups)]
    rails = [("VGND", "nfet"), ("VPWR", "pfet")][:: 1 if kind == "aoi" else -1]
    out, inner, devices = "X" if buffered else "Y", (f"n{n}" for n in itertools.count(1)), []
    stages = [rails[1][0], *itertools.islice(inner, len(inputs) - 1), out]
    for g, group in enumerate(inputs):
        chain = [rails[0][0], *itertools.islice(inner, len(group) - 1), out]
        devices += [(chain[n], gate, chain[n + 1], *rails[0]) for n, gate in enumerate(group)]
        devices += [(stages[g], gate, stages[g + 1], *rails[1]) for gate in group]
    devices += [(rail, "X", "Y", rail, model) for rail, model in rails] * buffered
    lines = [f"M{n} {' '.join(each)}" for n, each in enumerate(devices)]
    name = f"{kind.removesuffix('i' * buffered)}{groups}"
    return "\n".join([f".subckt {name} {' '.join(itertools.chain(*inputs))} Y VPWR VGND", *lines, ".ends\n"])


def _sub_cells(layers: Layers) -> bytes:
    layout = db.Layout()
    layout.dbu = 0.001
    for name, pins in _SUB_CELLS.items():
        cell, width = layout.create_cell(name), 460 * (len(pins.split()) + 1)
        shapes = {
            rail: ("metal1", db.Box(0, y - 240, width, y + 240))
            for rail, y in (("VGND", 0), ("VPWR", _HEIGHT))
        }
        shapes |= {
            pin: ("local", db.Box(460 * n - 100, 900, 460 * n + 100, 1800))
            for n, pin in enumerate(pins.split(), 1)
        }
        cell.shapes(layout.layer(*layers["boundary"])).insert(db.Box(0, 0, width, _HEIGHT))
        for pin, (role, box) in shapes.items():
            cell.shapes(layout.layer(*layers[role])).insert(box)
            cell.shapes(layout.layer(*layers[f"{role}_label"])).insert(
                db.Text(pin, box.center().x, box.center().y)
            )
    return export.as_bytes(layout)


def write(scratch: Path) -> Path:
    (folder := scratch / "composed").mkdir(exist_ok=True)
    gates = [
        _gate(groups, kind, buffered)
        for groups in _GROUPS
        for kind in ("aoi", "oai")[: 1 + (len(groups) > 1 and set(groups) != {"1"})]
        for buffered in (False, True)[: 1 + (sum(map(int, groups)) <= 3)]
    ]
    parts = [f".subckt {name} {pins} VPWR VGND\n.ends" for name, pins in _SUB_CELLS.items()]
    uses = [
        f"X{n} {nets} VPWR VGND pins_{cell}"
        for n, (nets, cell) in enumerate(e.rsplit(" ", 1) for e in _ADDER)
    ]
    adder = [f".subckt {ADDER} A B SUM CARRY VPWR VGND", *uses, ".ends\n"]
    (folder / "cells.spice").write_text("\n".join([*gates, _gate("1", "aoi", True), *parts, *adder]))
    (folder / "sub_cells.gds").write_bytes(_sub_cells(Layers("sky130")))
    return folder


def layout(scratch: Path) -> Path:
    """The half adder as GDS, placed by annealing."""
    library = Library(write(scratch), Process(), scratch)
    case = library.case(ADDER)
    script = search.annealed(Script.plain(case.shape), search.cost_of(case), 300, random.Random(0))
    (path := scratch / f"{ADDER}.gds").write_bytes(export.gds(case, script, library.drawn, library.layers))
    return path
