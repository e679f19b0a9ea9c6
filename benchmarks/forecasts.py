"""How often a real measurement falls in its predicted 95% interval, by five-fold cross-validation.

python -m benchmarks.forecasts TABLE        (such as the UCI concrete slump table)
"""

from __future__ import annotations

import sys
from collections import defaultdict

import numpy as np

import methodlab
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.lilo import guessing

from .scratch import scratch_home

FOLDS = 5


def main() -> None:
    table = read_table(sys.argv[1])
    spec, frame = guessing.spec_for(table, *guessing.roles(table)), table.frame()
    folds = np.random.default_rng(0).permutation(len(frame)) % FOLDS
    results: dict[str, list[tuple[bool, float, float]]] = defaultdict(list)
    for fold in range(FOLDS):
        study = methodlab.Study.create(f"fold {fold}", spec)
        study.import_trials(frame[folds != fold])
        for _, row in frame[folds == fold].iterrows():
            forecasts = study.predict({p["name"]: row[p["column"]] for p in spec["parameters"]})
            for outcome in spec["outcomes"]:
                forecast, real = forecasts[outcome["name"]], row[outcome["column"]]
                average = frame[folds != fold][outcome["column"]].mean()
                results[outcome["name"]].append(
                    (
                        forecast.low <= real <= forecast.high,
                        (forecast.value - real) ** 2,
                        (average - real) ** 2,
                    )
                )
    for name, rows in results.items():
        covered, error, baseline = np.mean(rows, axis=0)
        print(
            f"{name}: {covered:.0%} inside the interval; RMSE {error**0.5:.2f}, against {baseline**0.5:.2f} "
            "for the mean"
        )


if __name__ == "__main__":
    with scratch_home():
        main()
