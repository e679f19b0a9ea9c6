"""Which of a library's cells a run trains on, and which it measures on."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence

from ...errors import InputError
from ...experiment import Context
from ...files.cells import listed
from .cases import Case
from .library import Library
from .settings import Train


def usable(library: Library, settings: Train, context: Context) -> list[Case]:
    modes, rng = Counter(case.mode for case in library.cases.values()), random.Random(context.seed)
    mode = (
        settings.mode
        if settings.mode != "auto"
        else "block"
        if settings.composed
        else modes.most_common()[0][0]
    )
    cases = [case for case in library.cases.values() if case.mode == mode and case.shape[1] > 1]
    if (large := [case.name for case in cases if case.shape[1] > settings.most_units]) and settings.cells:
        context.warn(
            f"{len(large)} cells have over {settings.most_units} units in a row, and are left out: "
            f"{listed(large, 3)}. most_units raises that."
        )
    cases = [case for case in cases if case.name not in large]
    cases += library.composed(settings.composed, settings.most_units, rng) if mode == "block" else []
    return sorted(cases, key=lambda case: case.name)


def divided(
    library: Library, cases: Sequence[Case], settings: Train, seed: int
) -> tuple[list[Case], list[Case]]:
    """Cells that are the same circuit under other names stay on one side."""
    circuit, rng = {case.name: case.signature() for case in cases}, random.Random(seed)
    named = [library.case(name) for name in settings.held_out]
    for case in (case for case in named if case.name not in circuit):
        raise InputError(f"{case.name} cannot be held out: it is of the other mode, or its size is not used.")
    left = rng.sample(list(cases), min(len(cases), settings.most_cells))

    def hold(chosen: Sequence[Case]) -> list[Case]:
        held = list(chosen or left[: max(round(settings.test_share * len(left)), 1)])
        left[:] = [case for case in left if circuit[case.name] not in {circuit[each.name] for each in held}]
        return held

    held = hold(named)
    held = hold([]) if settings.evaluate_on == "validation" else held
    if not left or not held:
        raise InputError(
            f"It takes different cells to train and to test on, with 2 to {settings.most_units} units in a "
            f"row, and there are {len(cases)}. Raise most_units, or in block mode add composed circuits."
        )
    return left, held[: settings.test_rows]
