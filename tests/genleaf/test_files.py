import json
import random

import klayout.db as db
import numpy as np
import pytest

import methodlab
from methodlab import InputError
from methodlab.backend.methods.genleaf import example, export, netlists
from methodlab.backend.methods.genleaf.engine import route
from methodlab.backend.methods.genleaf.library import Library
from methodlab.backend.methods.genleaf.scripts import Script
from methodlab.backend.methods.genleaf.settings import Process
from tests.conftest import shared

INVERTER = ".SUBCKT Inv a y vdd vss\nMP y a vdd vdd pmos\n+ m=3\nXN y a vss vss nfet_01v8 nf=2\n.ENDS Inv\n"


def library(path, text=None, **process):
    if text:
        path.write_text(text)
    return Library(path, Process(**process), path.parent)


def test_a_netlist_expands_fingers_pads_the_shorter_row_and_opens_no_other_file(tmp_path):
    (tmp_path / "other.sp").write_text(INVERTER.replace("Inv", "Other"))
    odd = INVERTER.replace("m=3", "m = 3 are-=1 w='2*x' $ nf=9")
    found = library(tmp_path / "a.cdl", f"A title\n  .INCLUDE {tmp_path}/other.sp\n.param k=3\n{odd}.end\n")
    (case,) = found.cases.values()
    assert (case.name, case.ports) == ("Inv", ("A", "Y"))
    assert case.rows == ((("Y", "A", "VDD"),) * 3, (("Y", "A", "VSS"),) * 2 + (None,))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "B N VPWR VGND pins_nand",
            "VPWR VGND B N pins_nand",
            "disagree with pins_nand: .* VPWR lands on the pin",
        ),
        ("CARRY VPWR VGND pins_inv", "CARRY pins_inv", "2 nets for 4 ports"),
        (".subckt pins_inv A Y", ".subckt pins_inv IN Y", "only one of its netlist and its layout has A"),
        ("VGND pins_inv", "VGND gone", "GONE"),
    ],
)
def test_pins_that_disagree_are_named(tmp_path, old, new, cause):
    path = example.write(tmp_path) / "cells.spice"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        library(path.parent).case("half_adder")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.sp", INVERTER.replace("m=3", "m=1e9"), "no leaf cell"),
        ("a.sp", INVERTER.replace("pmos", "mystery"), "MP MYSTERY, which is no P or N transistor"),
        ("a.sp", INVERTER.replace(".ENDS", "R1 a y 5\n.ENDS"), "R1, which is no P or N"),
        ("a.sp", INVERTER.replace("y a vdd vdd pmos", "y"), "not a sound SPICE"),
        ("a.sp", INVERTER.replace("m=3", "m=3-"), "line 2: 'm=3-' is neither"),
        ("a.sp", "Just words.", "defines no .subckt"),
        ("a.gds", "Just words.", "not a GDS file"),
        ("a.lef", "MACRO a\n SIZE x BY", "not a sound LEF"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        library(tmp_path / name, text)


def test_a_layer_map_and_a_database_unit_of_your_own(tmp_path):
    plain = methodlab.run("genleaf.score", "smoke", layout=(path := example.layout(tmp_path))).metrics[
        "golden"
    ]
    (layout := db.Layout()).read(path)
    for n in layout.layer_indexes():
        layout.set_info(n, db.LayerInfo(layout.get_info(n).layer + 300, layout.get_info(n).datatype))
    (options := db.SaveLayoutOptions()).dbu = 0.0005
    layout.write(path, options)
    for layers, cause in [
        ("sky130", "does not fit the layer map"),
        ("gf180", "no layer map 'gf180'"),
        ({"pol": "1/0"}, "poly"),
    ]:
        with pytest.raises(InputError, match=cause):
            methodlab.run("genleaf.score", layout=path, layers=layers)
    written = library(example.write(tmp_path)).layers.written
    moved = {
        role: f"{int(own.split('/')[0]) + 300}/{own.split('/')[1]}"
        for role, own in written.items()
        if "/" in own
    }
    assert methodlab.run("genleaf.score", "smoke", layout=path, layers=moved).metrics["golden"] == plain
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged or cut short"):
        methodlab.run("genleaf.score", layout=path, layers=moved)


@pytest.mark.parametrize("source", ["composed", "sky130"])
def test_exported_gds_reads_back_as_the_same_circuit(request, source, tmp_path):
    own, rng = request.getfixturevalue(source), random.Random(0)
    for case in [*(each for each in own.cases.values() if each.blocks), *own.composed(8, 6, rng)]:
        script = Script.random(case.shape, rng)
        (tmp_path / "out.gds").write_bytes(export.gds(case, script, own.drawn, own.layers))
        read = library(tmp_path / "out.gds").top()
        assert read.signature() == case.signature() and read.golden.flip == script.flip
        assert set(read.ports) == set(case.ports) & {pin.net for block in case.blocks for pin in block.pins}


def test_the_check_of_an_export_finds_an_open_and_a_short(composed):
    case, layers = composed.case("half_adder"), composed.layers
    script = Script.plain(case.shape)
    (layout := db.Layout()).read_bytes(export.gds(case, script, composed.drawn, layers))
    top, metal = layout.top_cell(), layout.layer(*layers["metal2"])
    top.shapes(metal).insert(db.Box(0, 3000, 9000, 3100))
    assert "A touches B" in export.mismatches(case, script, top, layers)
    top.shapes(metal).clear()
    assert "A is open" in export.mismatches(case, script, top, layers)


def test_the_designers_fingers_are_read_from_their_gds(sky130):
    listed = json.loads((shared("cells") / "expert_fingers.json").read_text())
    for name, rows in listed.items():
        theirs = [f[end] for row in "pn" for f in rows[row] for end in ("left", "gate", "right")]
        ours = [net for row in sky130.cases[name].rows for f in row for net in f]
        assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))
        assert all(a == b for a, b in zip(ours, theirs, strict=True) if b.isupper())
    totals = np.sum([route(case := sky130.cases[name], case.golden)[:4] for name in listed], 0)
    assert totals == pytest.approx([66, 112.01, 199, 82.34])


def test_both_netlists_agree_with_the_layout_except_the_spare_cells(sky130, tmp_path):
    for suffix in ("spice", "cdl"):
        path = shared("cells") / f"sky130_fd_sc_hd__nand2_2.{suffix}"
        assert sum(map(len, netlists.read(path, tmp_path)[0].rows)) == 8
        assert Library(path, Process(), tmp_path).top().signature() == sky130.case("nand2_2").signature()
    spare = sky130.case("macro_sparecell")
    assert list(sky130.faults) == [spare.name] and "lands on the pin VGND" in sky130.faults[spare.name]
    assert (spare.shape, sum(spare.golden.flip[0]), route(spare, spare.golden).width) == ((1, 7), 3, 13.34)
    assert all(len(own.block(dict.fromkeys(own.pins, "")).pins) for own in map(sky130.abstract, sky130.cases))
