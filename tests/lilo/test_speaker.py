import re

import numpy as np
import pytest

from methodlab.backend.methods.lilo.evidence import phrasings
from methodlab.backend.methods.lilo.evidence.problems import PROBLEMS
from methodlab.backend.methods.lilo.evidence.speaker import ScriptedSpeaker

SEEDS = range(30)


def random_trials(problem, seed):
    x = np.random.default_rng(seed).uniform(*problem.bounds, (6, len(problem.parameters)))
    return {str(i + 1): y for i, y in enumerate(problem.measure(x))}


def conversation(problem, seed):
    speaker = ScriptedSpeaker(problem, seed)
    trials = random_trials(problem, seed)
    return [speaker.remark({}), *(speaker.remark(trials) for _ in range(15))]


def first_remarks(name, trials):
    trials = {trial: np.array(y) for trial, y in trials.items()}
    return [ScriptedSpeaker(PROBLEMS[name], seed).remark(trials) for seed in SEEDS]


def mentioned(problem, remark):
    return sorted((name for name in problem.outcome_names if name in remark), key=remark.index)


def numbers(remark):
    return {float(n) for n in re.findall(r"\b\d+(?:\.\d+)?", re.sub(r"[Tt]rial \d+", "", remark))}


def fits(remark, templates):
    """Whether the remark opens with one of the templates."""
    patterns = (r"[\w. ]+".join(map(re.escape, re.split(r"{.*?}", t))) for t in templates)
    return any(re.match(pattern, remark, re.IGNORECASE) for pattern in patterns)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_seed_repeats_and_seeds_differ(name):
    problem = PROBLEMS[name]
    assert conversation(problem, 1) == conversation(problem, 1)
    assert len(set(first_remarks(name, {}))) >= 8


@pytest.mark.parametrize("name", PROBLEMS)
def test_remarks_are_one_or_two_whole_sentences(name):
    for seed in SEEDS:
        for remark in conversation(PROBLEMS[name], seed):
            assert re.fullmatch(r"[A-Z][^{}]+\.", remark)
            assert remark.count(". ") <= 1


@pytest.mark.parametrize(
    ("name", "allowed"),
    [
        ("dtlz2-l1", {0.8, 1, 0.7, 1.25}),
        ("dtlz2-piecewise", {1, 0.8, 0.5}),
        ("dtlz2-beta", set()),
        ("vehicle-piecewise", {0.5, 0.8}),
        ("vehicle-beta", set()),
        ("carcab-piecewise", set(PROBLEMS["carcab-piecewise"].utility.thresholds)),
        ("thermal-a", {19, 26}),
        ("thermal-b", {20, 23}),
    ],
)
def test_only_permitted_numbers_are_disclosed(name, allowed):
    said = [numbers(remark) for seed in SEEDS for remark in conversation(PROBLEMS[name], seed)]
    assert set().union(*said) == allowed


@pytest.mark.parametrize("name", [name for name in PROBLEMS if not name.startswith("thermal")])
def test_every_outcome_comes_up_before_any_is_repeated(name):
    problem = PROBLEMS[name]
    order = [outcome for remark in conversation(problem, 0) for outcome in mentioned(problem, remark)]
    m = len(problem.outcomes)
    assert sorted(order[:m]) == sorted(problem.outcome_names)
    assert len(order) > m


def test_it_starts_with_what_costs_the_best_trial_most():
    remarks = first_remarks("dtlz2-piecewise", {"3": [0.0, 0.9, 0.6, 0.6], "7": [1.1, 0.7, 0.1, 0.6]})
    assert {mentioned(PROBLEMS["dtlz2-piecewise"], remark)[0] for remark in remarks} == {"y3"}
    assert set(re.findall(r"[Tt]rial (\d+)", " ".join(remarks))) == {"7"}


def test_the_least_bad_trial_is_cited_when_all_are_worthless():
    remarks = first_remarks("thermal-b", {"1": [90, 90, 6, 20, 30], "2": [6, 10, 1, 1, 30]})
    assert set(re.findall(r"[Tt]rial (\d+)", " ".join(remarks))) == {"2"}


@pytest.mark.parametrize("trials", [{}, {"1": [0.9, 0.9, 0.9]}])
def test_no_trial_is_cited_without_a_complaint(trials):
    assert not any("trial" in remark.lower() for remark in first_remarks("vehicle-piecewise", trials))


@pytest.mark.parametrize(
    ("name", "y", "templates"),
    [
        ("dtlz2-l1", [0.2, 1, 0.7, 1.25], phrasings.TARGET.too_low),
        ("dtlz2-l1", [1.4, 1, 0.7, 1.25], phrasings.TARGET.too_high),
        ("vehicle-piecewise", [0.9, 0.2, 0.9], phrasings.THRESHOLD.too_low),
        ("vehicle-piecewise", [0.9, 0.9, 0.2], phrasings.TOP_PRIORITY.too_low),
        ("vehicle-beta", [0.9, 0.1, 0.9], phrasings.RISE.too_low),
        ("thermal-a", [5, 34, 1, 1, 22], phrasings.SENSATIONS[1].too_high),
        ("thermal-a", [5, 0, 1, 1, 17], phrasings.FLOOR.too_low),
        ("thermal-a", [5, 0, 1, 1, 29], phrasings.FLOOR.too_high),
    ],
)
def test_a_complaint_fits_what_went_wrong(name, y, templates):
    complaints = [remark for remark in first_remarks(name, {"4": y}) if "trial 4" in remark.lower()]
    assert complaints
    assert all(fits(remark, templates) for remark in complaints)
