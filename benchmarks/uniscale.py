"""Decisions a second beside MABWiser's LinUCB, on one stream of questions, actions and rewards.

    pip install -r benchmarks/requirements.txt
    python -m benchmarks.uniscale [LOG MODELS.csv]

MABWiser is handed each question's vector, and fits a model for each arm. `Router` starts from the text, and
also writes its reason. Times are CPU seconds, the best of three turns.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from methodlab.backend.methods.uniscale import costs
from methodlab.backend.methods.uniscale.bandit import LinUCB
from methodlab.backend.methods.uniscale.replay import load
from methodlab.backend.methods.uniscale.router import Router, State
from methodlab.backend.methods.uniscale.settings import Replay
from methodlab.backend.methods.uniscale.space import Space
from methodlab.backend.methods.uniscale.stream import Stream, at_random, play
from methodlab.backend.methods.uniscale.texts import Encoder

ALPHA, WARM_UP = 0.25, 50


def main() -> None:
    peer = import_module("mabwiser.mab")
    outcomes = load(Replay.model_validate(dict(zip(("log", "models"), sys.argv[1:], strict=False))))
    encoder, weights = Encoder.fit(Replay().features, outcomes.questions), costs.WEIGHTS["quality"]
    space, rounds = Space.fit(outcomes.models, outcomes.actions, encoder), np.arange(len(outcomes.questions))
    stream = Stream.of(outcomes, space, encoder(outcomes.questions), rounds, weights)
    rewards, opening = stream.rewards, at_random(stream, np.random.default_rng(0))[:WARM_UP]
    contexts = np.column_stack([np.ones(len(rounds)), stream.queries])
    places, limits = {a: n for n, a in enumerate(space.actions)}, costs.limits_of(outcomes.cost.ravel())

    def mabwiser() -> tuple[list[int], float]:
        bandit = peer.MAB(list(places.values()), peer.LearningPolicy.LinUCB(alpha=ALPHA, l2_lambda=1))
        bandit.fit(opening, rewards[rounds[:WARM_UP], opening], contexts[:WARM_UP])
        chosen, choosing = list(opening), 0.0
        for t in rounds[WARM_UP:]:
            began = time.thread_time()
            chosen.append(bandit.predict(contexts[t : t + 1]))
            choosing += time.thread_time() - began
            bandit.partial_fit(chosen[-1:], [rewards[t, chosen[-1]]], contexts[t : t + 1])
        return chosen, choosing

    def from_vectors() -> tuple[list[int], float]:
        return list(play(stream, LinUCB(space.width, ALPHA), opening)), np.nan

    def router() -> tuple[list[int], float]:
        state = State(space=space, weights=weights, unit=outcomes.unit, limits=limits, warm_up=WARM_UP)
        policy, chosen, choosing = Router(state, LinUCB(space.width, ALPHA)), [], 0.0
        for t, question in enumerate(outcomes.questions):
            began = time.thread_time()
            choice = policy.choose(question)
            choosing += (time.thread_time() - began) * (t >= WARM_UP)
            chosen.append(places[choice.action])
            policy.learn(choice.id, outcomes.correct[t, chosen[-1]])
        return chosen, choosing

    def timed(contender: Callable[[], tuple[list[int], float]]) -> tuple[float, float, float]:
        began = time.thread_time()
        chosen, choosing = contender()
        return time.thread_time() - began, choosing, rewards[rounds, chosen][WARM_UP:].mean()

    contenders = {"MABWiser": mabwiser, "UniScale, from vectors": from_vectors, "Router, from text": router}
    with threadpool_limits(1):
        results = np.min([[timed(each) for each in contenders.values()] for _ in range(3)], axis=0)
    print(f"{outcomes.source}: {len(rounds)} questions, {len(places)} actions")
    each = 1e6 / (len(rounds) - WARM_UP)
    for name, (whole, choosing, reward) in zip(contenders, results, strict=True):
        alone = f"; choose {choosing * each:.0f} µs ({results[0, 1] / choosing:.1f}x)" if choosing > 0 else ""
        print(
            f"{name}: reward {reward:.3f}; choose and learn {whole * each:.0f} µs "
            f"({results[0, 0] / whole:.1f}x){alone}"
        )


if __name__ == "__main__":
    main()
