"""Every cheating prover against one protocol."""

from __future__ import annotations

import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.methods.proofs import figures
from methodlab.backend.methods.proofs.experiments import CHEAT
from methodlab.backend.methods.proofs.plan import TITLES
from methodlab.backend.methods.proofs.provers import PROVERS

from .. import jobs, tables
from ..feedback import act, go, problems
from . import proof


def show() -> None:
    form, result = st.columns([1, 3], gap="large")
    with form, st.container(border=True):
        protocol = st.selectbox("Protocol", list(TITLES), 1, TITLES.__getitem__)
        risk = st.slider("Risk δ, %", 1, 50, 25, help="Set high, so that there are wins to count.")
        trials = st.number_input("Trials for each prover", 10, 100_000, 300, 100)
        small = st.toggle("Small field", help="Modulo 97, a liar can be lucky in the algebra too.")
        given = {
            "protocol": protocol,
            "delta": risk / 100,
            "trials": trials,
            "small_field": small,
            "rows": 32 if small else 256,
            "epsilon": 0.1,
        }
        st.button(
            "Let them try",
            type="primary",
            on_click=act("cheat", lambda: go(view="cheaters", run=running.submit(CHEAT.name, given).id)),
        )
        problems("cheat")
    with result:
        run = proof.chosen(CHEAT.name, "cheaters")
        if run is None:
            st.info(
                "Scripted provers try each known way to cheat. How often they are accepted is set beside "
                "its bound."
            )
        elif run.status == "succeeded":
            st.plotly_chart(figures.acceptance(run)[0], key="proof-cheaters")
            rows = []
            for name, (about, _) in PROVERS.items():
                if found := run.metrics.get(name):
                    bound = f"{found['bound']['value']:.2g}" if "bound" in found else ""
                    rows.append([name, about, wording.estimate(found["accept_rate"]), bound])
            tables.written_out(["Scripted prover", "What it does", "Accepted", "Bound"], rows, texts=(0, 1))
            jobs.link(run)
