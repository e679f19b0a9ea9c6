"""How long a scene's clusters last at each beta, from the pool."""

from __future__ import annotations

import streamlit as st

from methodlab.backend import wording
from methodlab.backend.methods.attention import figures
from methodlab.backend.methods.attention.experiments import SWEEP
from methodlab.backend.methods.attention.starts import Start
from methodlab.backend.methods.attention.sweeping import swept_start
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, problems, reporting
from ..forms import Fields
from .address import Scene
from .showing import subject, submit


def show(scene: Scene, start: Start, *, at_once: bool = False) -> None:
    """With `at_once`, a scene that has never been swept is queued without being asked for."""
    st.subheader("How long do the clusters last?", anchor=False)
    if scene.causal or scene.schedule != "constant" or not 0 < scene.gamma < 1:
        st.caption("A sweep over β needs a constant step between 0 and 1, and no mask.")
        return
    fields = Fields(SWEEP.settings, {}, "attention-sweep")
    about = subject(start, scene.gamma, scene.seed)

    def queue() -> None:
        settings = fields.changes() | {"gamma": scene.gamma}
        swept_start(start, SWEEP.configure(None, settings))
        submit(SWEEP.name, scene, start, settings, about)

    if at_once and jobs.last(about) is None:
        with reporting():
            queue()
    run = jobs.last(about)
    with st.container():
        if run and run.status == "succeeded":
            _result(run)
        elif run:
            jobs.watch(run)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Sweep β",
            type="secondary" if run else "primary",
            disabled=jobs.is_active(run),
            on_click=act("sweep", queue),
        )
        with st.popover("Sweep settings", type="tertiary"):
            fields.draw_in_columns(["start", "betas", "epsilon", "chains", "horizon", "moves"], 2)
        if run and run.status == "succeeded":
            jobs.artifact_button(run, "exits", "Exit times (CSV)")
            jobs.link(run)
    problems("sweep")


def _result(run: Run) -> None:
    data, slope = run.data, run.metrics["chain"]["exit_slope"]
    said = [
        f"{run.settings['chains']:,} Markov chains at each β, from "
        + ("one token for each cluster." if run.settings["start"] == "corners" else "all the tokens."),
        f"A chain exits when a token strays {data['epsilon']:.3g} from its group.",
    ]
    if slope["value"] is not None:
        said.append(f"The log of that time grows by **{wording.estimate(slope)}** for each unit of β.")
    if data["bound_slope"]:
        said.append(f"The theorem's floor grows by {data['bound_slope']:.2f}.")
    else:
        said.append("The trapping theorem does not cover this sweep, so its floor is not drawn.")
    st.write(" ".join(said))
    for warning in run.warnings:
        st.warning(escape(warning))
    left, right = st.columns(2, gap="large")
    left.plotly_chart(figures.exit_times(data), key="attention-exits")
    with right:
        place = st.container()
        rule = st.radio(
            "Phase map of",
            ["chain", "softmax"],
            format_func=lambda r: f"Diameter under {r.replace('chain', 'the chain')}",
            horizontal=True,
            help="The mean diameter. A blank part was not reached in the steps computed.",
        )
        place.plotly_chart(figures.phases(data, rule), key="attention-phases")
