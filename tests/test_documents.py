import json
import re

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

import methodlab
from methodlab.backend.documents import of_runs
from methodlab.backend.documents.blocks import Document, Section, drawn

MARKUP = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"


def test_text_stays_text_everywhere():
    parts = {name: [MARKUP] for name in ("paragraphs", "notes", "warnings")}
    section = Section(
        heading=MARKUP, table=[[MARKUP], [MARKUP]], figures=drawn(Figure().add_bar(name=MARKUP)), **parts
    )
    page = Document(title=MARKUP, subtitle=MARKUP, sections=[section]).html().decode()
    assert "<img src=x" not in page and page.count("&lt;img src=x onerror=alert(1)&gt;{{ 7 * 7 }}") == 9
    (figure,) = re.findall(r'<script type="application/json">(.*?)</script>', page)
    assert json.loads(figure)["data"][0]["name"] == MARKUP and not re.search(
        r"<(script|link)[^>]* (src|href)=", page
    )


def test_a_run_a_comparison_and_a_sweep_each_have_a_report(toys, cli, tmp_path):
    sweep = methodlab.sweep("toy.line", {"slope": [2, 7]})
    first, second = (run.id for run in sweep.runs)
    for ids, expected in [
        (first, "<td>slope</td><td>2"),
        (f"{first},{second}", "2 runs compared"),
        (sweep.id, "slope 7"),
    ]:
        cli("runs", "report", ids, "out.html")
        assert (
            expected in (page := (tmp_path / "out.html").read_text("utf-8"))
            and "<td>python version</td>" in page
        )
    assert "cannot be written" in cli("runs", "report", first, "no/out.html", status=2)
    assert "There is no run" in cli("runs", "report", "none", "out.html", status=2)


def test_a_private_runs_report_holds_only_what_may_be_released(tmp_path):
    x = np.random.default_rng(0).random(200)
    pd.DataFrame({"x": x, "y": (x > 0.5).astype(int)}).to_csv(table := tmp_path / "patients.csv", index=False)
    run = methodlab.run("kan.train", "smoke", table=table, label="y", ranges={"x": [0, 1]})
    for document in (of_runs.of([run.id]), of_runs.of([run.id, methodlab.run("kan.train", "smoke").id])):
        assert "patients" not in document.model_dump_json()
    result = of_runs.result(run)
    assert (
        "plain" in run.metrics
        and result.table[0] == ["", "private"]
        and not result.figures + result.paragraphs
    )


def test_a_studys_report_gives_what_was_said_and_the_best_trial(tmp_path):
    spec = {
        "parameters": [{"name": "x", "type": "float", "low": 0, "high": 9}],
        "outcomes": [{"name": "cost"}],
    }
    study = methodlab.Study.create("<i>mix</i>", spec, judge="builtin-light")
    assert b"no current ranking" in study.export(tmp_path / "empty.html").read_bytes()
    for x in (5, 1, 8):
        study.add({"x": x}, {"cost": 10 * x})
    study.say("Keep the cost low.")
    page = study.export(tmp_path / "a.html").read_text("utf-8")
    assert "Trial 2 is the best of 3: x 1, cost 10." in page and "“Keep the cost low.”" in page
    assert page.count('<div class="figure">') == 3 and "<h1>&lt;i&gt;mix" in page
