"""A folder of GDS, SPICE, CDL and LEF files, as the cells that can be laid out."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import klayout.db as db

from ...errors import InputError
from ...files import bundles
from ...files.cells import listed
from . import abstracts, gds, golden, netlists
from .abstracts import Abstract
from .cases import Block, Case, named, padded, refuse_size
from .layers import Layers
from .netlists import Subcircuit
from .settings import Process


class Library:
    """A cell's layout outranks its netlist, and a LEF outranks the pins that a layout shows."""

    def __init__(self, source: Path, process: Process, scratch: Path) -> None:
        self.layers, self.supplies = (
            Layers(process.layers),
            [each.strip().upper() for each in process.supplies],
        )
        self._layouts: list[db.Layout] = []  # a cell lives only as long as its layout
        self._drawn: dict[str, db.Cell] = {}
        self._abstracts: dict[str, Abstract] = {}
        self._listed: dict[str, list[Subcircuit]] = {}
        self.cases: dict[str, Case] = {}
        #: Why a cell's layout or netlist was not used.
        self.faults: dict[str, str] = {}
        self._load(bundles.files(source, scratch), scratch)
        for cell in self._drawn.values():
            with self._noting(cell.name):
                if case := golden.case_of(cell, self.layers, self.supplies, self.abstract):
                    self.cases[cell.name] = case
        for key, versions in self._listed.items():
            name = self._drawn[key].name if key in self._drawn else versions[0].name
            for subcircuit in versions:
                with self._noting(name):
                    if case := self._from_netlist(name, subcircuit):
                        self.cases.setdefault(name, case)
        if not self.cases:
            nothing = (
                f"{source.name} has no cell with transistors or sub-cells to place, as GDS, SPICE or CDL."
            )
            raise InputError(next(iter(self.faults.values()), nothing))

    def _load(self, files: list[Path], scratch: Path) -> None:
        if len(files) == 1 and not bundles.ending(files, ".lef", *netlists.SUFFIXES):
            drawings = files
        else:
            drawings = bundles.ending(files, *gds.SUFFIXES)
        for path in drawings:
            self._layouts.append(layout := gds.read(path, self.layers))
            self._drawn = {cell.name.upper(): cell for cell in layout.each_cell()} | self._drawn
        for path in (each for each in files if each.suffix.lower() == ".lef"):
            for each in abstracts.read_lef(path, self.layers, self.supplies):
                self._abstracts[each.name.upper()] = each
        for path in sorted(bundles.ending(files, *netlists.SUFFIXES), key=lambda each: each.suffix == ".cdl"):
            for subcircuit in netlists.read(path, scratch):
                self._listed.setdefault(subcircuit.name.upper(), []).append(subcircuit)

    @contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.faults.setdefault(name, str(error))

    def abstract(self, name: str) -> Abstract:
        if (key := name.upper()) not in self._abstracts:
            if key not in self._drawn:
                raise InputError(f"The sub-cell {name} has neither a LEF nor a GDS among the files.")
            self._abstracts[key] = golden.abstract_of(self._drawn[key], self.layers, self.supplies)
        return self._abstracts[key]

    def drawn(self, name: str) -> db.Cell | None:
        return self._drawn.get(name.upper())

    def _from_netlist(self, name: str, own: Subcircuit) -> Case | None:
        ports = tuple(port for port in own.ports if port not in self.supplies)
        common = Case(name=name, ports=ports, supplies=tuple(self.supplies))
        if (known := self.cases.get(name)) and set(known.ports) != set(ports):
            raise InputError(
                f"The pins of {name} disagree: {own.file} has {listed(sorted(ports), 12)}, and its "
                f"{'layout' if known.golden else 'other netlist'} has {listed(sorted(known.ports), 12)}."
            )
        refuse_size(name, max(len(own.instances), *map(len, own.rows)))
        if any(own.rows):
            if strange := own.others + [f"{instance} {cell}" for instance, cell, _ in own.instances]:
                raise InputError(f"{name} in {own.file} has {strange[0]}, which is no P or N transistor.")
            return common.model_copy(update={"rows": padded(own.rows)})
        if not any(
            cell in self._listed or cell in self._abstracts or self.drawn(cell)
            for _, cell, _ in own.instances
        ):
            if len(own.instances) > 0 and not self.drawn(name):
                raise InputError(
                    f"{name} in {own.file} uses {own.instances[0][1]}, which none of the files has."
                )
            return None
        blocks = tuple(
            self.abstract(cell).block(self._bound(own, *each)) for each in own.instances for cell in each[1:2]
        )
        if len({each.height for each in blocks}) > 1:
            raise InputError(f"The sub-cells of {name} differ in height, so they make no row.")
        return common.model_copy(update={"blocks": blocks})

    def _bound(self, parent: Subcircuit, instance: str, cell: str, nets: list[str]) -> dict[str, str]:
        """By position, which goes wrong unnoticed when two tools order a cell's ports differently."""
        if cell not in self._listed:
            raise InputError(f"{parent.file} uses {cell}, and no netlist gives the order of its pins.")
        start = f"The pins of {instance} in {parent.file} disagree with {self._listed[cell][0].name}"
        if len(ports := self._listed[cell][0].ports) != len(nets):
            raise InputError(f"{start}: it has {len(nets)} nets for {len(ports)} ports.")
        bound = dict(zip(ports, nets, strict=True))
        for port, net in bound.items():
            if (port in self.supplies) != (net in self.supplies):
                raise InputError(f"{start}: in the order {' '.join(ports)}, {net} lands on the pin {port}.")
        if odd := self.abstract(cell).pins.keys() ^ {port for port in ports if port not in self.supplies}:
            raise InputError(f"{start}: only one of its netlist and its layout has {min(odd)}.")
        return bound

    def report(self, warn: Callable[[str], None]) -> None:
        for name, fault in list(self.faults.items())[:10]:
            kept = self.cases.get(name)
            warn(
                f"{fault} "
                + (f"Its {'layout' if kept.golden else 'other file'} is used." if kept else "It is left out.")
            )
        if len(self.faults) > 10:
            warn(f"{len(self.faults) - 10} more cells have faults.")

    def case(self, wanted: str) -> Case:
        if (name := named(wanted, dict.fromkeys([*self.cases, *self.faults]))) not in self.cases:
            raise InputError(self.faults[name])
        return self.cases[name]

    def top(self) -> Case:
        tops = [cell.name for layout in self._layouts for cell in layout.top_cells()] or list(self.cases)
        if len(tops) > 1:
            raise InputError(
                f"The file has {len(tops)} top cells: {listed(tops)}. Name one in the setting cell."
            )
        return self.case(tops[0])

    def composed(self, count: int, most: int, rng: random.Random) -> list[Case]:
        """Random circuits of the small sub-cells. An output is a pin that no gate is on, or else the last."""
        parts = []
        for key in sorted(self._abstracts.keys() | self._drawn.keys()):
            with suppress(InputError):
                own = self.abstract(key)
                case = self.cases.get(own.name)
                if 2 <= len(own.block(dict.fromkeys(own.pins, "")).pins) <= 4 and not (case and case.blocks):
                    gates = {f.gate for row in (case.rows if case else ()) for f in row if f}
                    parts.append((own, sorted(own.pins, key=lambda pin: (pin not in gates, pin))))
        if count and not parts:
            raise InputError("There is no sub-cell with 2 to 4 pins, in LEF or GDS, to compose circuits of.")
        parts = [each for each in parts if each[0].box.height() == parts[0][0].box.height()]
        return [
            self._circuit(f"composed_{n + 1}", rng.choices(parts, k=rng.randint(min(3, most), most)), rng)
            for n in range(count)
        ]

    def _circuit(self, name: str, parts: Sequence[tuple[Abstract, list[str]]], rng: random.Random) -> Case:
        nets, blocks = ["A", "B", "C"], list[Block]()
        for own, pins in parts:
            inputs = [nets[-1], *rng.sample(nets[:-1], len(pins) - 2)]
            nets.append(f"N{len(blocks) + 1}")
            blocks.append(own.block(dict(zip(pins, [*inputs, nets[-1]], strict=True))))
        return Case(
            name=name, blocks=tuple(blocks), ports=(*nets[:3], nets[-1]), supplies=tuple(self.supplies)
        )
