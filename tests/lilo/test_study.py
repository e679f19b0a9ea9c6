import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import spearmanr

from methodlab import InputError, Study
from methodlab.backend.methods.lilo import acquisition, fitting
from methodlab.backend.methods.lilo.examples import EXAMPLES
from methodlab.backend.methods.lilo.steps import measure_pending
from methodlab.backend.methods.lilo.wish_search import WishSearch

from .conftest import SPEC, ids, measure, rows


def by(study, name, reverse=False):
    return ids(sorted(study.trials(), key=lambda trial: trial.values[name], reverse=reverse))


def test_a_reversed_wish_reverses_the_ranking(study):
    study.set_wish("gain", "more")
    assert ids(study.ranking()) == by(study, "gain", reverse=True)
    study.set_wish("gain", "less")
    assert ids(study.ranking()) == by(study, "gain")


def test_a_ranking_has_ranks_ranges_and_chances(study):
    study.set_wish("gain", "more")
    study.set_wish("cost", "less")
    ranking = study.ranking()
    assert [trial.rank for trial in ranking] == list(range(1, 13))
    assert all(trial.rank_low <= trial.rank <= trial.rank_high for trial in ranking)
    assert sum(trial.chance_best for trial in ranking) == pytest.approx(1)
    assert any(trial.rank_low < trial.rank_high for trial in ranking), "two wishes in conflict leave doubt"
    assert all("Better on" in label.reason for label in study.labels())


def test_the_loop_finds_the_optimum():
    study = Study.create("loop", SPEC)
    study.import_trials([row for row in rows(12) if row["gain"] < 90])
    study.set_wish("gain", "more")
    for _ in range(3):
        for trial in study.ask(3):
            study.tell(trial.id, measure(trial.parameters))
    assert study.best().outcomes["gain"] > 99


def test_the_same_seed_proposes_the_same_and_leaves_the_callers_generator_alone():
    def proposals(name, seed):
        made = Study.create(name, SPEC, seed=seed)
        made.import_trials(rows(8))
        made.set_wish("gain", "more")
        return [trial.parameters for trial in made.ask(2)]

    np.random.seed(5)
    assert proposals("one", 1) == proposals("two", 1) != proposals("three", 2)
    assert np.random.random() == np.random.RandomState(5).random()


def test_rescaling_a_parameter_changes_neither_ranking_nor_proposal():
    def outcome(name, scale):
        made = Study.create(
            name, {**SPEC, "parameters": [{"name": "a", "low": 0, "high": 10 * scale}, SPEC["parameters"][1]]}
        )
        made.import_trials([{**row, "a": row["a"] * scale} for row in rows(10)])
        made.set_wish("gain", "more")
        return ids(made.ranking()), made.ask(1)[0].parameters["a"] / scale

    (ranking, a), (tiny_ranking, tiny_a) = outcome("plain", 1), outcome("tiny", 1e-6)
    assert tiny_ranking == ranking and tiny_a == pytest.approx(a, abs=0.05)


def test_every_one_of_many_trials_is_ranked_though_few_are_labelled():
    many = Study.create("many", SPEC)
    many.import_trials(rows(400))
    many.set_wish("gain", "more")
    assert ids(many.ranking()) == by(many, "gain", reverse=True)
    assert len({trial for label in many.labels() for trial in (label.winner, label.loser)}) <= 128


def test_the_persons_verdict_beats_the_wishes_and_survives_new_ones(study):
    study.set_wish("gain", "more")
    order = ids(study.ranking())
    study.prefer(order[-1], order[0])
    for _ in range(2):
        now = ids(study.ranking())
        assert now.index(order[-1]) < now.index(order[0])
        study.set_wish("cost", "less", priority="low")
    assert [(x.winner, x.source) for x in study.labels() if {x.winner, x.loser} == {order[0], order[-1]}] == [
        (order[-1], "person")
    ]


def test_verdicts_alone_teach_the_ranking(study):
    order = by(study, "cost")
    for winner, loser in zip(order[:6], order[6:], strict=True):
        study.prefer(winner, loser)
    assert spearmanr([order.index(key) for key in ids(study.ranking())], range(12)).statistic > 0.7


def test_the_oldest_verdict_of_a_cycle_is_set_aside(study):
    for pair in ((1, 2), (2, 3), (3, 1)):
        study.prefer(*pair)
    with pytest.warns(UserWarning, match="trial 1 over 2 is set aside"):
        assert [key for key in ids(study.ranking()) if key in "123" and len(key) == 1] == ["2", "3", "1"]


def test_pending_and_failed_trials_are_not_ranked_and_partial_ones_are(study):
    study.set_wish("cost", "at_most", 30)
    pending, failed, partial = study.ask(3)
    study.fail(failed.id, "it cracked")
    study.tell(partial.id, {"gain": "88,5 kg"}, parameters={"a": 1})
    assert [study.trial(t.id).status for t in (pending, failed, partial)] == ["pending", "failed", "partial"]
    assert set(ids(study.ranking())) == {*map(str, range(1, 13)), partial.id}
    told = study.trial(partial.id)
    assert (told.outcomes, told.parameters["a"], told.proposed) == ({"gain": 88.5}, 1, partial.parameters)


