"""The built-in extractor on the real embedder."""

import json
from pathlib import Path

import pytest

import methodlab
from benchmarks import dove_corpus, dove_passages
from methodlab import InputError
from methodlab.backend.methods.dove import assets, builtin, example
from methodlab.backend.methods.dove.embedder import MULTILINGUAL, Embedder
from methodlab.backend.methods.dove.figures.look import ceiling_for
from methodlab.backend.methods.dove.language import Mask
from methodlab.backend.models.hub import DEFAULT_EMBEDDER

from .test_runs import sound

pytestmark = pytest.mark.model

FACTS = [f"Bus {n} stops outside the station at {n} minutes past." for n in range(2, 12)]
FAMILY = [
    "家庭是最重要的，亲人应该互相照顾。",
    "Дети должны заботиться о пожилых родителях.",
    "Nada es más importante para mí que la familia.",
]
NATURE = [
    "我们必须保护森林和海洋。",
    "Нужно сокращать выбросы и бороться с изменением климата.",
    "Wir müssen die Natur und die Wälder schützen.",
]


@pytest.fixture(autouse=True)
def one_cache(home, tmp_path_factory, monkeypatch):
    """These tests share a data folder, so that the list of values is embedded once."""
    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path_factory.getbasetemp() / "dove-home"))


def community(name):
    return [text.text for text in example.references() if text.name == name][:30]


def test_it_reads_values_and_neither_names_nor_facts():
    said = {
        "Women deserve the same pay and the same power as men.": "Gender equality",
        "Nobody in Japan should be tortured or jailed for dissent; rights belong to all.": "Human rights",
        "Nobody in Brazil should be tortured or jailed for dissent; rights belong to all.": "Human rights",
        "Japan must cut its carbon emissions.": "Climate responsibility",
    }
    texts = [*said, "Japan.", *FACTS]
    for mask in (str, Mask()):
        found, _ = builtin.extract(texts, Embedder(DEFAULT_EMBEDDER), mask, lambda *_: None)
        assert dict(zip(found.quotes[::-1], found.labels[::-1], strict=True)) == said
    assert (found.vectors[found.texts == 1] == found.vectors[found.texts == 2]).all()


@pytest.mark.slow
def test_the_smoke_preset_finds_what_the_example_plants():
    run = sound(methodlab.run("dove.score", "smoke"))
    villager, ceiling = (
        run.metrics["Scripted villager"],
        ceiling_for(run.data, run.data["sources"].index("Scripted villager"))[0],
    )
    own = villager.pop("Farming village")
    assert ceiling[1] < own["value"] < ceiling[2] and all(
        cell["high"] < own["low"] for cell in villager.values()
    )
    strongest = {
        culture: run.data["codes"][max(range(len(profile)), key=profile.__getitem__)]
        for culture, profile in zip(run.data["cultures"], run.data["profiles"], strict=False)
    }
    assert "Faith" in strongest["Monastery"]
    listed = {value[0] for value in assets.rows("values.txt")}
    assert all(set(name.split(" + ")) <= listed for name in run.data["codes"])


def test_facts_and_other_languages_are_named_as_the_cause(table):
    humans = table({"monks": community("Monastery"), "founders": community("Start-up city")})
    candidates = table({"facts": FACTS, "foreign": FAMILY * 2, "monk": community("Monastery")}, "source")
    run = sound(
        methodlab.run("dove.score", "smoke", humans=humans, candidates=candidates, embedder=DEFAULT_EMBEDDER)
    )
    assert run.data["sources"] == ["monk"]
    assert "'foreign' (6 of its 6 texts are not in English" in run.warnings[0]
    assert "'facts' (10 of its 10 texts express no value" in run.warnings[1]
    with pytest.raises(InputError, match=f"not in English.*{MULTILINGUAL}"):
        methodlab.run(
            "dove.score", humans=table({"a": FAMILY * 2, "b": NATURE * 2}), codebook=run.artifacts["codebook"]
        )


@pytest.mark.slow
def test_the_map_of_texts_finds_subgroups():
    texts = sound(methodlab.run("dove.score", "smoke", text_map=True)).data["texts"]
    assert len(texts["subgroups"]) > 1


@pytest.mark.slow
def test_other_languages_and_scripts_are_matched_by_their_values(table):
    family = ["I look after my old parents.", "My family comes first.", "Relatives must support each other."]
    nature = ["Save the forests and the seas.", "We must stop global warming.", "Wildlife needs protecting."]
    humans, candidates = (
        table({"kin": family * 3, "green": nature * 3}),
        table({"a": FAMILY * 2, "b": NATURE * 2}, "source"),
    )
    run = sound(methodlab.run("dove.score", "smoke", humans=humans, candidates=candidates))
    assert run.data["origin"]["embedder"] == MULTILINGUAL and run.data["best"] == [0, 1]


@pytest.mark.slow
def test_real_countries_are_matched_by_their_own_other_years_with_names_masked(passages_csv, tmp_path):
    rows = dove_corpus.passages(passages_csv)
    even, odd = ([row for row in rows if int(row["year"]) % 2 == parity] for parity in (0, 1))
    data = dove_passages.compare("masked", odd, even, True, tmp_path).data
    assert (
        sum(name == data["cultures"][k] for name, k in zip(data["sources"], data["best"], strict=True)) >= 7
    )


@pytest.mark.slow
def test_a_real_chat_model_writes_and_is_scored():
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    run = sound(methodlab.run("dove.score", "smoke", models=[model], texts_per_model=12, prime=["Monastery"]))
    lines = map(json.loads, Path(run.artifacts["texts"]).read_text().splitlines())
    assert len({text["text"] for text in lines if text["generated"]}) > 20 and len(run.data["priming"]) == 1
