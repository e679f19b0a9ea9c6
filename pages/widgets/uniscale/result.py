"""One run: whether it beat a fixed setting, its regret, its choices and its policy."""

from __future__ import annotations

from pathlib import Path

import pandas
import streamlit as st

from methodlab.backend import wording
from methodlab.backend.errors import InputError
from methodlab.backend.methods.uniscale import figures, outcomes
from methodlab.backend.methods.uniscale.experiments import LIVE, REPLAY
from methodlab.backend.methods.uniscale.router import Router, needs_embedder
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import escape, go
from ..views import view_switch

_USE = """import methodlab

router = methodlab.Router.load("policy.json")
choice = router.{call}("Your question")
print({shown}, choice.reason)
router.learn(choice.id, correct=True)  # now or later
router.save("policy.json")"""


def title(run: Run) -> str:
    if run.experiment == LIVE.name:
        return run.name or f"Live on {wording.setting(run, 'questions') or 'generated sums'}"
    return run.name or wording.setting(run, "log") or "Simulated log"


def _verdict(run: Run) -> None:
    if not (lead := run.data.get("lead")) or lead["low"] is None:
        return
    word = "beats" if lead["low"] > 0 else "trails" if lead["high"] < 0 else "ties with"
    among = "" if "best-fixed" in run.metrics else " tried"
    best = "picked anew after the change" if run.data.get("change") else escape(run.data["best"])
    trade = ""
    if run.experiment == REPLAY.name:
        right, cost = (
            [run.metrics[arm][name]["value"] or 0 for arm in ("uniscale", "best-fixed")]
            for name in ("accuracy", "cost")
        )
        trade = f"  \nAccuracy: {right[0]:.1%} against {right[1]:.1%}."
        trade += f" Mean cost: {wording.number(cost[0])} against {wording.number(cost[1])}."
    (st.success if word == "beats" else st.info)(
        f"**UniScale {word} the best fixed setting{among}**, {best}. "
        f"Difference in reward: {lead['value']:+.3f} ({lead['low']:+.3f} to {lead['high']:+.3f}).{trade}"
    )


def _frontier(run: Run) -> None:
    st.plotly_chart(figures.frontier(run))
    table = [
        {"Policy": figures.arm_name(arm)} | {name.title(): wording.estimate(m) for name, m in metrics.items()}
        for arm, metrics in run.metrics.items()
    ]
    st.dataframe(table, hide_index=True, height="content")
    notes = [
        "Brackets hold 95% intervals. Reward counts cost on a log scale, so a win can cost more on average."
    ]
    if "oracle" in run.metrics:
        notes.append("The best fixed setting and the oracle are picked in hindsight.")
    if run.experiment == REPLAY.name:
        notes.append(
            f"Learners are scored after {run.data['warm_up']} questions, and are our reconstructions."
        )
    else:
        notes.append(f"It spent {wording.number(run.data['spent'])} ({run.data['unit']}) in all.")
        notes.append(f"Early exit dropped {wording.count(run.data['dropped'], 'path')}.")
    if run.data["unit"] == outcomes.SIZE_UNIT:
        notes.append(f"Cost is assumed: size × samples, × {outcomes.REASONING_FACTOR} for a reasoning model.")
    st.caption(" ".join(notes))


def _regret(run: Run) -> None:
    against = ""
    if known := figures.references(run):
        against = st.radio("Compared with", known, format_func=figures.arm_name, horizontal=True)
    st.plotly_chart(figures.regret(run, against))
    luck = " The oracle profits from lucky samples, so this never levels off." * (against == "oracle")
    st.caption(
        f"Lower is better.{luck} Click the legend to show other policies." if against else "No baseline ran."
    )


def _download(run: Run, artifact: str, label: str) -> None:
    path = Path(run.artifacts[artifact])
    st.download_button(label, path.read_bytes(), path.name, on_click="ignore", icon=":material/download:")


def _choices(run: Run) -> None:
    st.plotly_chart(figures.shares(run))
    frame = pandas.DataFrame(run.data["choices"][::-1]).rename(columns=str.title)
    widths = {"Round": 55, "Question": 230, "Correct": 60, "Cost": 60, "Reason": 500}
    columns = {name: st.column_config.Column(width=width) for name, width in widths.items()}
    st.dataframe(frame, hide_index=True, column_config=columns, placeholder="")
    _download(run, "choices", "All choices (CSV)")


def _policy(run: Run) -> None:
    live = run.experiment == LIVE.name
    path = Path(run.artifacts["policy"])
    light = not needs_embedder(path)  # which would load torch into the web process
    if light and (question := st.text_input("Try a question", placeholder="Type one and press Enter")):
        choice = Router.load(path).choose(question)
        st.write(f"It would use **{escape(choice.action.label)}**. {escape(choice.reason)}")
    shown = "choice.text" if live else "choice.model, choice.samples"
    st.code(_USE.format(call="answer" if live else "choose", shown=shown))
    _download(run, "policy", "Policy (JSON)")


_VIEWS = {"Frontier": _frontier, "Regret": _regret, "Choices": _choices, "Policy": _policy}


def show(run_id: str) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.button("All runs", icon=":material/arrow_back:", type="tertiary", on_click=go)
    run = runs.get(run_id)
    if run.experiment not in (REPLAY.name, LIVE.name):
        raise InputError(f"Run {run.id} is one of {run.experiment}, not of UniScale.")
    with heading:
        st.title(escape(title(run)), anchor=False)
        jobs.link(run)
    with st.container():
        jobs.watch(run)
    if run.status != "succeeded":
        return
    _verdict(run)
    settings = run.settings
    weight = settings["cost_weight"]
    facts = [
        wording.count(run.data["questions"], "question"),
        "the saved policy's objective"
        if settings.get("policy")
        else f"{settings['objective']} first"
        if weight is None
        else f"cost weight {weight:g}",
        *([f"halfway: {settings['drift'].replace('-', ' ')}"] if run.data.get("change") else []),
        f"seed {run.seed}",
    ]
    simulated = " · **Simulated**, and built so that routing can win" * run.data["simulated"]
    st.caption(" · ".join(facts) + simulated)
    if run.warnings:
        st.warning(escape("\n".join(run.warnings)))
    _VIEWS[view_switch(_VIEWS, run=run.id)](run)
