"""Each arm's answers beside the photo: the held-out ones, or new ones."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.iris import pairs
from methodlab.backend.methods.iris.cells import items_in
from methodlab.backend.methods.iris.experiments import DESCRIBE
from methodlab.backend.methods.iris.pairs import Answer
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import problems
from ..tables import as_one
from ..training import outcomes
from ..training.launching import button, subject_of, submit
from . import showing


def held_out(run: Run) -> None:
    groups = [own for _, own in outcomes.frame_of(run, "replies").groupby(["photo", "prompt"], sort=False)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.toggle("Only where an answer names an absent object", key="iris-absent"):
            groups = [own for own in groups if (own["absent"] != "").any()]
        page = showing.paged(groups, "iris-answers")
        jobs.artifact_button(run, "replies", "Answers (CSV)")
    if not groups:
        st.caption("None does.")
    for own in page:
        first, (left, right) = own.iloc[0], st.container(border=True).columns([2, 7])
        with left:
            showing.photo(run, first["photo"], first["image"], first["credit"])
        with right:
            showing.asked(first["prompt"], items_in(first["objects"]))
            rows = own[["arm", "reply", "absent"]].itertuples(index=False)
            st.html("".join(showing.answer_line(a, Answer(text=r, absent=items_in(x))) for a, r, x in rows))


def _described(run: Run, adapter: str) -> None:
    outcomes.warnings(run)
    showing.legend()
    titles = {"base": "Base model", "iris": adapter, "best-of-k": "Best of K"}
    for each in showing.paged(pairs.read(Path(run.artifacts["reliance"])), f"iris-tried-{run.id}"):
        left, right = st.container(border=True).columns([2, 5])
        with left:
            showing.photo(run, each.photo, each.image, each.credit)
        with right:
            showing.asked(each.prompt, each.objects)
            both = zip(run.data["arms"], each.answers, strict=True)
            st.html("".join(showing.answer_line(titles[arm], answer) for arm, answer in both))
    jobs.artifact_button(run, "replies", "Answers (CSV)")


def trying(run: Run) -> None:
    key, subject = f"try-{run.id}", subject_of(f"try-{run.id}")
    about = "With none, two drawn scenes."
    uploads = st.file_uploader("New photos", key="iris-new", accept_multiple_files=True, help=about)
    question = st.text_input("Question", run.settings["question"], key=f"{key}-question")
    best_of = st.checkbox("Also give the best of several answers, by their score", key=f"{key}-best")

    def given(folder: Path) -> dict[str, Any]:
        if not question.strip():
            raise InputError("Type a question.")
        own = {
            name: run.settings[name] for name in ("reply_tokens", "samples", "temperature", "gamma", "score")
        }
        own |= {"adapter": Path(run.artifacts["adapter"]), "question": question, "best_of": best_of}
        return own | ({"images": as_one(uploads, folder / "photos")} if uploads else {})

    button("Answer", key, lambda: submit(DESCRIBE, given, subject=subject))
    problems(key)
    with st.container():
        if answered := jobs.follow(subject):
            _described(answered, "IRIS" if run.experiment == "iris.train" else "Warm-up")
