"""Which text each micro-batch holds, which modules it runs, and which parameters it may change."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from .settings import Train

#: Sources of text, beside the topics, which count from 0.
CORE, UNLABELLED = -1, -2


@dataclass(frozen=True)
class Route:
    source: int
    #: The modules that run forward. Each of them is also updated.
    modules: tuple[int, ...] = ()
    updates_core: bool = True


def apportion(total: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers that add up to `total`, each within 1 of its exact share."""
    edges = np.round(np.cumsum(weights) / sum(weights) * total).astype(int)
    return np.diff(edges, prepend=0).tolist()


def batch_counts(tokens: Mapping[int, int], settings: Train) -> dict[int, int]:
    """Micro-batches by source. Oversampled topics take theirs from the rest, so the total stays the same."""
    shares = {s: settings.oversample * n / sum(tokens.values()) for s, n in tokens.items() if s >= 0}
    if (left := 1 - sum(shares.values())) <= 0:
        raise InputError(
            f"With oversample at {settings.oversample:g} the topics take every batch, and the core none. "
            "Lower it."
        )
    rest = {source: count for source, count in tokens.items() if source < 0}
    shares |= {source: left * count / sum(rest.values()) for source, count in rest.items()}
    counts = apportion(settings.steps * settings.accumulate, list(shares.values()))
    return dict(zip(shares, counts, strict=True))


def routed(counts: Mapping[int, int], settings: Train, seed: int) -> list[Route]:
    """The paper's routing table, laid out in exact counts and shuffled.

    Dividing p_as by p_af keeps what the core sees of a topic the same however much it is oversampled.
    """
    topics = sorted(source for source in counts if source >= 0)
    routes = [Route(UNLABELLED, tuple(topics))] * counts.get(UNLABELLED, 0)
    with_module = round(counts[CORE] * settings.robustness)
    routes += [Route(CORE)] * (counts[CORE] - with_module)
    for topic, count in zip(topics, apportion(with_module, [counts[t] for t in topics]), strict=True):
        spread = round(counts[topic] * settings.spread / settings.oversample)
        routes += [Route(CORE, (topic,))] * count + [Route(topic, (topic,))] * spread
        routes += [Route(topic, (topic,), updates_core=False)] * (counts[topic] - spread)
    # Sorted first, so that the order of the sources, and so every baseline, does not depend on p_as or p_cr.
    routes.sort(key=lambda route: route.source)
    return [routes[place] for place in np.random.default_rng(seed).permutation(len(routes))]


def plain(routes: Sequence[Route], kept: Collection[int]) -> list[Route]:
    """The same order for a model without modules, with core batches in place of the topics not `kept`.

    Unlabelled text stays, since a filter cannot tell what is in it.
    """
    sources = {route.source for route in routes}
    replaced = {source: Route(source if source < 0 or source in kept else CORE) for source in sources}
    return [replaced[route.source] for route in routes]


def branch(topic: int, batches: int, settings: Train) -> list[Route]:
    """For an adapter: this many of the topic's batches, each after two of the core's, in whole steps."""
    total = 3 * batches + -3 * batches % settings.accumulate
    return [Route(topic if place % 3 == 2 else CORE) for place in range(total)]


def rate(step: int, steps: int, warm_up: float) -> float:
    """The share of the peak: a linear rise, a plateau, and a linear fall over the last tenth."""
    return min(1.0, (step + 1) / max(warm_up * steps, 1), (steps - step) / max(0.1 * steps, 1))
