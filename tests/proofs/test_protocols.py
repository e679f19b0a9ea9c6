"""The arithmetic against Python's integers, and each protocol against its provers."""

import copy
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.methods.proofs import algebra, commitment, oracles, provers, sumcheck
from methodlab.backend.methods.proofs.field import LARGE, SMALL, Field, array
from methodlab.backend.methods.proofs.items import Example
from methodlab.backend.methods.proofs.plan import TITLES, Plan
from methodlab.backend.methods.proofs.running import attempt, checked, rate
from methodlab.backend.methods.proofs.wire import Wire

F = Field()
elements = st.integers(0, LARGE - 1) | st.sampled_from([0, 1, 2**31 - 1, 2**31, 2**60, LARGE - 1])


def tried(plan, name="honest", seed=0, oracle=None):
    truth = provers.chain(plan) if plan.protocol == "l2" else Example(plan.rows).bits("oracle")
    how = provers.strategy(name, plan, truth, random.Random(f"prover {seed}"))
    return attempt(plan, how, oracle or oracles.known(plan, truth), random.Random(seed))


def near(wins, trials, chance):
    return abs(wins / trials - chance) < 3.5 * (chance * (1 - chance) / trials) ** 0.5


@given(st.lists(st.tuples(elements, elements), min_size=1, max_size=20), st.sampled_from([LARGE, SMALL]))
def test_arithmetic_is_that_of_python_integers(pairs, p):
    pairs, field = [(a % p, b % p) for a, b in pairs], Field(p)
    left, right = map(array, zip(*pairs, strict=True))
    assert field.mul(left, right).tolist() == [a * b % p for a, b in pairs]
    assert field.mul(left, pairs[0][1]).tolist() == [a * pairs[0][1] % p for a, _ in pairs]
    assert field.add(left, right).tolist() == [(a + b) % p for a, b in pairs]
    assert field.sub(left, right).tolist() == [(a - b) % p for a, b in pairs]
    assert (
        field.dot(left, right) == field.matmul(left[None], right[:, None]) == sum(a * b for a, b in pairs) % p
    )


def test_long_products_of_the_largest_values_are_exact():
    tops = np.full((1, 5000), LARGE - 1, np.uint64)
    assert F.matmul(tops, tops.T) == F.dot(tops, tops) == 5000
    assert F.gathered(np.zeros(5000, int), tops[0], 1) == LARGE - 5000


def test_extensions_have_their_known_values(monkeypatch):
    monkeypatch.setattr("methodlab.backend.methods.proofs.field.BLOCK", 3)
    assert F.extend(array([1, 2, 3, 4]), [2, 3]) == 8
    point, rho = [5, LARGE - 7, 11, 2**50], [3, 2**40, 9, 4]
    assert F.extend(F.eq_table(rho), point) == F.eq(rho, point)
    assert F.extend(F.eq_table(rho)[1:], point) == algebra.following(F, rho, point)
    assert [F.below(n, point) for n in range(17)] == [F.extend(array([1] * n), point) for n in range(17)]


def test_checksums_and_the_code_are_what_their_definitions_say():
    rng = random.Random(0)
    row = [rng.randrange(LARGE) for _ in range(1100)]
    expected = [sum((place + 1) ** j * value for place, value in enumerate(row)) % LARGE for j in range(11)]
    assert algebra.checksums(F, array(row)[:, None], 11)[:, 0].tolist() == expected
    code = commitment.encoded(F, array(row[:8])[:, None], range(32))
    assert code[:, 0].tolist() == [F.interpolate(row[:8], x) for x in range(32)]


@pytest.mark.parametrize(
    ("epsilon", "delta", "k"), [(0.05, 0.01, 90), (0.05, 1e-6, 270), (0.1, 0.01, 44), (0.01, 0.01, 459)]
)
def test_the_number_of_queries_does_not_depend_on_the_size(epsilon, delta, k):
    plans = [Plan(rows=rows, epsilon=epsilon, delta=delta) for rows in (1000, 2**20)]
    assert [plan.queries for plan in plans] == [k, k] and plans[0].error <= delta


def test_noise_is_allowed_for_at_both_error_rates():
    assert Plan(rows=10**5).honest_rejected(0.02) == pytest.approx(0.84, abs=0.005)
    assert Plan(rows=10**5).without_prover == 1060
    plan = Plan(rows=10**5, noise=0.02)
    assert plan.sampling[1] > 0 and max(plan.error, plan.honest_rejected(0.02)) <= 0.01


