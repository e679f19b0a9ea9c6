"""Reading GDS with KLayout, and what is joined to what in a cell."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import klayout.db as db

from ...errors import InputError
from ...files.cells import listed
from .layers import Layers

SUFFIXES = (".gds", ".gds2", ".gdsii")
MOST_BYTES, MOST_SHAPES, _DEEPEST = 200_000_000, 200_000, 20
_STACK = ("contact", "local", "local_via", "metal1", "via1", "metal2")


def read(path: Path, layers: Layers) -> db.Layout:
    """In nanometres. KLayout would also take formats that open other files, so the header is checked."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    layout, options = db.Layout(), db.LoadLayoutOptions()
    options.warn_level = 0
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_BYTES + 1)
        if not content.startswith(b"\0\6\0\2") or len(content) > MOST_BYTES:
            raise InputError(f"{path.name} is not a GDS file of at most {MOST_BYTES:,} bytes.")
        layout.read_bytes(content, options)
        layout.update()
        for cell in layout.each_cell():  # a name that is no text raises only when it is read
            _ = cell.name, list(labels(cell, layers))
    except (RuntimeError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is damaged or cut short ({error!s:.120}).") from None
    if not 1e-5 <= layout.dbu <= 0.1:
        raise InputError(f"{path.name} has a database unit of {layout.dbu:g} µm, which no process has.")
    if abs(layout.dbu - 0.001) > 1e-9:
        layout.transform(db.ICplxTrans(layout.dbu / 0.001))
    layout.dbu = 0.001
    if all(layout.find_layer(*layers[role]) is None for role in ("diffusion", "local", "metal1")):
        found = listed(sorted(str(each) for each in layout.layer_infos()), 8) or "none"
        raise InputError(
            f"{path.name} does not fit the layer map: it has nothing on metal1 ({layers.written['metal1']}), "
            f"local or diffusion. Its layers are {found}. Give your process's in the setting layers."
        )
    return layout


def _shapes(cell: db.Cell, known: dict[int, int], depth: int = 0) -> int:
    if depth > _DEEPEST:
        return MOST_SHAPES + 1
    if cell.cell_index() not in known:
        own = sum(cell.shapes(n).size() for n in cell.layout().layer_indexes())
        below = sum(each.size() * (1 + _shapes(each.cell, known, depth + 1)) for each in cell.each_inst())
        known[cell.cell_index()] = own + below
    return known[cell.cell_index()]


def labels(cell: db.Cell, layers: Layers) -> Iterator[tuple[str, str, db.Point]]:
    """The cell's own: each with its name in capitals, and the layer that it names."""
    for role in ("local", "metal1", "metal2"):
        if (layer := cell.layout().find_layer(*layers[f"{role}_label"])) is not None:
            for shape in cell.shapes(layer).each(db.Shapes.STexts):
                yield shape.text_string.upper(), role, db.Point(shape.text.x, shape.text.y)


class Wiring:
    """A flattened cell's nets, named by its labels or else n1, n2, …"""

    def __init__(self, cell: db.Cell, layers: Layers) -> None:
        if _shapes(cell, {}) > MOST_SHAPES:
            raise InputError(f"{cell.name} has over {MOST_SHAPES:,} shapes, which is no leaf cell.")
        self.drawn: dict[str, db.Region] = {}
        for role in ("well", "diffusion", "poly", "resistor", "boundary", *_STACK):
            self.drawn[role] = db.Region()
            if (layer := cell.layout().find_layer(*layers[role])) is not None:
                self.drawn[role].insert(cell.begin_shapes_rec(layer))
        own = self.drawn
        self.gates = (own["poly"] & own["diffusion"]).merged()
        own["diffusion"], own["poly"] = own["diffusion"] - own["poly"], own["poly"] - own["resistor"]
        self._nets = db.LayoutToNetlist(cell.name, 0.001)
        for role in ("diffusion", "poly", *_STACK):
            self._nets.register(own[role], role)
            self._nets.connect(own[role])
        for below, above in [("diffusion", "contact"), ("poly", "contact"), *pairwise(_STACK)]:
            self._nets.connect(own[below], own[above])
        self._nets.extract_netlist()
        self._names: dict[int, str] = {}
        #: Where each label is, on the net that bears its name.
        self.named: dict[str, list[tuple[str, db.Point]]] = {}
        for name, role, point in labels(cell, layers):
            if net := self._nets.probe_net(own[role], point):
                self._names.setdefault(net.cluster_id, name)
                self.named.setdefault(name, []).append((role, point))

    def net(self, role: str, point: db.Point) -> str:
        """Empty where that layer has nothing."""
        found = self._nets.probe_net(self.drawn[role], point)
        return self._names.setdefault(found.cluster_id, f"n{len(self._names) + 1}") if found else ""

    def shapes(self, name: str, role: str) -> db.Region:
        found = db.Region()
        for layer, point in self.named[name]:
            found += self._nets.shapes_of_net(
                self._nets.probe_net(self.drawn[layer], point), self.drawn[role], True
            )
        return found.merged()
