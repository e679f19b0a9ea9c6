"""The conversation: what the person said, what was understood, and the judge's questions."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.errors import ConflictError
from methodlab.backend.methods.lilo.analysis import Question
from methodlab.backend.methods.lilo.examples import EXAMPLES
from methodlab.backend.methods.lilo.state import GOAL, Remark, digest

from ..feedback import act, escape, problems
from . import results, wishes
from .work import Work

_RECENT = 3


def show(work: Work) -> None:
    st.subheader("What you want", anchor=False)
    remarks = work.state.transcript
    with st.container():
        if len(remarks) > _RECENT:
            with st.expander(f"{len(remarks) - _RECENT} earlier"):
                for remark in remarks[:-_RECENT]:
                    _remark(work, remark)
        for remark in remarks[-_RECENT:]:
            _remark(work, remark)
    with st.form("say", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Say more",
            key="remark",
            placeholder="A wish, a complaint, or “trial 3 beats trial 5”",
            autocomplete="off",
        )
        st.form_submit_button("Say", type="primary", on_click=act("say", _say, work))
    problems("say")
    if example := EXAMPLES.get(work.state.options.instrument):
        st.caption(f"{example.about} You might say: " + " ".join(f"“{hint}”" for hint in example.hints))
    with st.container():
        for question in work.rounds.kept_questions(work.state, work.analysis) or []:
            _question(work, question)
    wishes.show(work)


def _say(work: Work) -> None:
    work.study.say(st.session_state["remark"])
    st.session_state["remark"] = ""


def _remark(work: Work, remark: Remark) -> None:
    key = f"remark-{work.journal.id}-{remark.id}"
    revision = work.state.spec_revision if remark.id == GOAL else remark.revision
    with st.container(border=True, gap="xsmall"):
        if remark.question:
            st.caption(f"Asked: {escape(remark.question)}")
        words, pencil = st.columns([14, 1], gap="xsmall")
        words.markdown(escape(remark.text))
        with pencil:
            st.button(
                "",
                icon=":material/edit:",
                key=f"{key}-edit",
                type="tertiary",
                help="Reword or withdraw",
                on_click=st.session_state.update,
                args=({key: revision},),
            )
        if key in st.session_state:
            _rewording(work, remark, key, revision)
        elif work.analysis and work.analysis.labelling.said.get(remark.id) == remark.text:
            lines = work.analysis.labelling.understood.get(
                remark.id, ["The judge read this, and did not say what it took from it."]
            )
            st.caption("  \n".join(f":material/subdirectory_arrow_right: {escape(line)}" for line in lines))
        else:
            st.caption("Saved, and not read yet.")


def _rewording(work: Work, remark: Remark, key: str, revision: int) -> None:
    """`session_state[key]` is the revision that the person began from."""

    def save(withdraw: bool) -> None:
        text = None if withdraw else st.session_state[f"{key}-text"]
        try:
            if remark.id == GOAL:
                work.study.change(goal=text or "", revision=st.session_state[key])
            else:
                work.study.edit_remark(remark.id, text, revision=st.session_state[key])
        except ConflictError:
            st.session_state[key] = revision  # now that they have been told, saving again is deliberate
            raise
        del st.session_state[key]

    with st.form(f"{key}-form", border=False):
        st.text_area("Reword it", remark.text, key=f"{key}-text")
        with st.container(horizontal=True):
            st.form_submit_button("Save", type="primary", on_click=act(key, save, False))
            st.form_submit_button("Withdraw", on_click=act(key, save, True))
            st.form_submit_button("Cancel", type="tertiary", on_click=act(key, st.session_state.pop, key))
    problems(key)


def _question(work: Work, question: Question) -> None:
    key = f"question-{digest(question.text)}"
    with st.container(border=True, key=key, gap="xsmall"):
        st.markdown(f":blue[:material/help:] {escape(question.text)}")
        if question.kind == "pair":
            results.side_by_side(work, [work.state.trials[trial] for trial in question.options])
        if question.options:
            with st.container(horizontal=True):
                for option in question.options:
                    label = (
                        f"Trial {option}"
                        if question.kind == "pair"
                        else option.capitalize()
                        if question.kind == "confirm"
                        else option
                    )
                    st.button(
                        escape(label),
                        key=f"{key}-{option}",
                        on_click=act(key, work.study.answer, question, option),
                    )
                st.button(
                    "Skip",
                    key=f"{key}-skip",
                    type="tertiary",
                    on_click=act(key, work.study.answer, question, None),
                )
        else:
            with st.form(f"{key}-form", border=False), st.container(horizontal=True):
                st.text_input(
                    "Your answer",
                    key=f"{key}-text",
                    label_visibility="collapsed",
                    placeholder="Your answer",
                    autocomplete="off",
                )
                st.form_submit_button(
                    "Answer",
                    on_click=act(key, lambda: work.study.answer(question, st.session_state[f"{key}-text"])),
                )
                st.form_submit_button(
                    "Skip", type="tertiary", on_click=act(key, work.study.answer, question, None)
                )
        problems(key)
