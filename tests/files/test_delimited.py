import pytest

from methodlab.backend.errors import InputError
from methodlab.backend.files.tables import read_table

CLEAN = "mix,water,slump\nBéton,180,2.5\nB,190,4\nC,205,7.25\n"
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)


def read(text, **options):
    return read_table(text.encode() if isinstance(text, str) else text, name="t.csv", **options)


def assert_clean(table):
    assert table.columns == ["mix", "water", "slump"]
    assert table.texts("mix") == ["Béton", "B", "C"]
    assert table.numbers("water") == [180, 190, 205]
    assert table.numbers("slump") == [2.5, 4, 7.25]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        *(CLEAN.replace(",", separator) for separator in [";", "\t", "|", ", ", " ; "]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", "\r\r\n", "\n\n", ",\n", "\n , ,\n"]),
        *(CLEAN.encode(e) for e in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]),
        CLEAN.replace(",", ",,"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("180", "\u00a0180\u00a0"),
        CLEAN.replace("Béton,", '"Béton" ,'),
        "sep=^\n" + CLEAN.replace(",", "^"),
        f"```csv\n{CLEAN}```\n",
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        "# " + CLEAN,
    ],
)
def test_other_spellings_need_no_note(text):
    table = read(text)
    assert_clean(table)
    assert table.notes == []


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN.encode("cp1252"), "cp1252"),
        (CLEAN.replace(",", ";").replace(".", ","), "decimal marks"),
        ("Slump tests\n" + CLEAN, "row 1 ('Slump tests')"),
        ("Slump tests,,\n,,\n" + CLEAN, "Slump tests"),
        ("Slump tests, March\n\n" + CLEAN.replace(",", ";"), "March"),
        ("# by lab 2, bench 4, room 7\n# second try\n" + CLEAN, "second try"),
        ("Operator,Ann\nSamples,3\n" + CLEAN, "Operator"),
        (",Input,\n" + CLEAN, "Input"),
        ("Name,Measured,Measured\n" + CLEAN, "Measured"),
        (HEADER + ",kg/m³,cm\n" + BODY, "as the units"),
        (HEADER + "[-],[buckets],[hands]\n" + BODY, "as the units"),
        (HEADER + ROWS[0] + "\ufeff" + HEADER + ROWS[1] + ROWS[2], "repeated header: row 3"),
        (HEADER + ROWS[0] + "# new bag\n" + ROWS[1] + ROWS[2], "comment: row 3"),
        (CLEAN + "Total,575,13.75\n", "total: row 5"),
        (CLEAN + "Mean,191.7,4.58\nMax,205,7.25\n", "summary: row 5"),
        (CLEAN + ",575,13.75\n", "summary: row 5"),
        (CLEAN + "Source: our lab,,\n", "footer: row 5"),
        (CLEAN + "\nAll values were measured twice\nAsk Ann\n", "footer: row 6"),
        (",mix,water,slump\n" + "".join(f"{i},{row}" for i, row in enumerate(ROWS)), "numbers the rows"),
        (
            "|mix|water|slump|\n|---|---|---|\n" + BODY.replace(",", "|").join("||").replace("\n", "|\n|"),
            "row 2",
        ),
    ],
)
def test_what_is_skipped_or_assumed_is_noted(text, note):
    table = read(text)
    assert_clean(table)
    assert note in " ".join(table.notes)


@pytest.mark.parametrize("name", ["Total nitrogen", "Max", "mean", "#4", "#ff0000", "Notes", "m"])
@pytest.mark.parametrize("position", [0, 1, 3])
def test_data_that_resembles_an_extra_row_is_kept(name, position):
    table = read(HEADER + "".join([*ROWS[:position], f"{name},150,3\n", *ROWS[position:]]))
    assert len(table) == 4
    assert table.texts("mix")[position] == name


@pytest.mark.parametrize("row", ["Mix with fly ash,,", "D", "\nD,,", "D,n/a,n/a", "D,failed,", "# Heading,,"])
def test_a_last_run_without_results_is_kept(row):
    assert len(read(CLEAN + row)) == 4


