"""Do better features of a question let UniScale beat the best fixed setting?

    python -m benchmarks.uniscale_features MODELS.csv LOG...

Each log is split in half once. Features, specialists and alpha are chosen on the first half alone. The chosen
policy then learns through the first half, and is scored while it goes on through the second.
"""

from __future__ import annotations

import sys
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np

from methodlab.backend import wording
from methodlab.backend.methods.uniscale.bandit import LinUCB
from methodlab.backend.methods.uniscale.costs import WEIGHTS
from methodlab.backend.methods.uniscale.replay import load
from methodlab.backend.methods.uniscale.reporting import estimate
from methodlab.backend.methods.uniscale.settings import Replay
from methodlab.backend.methods.uniscale.space import Space
from methodlab.backend.methods.uniscale.stream import Stream, at_random, play
from methodlab.backend.methods.uniscale.texts import Encoder, Kind

WARM_UP, ORDERS = 50, 5


def learnt(streams: list[Stream], alpha: float) -> np.ndarray:
    """(orders, rounds) of reward."""
    rows = []
    for number, stream in enumerate(streams):
        opening = at_random(stream, np.random.default_rng(number))[:WARM_UP]
        chosen = play(stream, LinUCB(stream.space.width, alpha), opening)
        rows.append(stream.rewards[np.arange(len(chosen)), chosen])
    return np.array(rows)


def with_every_outcome(stream: Stream, half: int) -> float:
    """A ridge fit to all the first half's outcomes: what the features allow with no need to explore."""
    x = np.array([stream.space.features(query) for query in stream.queries])
    seen, rewards = x[:half].reshape(-1, x.shape[2]), stream.rewards
    theta = np.linalg.solve(np.eye(x.shape[2]) + seen.T @ seen, seen.T @ rewards[:half].ravel())
    return float(np.take_along_axis(rewards[half:], (x[half:] @ theta).argmax(1)[:, None], 1).mean())


def study(log: Path, models: Path) -> None:
    outcomes, rng = load(Replay(log=log, models=models)), np.random.default_rng(0)
    first, second = np.array_split(rng.permutation(len(outcomes.questions)), 2)
    orders = [np.concatenate([rng.permutation(first), rng.permutation(second)]) for _ in range(ORDERS)]
    encoders = {kind: Encoder.fit(kind, [outcomes.questions[n] for n in first]) for kind in get_args(Kind)}
    queries, half = {kind: encoder(outcomes.questions) for kind, encoder in encoders.items()}, len(first)

    def streams(objective: str, kind: str, specialists: bool, end: int | None = None) -> list[Stream]:
        space = Space.fit(outcomes.models, outcomes.actions, encoders[kind], specialists)
        return [
            Stream.of(outcomes, space, queries[kind], order[:end], WEIGHTS[objective]) for order in orders
        ]

    for objective in WEIGHTS:
        tried = {
            (kind, specialists, alpha): learnt(streams(objective, kind, specialists, half), alpha)[
                :, WARM_UP:
            ].mean()
            for kind, specialists, alpha in product(encoders, (False, True), (0.1, 0.25, 1.0))
        }
        winner, any_stream = max(tried, key=tried.__getitem__), streams(objective, "none", False)[0]
        by_question = any_stream.rewards[np.argsort(any_stream.order)][np.sort(second)]
        fixed = by_question[:, by_question.mean(0).argmax()]
        earlier = by_question[:, any_stream.means(slice(half)).argmax()].mean()
        print(
            f"\n{log.name}, {objective}: best fixed {fixed.mean():.3f}; the first half's best {earlier:.3f}"
        )
        bests = [max((key for key in tried if key[0] == kind), key=tried.__getitem__) for kind in encoders]
        for key in bests:
            whole = streams(objective, *key[:2])
            late = [
                row[half:][np.argsort(o[half:])] for row, o in zip(learnt(whole, key[2]), orders, strict=True)
            ]
            lead = wording.estimate(estimate(np.array(late) - fixed).model_dump())
            print(
                f"  {'*' if key == winner else ' '} {key!s:28} first {tried[key]:.3f}  second "
                f"{np.mean(late):.3f}  lead {lead}  with every outcome "
                f"{with_every_outcome(whole[0], half):.3f}",
                flush=True,
            )


if __name__ == "__main__":
    for name in sys.argv[2:]:
        study(Path(name), Path(sys.argv[1]))
