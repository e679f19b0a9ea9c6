"""One model: its scores, its curves, what to release, and advice for the next."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.errors import InputError
from methodlab.backend.methods.kan import figures
from methodlab.backend.methods.kan.experiments import SWEEP, TRAIN
from methodlab.backend.methods.kan.release import Model, read_model, statement
from methodlab.backend.methods.kan.settings import Learning
from methodlab.backend.methods.kan.training import NOT_PRIVATE
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, go, problems
from ..views import view_switch
from . import models, predict, sweeps

_COLUMNS = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "loss": "Loss",
    "train_accuracy": "Training accuracy",
    "train_loss": "Training loss",
    "gap": "Loss gap",
    "distance": "Moved",
    "clipped": "Clipped",
    "noise": "Noise",
    "margin": "Margin",
}


def _scores(run: Run, model: Model) -> None:
    if not run.data:
        st.info("Scores on private rows are never exported, so this imported model has none.")
        return
    if run.private:
        st.info(
            "For your eyes only: these scores are not private. Release holds what you can share.",
            icon=":material/lock:",
        )
    for warning in (each for each in run.warnings if each != NOT_PRIVATE):
        st.warning(escape(warning))
    left, right = st.columns(2, gap="large")
    left.plotly_chart(figures.accuracies(run))
    right.plotly_chart(figures.losses(run))
    ours, majority = (run.metrics[arm]["accuracy"] for arm in ("private", "majority"))
    if (ours["low"] or 0) <= (majority["value"] or 0):
        st.write("The private KAN does not clearly beat the majority class. See **Advice**.")
    elif (run.metrics.get("private-logistic", {}).get("accuracy", {}).get("low") or 0) > (ours["high"] or 1):
        st.write("Private logistic regression does better here. A KAN needs more rows or fewer columns.")
    rows = [
        {"Model": figures.ARM_NAMES[arm]}
        | {title: wording.estimate(found.get(n)) for n, title in _COLUMNS.items()}
        for arm, found in run.metrics.items()
    ]
    st.dataframe(rows, hide_index=True)
    st.caption(
        f"Scores on {run.data['scored']:,} rows, with 95% intervals over rows, for one draw of the noise. "
        "A margin above 0 means that the starting network's tangent features separate up to 500 training "
        "rows."
    )


def _curves(run: Run, model: Model) -> None:
    most = f" These are the {figures.MOST_PANELS} strongest." * (len(model.columns) > figures.MOST_PANELS)
    st.write(f"How each column moves the prediction, with the others spread evenly over their ranges.{most}")
    st.plotly_chart(figures.effects(model))
    st.caption("With few rows or many columns, much of a curve is noise.")
    names = [column.name for column in model.columns]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Edge curves", anchor=False)
        index = st.selectbox(
            "Column",
            range(len(names)),
            format_func=names.__getitem__,
            label_visibility="collapsed",
            width=260,
        )
    left, right = st.columns(2, gap="large")
    left.plotly_chart(figures.inner_edges(model, index))
    right.plotly_chart(figures.outer_edges(model))
    st.caption(
        "Drawn from the model file alone, so they are as private as it is. Edges start at random, so judge "
        "a column by its panel above."
    )


def _release(run: Run, model: Model) -> None:
    text = statement(model)
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, content, name in (
            ("Model file", Path(run.artifacts["model"]).read_bytes(), "model.json"),
            ("Privacy statement", text, "privacy-statement.txt"),
        ):
            st.download_button(label, content, name, icon=":material/download:", on_click="ignore")
        st.caption("Neither holds a row, a score or the noise." if run.private else "")
    st.code(text, language=None, wrap_lines=True)


def _advice(run: Run, model: Model) -> None:
    rows, columns, subject = model.privacy.rows, min(max(len(model.columns), 2), 500), f"kan-advice-{run.id}"
    st.write(
        "Trying settings on private rows costs budget. This tries widths and steps for free, on a "
        f"**synthetic** table of {rows:,} rows and {columns} columns at ε {model.privacy.epsilon:g}. Your "
        "best may differ."
    )
    own = {
        "table",
        "sheet",
        "decimal",
        "label",
        "positive",
        "ranges",
        "categories",
        "ignore",
        "example",
        "test_share",
    }
    given = {name: run.settings[name] for name in Learning.model_fields.keys() - own} | {
        "rows": max(rows, 10),
        "columns": columns,
        "vary": ["width", "steps"],
        "widths": [2, 4, 8, 16, 32, 64],
        "step_counts": [5, 10, 25, 50, 100, 200],
    }
    last = jobs.last(subject)
    if last is None or last.status in ("failed", "cancelled"):
        st.button(
            "Try widths and steps",
            type="primary",
            on_click=act("advice", running.submit, SWEEP.name, given, subject=subject),
        )
    problems("advice")
    if done := jobs.follow(subject):
        for place, axis in zip(st.columns(2, gap="large"), done.data["curves"], strict=True):
            place.write(sweeps.verdict(done, axis))
            place.plotly_chart(figures.sweep_pair(done, axis)[0])


_VIEWS = {
    "Scores": _scores,
    "Curves": _curves,
    "Release": _release,
    "Predict": lambda run, model: predict.form(model, Path(run.artifacts["model"]).read_bytes()),
    "Advice": _advice,
}


def show(run_id: str) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.button("All models", icon=":material/arrow_back:", type="tertiary", on_click=go)
    run = runs.get(run_id)
    if run.experiment != TRAIN.name:
        raise InputError(f"Run {run.id} is one of {run.experiment}, and trained no KAN.")
    with heading:
        st.title(escape(models.title(run)), anchor=False)
        jobs.link(run)
    with st.container():
        jobs.watch(run)
    if run.status != "succeeded":
        return
    model = read_model(Path(run.artifacts["model"]))
    p, total = model.privacy, run.metrics["private"].get("total_epsilon", {}).get("value") or 0
    st.write(
        f"**ε {p.epsilon:g}, δ {p.delta:g}** · {p.rows:,} training rows · width {model.network.width} · "
        f"{p.steps:,} steps"
        + (f" · ε {total:.3g} with the data set's earlier models" if total > p.epsilon * 1.001 else "")
        + (" · public data, seeded noise" if p.randomness == "seeded" else "")
    )
    view = _VIEWS[view_switch(_VIEWS, run=run.id)]
    with st.container():
        view(run, model)
