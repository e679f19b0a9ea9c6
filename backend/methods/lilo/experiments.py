"""LILO's experiments."""

from __future__ import annotations

from ...experiment import Experiment, JournalKind
from .evidence.benchmark import Benchmark, run_benchmark
from .evidence.figures import benchmark_figures
from .importing import check_study
from .steps import JudgeCheck, Step, check_judge, take_step
from .study import KIND

BENCHMARK = Experiment(
    "lilo.benchmark",
    "LILO beside its baselines, on a simulated problem with a simulated decision maker.",
    Benchmark,
    run_benchmark,
    benchmark_figures,
    presets={
        "smoke": {"problem": "vehicle-piecewise", "judge": "oracle", "rounds": 2, "replicates": 2},
        "demo": {"problem": "dtlz2-l1", "judge": "builtin", "rounds": 5, "replicates": 5},
    },
)
STUDY = JournalKind(KIND, check_study, derived=("analysis",))
STEP = Experiment("lilo.step", "One slow step of a study.", Step, take_step, lane="interactive", listed=False)
CHECK = Experiment(
    "lilo.check-judge",
    "Try a chat model on obvious pairs.",
    JudgeCheck,
    check_judge,
    lane="interactive",
    listed=False,
)
