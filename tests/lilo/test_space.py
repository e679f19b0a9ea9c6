import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab import InputError, Study
from methodlab.backend.methods.lilo import candidates
from methodlab.backend.methods.lilo.constraints import parse
from methodlab.backend.methods.lilo.edits import checked_spec
from methodlab.backend.methods.lilo.space import Space
from methodlab.backend.methods.lilo.spec import Parameter

MIXED = {
    "parameters": [
        {"name": "water", "type": "float", "low": 160, "high": 240, "step": 0.5},
        {"name": "days", "type": "int", "low": 1, "high": 90, "log": True},
        {"name": "cement", "type": "choice", "values": ["I", "II"]},
        {"name": "dose", "low": 1e-5, "high": 1e-1, "log": True},
        {"name": "fly ash", "low": 0, "high": 100},
        {"name": "slag", "low": 0, "high": 100, "step": 5},
    ],
    "outcomes": ["y"],
    "constraints": ["water + 2*days <= 260", "fly ash + slag = 120", "1000*dose + days >= 20"],
}


def spec_with(*parameters, constraints=()):
    return {"parameters": list(parameters), "outcomes": ["y"], "constraints": list(constraints)}


def number(name, low=0, high=10, **more):
    return {"name": name, "low": low, "high": high, **more}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("water + 2*Coarse Aggr. <= 380", [([1, 2, 0], -np.inf, 380)]),
        ("WATER ≥ 0.4 (coarse aggr. + water (hot))", [([1, -0.4, -0.4], 0, np.inf)]),
        ("water/2 - -1 == 2water", [([-1.5, 0, 0], -1, -1)]),
        ("1 <= water <= 2e1", [([-1, 0, 0], -np.inf, -1), ([1, 0, 0], -np.inf, 20)]),
    ],
)
def test_constraints_are_read_as_people_write_them(text, expected):
    parameters = [Parameter(**number(name)) for name in ("water", "Coarse Aggr.", "water (hot)")]
    assert [(c.weights.tolist(), c.low, c.high) for c in parse(text, parameters)] == expected


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (spec_with(number("a", 5, 1)), r"'a' has a wrong range: low \(5\) must be below high \(1\)"),
        (spec_with(number("a", log=True)), "log scale"),
        (spec_with(number("a", step=20)), "step"),
        (spec_with(number("a", 0.5, type="int")), "whole numbers"),
        (spec_with(number("a", high=float("nan"))), "finite"),
        (spec_with({"name": "a", "type": "choice", "values": ["x", "X"]}), "twice"),
        (spec_with(number("a"), number("A")), "used twice"),
        (spec_with(number("a", hihg=3)), "hihg"),
        (spec_with(), "at least one parameter"),
        (spec_with(number("a"), constraints=["a + c <= 1"]), "no parameter 'c'"),
        (spec_with(number("a"), constraints=["a*a <= 1"]), "not linear"),
        (spec_with(number("a"), constraints=["a < 1"]), "<=, >= or ="),
        (spec_with(number("a"), constraints=["a +"]), "cannot be read"),
        (spec_with(number("a"), constraints=["a(1).a <= 1"]), "cannot be"),
        (spec_with(number("a"), number("b"), constraints=["a + b >= 21"]), "between 0 and 20"),
        (spec_with(number("a", step=2), constraints=["a = 3"]), "ranges and steps meet 'a = 3'"),
        (
            spec_with(number("a"), number("b"), constraints=["a >= 6", "b <= 9", "a + b <= 5"]),
            "meet 'a >= 6' together with 'a \\+ b <= 5'\\.$",
        ),
    ],
)
def test_a_bad_setup_names_its_cause_and_makes_no_study(spec, cause):
    with pytest.raises(InputError, match=cause):
        Study.create("bad", spec)
    assert Study.names() == []


@given(st.text("ab+-*/()<=> .0123e,_'\"", max_size=25))
def test_any_constraint_text_is_read_or_refused(text):
    parameters = [Parameter(**number(name)) for name in "ab"]
    try:
        found = parse(text, parameters)
    except InputError as error:
        assert "constraint" in str(error)
    else:
        assert all(c.weights.any() for c in found)


