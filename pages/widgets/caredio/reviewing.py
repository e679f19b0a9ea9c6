"""Accepting, editing and rejecting pairs beside their evidence; exports; and people's ratings."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.caredio import outputs, prompts
from methodlab.backend.methods.caredio.review import Review, Verdict
from methodlab.backend.methods.caredio.samples import Sample

from ..feedback import act, escape, problems

_PAGE = 10
_BADGES = {"accepted": ":green-badge[accepted]", "rejected": ":red-badge[rejected]", "unreviewed": ""}


def show(review: Review) -> None:
    if not review.selected:
        st.info("No pair was selected. Scores shows why; the thresholds setting 'median' suits any embedder.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(review.tally())
        _people(review)
        _exports(review)
    with st.container():
        problems("ratings")
        if found := review.agreement():
            correlation = "undefined" if found["correlation"] is None else f"{found['correlation']:.2f}"
            st.info(
                f"On the {found['points']} points that people have rated, their majority and the panel's "
                f"agree on {found['same_verdict']:.0%}. The rank correlation of their mean ratings is "
                f"{correlation}."
            )
    pages = range(0, len(review.selected), _PAGE)
    start = st.selectbox("Pairs", pages, format_func=lambda n: f"From {n + 1}", width=200) if pages[1:] else 0
    for rank, sample in enumerate(review.selected[start : start + _PAGE], start + 1):
        _pair(review, rank, sample)


def _pair(review: Review, rank: int, sample: Sample) -> None:
    verdict, pair = review.state(sample)
    key = f"pair-{review.run.id}-{sample.id}"

    def decide(new: Verdict) -> None:
        review.decide(
            sample, new, st.session_state.get(f"{key}-question", ""), st.session_state[f"{key}-answer"]
        )

    with st.form(key):
        scores = "" if sample.consensus is None else f"consensus {sample.consensus:.2f} · "
        st.markdown(
            f"**{rank}.** :gray[{escape(sample.topic)} · {scores}distinctiveness "
            f"{sample.distinctiveness:.2f}] {_BADGES[verdict]}"
        )
        texts, buttons = st.columns([6, 1])
        if sample.question:
            texts.text_input("Question", pair.question, key=f"{key}-question", label_visibility="collapsed")
        texts.text_area(
            "Answer", pair.answer, key=f"{key}-answer", label_visibility="collapsed", height="content"
        )
        for label, new in (("Accept", "accepted"), ("Reject", "rejected")):
            buttons.form_submit_button(
                label, width="stretch", help="Also saves your edits.", on_click=act(key, decide, new)
            )
        problems(key)
        with st.expander("Evidence"):
            rounds = [each for each in review.samples.values() if each.number == sample.number]
            for column, each in zip(st.columns(len(rounds)), rounds, strict=True):
                with column:
                    _evidence(each, each is sample, len(rounds) > 1)


def _evidence(sample: Sample, chosen: bool, several: bool) -> None:
    if several:
        st.markdown(f"**Round {sample.round}{' (selected)' * chosen}:** {escape(sample.question)}")
    for point in sample.points:
        votes = " ".join(str(rating or "–") for rating in point.ratings)
        reason = next((f" · “{escape(why)}”" for why in point.reasons if why), "")
        st.markdown(
            f"{'✓ ' * point.kept}{escape(point.text)}  \n:gray[{votes and f'ratings {votes} · '}"
            f"distinctiveness {point.distinctiveness:.2f}{reason}]"
        )
    notes = {f"Contrast, {name or 'plain answer'}": text for name, text in sample.contrast.items()}
    notes |= {
        "Its answer": "" if chosen else sample.answer,
        "Advice": sample.advice,
        "Not usable": sample.failure,
    }
    for label, text in notes.items():
        if text:
            st.caption(f"**{escape(label)}:** {escape(text)}")


def _exports(review: Review) -> None:
    with st.popover("Export", icon=":material/download:"):
        accepted = st.checkbox("Only the accepted pairs", help="Rejected pairs are always left out.")
        system = prompts.role(review.run.settings["culture"]) * st.checkbox(
            "With a system message that names the culture"
        )
        pairs = review.pairs(only_accepted=accepted)
        content = outputs.chat_lines(pairs, system)
        st.download_button(
            f"{len(pairs)} pairs (chat JSON Lines)", content, "dataset.jsonl", on_click="ignore"
        )
        st.download_button(
            "Data card (Markdown)", review.card(only_accepted=accepted), "data-card.md", on_click="ignore"
        )


def _people(review: Review) -> None:
    def add() -> None:
        for upload in st.session_state["ratings"]:
            review.add_ratings(read_table(upload.getvalue(), name=upload.name, expect=["point", "rating"]))

    with st.popover("Ratings from people", icon=":material/groups:", disabled=not review.raters):
        st.write(
            "Have members of the community rate each statement from 1 (hardly anyone agrees) to 5 (nearly "
            "everyone)."
        )
        st.download_button("Rating sheet (CSV)", review.rating_sheet(), "ratings.csv", on_click="ignore")
        st.file_uploader(
            "Filled-in sheets, each under its own name",
            accept_multiple_files=True,
            key="ratings",
            on_change=act("ratings", add),
        )
