import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab import InputError
from methodlab.backend.methods.dove import chat_extractor, example, writing
from methodlab.backend.methods.dove.corpus import Text, open_table, texts_of
from methodlab.backend.methods.dove.countries import located
from methodlab.backend.methods.dove.language import Mask, is_english
from methodlab.backend.methods.dove.settings import Score
from methodlab.backend.texts import sentences


def read(content, reference=True, **columns):
    notes = []
    return texts_of(
        open_table(content.encode(), reference, "talks.csv"), reference, columns, notes.append
    ), notes


@pytest.mark.parametrize(
    "text, parts",
    [
        ('Dr. Ng of the U.S. Navy said "Go." We went!\nIt was 3.5 km.', 3),
        ("家庭最重要。「孝顺父母！」我们要努力工作", 3),
        ("My values:\n- honesty\n- thrift\n\nand that is all", 4),
        ("A line that was\nwrapped by hand", 1),
        ("... 123 !!!", 0),
    ],
)
def test_sentences(text, parts):
    assert len(sentences(text)) == parts


@given(
    st.lists(st.sampled_from(["word", " ", ". ", "\n\n", "家。", "É", "x" * 300, ", "]), max_size=40).map(
        "".join
    )
)
def test_cutting_loses_no_letter_and_leaves_no_long_piece(text):
    pieces = sentences(text)
    assert list(filter(str.isalpha, "".join(pieces))) == list(filter(str.isalpha, text))
    assert all(len(piece) <= 500 for piece in pieces) and "".join(chat_extractor.pieces(text * 9)) == text * 9


@pytest.mark.parametrize(
    "text, masked",
    [
        ("The Republic of Korea's Japanese friends", "the country's friends"),
        ("Nigerians and the United States help Latin America.", "people and the country help the region."),
        ("Green china for us in the United Nations", "Green china for us in the United Nations"),
        ("Hill folk trust women.", "the group trust women."),
    ],
)
def test_names_are_masked_and_other_words_are_not(text, masked):
    assert Mask(["Hill folk", "women"])(text) == masked


@pytest.mark.parametrize(
    "text, english",
    [
        ("Family first.", True),
        ("The café in São Paulo is where we learned 仁.", True),
        ("Wir müssen die Freiheit und das Recht schützen.", False),
        ("La familia es lo más importante para nosotros.", False),
        ("Nous devons protéger la nature pour les enfants.", False),
        ("Семья важнее всего.", False),
        ("家族が一番大切です。", False),
        ("الأسرة هي الأهم", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) == english


def test_countries_are_found_by_name_or_code_but_not_among_other_places():
    assert len(located(["USA", "the Netherlands", "KR", "Cote d'Ivoire", "Singapore", "Mars"])) == 5
    assert located(["Georgia", "Texas", "Ohio"]) == {}


def test_columns_are_found_labels_take_one_spelling_and_empty_rows_are_reported():
    texts, notes = read(
        "Response;COUNTRY;Author\nBe kind.;Peru;a\nBe bold.; ｐeru. ;b\n;Peru;c\nSo.;;d\nYes.;Peru;e"
    )
    assert [(text.name, text.unit) for text in texts] == [("Peru", "a"), ("Peru", "b"), ("Peru", "e")]
    assert "1 row with an empty text" in notes[0] and "row 4" in notes[0] and "no 'COUNTRY'" in notes[1]


def test_columns_can_be_named_and_candidates_need_no_source():
    assert read("a,b,author\nBe kind.,x,y", text="a", group="b", unit="")[0] == [Text("Be kind.", "x", True)]
    assert read("text,primed\nBe kind.,Peru", reference=False)[0][0].name == "talks as Peru"


@pytest.mark.parametrize(
    "content, cause",
    [
        ("words,culture\nBe kind.,x", "no column 'text'"),
        ("text,year\nBe kind.,1", "no column 'culture'"),
        ("text,culture\n,x\n  ,y", "every row has an empty text"),
        (f"text,culture\nBe kind.,{'long ' * 40}", "too long for a group's name"),
    ],
)
def test_an_unusable_table_names_its_fault(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_models_get_the_references_mix_of_topics():
    references = [Text("t", "x", True, topic) for topic in "abbb" * 10]
    assert "".join(writing.topics_for(references, Score(texts_per_model=8))) == "aabbbbbb"


def test_the_example_is_the_same_each_time_and_its_recorded_texts_are_primed_with_its_communities():
    assert example.references() == example.references()
    assert {text.primed for text in example.candidates()} == {
        "",
        *(text.name for text in example.references()),
    }
