"""The honest prover of each protocol, and the ways in which one may cheat."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...errors import InputError
from . import circuits, sumcheck
from .algebra import checksums, polynomial, polynomial_table
from .commitment import Committed, shape
from .field import Field, array, padded
from .plan import Plan
from .wire import Proving

Name = Literal["honest", "false-output", "liar", "flip", "spoil", "non-bit", "swap", "malformed", "one-wrong"]
#: What each does, and the protocols in which it is a distinct way to cheat.
PROVERS: dict[Name, tuple[str, str]] = {
    "honest": ("Reports the claims as they are", "r1 r2 r3 l1 l2"),
    "false-output": ("Claims a false output, then tells the truth", "r1 r2 r3 l1 l2"),
    "liar": ("Claims a false output, and bends each round to fit", "r2 r3 l1 l2"),
    "flip": ("Flips the fewest answers that change the verdict", "r1 r2 r3"),
    "spoil": ("Spoils just one column more than is allowed", "r2"),
    "non-bit": ("Hides the whole lie in one answer that is not 0 or 1", "r1 r2 r3 l1"),
    "swap": ("Commits to true answers, then uses false ones", "r2 r3 l2"),
    "malformed": ("Sends a message that is too long", "r1 r2 r3 l1 l2"),
    "one-wrong": ("Gets a single answer wrong", "l1 l2"),
}


def provers_for(protocol: str) -> list[Name]:
    return [name for name, (_, protocols) in PROVERS.items() if protocol in protocols]


@dataclass(frozen=True)
class Strategy:
    answers: np.ndarray
    #: What it commits to, or takes checksums of.
    committed: np.ndarray
    #: Added to the true output of its answers.
    shift: int = 0
    bends: bool = False
    garbles: bool = False


def chain(plan: Plan, wrong_at: int | None = None) -> np.ndarray:
    """L2's answers: a(i) = f(i, a(i-1))."""
    answers = [0]
    for i in range(plan.rows):
        answers.append(
            (polynomial(plan.polynomial, i, answers[-1], plan.prime) + (i == wrong_at)) % plan.prime
        )
    return array(answers[1:])


def _false_count(plan: Plan, count: int) -> int:
    """The nearest count that would, if accepted, mislead."""
    if plan.needed:
        false = plan.needed + plan.slack if count < plan.needed else plan.needed - plan.slack - 1
    else:
        false = count + (plan.slack + 1) * (1 if count + plan.slack < plan.rows else -1)
    if not 0 <= false <= plan.rows:
        raise InputError(
            "No false count could be certified under this rule, so a cheater has nothing to try."
        )
    return false


def strategy(name: Name, plan: Plan, answers: np.ndarray, rng: random.Random) -> Strategy:
    if name not in (known := provers_for(plan.protocol)):
        raise InputError(
            f"The prover '{name}' does not apply to {plan.protocol}. These do: {', '.join(known)}."
        )
    honest = Strategy(answers, answers)
    if name in ("honest", "malformed"):
        return replace(honest, garbles=name == "malformed")
    counted = plan.protocol != "l2"
    shift = _false_count(plan, int(answers.sum())) - int(answers.sum()) if counted else 1
    if name in ("false-output", "liar"):
        return replace(honest, shift=shift, bends=name == "liar")
    false, row = answers.copy(), rng.randrange(plan.rows)
    if not counted:
        false = chain(plan, row)
    elif name == "one-wrong":
        false[row] ^= 1
    elif name == "non-bit":
        false[row] = (int(false[row]) + (shift if abs(shift) > 1 else 2 * shift)) % plan.prime
    elif name == "spoil":
        false[[column * plan.height for column in rng.sample(range(plan.columns), plan.spoilt + 1)]] ^= 1
    else:
        false[rng.sample(np.flatnonzero(answers == (shift < 0)).tolist(), abs(shift))] ^= 1
    return Strategy(false, answers if name == "swap" else false)