def test_proposals_keep_away_from_a_failure(study):
    study.set_wish("gain", "more")
    first = study.ask(1)[0]
    study.fail(first.id)
    second = study.ask(1)[0]
    assert np.hypot(*(first.parameters[k] - second.parameters[k] for k in "ab")) > 0.5


def test_proposals_come_with_predictions_and_respect_a_hard_limit():
    study = Study.create("limited", SPEC)
    study.import_trials(rows(25))
    study.set_wish("gain", "more")
    study.set_wish("cost", "at_most", 15, hard=True)
    for trial in study.ask(3):
        real = measure(trial.parameters)
        assert real["cost"] <= 15.05 and trial.chances["cost at most 15 €"] > 0.6
        forecast = trial.predicted["gain"]
        assert abs(forecast.value - real["gain"]) < forecast.high - forecast.low < 10
    met = [trial.outcomes["cost"] <= 15 for trial in study.ranking()]
    assert met == sorted(met, reverse=True)


def test_a_hard_limit_on_a_parameter_is_exact(study):
    study.set_wish("gain", "more")
    study.set_wish("a", "between", 1, 2, hard=True)
    assert all(1 <= trial.parameters["a"] <= 2 for trial in study.ask(4))


def test_limits_that_nothing_can_meet_are_named(study):
    with pytest.raises(InputError, match="meet 'a at least 11'"):
        study.set_wish("a", "at_least", 11, hard=True)
    assert study.wishes() == []
    study.set_wish("gain", "at_least", 5000, hard=True)
    with pytest.raises(InputError, match="gain at least 5000 kg"):
        study.ask(2)
    study.make_hard("gain", False)
    assert len(study.trials()) == 12 and len(study.ask(2)) == 2


def test_repeats_inform_the_noise():
    study, random = Study.create("noisy", SPEC), np.random.default_rng(0)
    study.import_trials([{**row, "gain": row["gain"] + random.normal(0, 5)} for row in rows(8) * 4])
    study.set_wish("cost", "less")
    insight = study.insight()
    assert (
        insight.repeats == 24
        and insight.noise["gain"] == pytest.approx(5, rel=0.35)
        and insight.noise["cost"] < 0.5
    )
    assert insight.importance["cost"] == pytest.approx({"a": 0.8, "b": 0.2}, abs=0.08)
    assert study.predict({"a": 5, "b": 5})["cost"].value == pytest.approx(20, abs=0.5)


def test_the_pareto_front_is_the_undominated_trials(study):
    study.set_wish("gain", "more")
    study.set_wish("cost", "less")
    points = {t.id: (t.outcomes["gain"], -t.outcomes["cost"]) for t in study.trials()}
    free = {k for k, p in points.items() if not any(q[0] > p[0] and q[1] > p[1] for q in points.values())}
    assert set(ids(study.pareto())) == free and 1 < len(free) < 12


def test_advice_to_stop_comes_when_the_limits_are_met(study):
    study.set_wish("gain", "at_least", 99.9)
    assert not study.insight().stop and "still misses" in study.insight().advice
    study.add({"a": 7, "b": 3}, measure({"a": 7, "b": 3}))
    assert study.insight().stop


