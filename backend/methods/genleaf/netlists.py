"""Subcircuits from SPICE and CDL, through KLayout's reader."""

from __future__ import annotations

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import klayout.db as db

from ...errors import InputError
from ...files.decoding import decode
from .cases import MOST_UNITS, Finger

SUFFIXES = (".spice", ".sp", ".spi", ".cir", ".cdl", ".net", ".ckt")
MOST_BYTES = 20_000_000
#: Put before each definition's name, so that KLayout binds no instance and hands each over as it is written.
_OWN = "DEFINED_"
_KINDS = (re.compile("PFET|PMOS|PCH|^P$|^P_"), re.compile("NFET|NMOS|NCH|^N$|^N_"))


@dataclass
class Subcircuit:
    """Nets and cells are in capitals, since SPICE knows no letter case."""

    name: str
    file: str
    ports: list[str] = field(default_factory=list)
    rows: tuple[list[Finger], list[Finger]] = field(default_factory=lambda: ([], []))
    #: Each instance's name, its cell and its nets.
    instances: list[tuple[str, str, list[str]]] = field(default_factory=list)
    #: Elements that can be neither placed nor ignored.
    others: list[str] = field(default_factory=list)


class _Collector(db.NetlistSpiceReaderDelegate):
    found: dict[str, Subcircuit]

    def wants_subcircuit(self, name: str) -> bool:
        return not name.startswith(_OWN)

    def parse_element(self, s: str, element: str) -> Any:
        return super().parse_element(s, element) if element in "MX" else db.ParseElementData()

    def element(
        self, circuit: Any, kind: str, name: str, model: str, value: Any, nets: Any, given: Any
    ) -> bool:
        if not (own := self.found.get(circuit.name.removeprefix(_OWN).partition("(")[0])):
            return True
        names = [net.name for net in nets]
        row = next((row for row, look in zip(own.rows, _KINDS, strict=True) if look.search(model)), None)
        if row is not None and len(names) in (3, 4):
            copies = float(given.get("M", 1)) * float(given.get("NF", 1))
            row += [Finger(*names[:3])] * round(min(max(copies, 1), MOST_UNITS + 1))
        elif kind == "X":
            own.instances.append((kind + name, model, names))
        elif kind not in "CD":  # parasitic capacitors and antenna diodes change no connection
            own.others.append(f"{kind}{name} {model}".strip())
        return True


def read(path: Path, scratch: Path) -> list[Subcircuit]:
    """`.include` and `.lib` are not followed: give those files too."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is over the limit of {MOST_BYTES:,} bytes.")
    collector, lines = _Collector(), []
    collector.found = {}
    for line in decode(path.read_bytes(), path.name)[0].splitlines():
        line = re.sub(r"(?<=\s)/(?=\s|$)", "", line.strip())  # CDL's mark before a cell's name
        if opening := re.match(r"(?i)\.subckt\s+(\S+)", line):
            collector.found[opening[1].upper()] = Subcircuit(opening[1], path.name)
            line = f".subckt {_OWN}{line[opening.start(1) :]}"
        elif re.match(r"(?i)\.ends\b", line):
            line = ".ends"
        elif not re.match(r"(?i)[a-z+]|\.(param|global)\s", line) or not (collector.found or line[0] in ".+"):
            line = "*"  # comments, a title, and every statement that could open a file
        lines.append(line)
    with tempfile.NamedTemporaryFile("w", dir=scratch, encoding="utf-8") as file:
        print(*lines, sep="\n", file=file, flush=True)
        try:
            (netlist := db.Netlist()).read(file.name, db.NetlistSpiceReader(collector))
        except (RuntimeError, ValueError) as error:
            cause = str(error).replace(file.name, path.name).removesuffix(" in Netlist.read")
            raise InputError(f"{path.name} is not a sound SPICE or CDL netlist: {cause:.200}.") from None
    for circuit in netlist.each_circuit():
        if own := collector.found.get(circuit.name.removeprefix(_OWN).partition("(")[0]):
            own.ports = [pin.name() for pin in circuit.each_pin()]
    if not collector.found:
        raise InputError(f"{path.name} defines no .subckt.")
    return list(collector.found.values())
