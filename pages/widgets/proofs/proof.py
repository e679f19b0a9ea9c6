"""One proof: the person's part as its oracle, its verdict, and its rounds."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.methods.proofs import figures
from methodlab.backend.methods.proofs.experiments import REPLAY
from methodlab.backend.methods.proofs.plan import TITLES
from methodlab.backend.store import memos, runs
from methodlab.backend.store.runs import Run

from .. import jobs, tables
from ..feedback import act, escape, go, problems
from ..runs.table import when

_ANSWERS = "proof-answers"
_BANNERS = {"accepted": st.success, "rejected": st.error, "too close": st.warning}
_SPEAKERS = {
    "prover": ":blue-badge[Prover]",
    "verifier": ":orange-badge[Verifier]",
    "oracle": ":violet-badge[Oracle]",
}


def chosen(experiment: str, view: str) -> Run | None:
    """The run in the address, or else the newest, under a list of the others."""
    run, past = jobs.addressed(experiment)
    if run:
        with st.container():
            jobs.run_chooser(past, run, _title, view=view)
            jobs.watch(run)
    return run


def _title(run: Run) -> str:
    named = [wording.setting(run, name) for name in ("transcript", "table", "claims", "protocol")]
    return " · ".join(filter(None, [when(run.created), *named, run.data.get("verdict", run.status)]))


def latest(experiment: str, view: str) -> Run | None:
    run = chosen(experiment, view)
    if run and run.status == "waiting":
        _ask(run)
    elif run and run.status == "succeeded":
        _verdict(run)
        _rounds(run)
    return run


def _ask(run: Run) -> None:
    """Each answer is stored as it is given."""
    asked, given = run.question, memos.get(_ANSWERS, run.id) or []
    place, count = len(given), len(asked["rows"])
    st.progress(place / count, f"You are the oracle: {place} of {count} answered. The claims stay hidden.")

    def button(label: str, answers: list[int], **look: Any) -> None:
        st.button(
            label, key=f"answer-{place}-{label}", on_click=memos.put, args=(_ANSWERS, run.id, answers), **look
        )

    with st.container(border=True):
        if place < count:
            st.markdown(f"**{escape(asked['question'])}** :gray[· item {asked['rows'][place] + 1:,}]")
            st.text(asked["texts"][place])
        with st.container(horizontal=True):
            if place < count:
                button("Yes", [*given, 1], shortcut="Y")
                button("No", [*given, 0], shortcut="N")
            else:
                st.button(
                    "Get the verdict", type="primary", on_click=act("answer", runs.answer, run.id, given)
                )
            if given:
                button("Back", given[:-1], type="tertiary")
    problems("answer")


def _verdict(run: Run) -> None:
    data, own = run.data, run.metrics["verifier"]
    title, reason = data["summary"]
    _BANNERS[data["verdict"]](f"**{escape(title)}** {escape(reason)}")
    for warning in (each for each in run.warnings if reason not in each):
        st.warning(escape(warning))
    said = [TITLES[data["protocol"]], f"{wording.size(own['bytes']['value'] or 0)} from the prover"]
    if "send-everything" in run.metrics and data["protocol"] != "r1":
        said[-1] += (
            " (all the answers would be "
            f"{wording.size(run.metrics['send-everything']['bytes']['value'] or 0)})"
        )
    said += [
        f"{side} {1000 * (own[f'{side}_seconds']['value'] or 0):,.0f} ms"
        for side in ("prover", "verifier")
        if f"{side}_seconds" in own
    ]
    if "honest_rejected" in own:
        said.append(f"an honest claim is rejected with a chance of {own['honest_rejected']['value']:.2g}")
    if run.settings.get("trials", 1) > 1:
        said.append(
            f"the first of {run.settings['trials']:,} trials; accepted: "
            f"{wording.estimate(own['accept_rate'])}"
        )
    if run.settings.get("prover", "honest") != "honest":
        said.append(f"scripted cheater: {run.settings['prover']}")
    if data["protocol"] == "l1":
        said.append("a demonstration: this one query reads the oracle's whole column")
    st.caption(escape(" · ".join(said)))
    if own["oracle_queries"]["value"]:
        st.plotly_chart(figures.queries(run)[0], key="proof-queries", config={"displayModeBar": False})


def _rounds(run: Run) -> None:
    rounds = run.data["rounds"]
    number = st.slider("Round", 1, len(rounds), len(rounds), key=f"round-{run.id}") if len(rounds) > 1 else 1
    lines = [
        f"{':green[:material/check:]' if step['value'] else ':red[:material/close:]'} {escape(step['what'])}"
        if step["who"] == "check"
        else f"{_SPEAKERS[step['who']]} **{escape(step['what'])}** :gray[{escape(step['value']) or 'none'}]"
        for step in rounds[number - 1]
    ]
    st.container(border=True).markdown("\n\n".join(lines))
    with st.container(horizontal=True, vertical_alignment="center"):
        jobs.artifact_button(run, "transcript", "Transcript (JSON)")
        st.caption(escape(f"Seal {run.data['seal'][:24]}"))
        jobs.link(run)


def replay() -> None:
    form, result = st.columns([2, 3], gap="large")
    with form, st.container(border=True):
        upload = st.file_uploader("A saved transcript")
        st.caption(
            "Every check is repeated, with the recorded challenges and oracle answers. Only the verifier "
            "knows that those were fair, so compare the seal with the one that they saw."
        )

        def submit() -> None:
            with tempfile.TemporaryDirectory() as folder:
                given = {"transcript": tables.as_path(upload, Path(folder, "transcript"))}
                go(view="replay", run=running.submit(REPLAY.name, given, lane="interactive").id)

        st.button("Check it", type="primary", disabled=not upload, on_click=act("replay", submit))
        problems("replay")
    with result:
        latest(REPLAY.name, "replay")