@pytest.mark.parametrize("protocol", TITLES)
@pytest.mark.parametrize("rows", [1, 2, 7, 64, 600, 2048])
def test_an_honest_prover_is_accepted_at_the_planned_cost(protocol, rows):
    rows = 2 ** max(rows.bit_length() - 1, 1) if protocol == "l2" else rows
    for more in ({}, {"small_field": rows <= 64, "degree": 3, "sigma": 1}):
        plan, asked = Plan(protocol=protocol, rows=rows, **more), []
        real = oracles.known(plan, Example(rows).bits("oracle"))
        trial = tried(
            plan, oracle=lambda query, asked=asked, real=real: asked.extend(found := real(query)) or found
        )
        assert trial.verdict.outcome == "accepted" and -(-trial.wire.bits // 8) == plan.size
        assert (
            0
            < len(asked)
            == trial.wire.queries
            <= plan.queries
            <= {"r1": 90, "r2": 360, "r3": 90}.get(protocol, 1)
        )


@pytest.mark.parametrize(
    ("protocol", "name"), [(p, name) for p in TITLES for name in provers.provers_for(p)[1:]]
)
def test_every_cheater_is_rejected(protocol, name):
    plan = Plan(protocol=protocol, rows=128 if protocol == "l2" else 100, delta=1e-9, epsilon=0.1)
    verdicts = [tried(plan, name, seed).verdict for seed in range(5)]
    assert {verdict.outcome for verdict in verdicts} == {"rejected"}
    by_oracle = name in ("flip", "spoil") or (name, protocol) in (("one-wrong", "l1"), ("liar", "l2"))
    assert all(("oracle" in verdict.failed) == by_oracle for verdict in verdicts)


def test_the_best_liar_wins_sum_check_as_often_as_it_should():
    field, rng, wins = Field(SMALL), random.Random(0), 0
    tables = [array([rng.randrange(SMALL) for _ in range(16)]) for _ in range(2)]
    lie = (field.dot(*tables) + 1) % SMALL
    for _ in range(1500):
        wire = Wire(field, prover=sumcheck.prove(field, tables, field.dot, 2, lie), rng=rng)
        point, claim = sumcheck.verify(wire, lie, 4, 2)
        wins += claim == field.extend(tables[0], point) * field.extend(tables[1], point) % SMALL
    assert near(wins, 1500, 1 - (1 - 2 / 97) ** 4)


def test_spoiling_one_column_too_many_wins_as_often_as_it_should():
    plan = Plan(protocol="r2", rows=128, epsilon=0.1, delta=0.35)
    assert (plan.columns, plan.spoilt, plan.sampling[0]) == (32, 3, 10)
    assert near(
        sum(tried(plan, "spoil", seed).verdict.outcome == "accepted" for seed in range(300)),
        300,
        (28 / 32) ** 10,
    )


@pytest.mark.parametrize("seed", range(20))
def test_gkr_on_random_circuits(seed):
    rng, circuit, values = random.Random(seed), [], Example(13).bits("oracle").tolist()
    for count in (rng.randint(1, 9) for _ in range(3)):
        circuit.append(
            [(rng.choice(["add", "mul"]), *rng.choices(range(len(values)), k=2)) for _ in range(count)]
        )
        values = [
            values[i] + values[j] if kind == "add" else values[i] * values[j] for kind, i, j in circuit[-1]
        ]
    plan = Plan(protocol=["r3", "r2", "l1", "r1"][seed % 4], rows=13, circuit=circuit)
    honest = tried(plan).verdict
    assert (honest.outcome, honest.output) == ("accepted", values)
    for name in {"false-output", "liar"} & set(provers.provers_for(plan.protocol)):
        assert tried(plan, name, seed).verdict.outcome == "rejected"


def test_l2_catches_a_query_that_does_not_follow_from_the_last_answer(monkeypatch):
    plan = Plan(protocol="l2", rows=8)
    queries = array([0, 1, 2, 3, 4, 5, 6, 7])
    answers = algebra.polynomial_table(F, plan.polynomial, queries, queries)
    monkeypatch.setattr(provers, "_with_queries", lambda _: [answers, queries])
    trial = attempt(plan, provers.Strategy(answers, answers), oracles.known(plan, answers), random.Random(0))
    assert trial.verdict.outcome == "rejected"


@pytest.mark.parametrize("protocol", TITLES)
def test_changing_any_message_fails_a_check_even_with_no_seal(protocol):
    plan, rng = Plan(protocol=protocol, rows=64, epsilon=0.1), random.Random(0)
    entries = tried(plan).wire.entries

    def outcome(recorded):
        return checked(plan, Wire(F, recorded=recorded)).verdict.outcome

    assert (
        outcome(entries) == "accepted"
        and outcome(entries[:-1]) == outcome(entries + entries[:1]) == "rejected"
    )
    for place in (place for place, entry in enumerate(entries) if entry["from"] != "verifier"):
        changed = copy.deepcopy(entries)
        values = changed[place]["value"]
        spot = rng.randrange(len(values))
        values[spot] = values[spot][::-1] if isinstance(values[spot], str) else values[spot] ^ 1
        assert outcome(changed) == "rejected", entries[place]["name"]
        for junk in (None, "x", [], [[1]] * len(values), [-1] * len(values), [0.5] * len(values)):
            changed[place]["value"] = junk
            assert outcome(changed) == "rejected"


def test_the_exact_interval():
    assert (rate(0, 20).high, rate(5, 10).low) == pytest.approx((1 - 0.025 ** (1 / 20), 0.18709), abs=1e-5)
