"""Public data: a task that we generate, and two tables that come with scikit-learn."""

from __future__ import annotations

import numpy as np

from .columns import Column
from .reading import Rows, own_rows, own_table, refuse_large
from .settings import Example, Learning

TITLES: dict[Example, str] = {
    "synthetic": "Synthetic",
    "breast-cancer": "Breast cancer (Wisconsin)",
    "digits": "Digits, 3 or 8",
}


def synthetic(rows: int, columns: int, rng: np.random.Generator) -> Rows:
    """The sign of g = sin(pi x1) + 2 x2^2 - 2/3 for uniform x, without the rows where |g| <= 0.2."""
    x = rng.uniform(-1, 1, (2 * rows + 100, columns))  # five rows in six are kept
    g = np.sin(np.pi * x[:, 0]) + 2 * x[:, 1] ** 2 - 2 / 3
    kept = np.flatnonzero(np.abs(g) > 0.2)[:rows]
    names = [Column(name=f"x{i + 1}") for i in range(columns)]
    return Rows(names, x[kept], np.sign(g[kept]), "y", ("no", "yes"))


def _bundled(example: Example) -> Rows:
    from sklearn.datasets import load_breast_cancer, load_digits

    if example == "digits":
        data = load_digits()
        kept = np.isin(data.target, (3, 8))
        pixels = [Column(name=name, low=0, high=16) for name in data.feature_names]
        return Rows(pixels, data.data[kept], np.where(data.target[kept] == 8, 1.0, -1.0), "digit", ("3", "8"))
    data = load_breast_cancer()
    columns = [  # its own extremes, which would leak if it were not public
        Column(name=str(name), low=cells.min(), high=cells.max())
        for name, cells in zip(data.feature_names, data.data.T, strict=True)
    ]
    return Rows(columns, data.data, 1.0 - 2 * data.target, "diagnosis", ("benign", "malignant"))


def rows_of(settings: Learning, rng: np.random.Generator) -> Rows:
    if settings.table:
        return own_rows(own_table(settings), settings)
    if settings.example != "synthetic":
        return _bundled(settings.example)
    count = round(settings.rows / (1 - settings.test_share))
    refuse_large(count, settings.columns * settings.splines)
    return synthetic(count, settings.columns, rng)
