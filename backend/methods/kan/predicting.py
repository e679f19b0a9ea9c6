"""`kan.predict`: a released model on new rows. It spends no budget."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from . import accounting, scores
from .examples import rows_of, synthetic
from .reading import Rows, opened, signs, values_of
from .release import VERSION, Model, read_model
from .settings import Learning, Predict
from .training import kan_task, released

#: The given table's columns, each with its cells.
Cells = dict[str, list[object]]


def check(settings: Predict) -> None:
    if bool(settings.model) != bool(settings.table):
        raise InputError("Give both the `model` and the `table` of new rows, or neither for an example.")
    if settings.model:
        read_model(settings.model)


def _example(settings: Predict, seed: int) -> tuple[Model, Rows, Cells]:
    learning, rng = Learning(), np.random.default_rng(seed)
    task = kan_task(rows := rows_of(learning, rng), learning, seed)
    privacy = task.privacy(learning, accounting.mu_of(learning.epsilon, learning.delta), rng.standard_normal)
    model = released(rows, task, learning, privacy, task.fit(learning, privacy, lambda done: None))
    new = synthetic(settings.rows, learning.columns, rng)
    return model, new, {c.name: cells.tolist() for c, cells in zip(new.columns, new.values.T, strict=True)}


def _own(settings: Predict, model: Model) -> tuple[Model, Rows, Cells]:
    table = opened(settings, [column.name for column in model.columns])
    values, notes = values_of(table, model.columns)
    y = signs(table, model.label, model.classes) if table.find(model.label) else np.zeros(len(table))
    cells: Cells = {name: list(table.texts(name)) for name in table.columns}
    for column, numbers in zip(model.columns, values.T, strict=True):
        if not column.categories:  # as text, a negative number would be written as a guarded formula
            cells[table.require(column.name)] = [int(v) if v.is_integer() else v for v in numbers.tolist()]
    return model, Rows(model.columns, values, y, model.label, model.classes, table.notes + notes), cells


def predict(settings: Predict, context: Context) -> Result:
    context.progress(0, "Predicting")
    model, rows, cells = (
        _own(settings, read_model(settings.model)) if settings.model else _example(settings, context.seed)
    )
    f = model.log_odds(rows.values)
    chances = np.exp(-np.logaddexp(0, -f))
    added: Cells = {
        "prediction": [model.classes[yes] for yes in (f > 0).tolist()],
        "probability": chances.round(6).tolist(),
    }
    own = {
        f"{name} (given)" if name in (*added, "methodlab_format") else name: v for name, v in cells.items()
    }
    whole = added | own | {"methodlab_format": [VERSION] * len(f)}
    context.artifact("predictions", "predictions.csv").write_bytes(
        csv_bytes(list(whole), zip(*whole.values(), strict=True))
    )
    for note in rows.notes:
        context.warn(note)
    found = {"rows": Metric(value=len(f)), "positive_share": Metric(value=(f > 0).mean())}
    return Result(
        metrics={"model": found | (scores.tested(f, rows.y) if rows.y.any() else {})},
        data={"positive": model.classes[1], "counts": np.histogram(chances, 20, (0, 1))[0].tolist()},
    )
