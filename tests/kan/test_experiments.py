import json
from pathlib import Path

import numpy as np
import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import registry
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.kan import ledger
from methodlab.backend.methods.kan.release import read_model
from methodlab.backend.store import runs

from .conftest import HEADER, patients


@pytest.mark.parametrize("name", ["kan.train", "kan.predict", "kan.sweep"])
def test_smoke_runs_and_draws(name):
    run = methodlab.run(name, "smoke")
    assert run.status == "succeeded" and all(f.data for f in registry.experiment(name).figures(run))
    value = {(arm, metric): m["value"] for arm, found in run.metrics.items() for metric, m in found.items()}
    if name == "kan.train":
        assert len(run.metrics) == 7 and value["private", "mu"] == pytest.approx(0.26805, abs=1e-5)
        assert (
            min(value["private", "accuracy"], value["plain", "accuracy"])
            > value["majority", "accuracy"] + 0.2
        )
    elif name == "kan.predict":
        assert value["model", "accuracy"] > 0.85
    else:
        assert value["private", "slope_in_epsilon"] < 0 and value["plain", "slope_in_steps"] < 0


def test_a_table_is_learnt_and_new_rows_are_predicted_from_the_command_line(cli, written):
    given = [
        f"table={written(patients(800))}",
        "label=SICK",
        'ranges={"age": [18, 90], "Dose": [-5, 5]}',
        'categories={"ward": ["East", "West", "North"]}',
        "epsilon=8",
        "plain_steps=5",
        "baselines=false",
    ]
    run = cli(
        "run", "kan.train", *(part for each in given for part in ("--set", each)), "--out", "out", "--json"
    )
    assert any("Left out, as text with no declared categories: 'name'" in each for each in run["warnings"])
    age, dose, ward = read_model(Path("out/model.json")).effects()
    assert dose[-5] - dose[5] > np.ptp(age) and ward.argmax() == 0

    rows = [[40, -4.5, "west", "=1+1"], [40, 99, "ＥＡＳＴ", "b"], [None, 4, "moon", "c"]]
    new = written([row[::-1] for row in rows], "new.csv", HEADER[:4][::-1])
    run = cli("run", "kan.predict", "--set", "model=out/model.json", "--set", f"table={new}", "--json")
    table = read_table(run["artifacts"]["predictions"])
    assert table.texts("prediction") == ["No", "Yes", "Yes"] and table.numbers("dose") == [-4.5, 99, 4]
    assert [p > 0.5 for p in table.numbers("probability")] == [False, True, True]
    assert "'=1+1" in Path(run["artifacts"]["predictions"]).read_text("utf-8")
    assert "1 in 'dose'" in run["warnings"][0] and "1 in 'age', 1 in 'ward'" in run["warnings"][1]


def relabelled(*values):
    return [[*row[:4], values[i % len(values)]] for i, row in enumerate(patients())]


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (relabelled("Yes", "YES", None), {}, "only one value, 'Yes'"),
        (relabelled("a", "b", "c"), {}, "has 3 values, not two"),
        (None, {"positive": "maybe"}, "No row has 'maybe'"),
        (None, {"label": ""}, "Name the `label`"),
        (None, {"label": "ill"}, "has no column 'ill'"),
        (None, {"ranges": {}}, "no range for 'age', 'dose'"),
        (None, {"ranges": {"age": [90, 18], "dose": [0, 1]}}, "'age' must go from low to high"),
        (None, {"ranges": {"ward": [0, 1]}, "ignore": "age, dose"}, "row 2, column 'ward'"),
        (None, {"ranges": {}, "ignore": "age, dose"}, "no column to learn from. 'ward', 'name' can be"),
        (None, {"categories": {"age": [1]}}, "both a range and categories"),
        (patients(9), {}, "at least 10"),
        (None, {"epsilon": 0}, "epsilon: input should be greater"),
    ],
)
def test_bad_input_is_named_and_neither_stored_nor_charged(train, written, home, rows, settings, message):
    with pytest.raises(InputError, match=message):
        train(written(rows), **settings)
    assert not runs.latest() and not ledger.ledgers() and not (home / "files").exists()


@pytest.mark.parametrize(
    ("values", "positive", "classes", "scored"),
    [
        (("1", "0", "1.0", "NA"), "", ["0", "1"], 45),
        (("TRUE", "FALSE"), False, ["TRUE", "FALSE"], 60),
        (("a", "b", "c", None), "B", ["not b", "b"], 45),
    ],
)
def test_labels_are_read_as_people_write_them(train, written, values, positive, classes, scored):
    run = train(written(relabelled(*values)), positive=positive, test_share=0, delta=0.05)
    model = read_model(Path(run.artifacts["model"]))
    assert (list(model.classes), model.privacy.rows, run.data["scored"]) == (classes, 60, scored)
    assert "Delta is not below 1 / 60" in run.warnings[0]


def test_a_wrong_model_file_is_refused(train, written, tmp_path):
    model = json.loads(Path(train().artifacts["model"]).read_text())
    for content, message in [
        ("age,dose", "is not a model.json"),
        (json.dumps(model | {"version": 2}), "has format 2"),
        (json.dumps(model | {"inner": model["inner"][1:]}), "do not fit its columns"),
        (json.dumps(model | {"outer": [[]]}), "do not fit its columns"),
    ]:
        (tmp_path / "m.json").write_text(content)
        with pytest.raises(InputError, match=message):
            methodlab.run("kan.predict", model=tmp_path / "m.json", table=written())
    with pytest.raises(InputError, match="Give both"):
        methodlab.run("kan.predict", table=written())
