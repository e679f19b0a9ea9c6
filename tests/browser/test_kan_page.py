import json

import pytest

from methodlab.backend.files.exports import csv_bytes
from tests.kan.conftest import HEADER, patients

from .steps import click, downloaded, enter, press, sees, upload, view

pytestmark = pytest.mark.browser


def trained(app, tab, tmp_path):
    (table := tmp_path / "clinic.csv").write_bytes(csv_bytes(HEADER, patients()))
    page = tab(f"{app.url}/kan")
    sees(page, "The example is public")
    upload(page.locator("input[type=file]").first, table)
    sees(page, "Public ranges")
    click(page, "Train")
    sees(page, "Give a low and a high for 'age', 'dose'")
    typed = {"Low of age": 18, "High of age": 90, "Low of dose": -5, "High of dose": 5, "Total budget": 1}
    for label, value in typed.items():
        enter(page.get_by_role("spinbutton", name=label).first, str(value))
    click(page, "Train")
    sees(page, "For your eyes only")
    return page, table


@pytest.mark.slow
def test_a_table_is_trained_and_released(app, tab, tmp_path):
    page, _ = trained(app, tab, tmp_path)
    view(page, "Release")
    sees(page, "differentially private with epsilon = 1")
    model = json.loads(downloaded(page, "Model file").read_text())
    assert [(c["name"], c["low"], c["high"]) for c in model["columns"]] == [("age", 18, 90), ("dose", -5, 5)]
    assert not app.has_torch()


@pytest.mark.slow
def test_a_model_is_used_and_charged(app, tab, tmp_path):
    page, table = trained(app, tab, tmp_path)
    view(page, "Predict")
    sees(page, "New rows, with age, dose")
    upload(page.locator("input[type=file]").first, table)
    sees(page, "60 rows, 5 columns")
    click(page, "Predict")
    sees(page, "of 60 rows are predicted to be Yes")

    press(page, "All models")
    view(page, "Budgets")
    sees(page, "The budget is used up")
