import pytest

from methodlab.backend.errors import InputError
from methodlab.backend.files.numbers import parse_number
from methodlab.backend.files.tables import read_table


def column(*cells, separator="\t", other="1", **options):
    lines = [f"x{separator}other", *(f'"{cell}"{separator}"{other}"' for cell in cells)]
    return read_table("\n".join(lines).encode(), name="t.csv", **options)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 12 ", 12),
        ("1.5", 1.5),
        ("1,5", 1.5),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("1234,567", 1234.567),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("1’234.5", 1234.5),
        ("−3", -3),
        ("+.5", 0.5),
        ("1,5E-3", 0.0015),
        ("１２．５", 12.5),
    ],
)
def test_a_typed_number(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    "text", ["", "abc", "nan", "inf", "1e999", "1,234", "1_000", "10²", "1.2.3", "1 2", "12 kg", "5%", "0x10"]
)
def test_a_typed_value_that_is_not_one_finite_number(text):
    with pytest.raises(InputError):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [("12 kg", "kg", 12), ("5%", "%", 5), ("180 kg/m³", "kg/m3", 180), ("21", "1", 21), ("20 ℃", "°C", 20)],
)
def test_the_given_unit_may_follow(text, unit, value):
    assert parse_number(text, unit) == value


@pytest.mark.parametrize(("text", "unit"), [("12 kg", "g"), ("3 mPa", "MPa"), ("kg", "kg")])
def test_another_unit_is_refused(text, unit):
    with pytest.raises(InputError, match=f"not a number in {unit}"):
        parse_number(text, unit)


def test_missing_markers():
    assert column("1", "", "NA", "n/a", "NaN", "-", "#N/A").numbers("x") == [1, *[None] * 6]


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1,234", "2.5"], {}, [1234, 2.5]),
        (["1.234", "2,5"], {}, [1234, 2.5]),
        (["1,234", "2,5"], {"other": "0.5"}, [1.234, 2.5]),
        (["1,234"], {"other": "0,5"}, [1.234]),
        (["1,234"], {"other": "0.5"}, [1234]),
        (["1.234"], {"other": "0,5", "separator": ";"}, [1234]),
        (["1.234"], {}, [1.234]),
        (["1.234"], {"separator": ","}, [1.234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
    ],
)
def test_the_decimal_mark_comes_from_the_option_the_column_or_the_file(cells, options, values):
    assert column(*cells, **options).numbers("x") == values


@pytest.mark.parametrize(
    ("cell", "options"),
    [("1,234", {}), ("1.234", {"separator": ";"}), ("1.234", {"separator": ",", "other": "1,2"})],
)
def test_an_ambiguous_value_stops(cell, options):
    with pytest.raises(InputError, match=rf"t.csv, row 3, column 'x': '{cell}' is ambiguous.*decimal option"):
        column("7", cell, **options).numbers("x")


def test_the_odd_decimal_mark_in_a_column_is_named():
    with pytest.raises(InputError, match="row 3, column 'x': '2,5' does not have a decimal point"):
        column("1.5", "2,5", "3.5").numbers("x")


def test_how_commas_were_read_is_noted():
    assert column("1,5").notes == ["Read commas as decimal marks in 'x'."]


@pytest.mark.parametrize("typo", ["1O", "inf", "#DIV/0!", "approx. 3"])
def test_a_typo_leaves_the_column_numeric_and_is_named(typo):
    table = column("1", typo, "3")
    assert table.is_numeric("x")
    with pytest.raises(InputError, match=f"t.csv, row 3, column 'x': '{typo}' is not a"):
        table.numbers("x")


@pytest.mark.parametrize("cells", [["a", "b", "3"], ["None", "NA"], ["1", "2", "3", "low", "high"]])
def test_text_columns_are_not_numeric(cells):
    assert not column(*cells).is_numeric("x")


def test_cells_may_repeat_the_unit_of_the_header():
    table = read_table(b"m (kg),v\n1 kg,2 L\n3,4 L\n")
    assert table.numbers("m") == [1, 3]
    assert table.numbers("v", "L") == [2, 4]


def test_a_unit_that_the_header_lacks_is_pointed_out():
    table = column("$5", "-$1,200.50")
    assert not table.is_numeric("x")
    assert "end its header with ($)" in table.notes[0]
    assert table.numbers("x", "$") == [5, -1200.5]