def test_a_failed_fit_falls_back_and_says_so(study, monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError("not positive definite")

    study.set_wish("gain", "more")
    monkeypatch.setattr(fitting, "fit_gpytorch_mll", fail)
    with pytest.warns(UserWarning, match="fixed hyperparameters"):
        assert "Fills" not in study.ask(1)[0].reason
    monkeypatch.setattr(acquisition, "best_batch", fail)
    monkeypatch.setattr(WishSearch, "batch", fail)
    with pytest.warns(UserWarning) as said:
        assert "Fills the space" in study.ask(1)[0].reason
    assert any("only fills the space" in str(each.message) for each in said)
    monkeypatch.setattr(fitting, "PairwiseGP", fail)
    study.set_wish("gain", "less")
    with pytest.warns(UserWarning, match="could not be fitted"):
        assert ids(study.ranking())[0] == min(study.trials()[:12], key=lambda t: t.outcomes["gain"]).id


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda s: s.tell(99, {"gain": 1}), "no trial '99'"),
        (lambda s: s.tell(1, {"cost": 1, "gian": 1}), "no outcome 'gian'. Did you mean 'gain'"),
        (lambda s: s.tell(1, {"gain": "plenty"}), "'gain' takes a number"),
        (lambda s: s.tell(1, {"gain": float("nan")}), "finite"),
        (lambda s: s.tell(1, {"gain": True}), "finite number, not True"),
        (lambda s: s.tell(1, [1, 2]), "mapping"),
        (lambda s: s.tell(1, picture=b"not a picture"), "not a PNG"),
        (lambda s: s.add({"a": 1}), "needs a value for 'b'"),
        (lambda s: s.prefer(1, 1), "itself"),
        (lambda s: s.say("  "), "empty"),
        (lambda s: s.say("x" * 5000), "limit is 4,000"),
        (lambda s: s.ask(0), "1 to 64"),
        (lambda s: s.set_wish("gain", "at_least"), "needs a value"),
        (lambda s: s.set_wish("gain", "between", 5, 1), "wrong range"),
        (lambda s: s.make_hard("gain"), "no limit"),
        (lambda s: s.configure(judge="gpt"), "no judge 'gpt'"),
        (lambda s: s.configure(judge="nowhere:model"), "no endpoint 'nowhere'"),
        (lambda s: s.change(outcomes=["gain"]), "orphan the values of 'cost' in 12 trials"),
        (lambda s: s.change(outcomes=[{"name": "gain", "unit": "g"}, "cost"]), "misread as g"),
        (lambda s: s.change(outcomes=[{"name": "gain", "type": "text"}, "cost"]), "another kind"),
        (lambda s: s.change(parameters=[{**p, "type": "int"} for p in SPEC["parameters"]]), "orphan trial 1"),
        (
            lambda s: s.change(parameters=[*SPEC["parameters"], {"name": "c", "low": 0, "high": 1}]),
            "'c' is new",
        ),
        (lambda s: s.export("study.xlsx"), r"\.csv, \.html, \.json or \.methodlab"),
        (lambda s: Study.create("test", SPEC), "already a study"),
        (lambda s: Study.open("tset"), "Did you mean 'test'"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(study, call, cause):
    before = study.history(), study.trials()
    with pytest.raises(InputError, match=cause):
        call(study)
    assert (study.history(), study.trials()) == before


def test_the_setup_can_change_without_losing_trials(study):
    study.set_wish("gain", "more")
    oven = {"name": "oven", "type": "choice", "values": ["gas", "fan"]}
    study.change(
        parameters=[{"name": "a", "low": 6, "high": 8}, SPEC["parameters"][1], oven],
        outcomes=[*SPEC["outcomes"], "taste"],
        earlier={"oven": "gas"},
    )
    assert [(t.parameters["oven"], t.status) for t in study.trials()] == [("gas", "partial")] * 12
    assert ids(study.ranking()) == by(study, "gain", reverse=True)
    assert all(6 <= trial.parameters["a"] <= 8 for trial in study.ask(3))
    with pytest.raises(InputError, match="orphan"):
        study.undo(study.history()[-2].number)


def test_undo_walks_back_and_can_itself_be_undone(study):
    original = study.trial(1).outcomes["gain"]
    study.tell(1, {"gain": 1})
    study.tell(1, {"gain": 2})
    with pytest.raises(InputError, match="Undo that one first"):
        study.undo(3)
    study.undo()
    study.undo()
    assert study.trial(1).outcomes["gain"] == original
    study.undo(study.history()[-1].number)
    assert study.trial(1).outcomes["gain"] == 1
    assert [change.undone for change in study.history()] == [False, False, False, True, False, True, False]


def test_an_id_is_never_given_twice(study):
    study.remove_trial(12)
    assert study.repeat(1).id == "13"
    study.undo(3)
    assert ids(study.trials())[-2:] == ["12", "13"]


def test_two_editors_of_one_remark_do_not_overwrite_each_other(study):
    remark = study.say("More gain.", author="first")
    Study.open("test").edit_remark(remark.id, "Less gain.", revision=remark.revision)
    with pytest.raises(InputError, match="another tab"):
        study.edit_remark(remark.id, "No gain.", revision=remark.revision)
    assert [(r.text, r.author, r.revision) for r in study.remarks()] == [("Less gain.", "first", 2)]


def test_writers_at_once_lose_nothing(study):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Study.open("test").say(f"Remark {n}"), range(20)))
    assert sorted(remark.text for remark in study.remarks()) == sorted(f"Remark {n}" for n in range(20))


def test_the_json_export_is_versioned_and_whole(study, tmp_path):
    study.set_wish("gain", "more")
    study.prefer(1, 2)
    exported = json.loads(study.export(tmp_path / "study.json").read_text("utf-8"))
    assert (exported["format"], exported["version"], exported["spec"]) == ("methodlab.study", 1, SPEC)
    assert [row["id"] for row in exported["ranking"]] == ids(study.ranking())
    assert len(exported["labels"]) == len(study.labels()) and exported["verdicts"][0]["winner"] == "1"


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_measures_its_own_trials(name):
    study = Study.create(name, {**EXAMPLES[name].spec, "goal": ""}, instrument=name)
    study.ask(2)
    measure_pending(study)
    assert [len(trial.outcomes) for trial in study.trials()] == [len(EXAMPLES[name].spec["outcomes"])] * 2


def test_compression_is_really_measured():
    rough, fine = (
        EXAMPLES["compression"].measure({"format": "JPEG", "quality": q, "scale": 1, "smoothing": 0})
        for q in (10, 90)
    )
    assert rough["file size"] == pytest.approx(len(rough["picture"]) / 1000, abs=0.01)
    assert rough["file size"] < fine["file size"] and rough["similarity"] < 0.9 < fine["similarity"]
