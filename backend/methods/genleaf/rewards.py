"""GRPO's advantage: better metrics than the rest of the group, and likeness to the golden layout."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .engine import Layout


def advantages(
    layouts: Sequence[Layout | None], likeness: Sequence[float], *, centred: bool = True
) -> np.ndarray:
    """Σ (μ − m)/3σ over tracks, wirelength and vias, plus likeness, for one group. None is an invalid script.

    `likeness` has a value for each valid script. An invalid one gets the lowest advantage less 1.
    """
    found, sound = np.zeros(len(layouts)), np.array([each is not None for each in layouts])
    if sound.any():
        m = np.array([each[:3] for each in layouts if each], float)
        standard = (m.mean(0) - m) / np.where(m.std(0) > 1e-9, m.std(0), np.inf)
        found[sound] = standard.mean(1) + likeness - centred * np.mean(likeness)
        found[~sound] = found[sound].min() - 1
    return found
