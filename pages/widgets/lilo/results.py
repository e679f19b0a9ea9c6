"""The best trial, the next ones to try, and the ranking."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from methodlab.backend.methods.lilo.spec import Named
from methodlab.backend.methods.lilo.state import Trial
from methodlab.backend.methods.lilo.wishes import LIMITS
from methodlab.backend.store import blobs

from ..feedback import act, escape, go, problems, reporting
from .work import Work


def show(work: Work) -> None:
    with st.container():
        if work.calls > 1:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.info(
                    f"The ranking does not reflect everything yet. Updating it takes up to {work.calls} "
                    f"calls to {escape(work.state.options.judge)}."
                )
                st.button(
                    "Update the ranking",
                    type="primary",
                    disabled=work.busy,
                    on_click=act("propose", work.submit, "rank"),
                )
        for notice in work.analysis.notices if work.analysis else ():
            st.warning(escape(notice))
    with st.container():
        if work.analysis and work.analysis.informed and work.ranked:
            _best(work, work.ranked[0])
        elif work.analysis and len(work.ranked) > 1 and work.current:
            st.info("Nothing said so far tells the trials apart. Say what you want, or pick between two.")
    _next(work)
    if work.ranked:
        _ranking(work)
        _pick(work)


def pictures(work: Work, trial: Trial, width: Any = "stretch") -> None:
    stored = [str(trial.outcomes.get(o.name, "")) for o in work.state.spec.outcomes if o.type == "picture"]
    for picture in filter(None, [*stored, trial.picture]):
        with reporting():
            st.image(blobs.get(picture), width=width)


def settings_line(work: Work, trial: Trial) -> str:
    return " · ".join(
        f"{escape(p.name)} **{escape(p.show(trial.parameters[p.name]))}**" for p in work.state.spec.parameters
    )


def _best(work: Work, trial: Trial) -> None:
    assert work.analysis
    st.subheader(f"Best so far: trial {trial.id}", anchor=False)
    with st.container(border=True, horizontal=True):
        pictures(work, trial, 170)
        with st.container(gap="xsmall"):
            with st.container(horizontal=True, gap="medium"):
                for outcome in work.state.spec.measures:
                    st.metric(
                        escape(outcome.name),
                        escape(outcome.show(trial.outcomes.get(outcome.name))),
                        width="content",
                    )
            st.markdown(settings_line(work, trial))
            badges = []
            for wish in (wish for wish in work.wishes if wish.relation in LIMITS):
                colour, verb = (
                    ("green", "meets") if wish.met_by(trial.values.get(wish.target)) else ("red", "misses")
                )
                badges.append(
                    f":{colour}-badge[{verb} {escape(wish.describe(work.state.spec.field(wish.target)))}]"
                )
            chance = _percent(work.analysis.standings[trial.id].chance_best)
            st.markdown(" ".join([*badges, f":gray-badge[{chance} likely to be the one you would pick]"]))


def _percent(chance: float) -> str:
    """No model here is ever certain."""
    return f"{min(max(chance, 0.01), 0.99):.0%}"


def columns_of(trials: Sequence[Trial], fields: Sequence[Named]) -> dict[str, list[Any]]:
    return {
        field.label: [
            str(t.values[field.name]) if getattr(field, "values", ()) else t.values.get(field.name)
            for t in trials
        ]
        for field in fields
        if getattr(field, "type", "") != "picture"
    }


def expectation(work: Work, trial: Trial) -> str:
    """A proposal's predicted outcomes and chances, as Markdown."""
    expected = [
        f"{escape(o.name)} {f}" for o in work.state.spec.measures if (f := trial.predicted.get(o.name))
    ]
    chances = []
    for limit, chance in trial.chances.items():
        colour = "green" if chance >= 0.7 else "orange" if chance >= 0.3 else "red"
        chances.append(f":{colour}-badge[{_percent(chance)} chance: {escape(limit)}]")
    return "  \n".join(
        filter(None, ["Expected: " + " · ".join(expected) if expected else "", " ".join(chances)])
    )


