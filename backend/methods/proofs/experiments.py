"""The proof experiments."""

from __future__ import annotations

from ...experiment import Experiment
from . import figures, running
from .settings import Case, Replay, Verify

VERIFY = Experiment(
    "proofs.verify",
    "Check a result that rests on many judgements by repeating only a few.",
    Verify,
    running.prove_claim,
    figures.queries,
    presets={"smoke": {"rows": 256}, "demo": {"rows": 2**16, "at_least": 0.8, "trials": 10}},
)
CHEAT = Experiment(
    "proofs.cheat",
    "Measure how often each cheating prover is accepted, beside its bound.",
    Case,
    running.cheat,
    figures.acceptance,
    presets={
        "smoke": {"rows": 64, "delta": 0.25, "trials": 10},
        "demo": {"rows": 256, "delta": 0.25, "trials": 400},
    },
)
REPLAY = Experiment(
    "proofs.replay",
    "Repeat every check of a saved transcript.",
    Replay,
    running.replay,
    figures.queries,
    presets={"smoke": {}, "demo": {}},
)
