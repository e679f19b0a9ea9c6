"""The built-in judge on its real models."""

import pytest

from methodlab import Study
from methodlab.backend.errors import ModelError
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.lilo import guessing
from methodlab.backend.methods.lilo.reading.reader import Reader
from methodlab.backend.models import hub

from .conftest import SPEC, ids, rows

pytestmark = pytest.mark.model


def test_concrete_is_ranked_by_the_remark_and_new_mixes_are_sensible(concrete_csv):
    table = read_table(concrete_csv)
    study = Study.create("concrete", guessing.spec_for(table, *guessing.roles(table)))
    study.import_trials(concrete_csv)
    study.say("It must reach 45 MPa and still be easy to pour; slump at least 20 cm")
    good = [
        t.outcomes["SLUMP"] >= 20 and t.outcomes["Compressive Strength (28-day)"] >= 45
        for t in study.ranking()
    ]
    assert len(good) == 103 and good == sorted(good, reverse=True) and any(good)
    masses = [sum(trial.parameters.values()) for trial in study.trials()]
    for trial in study.ask(3):
        assert min(masses) <= sum(trial.parameters.values()) <= max(masses)
        assert trial.predicted["Compressive Strength (28-day)"].value > 45


def test_the_language_model_reads_indirect_wording_and_passes_over_small_talk():
    outcomes = [
        {"name": "weight", "unit": "kg"},
        {"name": "noise", "meaning": "motor whine"},
        {"name": "price", "unit": "$"},
    ]
    study = Study.create("bike", {**SPEC, "outcomes": outcomes})
    study.say("I can't carry it up the stairs")
    study.say("Did you see the match last night?")
    assert [(wish.target, wish.relation) for wish in study.wishes()] == [("weight", "less")]
    assert "changes nothing" in study.understood()["2"][0]


def test_a_remark_is_read_once_and_again_when_it_is_edited(study, monkeypatch):
    read, seen = Reader.read, []
    monkeypatch.setattr(
        Reader, "read", lambda self, text, *rest: seen.append(text) or read(self, text, *rest)
    )
    remark = study.say("Maximise the gian")
    first = ids(study.ranking())
    study.tell(first[0], {"gain": -500})
    assert ids(Study.open("test").ranking()) == [*first[1:], first[0]] and len(seen) == 1
    study.edit_remark(remark.id, "Minimise the gain")
    assert study.best().id == first[0] and len(seen) == 2


def test_a_correction_holds_until_the_person_speaks_again(study):
    study.say("cost under 20")
    study.set_wish("cost", "about", 25)
    assert [wish.relation for wish in study.wishes()] == ["about"]
    study.say("cost at least 10")
    assert [wish.relation for wish in study.wishes()] == ["at_least"]
    study.set_wish("cost", "about", 25)
    assert [wish.relation for wish in study.wishes()] == ["about"]


def test_it_asks_about_what_is_least_settled(study):
    study.say("The price is ruinous")
    confirm, unmentioned = study.questions()
    assert (confirm.kind, confirm.about, unmentioned.about) == ("confirm", "cost", "gain")
    study.answer(confirm, "Yes")
    study.answer(unmentioned, "the higher the better")
    assert [(w.target, w.relation, w.confirmed) for w in study.wishes()] == [
        ("gain", "more", True),
        ("cost", "less", True),
    ]
    while (question := study.questions()[0]).kind != "pair":
        study.answer(question, None)
    study.answer(question, f"trial {question.options[1]}")
    assert study.verdicts()[0].winner == question.options[1] and question not in study.questions()


def test_rejecting_a_guess_brings_back_what_it_displaced(study):
    study.say("Maximise the cost")
    study.say("The price is ruinous")
    assert [(wish.relation, wish.confirmed) for wish in study.wishes()] == [("less", False)]
    study.answer(study.questions()[0], "no")
    assert [(wish.relation, wish.confirmed) for wish in study.wishes()] == [("more", True)]


def test_a_verdict_in_words_counts_as_the_persons_own(study):
    study.say("More gain.")
    worst = study.ranking()[-1].id
    study.say(f"Trial {worst} is the best")
    assert study.best().id == worst


def test_prior_knowledge_steers_the_first_batch():
    spec = {
        "parameters": [{"name": "heat", "low": 0, "high": 300}, {"name": "time", "low": 0, "high": 9}],
        "outcomes": ["y"],
    }
    study = Study.create("prior", {**spec, "prior": "Heat around 180 usually works."}, judge="builtin-light")
    assert all(150 < trial.parameters["heat"] < 210 for trial in study.ask(4))


def test_without_its_models_it_reads_by_rule_and_says_so(monkeypatch):
    def offline(name, progress=None):
        raise ModelError("There is no network.")

    monkeypatch.setattr(hub, "on_disk", lambda name: None)
    monkeypatch.setattr(hub, "fetch", offline)
    study = Study.create("offline", {**SPEC, "goal": "Lower the cost."})
    study.import_trials(rows(5))
    with pytest.warns(UserWarning, match="rules alone. There is no network"):
        assert study.best().outcomes["cost"] == min(row["cost"] for row in rows(5))