def _next(work: Work) -> None:
    example = bool(work.state.options.instrument)
    pending = [trial for trial in work.state.trials.values() if trial.status == "pending"]
    st.subheader("Next round" if example else "Next to try", anchor=False)
    with st.container():
        if pending:
            _proposals(work, pending)
        elif example and (
            latest := [trial for trial in work.state.measured if trial.round == work.state.round]
        ):
            st.caption(f"Measured in round {work.state.round}:")
            side_by_side(work, latest[:4])
        for note in work.batch_notes():
            st.warning(escape(note))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.number_input("Trials", 1, 64, work.batch, key="count", label_visibility="collapsed", width=130)
        label = "Propose and measure" if example else "Propose more" if pending else "Propose trials"
        st.button(
            label,
            type="secondary" if pending else "primary",
            on_click=act("propose", lambda: work.propose(st.session_state["count"])),
        )
        if pending and not example:
            st.button(
                "Enter results",
                type="primary",
                on_click=go,
                kwargs={"study": work.journal.id, "view": "measure"},
            )
        if work.calls:
            st.caption(f"Up to {work.calls} calls to the judge.")
    problems("propose")


def _proposals(work: Work, pending: list[Trial]) -> None:
    table = {"Trial ": [trial.id for trial in pending], **columns_of(pending, work.state.spec.parameters)}
    if any(trial.chances for trial in pending):
        table["Meets the limits "] = [
            100 * math.prod(t.chances.values()) if t.chances else None for t in pending
        ]
    chance = _chance_column(
        "The predicted chance of meeting all your limits, as they stood when it was proposed."
    )
    st.dataframe(pd.DataFrame(table), hide_index=True, column_config={"Meets the limits ": chance})
    if proposed := [trial for trial in pending if trial.reason]:
        with st.expander("Why these, and what to expect of them"):
            for trial in proposed:
                st.markdown(f"**Trial {trial.id}.** {escape(trial.reason)}  \n{expectation(work, trial)}")
            st.caption("Ranges are 95% intervals for one measurement.")


def _chance_column(meaning: str) -> Any:
    return st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100, help=meaning)


def _ranking(work: Work) -> None:
    assert work.analysis
    spec, standings = work.state.spec, [work.analysis.standings[trial.id] for trial in work.ranked]
    st.subheader("Ranking" if work.analysis.informed else "Trials, not ranked yet", anchor=False)
    # The trailing spaces keep these headings apart from the user's own names, which have none.
    table: dict[str, list[Any]] = {"Trial ": [trial.id for trial in work.ranked]}
    if work.analysis.informed:
        table = {
            "Rank ": [s.rank for s in standings],
            **table,
            "Likely rank ": [f"{s.rank_low}–{s.rank_high}" for s in standings],
            "Best? ": [100 * s.chance_best for s in standings],
        }
        if limits := [wish for wish in work.wishes if wish.relation in LIMITS]:
            table["Limits met "] = [
                f"{sum(w.met_by(t.values.get(w.target)) for w in limits)} of {len(limits)}"
                for t in work.ranked
            ]
    st.dataframe(
        pd.DataFrame({**table, **columns_of(work.ranked, (*spec.outcomes, *spec.parameters))}),
        hide_index=True,
        height=min(390, 35 * len(work.ranked) + 38),
        column_config={
            "Likely rank ": st.column_config.TextColumn(
                help="Where its rank falls nine times in ten, given the doubt about your preferences."
            ),
            "Best? ": _chance_column("The chance that it is the one you would pick.") | {"width": 100},
        },
    )


def side_by_side(work: Work, trials: Sequence[Trial]) -> None:
    for column, trial in zip(st.columns(len(trials)), trials, strict=True):
        with column:
            pictures(work, trial)
            shown = [
                f"{escape(o.name)}: {escape(o.show(trial.outcomes.get(o.name)))}"
                for o in work.state.spec.outcomes
                if o.type != "picture"
            ]
            st.caption("  \n".join([f"**Trial {trial.id}**", *shown, *filter(None, [escape(trial.note)])]))


def _pick(work: Work) -> None:
    ids = [trial.id for trial in work.ranked]
    if len(ids) < 2:
        return
    with st.expander("Pick between any two trials"):
        pair = [
            column.selectbox(label, ids, place, key=f"pick-{place}")
            for place, (column, label) in enumerate(
                zip(st.columns(2), ("One trial", "The other"), strict=True)
            )
        ]
        side_by_side(work, [work.state.trials[key] for key in pair])
        for place, column in enumerate(st.columns(2)):
            column.button(
                f"Trial {pair[place]} is better",
                key=f"better-{place}",
                on_click=act("pick", work.study.prefer, pair[place], pair[1 - place]),
            )
        problems("pick")
        for verdict in work.state.verdicts[::-1][:20]:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(f"You preferred trial {verdict.winner} to trial {verdict.loser}.")
                st.button(
                    "Withdraw",
                    key=f"verdict-{verdict.id}",
                    type="tertiary",
                    on_click=act("pick", work.study.remove_verdict, verdict.id),
                )