def prove(plan: Plan, how: Strategy) -> Proving[None]:
    field = Field(plan.prime)
    if plan.circuit:
        output = circuits.evaluate(field, plan.circuit, how.answers)[-1].tolist()
    else:
        output = [int(how.answers[-1]) if plan.protocol == "l2" else field.total(how.answers)]
    output[0] = (output[0] + how.shift) % field.p
    yield output + [0] * how.garbles
    yield from _PROTOCOLS[plan.protocol](plan, field, how, output if how.bends else None)


def _table(plan: Plan, answers: np.ndarray) -> np.ndarray:
    return padded(answers, 2**plan.variables)


def _program(plan: Plan, field: Field, answers: np.ndarray, lie: list[int] | None) -> Proving[list[int]]:
    def total(a: np.ndarray, weight: np.ndarray, test: np.ndarray) -> int:
        return field.dot(a, field.add(weight, field.mul(test, field.sub(1, a))))

    if plan.circuit:
        weights, lie = field.eq_table((yield from circuits.prove(field, plan.circuit, answers, lie))), None
    else:
        weights = _table(plan, np.ones_like(answers))
    times, *rho = yield
    tables = [_table(plan, answers), weights, field.eq_table(rho, times)]
    point, values, _ = yield from sumcheck.prove(field, tables, total, 3, lie[0] if lie else None)
    yield values[:1]
    return point


def _r1(plan: Plan, field: Field, how: Strategy, lie: list[int] | None) -> Proving[None]:
    yield how.answers


def _r2(plan: Plan, field: Field, how: Strategy, lie: list[int] | None) -> Proving[None]:
    columns, committed = (
        _table(plan, a).reshape(-1, plan.height)[: plan.columns] for a in (how.answers, how.committed)
    )
    yield checksums(field, committed, 2 * plan.spoilt)
    point = yield from _program(plan, field, how.answers, lie)
    weights = field.eq_table(point[: plan.variables - plan.height.bit_length() + 1])
    yield field.matmul(weights[None, : plan.columns], columns)
    yield field.matmul(columns, array((yield))[:, None])


def _r3(plan: Plan, field: Field, how: Strategy, lie: list[int] | None) -> Proving[None]:
    committed = Committed(field, _table(plan, how.committed))
    yield committed.root
    point = yield from _program(plan, field, how.answers, lie)
    yield from committed.open(point, _table(plan, how.answers))
    items = yield
    yield from committed.show([item // shape(plan.variables)[1] for item in items])


def _l1(plan: Plan, field: Field, how: Strategy, lie: list[int] | None) -> Proving[None]:
    def total(eq: np.ndarray, a: np.ndarray) -> int:
        return field.dot(eq, field.powers(a, plan.degree + 1)[-1])

    point = yield from _program(plan, field, how.answers, lie)
    if plan.degree > 1:
        yield from sumcheck.prove(
            field, [field.eq_table(point), _table(plan, how.answers)], total, plan.degree + 1
        )


def _with_queries(answers: np.ndarray) -> list[np.ndarray]:
    return [answers, np.concatenate([array([0]), answers[:-1]])]


def _l2(plan: Plan, field: Field, how: Strategy, lie: list[int] | None) -> Proving[None]:
    commitments = [Committed(field, table) for table in _with_queries(how.committed)]
    for committed in commitments:
        yield committed.root
    true, chained, *rho = yield

    def total(
        a: np.ndarray, q: np.ndarray, i: np.ndarray, eq: np.ndarray, after: np.ndarray, last: np.ndarray
    ) -> int:
        wrong = field.sub(a, polynomial_table(field, plan.polynomial, i, q))
        return (
            true * field.dot(eq, wrong)
            + chained * (field.dot(eq, q) - field.dot(after, a))
            + field.dot(last, a)
        )

    own, eq = _with_queries(how.answers), field.eq_table(rho)
    tables = [
        *own,
        array(np.arange(plan.rows)),
        eq,
        padded(eq[1:], plan.rows),
        field.eq_table([1] * len(rho)),
    ]
    point, values, _ = yield from sumcheck.prove(
        field, tables, total, plan.total_degree + 1, lie[0] if lie else None
    )
    yield values[:2]
    for committed, table in zip(commitments, own, strict=True):
        yield from committed.open(point, table)


_PROTOCOLS = {"r1": _r1, "r2": _r2, "r3": _r3, "l1": _l1, "l2": _l2}
