"""One model: its progress, then its comparison with the baselines, its switches and its exports."""

from __future__ import annotations

import streamlit as st

from methodlab.backend import run_figures, wording
from methodlab.backend.errors import InputError
from methodlab.backend.files.exports import metrics_csv
from methodlab.backend.methods.gram import figures
from methodlab.backend.methods.gram.experiments import TRAIN
from methodlab.backend.store import runs, traces
from methodlab.backend.store.runs import Run

from .. import jobs, tables
from ..feedback import escape, go
from ..views import view_switch
from . import outline, profiles


def _table(run: Run, kind: str) -> None:
    shown = [each for each in figures.MEASURES if f"{each}_{kind}" in run.metrics["gram"]]
    rows = [
        [name, *(wording.estimate(run.metrics[arm].get(f"{each}_{kind}")) for each in shown)]
        for arm, name in figures.ARMS.items()
        if arm in run.metrics
    ]
    tables.written_out([kind.capitalize(), *(figures.MEASURES[each] for each in shown)], rows)


def _comparison(run: Run) -> None:
    st.markdown("\n".join(f"- {escape(sentence)}" for sentence in run.data["summary"]))
    left, right = st.columns(2, gap="large")
    left.subheader("One module off, the others on", anchor=False)
    left.plotly_chart(figures.switches(run))
    right.subheader("Beside the baselines", anchor=False)
    right.plotly_chart(figures.gaps(run))
    _table(run, "loss")
    st.caption(
        f"Nats for each token of {run.data['texts']:,} {run.settings['score_on']} texts, with 95% intervals "
        "over texts, for one seed. Low is good on the core and on a kept topic. On a withheld topic the "
        "aim is the filtered model, which never saw its labelled texts."
    )
    st.subheader("Every profile on every label", anchor=False)
    st.plotly_chart(figures.heat_map(run))
    st.download_button("Metrics (CSV)", metrics_csv(run.metrics), f"{run.id}.csv", on_click="ignore")


def _curves(run: Run) -> None:
    for place, (name, lines) in zip(st.columns(2, gap="large"), traces.curves(run.id).items(), strict=False):
        place.plotly_chart(run_figures.curve(name, {"": lines}), key=f"curve-{name}")


def _training(run: Run) -> None:
    _curves(run)
    left, right = st.columns(2, gap="large")
    if run.data["dense_curve"]:
        left.plotly_chart(figures.fits(run))
        with left:
            _table(run, "ratio")
            st.caption(
                "The compute ratio is the share of the dense model's training that reaches the same "
                "validation loss, read off the fitted curve. On a short run it is unstable, even negative."
            )
    with right if run.data["dense_curve"] else left:
        if run.data["relearning"]:
            st.plotly_chart(figures.relearning(run))
        outline.show(run.data["plan"], with_estimate=False)


def _so_far(run: Run) -> None:
    outline.warnings(run)
    if jobs.is_active(run) and "plan" in run.data:
        st.caption(escape(run.data["plan"]["estimate"]))
    with st.container():
        _curves(run)
    if run.metrics:
        _table(run, "loss")


_VIEWS = {
    "Comparison": _comparison,
    "Switches": profiles.switches,
    "Export": profiles.export,
    "Training": _training,
}


def show(run_id: str) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.button("All models", icon=":material/arrow_back:", type="tertiary", on_click=go)
    if (run := runs.get(run_id)).experiment != TRAIN.name:
        raise InputError(f"Run {run.id} is one of {run.experiment}, and trained no GRAM model.")
    with heading:
        st.title(escape(outline.title(run)), anchor=False)
        jobs.link(run)
    with st.container():
        jobs.watch(run)
    if run.status != "succeeded":
        every = jobs.REDRAW if jobs.is_active(run) else None
        st.fragment(lambda: _so_far(runs.get(run.id)), run_every=every)()
        return
    with st.container():
        outline.warnings(run)
    view = _VIEWS[view_switch(_VIEWS, run=run.id)]
    with st.container():
        view(run)
