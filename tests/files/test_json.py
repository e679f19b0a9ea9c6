import pandas as pd
import pytest

from methodlab.backend.errors import InputError
from methodlab.backend.files.tables import read_table, table_from_records

RECORDS = '[{"q": "a", "x": 1.234}, {"x": null, "q": "None"}]'
FRAME = pd.DataFrame({"q": ["a", "None"], "x": [1.234, None]})


def read(text, **options):
    return read_table(text.encode(), name="t.json", **options)


@pytest.mark.parametrize(
    "text",
    [
        RECORDS,
        f"\ufeff// exported\n{RECORDS}",
        f"```json\n{RECORDS}\n```",
        f'{{"version": 2, "tags": ["x"], "items": {RECORDS}}}',
        f'{{"result": {{"rows": {RECORDS}}}}}',
        '{"q": ["a", "None"], "x": ["1.234", NaN]}',
        '{"q": "a", "x": 1.234}\r\n\r\n{"q": "None"}\r\n',
        '[["q", "x"], ["a", 1.234], ["None", null]]',
        *(FRAME.to_json(orient=o) for o in ["columns", "split", "index", "table"]),
    ],
)
def test_layouts(text):
    table = read(text)
    assert (table.texts("q"), table.numbers("x")) == (["a", "None"], [1.234, None])


def test_a_list_of_texts_is_one_column():
    assert read('["a", "b"]').texts("value") == ["a", "b"]


def test_other_values_become_their_json_text():
    table = read('[{"ok": true, "turns": [{"role": "é"}], "id": 12345678901234567890, "n": 2.0}]')
    assert [table.texts(c)[0] for c in table.columns] == [
        "true",
        '[{"role": "é"}]',
        "12345678901234567890",
        "2",
    ]


def test_one_record_with_a_list_is_told_from_a_wrapper_by_the_expected_names():
    assert read('{"id": 1, "turns": [{"role": "user"}]}', expect=["turns"]).columns == ["id", "turns"]


def test_several_lists_are_sheets():
    table = read('{"train": [{"x": 1}], "test": [{"x": 2}]}', sheet="test")
    assert (table.sheets, table.numbers("x")) == (["train", "test"], [2])


def test_a_csv_header_in_brackets_is_not_json():
    assert read("[id],x\n1,2\n").columns == ["[id]", "x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"x": 1},]', "line 1, column 11: not valid JSON; there is a comma"),
        ('{"x": 1}\n{"x": ', "line 2.*ends too soon"),
        ('{"x": 1}\n\n{"x": "abc"}', "line 3, column 'x': 'abc' is not a number"),
        ('[{"x": 1}, {"x": Infinity}]', "record 2, column 'x': 'inf' is not a finite"),
        ('[{"x": true}]', "'true' is not a number"),
        ('[{"x": 1}, 5]', "record 2: expected an object"),
        ('[{"x": 1, "x": 2}]', "'x' twice"),
        ('{"x": [1], "y": [1, 2]}', "column 'y' has 2 values"),
        ('[{"x": ' + "9" * 400 + "}]", "not a finite number"),
        ('[{"x": ' + "9" * 5000 + "}]", "too many digits"),
        ('[{"x": ' + "[" * 40 + "]" * 40 + "}]", "nested deeper"),
        ("[" * 100_000, "nested deeper"),
        ("[]", "empty"),
        ("{}", "empty"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read(text).numbers("x")


@pytest.mark.parametrize(
    "records", [FRAME, FRAME.convert_dtypes(), FRAME.set_index("q"), FRAME.to_dict("records")]
)
def test_records_in_memory(records):
    table = table_from_records(records)
    assert (table.texts("q"), table.numbers("x")) == (["a", "None"], [1.234, None])
    assert table.where(1, "x") == "the table, row 2, column 'x'"


def test_records_are_never_taken_for_totals_and_may_be_none():
    assert len(table_from_records([{"a": "A", "x": 1}, {"a": "Total", "x": 1}])) == 2
    assert table_from_records(FRAME[:0]).numbers("x") == []