@pytest.mark.parametrize("count", [1, 4])
def test_proposals_keep_types_and_constraints_after_rounding(count):
    study = Study.create("mixed", MIXED)
    study.set_wish("y", "more")
    for _ in range(3):
        trials = study.ask(count)
        assert len(trials) == count
        for trial in trials:
            p = trial.parameters
            assert type(p["days"]) is int and 1 <= p["days"] <= 90 and p["cement"] in ("I", "II")
            assert p["water"] * 2 == round(p["water"] * 2) and 160 <= p["water"] <= 240
            assert p["slag"] % 5 == 0 and 1e-5 <= p["dose"] <= 0.1 and 0 <= p["fly ash"] <= 100
            assert p["water"] + 2 * p["days"] <= 260 and 1000 * p["dose"] + p["days"] >= 20 - 1e-9
            assert p["fly ash"] + p["slag"] == pytest.approx(120, abs=1e-8)
            study.tell(trial.id, {"y": p["water"] + p["days"] + p["slag"] + 30 * (p["cement"] == "II")})
    assert "Fills" not in trials[0].reason


@given(st.integers(0, 10_000))
def test_sampled_points_meet_random_constraints_that_can_be_met(seed):
    random = np.random.default_rng(seed)
    steps = random.choice([0, 0.25, 1], 4)
    parameters = [number(f"x{i}", -2, 6, **({"step": s} if s else {})) for i, s in enumerate(steps)]
    inside, weights = (
        random.integers(-1, 6, 4),
        random.integers(1, 4, (2, 4)) * random.choice([-1, 1], (2, 4)),
    )
    sides = [" + ".join(f"{w}*x{i}" for i, w in enumerate(row)) for row in weights]
    constraints = [f"{sides[0]} = {weights[0] @ inside}", f"{sides[1]} <= {weights[1] @ inside + 1}"]
    points = candidates.spread(
        Space(checked_spec(spec_with(*parameters, constraints=constraints))), random, 32
    )
    assert len(points) and points.min() >= -2 and points.max() <= 6
    assert np.allclose(points @ weights[0], weights[0] @ inside, atol=1e-7)
    assert (points @ weights[1] <= weights[1] @ inside + 1 + 1e-9).all()
    assert not (points[:, steps > 0] % steps[steps > 0]).any()


def test_a_log_parameter_is_spread_evenly_in_its_logarithm():
    space = Space(checked_spec(spec_with(number("rate", 1e-6, 1, log=True))))
    assert np.median(np.log10(candidates.spread(space, np.random.default_rng(0)))) == pytest.approx(
        -3, abs=0.05
    )


def test_a_small_space_is_never_repeated_and_says_when_it_is_used_up():
    study = Study.create(
        "small",
        spec_with(number("n", 1, 4, type="int"), {"name": "c", "type": "choice", "values": [True, 2.5]}),
    )
    study.set_wish("y", "more")
    study.add({"n": 1, "c": "2,5"}, {"y": 1})
    first = study.ask(3)
    study.tell(first[0].id, {"y": 5})
    study.fail(first[1].id)
    study.ask(2)
    with pytest.warns(UserWarning, match="used up with these last 2"):
        assert len(study.ask(5)) == 2
    assert {tuple(t.parameters.values()) for t in study.trials()} == set(
        itertools.product(range(1, 5), [True, 2.5])
    )
    with pytest.raises(InputError, match=r"used up\. All 8"):
        study.ask(1)


def test_a_choice_is_matched_however_it_was_typed():
    study = Study.create(
        "typed", {**spec_with({"name": "c", "type": "choice", "values": ["II", 16]}), "goal": None}
    )
    assert [study.add({"c": typed}).parameters["c"] for typed in (" ii.", "ＩＩ", "16.0")] == ["II", "II", 16]


def test_a_large_box_that_constraints_make_small_is_listed_in_full():
    spec = spec_with(
        *(number(name, 0, 1000, type="int") for name in "abcd"), constraints=["a + b + c + d = 2"]
    )
    assert len(candidates.every_point(Space(checked_spec(spec)))) == 10
