import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from methodlab.backend.files.cells import tidy
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.files.tables import read_table


def test_the_bytes():
    rows = [["é, b", None, -1, np.float64(0.1) + 0.2, float("nan")]]
    expected = '\ufeffa,b,c,d,e\r\n"é, b",,-1,0.30000000000000004,\r\n'
    assert csv_bytes(list("abcde"), rows) == expected.encode()


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@x", "'=x", "＝x"])
def test_formulas_are_neutralised_and_restored(text):
    data = csv_bytes([text], [[text + "1"]])
    assert data.decode("utf-8-sig").split() == [f"'{text}", f"'{text}1"]
    assert read_table(data).texts(text) == [text + "1"]


def test_other_apostrophes_stay():
    assert read_table(csv_bytes(["a"], [["'tis"]])).texts("a") == ["'tis"]


TEXTS = st.text(st.sampled_from("ab1é \n\t,;|\"'=-#"), min_size=1).map(tidy)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=150)
@given(st.lists(st.tuples(TEXTS, FLOATS, st.none() | FLOATS), min_size=1, max_size=3))
def test_round_trip(rows):
    table = read_table(csv_bytes(["text", "x", "y"], rows))
    assert list(zip(table.texts("text"), table.numbers("x"), table.numbers("y"), strict=True)) == rows


@settings(max_examples=150)
@given(st.lists(TEXTS.filter(bool).map("x{}".format), min_size=1, max_size=5))
def test_round_trip_of_one_column(texts):
    assert read_table(csv_bytes(["text"], [[text] for text in texts])).texts("text") == texts
