"""Fitting and proposing (64 trials, 8 parameters, 8 proposals) beside the plain BoTorch recipe.

python -m benchmarks.proposing [first seed] [count]

Both get the same labels. Each batch is valued by BoTorch's own qLogNEI on the plain recipe's model,
with fresh samples, so the yardstick is the one that the plain recipe optimizes.
"""

from __future__ import annotations

import sys
import time
import warnings
from typing import Any

import numpy as np
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
from botorch.optim import optimize_acqf
from botorch.sampling import SobolQMCNormalSampler

from methodlab.backend.experiment import Metric
from methodlab.backend.methods.lilo.analysis import comparison_rows
from methodlab.backend.methods.lilo.evidence.arms import Lilo, oracle
from methodlab.backend.methods.lilo.evidence.problems import PROBLEMS
from methodlab.backend.methods.lilo.features import parameter_features
from methodlab.backend.methods.lilo.spec import Options, Spec
from methodlab.backend.methods.lilo.state import State

TRIALS, BATCH = 64, 8
PROBLEM = PROBLEMS["dtlz2-l1"]


def labelled(seed: int) -> Lilo:
    """Random trials with the paper's budget of exact labels: 64 pairs, 5 votes each."""
    spec = Spec.model_validate({"parameters": PROBLEM.parameters, "outcomes": PROBLEM.outcomes})
    state, random = (
        State(spec, Options(judge="oracle", seed=seed, pairs=64, votes=5)),
        np.random.default_rng(seed),
    )
    arm = Lilo(PROBLEM, state, random, voice=None, judge=oracle(PROBLEM))
    arm.measure(random.random((TRIALS, len(PROBLEM.parameters))))
    arm.learn()
    arm.learn()  # so that pairs are chosen by EUBO, as in any round after the first
    return arm


def plain(x: torch.Tensor, rows: torch.Tensor) -> tuple[Any, torch.Tensor]:
    model = PairwiseGP(x, rows)
    # Without the handler, a line search that stalls costs the plain recipe up to four more fits.
    fit_gpytorch_mll(
        PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model), warning_handler=lambda _: True
    )
    value = qLogNoisyExpectedImprovement(model, x, SobolQMCNormalSampler(torch.Size([256])))
    bounds = torch.tensor(PROBLEM.bounds)
    return model, optimize_acqf(value, bounds, q=BATCH, num_restarts=10, raw_samples=512)[0]


def compare(seed: int) -> tuple[float, float, float, float]:
    """The seconds and the batch's value for the plain recipe, then for ours."""
    arm = labelled(seed)
    assert arm.analysis
    x = torch.tensor(parameter_features(arm.state))
    rows = torch.tensor(
        comparison_rows(arm.analysis.labels, {key: i for i, key in enumerate(arm.state.trials)})
    )
    torch.manual_seed(seed)
    np.random.seed(seed)
    began = time.perf_counter()
    model, theirs = plain(x, rows)
    between = time.perf_counter()
    ours = torch.tensor(arm.propose(BATCH))
    ended = time.perf_counter()
    yardstick = qLogNoisyExpectedImprovement(model, x, SobolQMCNormalSampler(torch.Size([8192]), seed=1))
    with torch.no_grad():
        return between - began, yardstick(theirs).item(), ended - between, yardstick(ours).item()


def main() -> None:
    first, count = map(int, [*sys.argv[1:], *("0", "10")[len(sys.argv) - 1 :]])
    warnings.simplefilter("ignore")
    compare(first + count)  # warms both up
    results = np.array([compare(seed) for seed in range(first, first + count)])
    print("seed  plain: seconds  log value   ours: seconds  log value")
    for seed, row in enumerate(results, first):
        print(f"{seed:4} {row[0]:15.2f} {row[1]:10.3f} {row[2]:15.2f} {row[3]:10.3f}")
    gain = Metric.of(results[:, 3] - results[:, 1])
    print(f"Ours is {results[:, 0].sum() / results[:, 2].sum():.1f} times as fast (target: 2)")
    print(
        f"Its log value minus the plain recipe's: {gain.value:+.4f} (95% interval {gain.low:+.4f} to "
        f"{gain.high:+.4f})"
    )


if __name__ == "__main__":
    main()
