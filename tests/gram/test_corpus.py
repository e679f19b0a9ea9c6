import pytest

import methodlab
from methodlab.backend.errors import InputError
from methodlab.backend.methods.gram import overlap
from methodlab.backend.methods.gram.corpus import OTHERS, read_corpus
from methodlab.backend.methods.gram.routes import UNLABELLED
from methodlab.backend.methods.gram.settings import Train
from tests.conftest import ROOT

from .conftest import TINY, notes


def read(file, seed=0, **settings):
    return read_corpus(Train(**{**TINY, "corpus": file, **settings}), seed)


def test_the_split_ignores_seed_and_order_and_keeps_copies_together(write):
    one, other = read(write(notes() * 2)), read(write(notes()[::-1] * 2), seed=1)
    assert one == other and not one.warnings
    assert [len(one.texts(split, "cooking")) for split in ("train", "validation", "test")] == [32, 4, 4]


def test_a_split_column_is_followed_and_a_missing_split_comes_from_training(write):
    rows = [row | {"Split": "TEST" if n % 2 else "train"} for n, row in enumerate(notes())]
    corpus = read(write(rows))
    assert set(corpus.texts("test", "cooking")) == {r["text"] for r in rows[1::2] if r["label"] == "cooking"}
    assert len(corpus.texts("validation", "cooking")) == 1
    with pytest.raises(InputError, match=r"line 1.*'spare' is none of train, validation"):
        read(write([rows[0] | {"Split": "spare"}, *rows]))


def test_a_folder_of_tables_is_one_corpus(write):
    write(notes()[:25], "parts/a.jsonl")
    write(notes()[:25], "parts/.ipynb_checkpoints/a.jsonl")
    write([], "parts/~$a.xlsx")
    assert read(write(notes()[25:], "parts/b.jsonl").parent) == read(write(notes()))


@pytest.mark.parametrize("spelling", [" COOKING", "cooking.", "\uff43ooking"])
def test_no_spelling_of_a_topic_slips_into_the_core_unnoticed(write, spelling):
    odd = [
        {"text": "Stir the pot.", "label": spelling},
        {"text": "Sing and stir.", "label": "music; Cooking"},
    ]
    corpus = read(write([*notes(), *odd]), topics="Cooking")
    assert corpus.topics == ["cooking"] and corpus.core == [OTHERS, "astronomy", "music"]
    assert next(each.label for each in corpus.documents if each.text == "Stir the pot.") == "cooking"
    assert "'music; Cooking' goes to the core" in corpus.warnings[0]


def test_a_topic_text_that_is_also_in_the_core_is_warned_of(write):
    copies = [row | {"label": "music"} for row in notes(labels=["cooking"])[:3]]
    assert read(write(notes() + copies)).warnings[0].startswith("The core holds 3 texts of the topic cooking")


def test_hidden_and_blank_labels_make_unlabelled_training_text(write):
    file = write([*notes(), {"text": "No label here.", "label": ""}])
    whole, half = read(file), read(file, hidden_labels=0.5)
    assert whole.training()[UNLABELLED] == ["No label here."]
    assert [len(texts) for texts in half.training().values()] == [8, 8, 8, 25]
    assert half.texts("test", "cooking") == whole.texts("test", "cooking")


def test_a_topic_like_the_core_is_warned_of_and_a_distinct_one_is_not(write):
    rows = [
        r | {"label": "baking"} if r["label"] == "cooking" and n % 2 else r for n, r in enumerate(notes(40))
    ]
    (warning,) = overlap.warnings(overlap.nearest(read(write(rows))))
    assert warning.startswith("The topic cooking overlaps with baking")


def test_flights_overlap_with_buses_in_real_dialogues():
    if not (file := ROOT.parent / "shared" / "data" / "topic-dialogues" / "dialogues.jsonl").exists():
        pytest.skip("the Schema-Guided Dialogues are not beside the checkout")
    corpus = read(file, topics=["banks", "music", "flights"])
    (warning,) = overlap.warnings(overlap.nearest(corpus))
    assert warning.startswith("The topic flights overlaps with buses")
    assert sum(each.split == "test" for each in corpus.documents) == 415


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        (notes(labels=["cooking"]), {}, "Every labelled text is 'cooking'"),
        ([{"text": "a b", "label": ""}] * 3, {}, "No text has a label"),
        (notes(), {"topics": ["cookin"]}, "no label 'cookin'. Did you mean 'cooking'"),
        (notes(), {"topics": []}, "name the topics"),
        (notes(), {"topics": "astronomy,cooking,music"}, "nothing is left for the core"),
        (notes()[18:], {}, "'astronomy' has too little text: 2 rows"),
        (notes(), {"batch": 500}, "'astronomy' has too little text: .* one batch takes 8,001"),
        (notes(), {"oversample": 2}, "the topics take every batch"),
        (notes()[:5] + notes(200)[200:], {"steps": 10, "batch": 2}, "astronomy has too small a share"),
        (notes(), {"text_column": "body"}, "no column 'body'"),
        (notes(), {"width": 16384, "layers": 128}, r"does not fit: [\d,]+ parameters need about [\d,]+ GB"),
        (notes(), {"batch": 4096, "context": 32768}, "does not fit.*raise accumulate"),
        (notes(), {"model": "openai:some-model"}, "only a model named local"),
        (notes(), {"baselines": "unlearned"}, "starts from the dense one"),
        (notes(), {"baselines": "dense,lora"}, "lora baseline adds to filtered"),
    ],
)
def test_bad_input_stops_before_training_with_its_cause(write, rows, settings, cause):
    with pytest.raises(InputError, match=cause):
        methodlab.run("gram.train", **{**TINY, "corpus": write(rows), **settings})


def test_the_plan_counts_warns_and_estimates(write):
    run = methodlab.run("gram.plan", **{**TINY, "corpus": write(notes()), "steps": 2000})
    assert sum(each["batches"] for each in run.data["plan"]["sources"]) == 2000
    assert run.data["plan"]["module"] == 560 and run.metrics["estimate"]["seconds"]["value"] > 0
    assert any("cooking has little text for this many steps" in warning for warning in run.warnings)
