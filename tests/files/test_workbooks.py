import datetime
import io
import zipfile

import openpyxl
import pytest

from methodlab.backend.errors import InputError
from methodlab.backend.files import limits
from methodlab.backend.files.tables import read_table

ROWS = [["mix", "water"], ["A", 1.234], ["B", "2,5"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def edited(data, old, new):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out, "w") as target:
        assert any(old in source.read(member) for member in source.namelist())
        for member in source.namelist():
            target.writestr(member, source.read(member).replace(old, new))
    return out.getvalue()


def test_stored_numbers_ignore_the_decimal_mark_of_typed_ones():
    assert read_table(workbook(S=ROWS), name="misnamed.csv").numbers("water") == [1.234, 2.5]


def test_a_table_away_from_the_corner_keeps_its_row_numbers():
    rows = [["Title"], [], *([None, *row] for row in ROWS), [None, "Total", "=SUM(C4:C5)"]]
    table = read_table(workbook(S=rows), name="t.xlsx")
    assert (table.columns, len(table), table.where(1)) == (["mix", "water"], 2, "t.xlsx, row 5")


def test_choosing_a_sheet():
    data = workbook(Cover=[["Read me"], ["first"]], Mixes=ROWS, Costs=[["item", "price"], ["sand", 3]])
    assert read_table(data).sheets == ["Cover", "Mixes", "Costs"]
    assert read_table(data).where(0) == "the file, sheet 'Mixes', row 2"
    assert read_table(data, expect=["Price"]).sheet == "Costs"
    assert read_table(data, sheet="costs").numbers("price") == [3]
    with pytest.raises(InputError, match="no sheet 'Other'"):
        read_table(data, sheet="Other")


def test_dates_and_booleans_become_text():
    table = read_table(workbook(S=[["day", "ok"], [datetime.date(2024, 1, 31), True]]))
    assert table.texts("day") + table.texts("ok") == ["2024-01-31", "true"]


def test_a_formula_needs_its_stored_result():
    data = workbook(S=[*ROWS, ["C", "=1+2"]])
    with pytest.raises(InputError, match=r"row 4, column 'water': the formula '=1\+2' has no stored result"):
        read_table(data)
    assert read_table(edited(data, b"</f><v />", b"</f><v>3</v>")).numbers("water")[-1] == 3
    assert read_table(edited(data, b'r="B4"', b'r="B4" t="str"')).numbers("water")[-1] is None


def test_a_wrong_declared_size_loses_no_rows():
    assert len(read_table(edited(workbook(S=ROWS), b"A1:B3", b"A1:A1"))) == 2


def test_unusable_workbooks(monkeypatch):
    data = workbook(S=ROWS)
    for faulty, message in [
        (data[:500], "damaged"),
        (edited(data, b"</sheetData>", b""), "damaged"),
        (b"PK\x05\x06" + bytes(18), "zip archive"),
        (workbook(S=[]), "empty"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(faulty)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="1,000 bytes when unpacked"):
        read_table(data)
