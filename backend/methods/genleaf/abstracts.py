"""A sub-cell as the router sees it: its size, its pins, and a place on each for a stub of its own."""

from __future__ import annotations

import bisect
import tempfile
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import klayout.db as db

from ...errors import InputError
from ...files.decoding import decode
from .cases import Block, Pin
from .layers import Layers

#: In nanometres, after sky130: half of a cut on the local layer, and of the metal pad round a cut.
HALF_CUT, HALF_PAD = 85, (130, 160)
MOST_PINS, MOST_BYTES = 12, 50_000_000
#: The space between stubs and to other metal that is tried, from the rules' to the least that is no short.
_SPACES = ((460, 140), (400, 140), (280, 140), (280, 10))


@dataclass(frozen=True)
class Abstract:
    name: str
    box: db.Box
    #: Each signal pin's shapes on the local layer and on the first metal.
    pins: Mapping[str, tuple[db.Region, db.Region]]
    #: All of the first metal.
    metal: db.Region

    def _landings(self, pin: str, space: int, edge: int) -> list[tuple[int, int, int]]:
        local, metal = self.pins[pin]
        barred = (self.metal - metal).sized(HALF_PAD[0] + space, HALF_PAD[1] + space, 2)
        found: dict[int, tuple[int, int]] = {}
        for cuts, shapes, half in ((3, local, HALF_CUT), (2, metal, 70)):
            room = (shapes.merged().sized(1 - half) - barred) & db.Region(self.box.enlarged(-edge, 0))
            for box in (
                each.bbox() for each in room.decompose_trapezoids_to_region().each() if each.is_box()
            ):
                y = 5 * round(box.center().y / 5)
                found |= dict.fromkeys(range(-(-box.left // 5) * 5, box.right + 1, 5), (y, cuts))
        return sorted((x, *rest) for x, rest in found.items())

    @cached_property
    def _access(self) -> dict[str, tuple[int, int, int]]:
        """From left to right: of the ways to serve a set of pins, the one that ends soonest is kept."""
        if self.box.p1 != db.Point(0, 0) or not 0 < self.box.width() < 100_000 or len(self.pins) > MOST_PINS:
            raise InputError(
                f"{self.name} needs its outline from (0, 0), and at most {MOST_PINS} signal pins."
            )
        for apart, space in _SPACES:
            landings = {pin: self._landings(pin, space, apart // 2) for pin in self.pins}
            ways: dict[frozenset[str], tuple[int, dict[str, tuple[int, int, int]]]] = {
                frozenset(): (-apart, {})
            }
            for _ in landings:
                ways, before = {}, ways
                for served, (end, chosen) in before.items():
                    for pin, own in landings.items():
                        n, more = bisect.bisect(own, (end + apart,)), served | {pin}
                        if pin not in served and n < len(own) and own[n][0] < ways.get(more, (10**9,))[0]:
                            ways[more] = own[n][0], chosen | {pin: own[n]}
            if ways:
                return next(iter(ways.values()))[1]
        raise InputError(f"The pins of {self.name} leave no room for a stub each.")

    def block(self, nets: Mapping[str, str]) -> Block:
        pins = tuple(Pin(name, nets[name], *place) for name, place in self._access.items())
        return Block(self.name, self.box.width(), self.box.height(), pins)


def read_lef(path: Path, layers: Layers, supplies: Collection[str]) -> list[Abstract]:
    """Its macros. A technology file has none."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is over the limit of {MOST_BYTES:,} bytes.")
    options, layout, config = db.LoadLayoutOptions(), db.Layout(), db.LEFDEFReaderConfiguration()
    config.macro_resolution_mode, config.pin_property_name, config.read_lef_with_def = 1, "pin", False
    options.lefdef_config, options.warn_level = config, 0
    try:
        with (
            tempfile.TemporaryDirectory() as folder
        ):  # in the one encoding and line ending that KLayout reads
            lines = decode(path.read_bytes(), path.name)[0].splitlines()
            (plain := Path(folder) / path.name).write_text("\n".join(lines), "utf-8")
            layout.read(str(plain), options)
    except RuntimeError as error:
        cause = str(error).replace(str(plain), path.name).removesuffix(" in Layout.read")
        raise InputError(f"{path.name} is not a sound LEF file: {cause:.200}.") from None
    index = {layout.get_info(n).name: n for n in layout.layer_indexes()}
    wanted, found = [layers.written[role] for role in ("lef_local", "lef_metal1")], []
    for cell in (
        cell for cell in layout.each_cell() if "OUTLINE" in index and not cell.bbox(index["OUTLINE"]).empty()
    ):
        pins, metal = (
            defaultdict[str, tuple[db.Region, db.Region]](lambda: (db.Region(), db.Region())),
            db.Region(),
        )
        for name, n in index.items():
            layer, _, purpose = name.rpartition(".")
            for shape in cell.shapes(n).each() if purpose in ("PIN", "OBS") else ():
                own = pins[str(shape.property("pin")).upper()] if purpose == "PIN" else None
                if own and layer in wanted:
                    own[wanted.index(layer)].insert(shape.polygon)
                if layer == wanted[1]:
                    metal.insert(shape.polygon)
        signals = {
            name: own
            for name, own in pins.items()
            if name not in supplies and any(not r.is_empty() for r in own)
        }
        found.append(Abstract(cell.name, cell.bbox(index["OUTLINE"]), signals, metal))
    return found
