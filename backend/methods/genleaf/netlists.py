"""Subcircuits from SPICE and CDL, through KLayout's reader."""

from __future__ import annotations

import re
import tempfile
from dataclasses import dataclass, field
from itertools import takewhile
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
_NAME = re.compile(r"[\w#/<>\[\]!:.$+@|-]+", re.ASCII)
_COUNT = re.compile(r"[a-zA-Z]+=[0-9]+(\.[0-9]*)?([eE]\+?[0-9]{1,2})?")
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


def _statement(line: str, where: str) -> list[str]:
    """Its names, and the settings that count fingers. KLayout never returns from some other settings."""
    words = re.sub(r"\s*=\s*", "=", re.sub(r"[(),]|(?<=\s)(/|params:)(?=\s)", " ", line, flags=re.I)).split()
    names = list(takewhile(lambda word: "=" not in word, words))
    counts = [word for word in words if re.match("(?i)(m|nf)=", word)]
    odd = [word for word in names if not _NAME.fullmatch(word)]
    for word in odd + [word for word in counts if not _COUNT.fullmatch(word)]:
        raise InputError(f"{where}: '{word:.40}' is neither a name nor a plain count.")
    return names + counts * (not line.startswith("."))


def _plain(path: Path) -> tuple[list[str], dict[str, Subcircuit]]:
    """The lines that KLayout gets, in their places, and what they define. No statement opens a file."""
    lines, found, last = (
        [*decode(path.read_bytes(), path.name)[0].splitlines(), ""],
        dict[str, Subcircuit](),
        -1,
    )
    for number, line in enumerate(lines):
        lines[number] = line = re.split(r"\s[$;]", line.strip())[0]
        if line.startswith("+"):
            lines[last], lines[number] = f"{lines[last]} {line[1:]}", ""
        elif line and line[0] != "*":
            last = number
    inside = False
    for number, line in enumerate(lines):
        keyword, lines[number] = line.lower().split()[0] if line.strip() else "", "*"
        inside = keyword == ".subckt" or (inside and keyword != ".ends")
        if keyword == ".ends":
            lines[number] = keyword
        elif keyword in (".subckt", ".global") or (inside and keyword[:1].isalpha()):
            words = _statement(line, f"{path.name}, line {number + 1}")
            if keyword == ".subckt" and len(words) > 1:
                found[words[1].upper()], words[1] = Subcircuit(words[1], path.name), _OWN + words[1]
            lines[number] = " ".join(words)
    return lines, found


def read(path: Path, scratch: Path) -> list[Subcircuit]:
    """`.include` and `.lib` are not followed: give those files too."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is over the limit of {MOST_BYTES:,} bytes.")
    collector = _Collector()
    lines, collector.found = _plain(path)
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
