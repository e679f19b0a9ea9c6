"""Trials as the arrays that the models of utility see."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from .space import Space
from .state import State


def parameter_features(state: State) -> np.ndarray:
    space = Space(state.spec)
    return space.features(space.points([trial.parameters for trial in state.measured]))


def outcome_features(state: State, parameters: Collection[str] = ()) -> np.ndarray:
    """The numeric outcomes and the named parameters, each scaled to its range among the measured trials.

    A missing measurement takes the median. With no numbers at all, the parameters stand in.
    """
    columns = []
    for field in state.spec.targets:
        values = [trial.values.get(field.name) for trial in state.measured]
        if field in state.spec.parameters and field.name not in parameters:
            continue
        if choices := getattr(field, "values", ()):
            columns += [np.array([float(value == choice) for value in values]) for choice in choices]
        elif any(value is not None for value in values):
            column = np.array(values, dtype=float)
            column = np.where(np.isnan(column), np.nanmedian(column), column)
            columns.append((column - column.min()) / (np.ptp(column) or 1))
    return np.column_stack(columns) if columns else parameter_features(state)
