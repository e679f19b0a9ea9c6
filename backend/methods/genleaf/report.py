"""Each arm's layouts, as metrics and as what the page draws."""

from __future__ import annotations

import json
import random
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric
from ...files.exports import csv_bytes
from . import export, search
from .cases import Case
from .engine import METRICS, route
from .library import Library
from .scripts import Script, valid
from .settings import GENLEAF, POLISHED, VERSION, Searching

STICKS = "Finger mode gives a placement and an estimate of its routing, not mask geometry."
PROXIES = "Our engine routes every placement. Its metrics are proxies, and nothing is signed off."


@dataclass
class Solved:
    case: Case
    scripts: dict[str, Script]
    #: The model's valid draws.
    candidates: list[Script] = field(default_factory=list)


def solved(case: Case, drawn: Mapping[str, Sequence[str]], settings: Searching, rng: random.Random) -> Solved:
    """The best of each model's draws, the local search from GenLeaf's, and the baselines."""
    cost, calls = search.cost_of(case), settings.search_calls * case.shape[1]
    sound = {arm: list(filter(None, (valid(text, case.shape) for text in own))) for arm, own in drawn.items()}
    scripts = {arm: min(own, key=cost) for arm, own in sound.items() if own}
    if GENLEAF in scripts and calls:
        scripts[POLISHED] = search.polished(scripts[GENLEAF], cost, calls, rng)
    scripts |= {"golden": case.golden} if case.golden else {}
    return Solved(case, scripts | search.baselines(case, settings.k, calls, rng), sound.get(GENLEAF, []))


def by_cell(found: Sequence[Solved], arm: str) -> dict[str, np.ndarray]:
    """The metrics, averaged over each cell's renumberings."""
    rows: dict[str, list[Any]] = {}
    for each in (each for each in found if arm in each.scripts):
        rows.setdefault(each.case.name, []).append(route(each.case, each.scripts[arm])[:4])
    return {name: np.mean(own, 0) for name, own in rows.items()}


def metrics(found: Sequence[Solved]) -> dict[str, dict[str, Metric]]:
    """Means over cells, for the arms that have every cell."""
    arms = [arm for arm in found[0].scripts if all(arm in each.scripts for each in found)]
    values = {arm: np.array(list(by_cell(found, arm).values())).T for arm in arms}
    return {arm: dict(zip(METRICS, map(Metric.of, own), strict=True)) for arm, own in values.items()}


def totals(found: Sequence[Solved], arm: str) -> str:
    tracks, length, vias, _ = np.sum(list(by_cell(found, arm).values()), 0)
    return f"{tracks:.3g} track{'' if tracks == 1 else 's'}, {length:.2f} µm of wire and {vias:.3g} vias"


def stored(found: Sequence[Solved], library: Library, context: Context) -> dict[str, Any]:
    """Writes the scripts and any GDS, and returns what the page needs."""
    rows = [
        [each.case.name, arm, *route(each.case, script)[:4], script.text, VERSION]
        for each in found
        for arm, script in each.scripts.items()
    ]
    header = ["cell", "arm", *METRICS, "script", "methodlab_format"]
    context.artifact("scripts", "scripts.csv").write_bytes(csv_bytes(header, rows))
    shown = list({each.case.name: each for each in found}.values())
    try:
        _write_gds([each for each in shown if each.case.blocks], library, context)
    except InputError as error:
        context.warn(str(error))
    layouts = [
        {
            "case": each.case.model_dump(mode="json"),
            "scripts": {arm: script.text for arm, script in each.scripts.items()},
            "candidates": [script.text for script in each.candidates],
        }
        for each in shown
    ]
    notes = " ".join([PROXIES, *[STICKS] * any(each.case.rows for each in found)])
    return {"layouts": layouts, "layers": library.layers.written, "notes": [notes]}


def _write_gds(found: Sequence[Solved], library: Library, context: Context) -> None:
    if not found:
        return
    files, nets = {}, {}
    for number, each in enumerate(found, 1):
        arm = next(arm for arm in ("script", POLISHED, *each.scripts) if arm in each.scripts)
        name = f"{number}-{''.join(c if c.isalnum() else '_' for c in each.case.name)}-{arm}.gds"
        files[name] = export.gds(each.case, each.scripts[arm], library.drawn, library.layers)
        nets[name] = {
            "extracts_to_input": True,
            "nets": sorted({p.net for b in each.case.blocks for p in b.pins}),
        }
    with zipfile.ZipFile(context.artifact("gds", "layouts.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.writestr(
            "connectivity.json", json.dumps({"methodlab_format": VERSION, "layouts": nets}, indent=1)
        )
    cells = export.sub_cells([each.case for each in found], library.drawn)
    context.artifact("sub_cells", "sub-cells.gds").write_bytes(export.as_bytes(cells))
