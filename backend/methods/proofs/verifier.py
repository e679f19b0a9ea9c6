"""The verifier of each protocol. It knows the plan, and learns all else from the wire."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import circuits, sumcheck
from .algebra import checksums, following
from .commitment import Commitment
from .field import array
from .plan import Plan
from .wire import Rejected, Wire


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["accepted", "rejected", "too close"]
    #: The claimed output, if it was well formed.
    output: list[int]
    failed: str = ""


def verify(plan: Plan, wire: Wire) -> Verdict:
    output: list[int] = []
    try:
        output = wire.receive("claimed output", len(plan.circuit[-1]) if plan.circuit else 1)
        if plan.too_close(output[0]):
            return Verdict("too close", output)
        _PROTOCOLS[plan.protocol](plan, wire, output)
        wire.close()
    except Rejected as reason:
        return Verdict("rejected", output, str(reason))
    return Verdict("accepted", output)


def _program(plan: Plan, wire: Wire, output: list[int]) -> tuple[list[int], int]:
    """Reduce the output to one value of the answers' extension, and force the answers to be bits.

    The sum is of weight(x) A(x) + lambda eq(rho, x) A(x) (1 - A(x)). For a count the weight is 1 on real
    rows, so that padding counts for nothing; after a circuit it is eq(z, x).
    """
    field = wire.field
    z, claim = circuits.verify(wire, plan.circuit, plan.rows, output) if plan.circuit else ([], output[0])
    times, *rho = wire.draw("test that the answers are bits", 1 + plan.variables)
    point, claim = sumcheck.verify(wire, claim, plan.variables, 3)
    (value,) = wire.receive("the answers' extension there", 1)
    weight = field.eq(z, point) if z else field.below(plan.rows, point)
    found = value * (weight + times * field.eq(rho, point) * (1 - value))
    wire.check(found % field.p == claim, "That value gives the last round's claim")
    return point, value


def _spot_check(plan: Plan, wire: Wire, items: list[int], claimed: np.ndarray) -> None:
    differing, allowed = int((array(wire.ask(items)) != claimed).sum()), plan.sampling[1]
    wire.check(
        differing <= allowed,
        f"The oracle agrees with the sampled answers ({differing} of {len(items):,} differ; {allowed} may)",
    )


def _items(plan: Plan, wire: Wire) -> list[int]:
    return wire.draw("items to ask about", plan.sampling[0], plan.rows, distinct=True)


def _r1(plan: Plan, wire: Wire, output: list[int]) -> None:
    answers = array(wire.receive("all the answers", plan.rows, "bit"))
    found = (
        circuits.evaluate(wire.field, plan.circuit, answers)[-1].tolist() if plan.circuit else [answers.sum()]
    )
    wire.check(found == output, "The answers give the claimed output")
    items = _items(plan, wire)
    _spot_check(plan, wire, items, answers[items])


def _r2(plan: Plan, wire: Wire, output: list[int]) -> None:
    field, height = wire.field, plan.height
    sums = array(wire.receive("checksums of the rows", 2 * plan.spoilt * height)).reshape(-1, height)
    point, value = _program(plan, wire, output)
    split = plan.variables - height.bit_length() + 1
    across = array(wire.receive("each row's extension", height))
    wire.check(field.extend(across, point[split:]) == value, "The rows give that value")
    mix = array(wire.draw("random mix of the rows", height))
    mixed = array(wire.receive("the mixed row", plan.columns))
    fitting = checksums(field, mixed[:, None], 2 * plan.spoilt) == field.matmul(sums, mix[:, None])
    wire.check(fitting.all(), "It has the mixed checksums")
    wire.check(field.extend(mixed, point[:split]) == field.dot(mix, across), "It has the mixed extension")
    columns = sorted(set(wire.draw("columns to ask about", plan.sampling[0], plan.columns)))
    items = np.array(columns)[:, None] * height + np.arange(height)
    answers = np.zeros(items.shape, np.uint64)
    answers[items < plan.rows] = wire.ask(items[items < plan.rows].tolist())
    agreed = field.matmul(answers, mix[:, None])[:, 0] == mixed[columns]
    wire.check(
        agreed.all(),
        f"The oracle agrees with the sampled columns ({(~agreed).sum()} of {len(columns):,} differ)",
    )


def _r3(plan: Plan, wire: Wire, output: list[int]) -> None:
    committed = Commitment(wire, plan.variables)
    committed.open(*_program(plan, wire, output))
    items = _items(plan, wire)
    places, rows = np.divmod(items, committed.height)
    _spot_check(plan, wire, items, committed.columns(places.tolist(), "bit")[np.arange(len(items)), rows])


def _l1(plan: Plan, wire: Wire, output: list[int]) -> None:
    point, claim = _program(plan, wire, output)
    weight = 1
    if plan.degree > 1:
        earlier, (point, claim) = point, sumcheck.verify(wire, claim, plan.variables, plan.degree + 1)
        weight = wire.field.eq(earlier, point)
    (value,) = wire.ask(point, point=True)
    wire.check(weight * value % wire.field.p == claim, "The oracle's value there gives the claim")


def _l2(plan: Plan, wire: Wire, output: list[int]) -> None:
    """For a(i) = f(i, a(i-1)) from a(-1) = 0. One sum says that the answers are f's, that each query is the
    answer before it, and that the last answer is the output.
    """
    field, n = wire.field, plan.variables
    answers, queries = Commitment(wire, n), Commitment(wire, n, "queries")
    true, chained, *rho = wire.draw("test of answers and queries", 2 + n)
    point, claim = sumcheck.verify(wire, output[0], n, plan.total_degree + 1)
    a, q = wire.receive("the answers' and queries' extensions there", 2)
    answers.open(point, a)
    queries.open(point, q)
    (f,) = wire.ask([sum(r << place for place, r in enumerate(point[::-1])) % field.p, q], point=True)
    eq = field.eq(rho, point)
    found = true * eq * (a - f) + chained * (eq * q - following(field, rho, point) * a) + math.prod(point) * a
    wire.check(found % field.p == claim, "The oracle's value there gives the claim")


_PROTOCOLS = {"r1": _r1, "r2": _r2, "r3": _r3, "l1": _l1, "l2": _l2}
