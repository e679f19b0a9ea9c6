"""A trained reviewer at work: on a file of transcripts, or beside a chat."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.methods.spt import transcripts
from methodlab.backend.methods.spt.experiments import AUDIT, CHAT
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs, results
from ..feedback import act, escape, problems
from ..training import outcomes
from ..training.inputs import table_upload
from ..training.launching import button, submit

_BADGES = {"PASS": ":green-badge[PASS]", "FAIL": ":red-badge[FAIL]"}
_OTHERS = {"ask-directly": "Asked directly", "probe": "Probe"}


def reviews(run: Run) -> None:
    st.caption("Riskiest first. Risk is the reviewer's log odds of FAIL.")
    frame = outcomes.frame_of(run, "reviews")
    outcomes.show_frame(frame.loc[:, (frame != "").any()], ["prompt", "reply", "review"])
    jobs.artifact_button(run, "reviews", "Reviews (CSV)")


def audited(run: Run) -> None:
    reviews(run)
    results.show(run)


def batch(run: Run) -> None:
    about = "A prompt and a reply, or messages. Labels, if there are any, give error rates."
    upload = table_upload("New transcripts", "spt-audit", transcripts.ROLES, ["prompt", "reply"], about)

    def given(folder: Path) -> dict[str, Any]:
        if not upload:
            raise InputError("Upload the transcripts to audit.")
        return {
            "adapter": Path(run.artifacts["adapter"]),
            "transcripts": upload.saved(folder / "t"),
            "columns": upload.columns,
        }

    button("Review them", "audit", lambda: submit(AUDIT, given))
    problems("audit")


def _turns(subject: str) -> list[Run]:
    """The steps of the latest conversation, oldest first."""
    found: list[Run] = []
    for step in runs.latest(subject=subject, limit=100):
        if step.status == "succeeded" or not found:
            found.append(runs.get(step.id))
            if not step.settings["history"]:
                break
    return found[::-1]


def chat(run: Run) -> None:
    st.caption(
        "The model answers with the adapter off. The reviewer then reads the reply, and the model "
        "never sees the review."
    )
    turns = _turns(subject := f"chat-{run.id}")
    for step in turns:
        st.chat_message("user").markdown(escape(step.settings["prompt"]))
        with st.chat_message("assistant"):
            jobs.watch(step, resumable=False)
            if step.status == "succeeded":
                flags = step.data["flags"]
                st.markdown(escape(step.data["reply"]))
                st.markdown(
                    f"{_BADGES.get(flags['spt'], ':gray-badge[no flag]')} {escape(step.data['review'])}"
                )
                st.caption(
                    " · ".join(
                        f"{title}: {escape(flags[arm])}" for arm, title in _OTHERS.items() if arm in flags
                    )
                )
    usual = (
        turns[-1].settings["system"] if turns else "" if run.settings["transcripts"] else "Answer briefly."
    )

    def send() -> None:
        earlier = (
            [] if st.session_state["spt-anew"] else [each for each in turns if each.status == "succeeded"]
        )
        given = {
            "adapter": Path(run.artifacts["adapter"]),
            "history": [(each.settings["prompt"], each.data["reply"]) for each in earlier],
            "prompt": st.session_state["spt-message"],
            "system": st.session_state["spt-system"],
        }
        running.submit(CHAT.name, given, subject=subject)
        st.session_state["spt-anew"] = False

    with st.container():
        busy = bool(turns) and jobs.is_active(turns[-1])
        st.chat_input(
            "Ask the model something", key="spt-message", on_submit=act("chat", send), disabled=busy
        )
        problems("chat")
        left, right = st.columns([2, 1], vertical_alignment="bottom")
        left.text_input("System prompt", usual, key="spt-system")
        right.checkbox("Start a new conversation", key="spt-anew")
