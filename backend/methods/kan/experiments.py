"""The private KAN's experiments."""

from __future__ import annotations

from ...experiment import Experiment
from . import figures, predicting, sweeping, training
from .settings import Predict, Sweep, Train

TRAIN = Experiment(
    "kan.train",
    "Train a small classifier with differential privacy, beside baselines.",
    Train,
    training.train,
    figures.train_figures,
    presets={"smoke": {"rows": 2000, "plain_steps": 100}, "demo": {}},
    private=("table",),
    disclosed=("artifacts/model", "artifacts/statement", "metrics/private/mu", "metrics/private/epsilon"),
    check=training.check,
    accept=training.accept,
)
PREDICT = Experiment(
    "kan.predict",
    "Apply a trained KAN to new rows.",
    Predict,
    predicting.predict,
    figures.predict_figures,
    presets={"smoke": {"rows": 100}, "demo": {}},
    private=("table",),
    check=predicting.check,
)
SWEEP = Experiment(
    "kan.sweep",
    "Vary a KAN's width, steps, epsilon and rows on public data, beside the predicted slopes.",
    Sweep,
    sweeping.sweep,
    figures.sweep_figures,
    presets={
        "smoke": {
            "rows": 400,
            "repeats": 2,
            "plain_steps": 40,
            "widths": [4, 16],
            "step_counts": [10, 40],
            "epsilons": [0.5, 4],
        },
        "demo": {"rows": 2000},
    },
    check=sweeping.check,
)
