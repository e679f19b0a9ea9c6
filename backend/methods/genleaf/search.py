"""Finding scripts without a model: at random, by annealing, by descent, or by trying all."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable

from .cases import Case
from .engine import Layout, route
from .scripts import Script, Shape

Cost = Callable[[Script], float]
#: The most scripts that `exhaustive` tries.
MOST_TRIED = 5000


def relative(layout: Layout, scale: Layout | list[float]) -> float:
    """The mean of tracks, wirelength and vias, each over its scale, which counts as at least 1."""
    return sum(own / max(other, 1) for own, other in zip(layout[:3], scale[:3], strict=True)) / 3


def cost_of(case: Case) -> Cost:
    """Against typical random scripts, so it needs no golden layout. Width only breaks ties."""
    rng = random.Random(0)
    typical = [route(case, Script.random(case.shape, rng))[:3] for _ in range(32)]
    scale = [sum(each) / len(typical) for each in zip(*typical, strict=True)]
    return lambda script: relative(layout := route(case, script), scale) + 1e-4 * layout.width


def neighbour(script: Script, rng: random.Random) -> Script:
    """A swap, a move, a flip or a mirrored stretch, in one row or in all."""
    rows = [list(zip(*own, strict=True)) for own in zip(*script, strict=True)]
    a, b, kind = rng.randrange(len(rows[0])), rng.randrange(len(rows[0])), rng.randrange(4)
    low, high = (a, a + 1) if kind == 3 else (min(a, b), max(a, b) + 1)
    for row in rows if rng.random() < 0.5 else [rng.choice(rows)]:
        if kind == 0:
            row[a], row[b] = row[b], row[a]
        elif kind == 1:
            row.insert(b, row.pop(a))
        else:
            row[low:high] = [(unit, 1 - flip) for unit, flip in reversed(row[low:high])]
    return Script(*(tuple(tuple(each[part] for each in row) for row in rows) for part in (0, 1)))


def aligned(shape: Shape, rng: random.Random) -> Script:
    """A random script with one order for both rows, which puts like gates above each other."""
    script = Script.random(shape, rng)
    return Script(script.order[:1] * shape[0], script.flip)


def annealed(start: Script, cost: Cost, calls: int, rng: random.Random, heat: float = 0.1) -> Script:
    best = now = cost(start), start
    for call in range(calls):
        tried = cost(script := neighbour(now[1], rng)), script
        if tried[0] <= now[0] + heat * (1 - call / calls) * rng.expovariate(1):
            now, best = tried, min(best, tried)
    return best[1]


def polished(start: Script, cost: Cost, calls: int, rng: random.Random) -> Script:
    """Iterated descent: it takes every move that is no worse, and kicks the best script when it is stuck."""
    best = now = cost(start), start
    stuck, patience = 0, 8 * len(start.order) * len(start.order[0])
    for _ in range(calls):
        kicked = stuck >= patience
        script = neighbour(neighbour(neighbour(best[1], rng), rng) if kicked else now[1], rng)
        tried = cost(script), script
        stuck = 0 if kicked or tried[0] < now[0] else stuck + 1
        if kicked or tried[0] <= now[0]:
            now, best = tried, min(best, tried)
    return best[1]


def count(shape: Shape) -> int:
    return (math.factorial(shape[1]) * 2 ** shape[1]) ** shape[0]


def exhaustive(shape: Shape, cost: Cost) -> Script:
    orders = itertools.product(itertools.permutations(range(shape[1])), repeat=shape[0])
    flips = itertools.product(itertools.product((0, 1), repeat=shape[1]), repeat=shape[0])
    return min(itertools.starmap(Script, itertools.product(orders, flips)), key=cost)


def baselines(case: Case, k: int, calls: int, rng: random.Random) -> dict[str, Script]:
    cost, shape = cost_of(case), case.shape
    found = {"random": min((Script.random(shape, rng) for _ in range(k)), key=cost)}
    found |= {"random-aligned": min((aligned(shape, rng) for _ in range(k)), key=cost)} if case.rows else {}
    found |= {"netlist-order": Script.plain(shape)}
    return found | ({"annealing": annealed(Script.random(shape, rng), cost, calls, rng)} if calls else {})
