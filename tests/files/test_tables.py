import contextlib
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from methodlab.backend.errors import InputError
from methodlab.backend.files import limits
from methodlab.backend.files.tables import read_table, split_header


def with_header(header):
    return read_table(f"{header}\n{','.join('7' for _ in header.split(','))}\n".encode(), name="t.csv")


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("SLUMP(cm)", ("SLUMP", "cm")),
        ("Compressive Strength (28-day)(Mpa)", ("Compressive Strength (28-day)", "Mpa")),
        ("t [s]", ("t", "s")),
        ("k (W/(m K))", ("k", "W/(m K)")),
        ("温度（℃）", ("温度", "℃")),
        (" plain ", ("plain", "")),
        ("(all)", ("(all)", "")),
        ("odd)", ("odd)", "")),
    ],
)
def test_split_header(header, parts):
    assert split_header(header) == parts


@pytest.mark.parametrize(
    ("header", "names", "found"),
    [
        ("x,X", ["X"], "X"),
        ("Fly ash,b", ["FLY_ASH"], "Fly ash"),
        ("Café,b", ["cafe\u0301"], "Café"),
        ("Water (kg/m3),b", ["water"], "Water (kg/m3)"),
        ("Water (kg),WATER", ["water"], "WATER"),
        ("a,b", ["c", "B", "a"], "b"),
        ("Water (kg),b", ["Water (g)"], None),
        ("x,x", ["x #2"], "x #2"),
        ("a,,c", ["column 2"], "Column 2"),
    ],
)
def test_find(header, names, found):
    assert with_header(header).find(*names) == found


@pytest.mark.parametrize("header", ["m,m", "m (g),m (kg)", "M_,M"])
def test_columns_that_match_equally_are_refused(header):
    with pytest.raises(InputError, match="more than one column could be 'm'"):
        with_header(header).find("m")


def test_a_missing_column_is_named_beside_those_present():
    with pytest.raises(InputError, match=r"t\.csv has no column 'x' or 'y'\. Its columns are: 'a', 'b'"):
        with_header("a,b").require("x", "y")


def test_only_a_blank_is_a_missing_text():
    assert read_table(b"id,k\n1,None\n2,NA\n3,\n4,007\n").texts("k") == ["None", "NA", None, "007"]


def test_a_row_of_units_gives_the_unit():
    assert read_table(b"t,x\ns,mm\n1,2\n").unit("x") == "mm"


def test_a_preview_shows_a_typo_as_written():
    frame = read_table(b"n;x;y\n1;1,5;1\n2;2;2\n3;4;3o\n").frame()
    assert frame.to_dict("list") == {"n": [1, 2, 3], "x": [1.5, 2, 4], "y": ["1", "2", "3o"]}


def test_the_concrete_table(concrete_csv):
    table = read_table(concrete_csv)
    assert (len(table), len(table.columns), table.notes) == (103, 11, [])
    assert table.find("slump") == "SLUMP(cm)"
    assert all(None not in table.numbers(column) for column in table.columns)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n,,\n", "empty"),
        (bytes(range(256)), "binary"),
        (bytes(100), "binary"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"\.xls"),
        (b"%PDF-1.7", "PDF"),
        (b"<!DOCTYPE html>\n<p>Sign in</p>", "web page"),
    ],
)
def test_files_that_are_not_tables(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data)


def test_paths(tmp_path):
    (tmp_path / "t.xlsx").write_text("a\n1\n")
    assert read_table(str(tmp_path / "t.xlsx")).where(0) == "t.xlsx, row 2"
    for path, message in [
        (tmp_path / "gone.csv", "no file"),
        (tmp_path, "folder"),
        ("a\0b", "cannot be read"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(path)


@pytest.mark.parametrize("data", [b"a,b,c\n1,2,3\n4,5,6\n7,8,9\n", b'{"a":[1,4,7],"b":[2,5,8],"c":[3,6,9]}'])
@pytest.mark.parametrize("what", ["bytes", "rows", "columns", "cells"])
def test_limits(monkeypatch, data, what):
    monkeypatch.setattr(limits, f"MAX_{what.upper()}", 2)
    with pytest.raises(InputError, match=f"limit of 2 {what}"):
        read_table(data)


def test_heavy_libraries_load_only_when_needed():
    code = (
        "import sys; from methodlab.backend.files.tables import read_table; read_table(b'a\\n1');"
        "assert not {'pandas', 'openpyxl', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


PIECES = [
    *',,,;\t\n\n\n""# []{}:\'.-é\0',
    "a",
    "b",
    "1",
    "2,5",
    "kg",
    "Total",
    "mean",
    "1e999",
    "null",
    '"a":',
]


@settings(max_examples=300)
@given(
    st.binary() | st.lists(st.sampled_from(PIECES), min_size=4).map("".join).map(str.encode), st.booleans()
)
def test_any_bytes_give_a_table_or_an_input_error(data, expecting):
    with contextlib.suppress(InputError):
        table = read_table(data, expect=["a"] if expecting else [])
        assert isinstance(table.notes, list)
        assert table.frame().shape == (len(table), len(table.columns))