def test_a_typo_in_the_first_row_is_not_taken_for_units_or_a_header():
    with pytest.raises(InputError, match="row 2, column 'y': 'abc'"):
        read("name,y\nA,abc\nB,2\nC,3\n").numbers("y")


@pytest.mark.parametrize("row", ["D,575,13.75", "D,575,", ",575,"])
def test_a_possible_summary_is_kept_with_a_note(row):
    table = read(CLEAN + row)
    assert len(table) == 4
    assert "may be a summary: row 5" in table.notes[0]


def test_numbers_without_a_header_lose_no_row():
    table = read("1,2\n3,4\n")
    assert table.numbers("Column 1") == [1, 3]
    assert "no header" in table.notes[0]


def test_numbers_separated_by_spaces():
    table = read("# t x\n0.0  1.5\n0.1 -2\n")
    assert (table.columns, table.numbers("x")) == (["t", "x"], [1.5, -2])


@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, world", "Hi, there", "One, two"],
        ["What is 2,3?", "plain", "more"],
        ["a; b", "c | d", "e, f, g"],
        ['"Hamlet" is by whom?', "plain"],
        ["plain", "# Heading", "Total", "Source: me"],
        ["1,5", "2,5", "3"],
    ],
)
@pytest.mark.parametrize("expect", [(), ["prompt"]])
def test_one_column_typed_without_quotes(lines, expect):
    table = read("\n".join(["prompt", *lines]), expect=expect)
    assert (table.columns, table.texts("prompt")) == (["prompt"], lines)


def test_a_list_of_sentences_without_a_header_loses_none():
    lines = ["Hello, how are you?", "Explain tides."]
    assert read("\n".join(lines)).texts("Column 1") == lines
    assert "If it is data" in read("cats\ndogs\n", expect=["prompt"]).notes[0]


@pytest.mark.parametrize("text", ["March report\n\nprompt\nhi\nho\n", "prompt\n\nhi\nho\n"])
def test_a_blank_row_at_the_top_of_one_column(text):
    assert read(text).texts("prompt") == ["hi", "ho"]


def test_a_long_cell_with_line_breaks():
    passage = "a; b; c\n\n# d, e\n" * 20_000 + "end"
    table = read(f'id,text\n1,"{passage}"\n2,short\n')
    assert table.texts("text") == [passage, "short"]
    assert table.where(1, "TEXT") == "t.csv, row 3 (line 60003), column 'text'"


def test_a_tsv_whose_quotes_are_text():
    assert read('q\ta\n"Hamlet" is by\tShakespeare\n').texts("q") == ['"Hamlet" is by']


@pytest.mark.parametrize("text", ["My prompts\n\nprompt\nhi\n", "by,Ann\nfor,Bo\nprompt,answer\nhi,yes\n"])
def test_expected_names_find_the_header_of_a_text_table(text):
    assert read(text, expect=["Prompt", "answer"]).texts("prompt") == ["hi"]


def test_a_value_equal_to_an_expected_name_is_not_the_header():
    assert read("text,kind\nhi,answer\nho,other\n", expect=["answer"]).columns == ["text", "kind"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Прочность бетона на сжатие"),
        ("cp932", "コンクリートの圧縮強度を測定した"),
        ("cp1252", "€5 “größer”"),
    ],
)
def test_regional_encodings(encoding, text):
    assert read(f"id,text\n1,{text}\n".encode(encoding)).texts("text") == [text]


def test_a_short_row_is_filled_with_blanks():
    table = read("a,b,c\n1,2,3\n4,5\n")
    assert table.numbers("c") == [3, None]
    assert "row 3" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "D,200,3,5\n", "row 5, column 4: '5' lies beyond the 3 columns"),
        ("q,a\nhi,x, y, z\nho,u, v, w\n", "row 2, column 4"),
        ('q,a\n"open,1\nnext,2\n', "row 2: a quotation mark"),
        ('q\n"two\nlines"\n"open\n', r"row 3 \(line 4\): a quotation mark"),
        (HEADER, "no rows of data"),
        ("é,ü\nà,1\n".encode() + b"\xe9,2\n", "line 3: the text is damaged"),
    ],
)
def test_refusals_name_the_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
