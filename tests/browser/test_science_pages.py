import json
import shutil
from pathlib import Path

import anndata
import pytest
from playwright.sync_api import expect

import methodlab
from methodlab.backend.methods.flag import example
from methodlab.backend.methods.genleaf import example as cells
from methodlab.backend.methods.n2m import rollouts
from tests.n2m.test_runs import CAMERA, rollout

from .steps import choose, click, downloaded, enter, press, sees, settled, upload, view
from .test_tuning_pages import model, type_model  # noqa: F401

pytestmark = pytest.mark.browser


def more(page, **settings):
    settled(page)
    page.get_by_text("More settings").click()
    for name, value in settings.items():
        label = name.replace("_", " ").capitalize()
        enter(page.locator(f"input[aria-label='{label}']").locator("visible=true"), str(value))


@pytest.mark.slow
def test_loose_sections_are_learned_and_a_scan_alone_is_predicted(app, tab, tmp_path):
    loose = []
    for number in (1, 2):
        own = example.write(tmp_path, number, 10)
        names = {"counts.tsv": ".tsv", "spots.tsv": "_selection.tsv", "image.jpg": "_HE.jpg"}
        loose += [shutil.copy(own / old, tmp_path / f"C{number}{new}") for old, new in names.items()]
    page = tab(f"{app.url}/flag")
    sees(page, "tissue that we simulate")
    upload(page.locator(".st-key-flag-train input"), loose)
    enter(page.get_by_label("Genes: how many"), "TUMOUR1, stroma2 IMMUNE3")
    more(page, encoder="colours", steps=100)
    click(page, "Train")
    sees(page, "On C2 and 3 genes", 200_000)
    sees(page, "Uncertainty is the standard deviation")
    view(page, "Co-expression")
    sees(page, "How each pair of genes correlates")
    view(page, "Scores")
    sees(page, "Metrics (CSV)")
    view(page, "Genes")
    sees(page, "Genes (CSV)")
    view(page, "Predict")
    upload(page.locator(".st-key-flag-image input"), tmp_path / "C1_HE.jpg")
    click(page, "Predict")
    sees(page, "give microns_per_pixel")
    enter(page.get_by_label("Its µm per pixel"), "2.5")
    click(page, "Predict")
    sees(page, "Uncertainty is the standard deviation")
    assert list(anndata.read_h5ad(downloaded(page, "Prediction (.h5ad)")).var_names) == [
        "TUMOUR1",
        "STROMA2",
        "IMMUNE3",
    ]

    page = tab(f"{app.url}/flag?view=score")
    click(page, "Score")
    sees(page, "With its spots shuffled")
    assert not app.has_torch()


@pytest.mark.slow
def test_rollouts_are_learned_and_poses_are_drawn_over_a_view(app, tab, tmp_path):
    rollouts.write(tmp_path / "own", [rollout(n) for n in range(4)], CAMERA, "")
    page = tab(f"{app.url}/n2m")
    sees(page, "a simulated arm")
    upload(
        page.locator(".st-key-n2m-rollouts input"),
        shutil.make_archive(tmp_path / "own", "zip", tmp_path / "own"),
    )
    more(page, steps=100, views=30, points=64)
    click(page, "Train")
    sees(page, "Metrics (CSV)", 200_000)
    sees(page, "errors and not a success rate")
    view(page, "Predict")
    click(page, "Find poses")
    sees(page, "pose 1")
    assert len(json.loads(Path(downloaded(page, "Poses (JSON)")).read_text())["poses"]) == 5
    assert not app.has_torch()


def test_a_layout_is_scored_and_its_script_edited_and_exported(app, tab, tmp_path):
    page = tab(f"{app.url}/genleaf?view=score")
    upload(page.locator(".st-key-genleaf-layout input"), cells.layout(tmp_path))
    click(page, "Score")
    sees(page, "This layout (GDS)")
    enter(page.get_by_label("Script", exact=True), "import os")
    sees(page, "Nothing else is allowed")
    enter(
        page.get_by_label("Script", exact=True), text := "place(order=[4,0,2,1,3], flip=[1,0,0,1,0])\nroute()"
    )
    sees(page, "golden (edited)")
    edited = methodlab.run("genleaf.score", "smoke", script=text).metrics["script"]
    expect(page.get_by_test_id("stMetricValue").nth(1)).to_have_text(f"{edited['wirelength']['value']:g}")
    again = methodlab.run("genleaf.score", "smoke", layout=downloaded(page, "This layout (GDS)"))
    assert again.metrics["golden"] == edited and not app.has_torch()


@pytest.mark.slow
def test_a_model_is_tuned_on_cells_and_lays_out_new_ones(app, tab, tmp_path, model):  # noqa: F811
    page = tab(f"{app.url}/genleaf")
    sees(page, "logic gates that we compose")
    type_model(page, "Model", model)
    upload(page.locator(".st-key-genleaf-cells input"), sorted(cells.write(tmp_path).iterdir()))
    more(page, most_units=3, examples=8, search_rounds=1, embedding_steps=5, grpo_steps=0, k=2)
    click(page, "Train")
    sees(page, "Wire (µm)", 200_000)
    choose(page, "Start from", "random-aligned")
    page.get_by_text("Every script for this cell").click()
    sees(page, "the model's draws")
    view(page, "Result")
    sees(page, "Metrics (CSV)")
    view(page, "Generate")
    press(page, "Lay them out")
    sees(page, "Scripts (CSV)")
    assert not app.has_torch()
