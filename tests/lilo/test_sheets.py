import csv

import pandas as pd
import pytest

from methodlab import InputError, Study
from methodlab.backend.files.tables import read_table, table_from_records
from methodlab.backend.methods.lilo import guessing

from .conftest import SPEC, rows


def filled(study, path, change):
    """The run sheet after `change` has edited its rows, saved as a German spreadsheet would."""
    with study.run_sheet(path).open(encoding="utf-8-sig") as file:
        lines = list(csv.DictReader(file))
    change(lines)
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, lines[0], delimiter=";")
        writer.writeheader()
        writer.writerows({key: value.replace(".", ",") for key, value in line.items()} for line in lines)
    return path


def test_a_run_sheet_imports_by_id_and_only_once(study, tmp_path):
    first, second, third = study.ask(3)

    def bench(lines):
        lines[0] |= {"gain (kg)": "1.5", "cost (€)": "2", "a": "9.25", "trial_note": "ran hot"}
        lines[1] |= {"trial_status": "Failed"}
        lines.reverse()

    sheet = filled(study, tmp_path / "sheet.csv", bench)
    assert str(study.import_trials(sheet)) == "2 trials updated, 1 trial already there"
    done = study.trial(first.id)
    assert (done.outcomes, done.parameters["a"], done.note) == ({"gain": 1.5, "cost": 2}, 9.25, "ran hot")
    assert [study.trial(t.id).status for t in (second, third)] == ["failed", "pending"]
    before = study.history()
    assert str(study.import_trials(sheet)) == "3 trials already there" and study.history() == before


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"trial_id": "77"}, "row 3, column 'trial_id'.*no trial '77'"),
        ({"trial_id": "13"}, "twice"),
        ({"gain (kg)": "lots"}, r"row 3, column 'gain \(kg\)'.*lots"),
        ({"trial_status": "meh"}, "no status"),
    ],
)
def test_one_bad_row_stops_the_whole_sheet(study, tmp_path, cells, cause):
    study.ask(2)

    def bench(lines):
        lines[0]["gain (kg)"] = "1"
        lines[1] |= cells

    with pytest.raises(InputError, match=cause):
        study.import_trials(filled(study, tmp_path / "sheet.csv", bench))
    assert study.trial(13).status == "pending"


def test_a_grown_table_adds_only_its_new_rows_and_keeps_true_repeats(study):
    result = study.import_trials(pd.DataFrame([*rows(14), rows(1)[0]]))
    assert (len(result.added), len(result.unchanged)) == (3, 12)


def test_results_without_ids_complete_the_pending_trial_with_those_settings(study):
    trial = study.ask(1)[0]
    assert study.import_trials([{**trial.parameters, "gain": 1, "cost": 2}]).updated == [trial.id]


def test_an_untidy_table_reads_like_a_clean_one():
    spec = {**SPEC, "outcomes": [{"name": "gain", "column": "Net mass"}, "cost"]}
    clean, untidy = Study.create("clean", spec), Study.create("untidy", spec)
    clean.import_trials(b"a,b,Net mass,cost\n1.5,2,30,4\n2,3.25,40,\n")
    untidy.import_trials(
        (
            "Lab book, März\r\n\r\nWho;COST;;B ;A;net "
            "MASS\r\nx;4;;2;1,5;30\r\n\r\ny;n/a;;3,25;2;40\r\nz;-;;-;-;-\r\n"
        ).encode("cp1252")
    )
    assert untidy.trials() == clean.trials() and clean.trial(2).status == "partial"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"a,gain,cost\n1,2,3\n", "no column 'b'"),
        (b"a,b,gain\n1,2,3\n", "no column 'cost'"),
        (b"a,b,gain,cost\n1,2,3,4\n1,,3,4\n", "row 3, column 'b' is empty"),
    ],
)
def test_a_missing_column_or_setting_is_named(study, table, cause):
    with pytest.raises(InputError, match=cause):
        study.import_trials(table)
    assert len(study.trials()) == 12


def test_a_column_in_another_unit_is_converted(study):
    result = study.import_trials(b"a,b,gain (g),cost\n1,2,2500,4\n")
    assert study.trial(13).outcomes["gain"] == 2.5 and "from g to kg" in result.notes[0]


def test_an_outcome_can_be_declared_absent(study):
    assert study.import_trials(b"a,b,gain\n1,2,3\n", columns={"cost": None}).added == ["13"]


def test_an_export_imports_into_a_new_study_and_runs_no_formula(study, tmp_path):
    study.tell(1, note="=1+1")
    study.fail(2)
    exported = study.export(tmp_path / "all.csv")
    assert ",'=1+1," in exported.read_text("utf-8-sig")
    copy = Study.create("copy", SPEC)
    copy.import_trials(exported)

    def essence(each):
        return sorted((sorted(t.values.items()), t.note, t.status) for t in each.trials())

    assert essence(copy) == essence(study)
    assert guessing.roles(read_table(exported), ["gain", "cost"])[0] == ["a", "b"]


def test_a_setup_is_guessed_from_a_table():
    table = table_from_records(
        {
            "Run": i + 1,
            "lr": 10.0 ** -(i % 5),
            "layers": i % 3 + 1,
            "optimizer": "ab"[i % 2],
            "Time (s)": 0.5 * i + 1,
            "accuracy": i / 9,
            "Notes": f"try {i}",
        }
        for i in range(9)
    )
    spec = guessing.spec_for(table, *guessing.roles(table))
    assert [(p["name"], p["type"], p.get("log", False)) for p in spec["parameters"]] == [
        ("lr", "float", True),
        ("layers", "int", False),
        ("optimizer", "choice", False),
        ("Time", "float", False),
    ]
    assert [outcome["name"] for outcome in spec["outcomes"]] == ["accuracy"]


def test_a_mixture_that_adds_up_becomes_a_constraint_and_free_settings_do_not():
    mixture = table_from_records(
        {"a": r["a"], "b": r["b"], "c": round(20 - r["a"] - r["b"], 3), "y": r["gain"]} for r in rows(20)
    )
    assert guessing.spec_for(mixture, ["a", "b", "c"], ["y"])["constraints"] == ["a + b + c = 20"]
    assert guessing.spec_for(mixture, ["a", "b"], ["y"])["constraints"] == []
