"""What a study from another machine must pass before it is kept."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ...store.journal import Entries
from .analysis import Analysis
from .space import Space
from .state import State
from .values import check_picture


def check_study(entries: Entries, derived: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
    state = State.of(entries)
    Space(state.spec)
    pictured = [outcome.name for outcome in state.spec.outcomes if outcome.type == "picture"]
    for trial in state.trials.values():
        if missing := {parameter.name for parameter in state.spec.parameters} - trial.parameters.keys():
            raise ValueError(f"trial {trial.id} has no {', '.join(sorted(missing))}")
        for digest in filter(None, [trial.picture, *map(trial.outcomes.get, pictured)]):
            check_picture(read(str(digest)))
    if derived:
        Analysis(**derived["analysis"])
