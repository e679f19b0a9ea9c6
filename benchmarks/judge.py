"""How often the built-in judge orders a clear pair correctly, through `Study` from remark to ranking.

python -m benchmarks.judge [held_out|reserve|development] [builtin|builtin-light] [--misses]
"""

from __future__ import annotations

import sys
import time
import warnings
from collections import defaultdict

import numpy as np

import methodlab
from methodlab.backend.experiment import Metric

from .remark_cases import Case, clear_pair_accuracy, draw_trials, load, true_utility
from .scratch import scratch_home


def accuracy(name: str, case: Case, judge: str, seed: int) -> tuple[float, methodlab.Study]:
    rows = draw_trials(case, np.random.default_rng(seed))
    study = methodlab.Study.create(name, case.spec, judge)
    study.import_trials(rows)
    for remark in case.remarks:
        study.say(remark)
    ranks = {int(trial.id): trial.rank for trial in study.ranking()}
    # With no labels the order means nothing, and every pair counts as wrong.
    estimate = [-ranks[i + 1] if study.labels() else 0 for i in range(len(rows))]
    return clear_pair_accuracy(true_utility(case, rows), np.array(estimate)), study


def main() -> None:
    words = [word for word in sys.argv[1:] if word != "--misses"]
    name, judge = [*words, *("held_out", "builtin")[len(words) :]]
    scores: dict[str, list[float]] = defaultdict(list)
    asked, began = [], time.perf_counter()
    warnings.simplefilter("error", UserWarning)  # a fallback to a lesser reader would be another experiment
    cases = sorted(enumerate(load(name)), key=lambda item: str(item[1].spec))
    for number, case in cases:
        score, study = accuracy(f"case {number}", case, judge, number)
        scores[case.kind].append(score)
        if score < 0.9:
            asked.append(not study.labels() or not all(wish.confirmed for wish in study.wishes()))
            if "--misses" in sys.argv:
                print(f"{score:.2f} {case.remarks} -> {list(study.understood().values())}", flush=True)
    for kind, values in sorted(scores.items()):
        print(f"{kind:16} {len(values):3} cases  {np.mean(values):.1%}")
    overall = Metric.of([score for values in scores.values() for score in values])
    print(
        f"{name}, {judge}: {overall.value:.1%} of clear pairs (95% interval over cases {overall.low:.1%} to "
        f"{overall.high:.1%})"
    )
    print(
        f"Cases under 90%: {len(asked)}; in {sum(asked)} of them it asked for confirmation or said it had "
        "not understood"
    )
    print(
        f"{(time.perf_counter() - began) / sum(len(case.remarks) for _, case in cases):.1f} s a remark, all "
        "included"
    )


if __name__ == "__main__":
    with scratch_home():
        main()
