"""`genleaf.score`: a drawn cell's placement under our engine, beside what search finds."""

from __future__ import annotations

import random

from ...errors import InputError
from ...experiment import Context, Result
from . import example, report, search
from .library import Library
from .scripts import parse
from .settings import GOLDEN, Process, Score


def score(settings: Score, context: Context) -> Result:
    process = settings if settings.layout else Process()
    library = Library(settings.layout or example.layout(context.folder), process, context.folder)
    if not (case := library.case(settings.cell) if settings.cell else library.top()).golden:
        raise InputError(f"{case.name} has a netlist and no layout. Give its GDS.")
    found = report.solved(case, {}, settings, random.Random(context.seed))
    if search.count(case.shape) <= search.MOST_TRIED:
        found.scripts["exhaustive"] = search.exhaustive(case.shape, search.cost_of(case))
    found.scripts.pop("netlist-order")  # the units are numbered as they were drawn
    found.scripts.pop("random-aligned", None)
    found.scripts |= {"script": parse(settings.script, case.shape)} if settings.script else {}
    titles = {
        GOLDEN: f"As drawn, {case.name} takes",
        "script": "Your script takes",
        "annealing": "Annealing finds",
    }
    summary = [
        f"{said} {report.totals([found], arm)}." for arm, said in titles.items() if arm in found.scripts
    ]
    data = {"summary": summary} | report.stored([found], library, context)
    data["notes"] += ["We composed this cell, and annealing placed it."] * (not settings.layout)
    return Result(metrics=report.metrics([found]), data=data)
