"""The turn of the person at the browser."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, problems

_EVERYONE = "Everyone"


def show(run: Run) -> None:
    problems("turn")
    if run.status != "waiting":
        jobs.watch(run)
        return
    question = run.question

    def key(name: object) -> str:
        return f"arena-{run.id}-{question['turn']}-{name}"

    def end_turn() -> None:
        chosen = [st.session_state[key(number)] for number in range(len(question["decisions"]))]
        extras = {name: st.session_state[key(name)] for name in ("to", "message", "gifts", "notes")}
        runs.answer(run.id, _answer(question, chosen, extras))

    st.subheader("Your turn", anchor=False, help="\n\n".join(map(escape, question["briefing"])))
    with st.form(key("form"), border=False, enter_to_submit=False):
        st.markdown(escape(question["heading"]))
        st.caption("Gather the pieces that your tasks need, and submit them. The aim is the team's revenue.")
        for line in question["letters"]:
            st.caption(escape(line))
        if not question["decisions"]:
            st.caption("There is nothing to decide on this turn.")
        for number, decision in enumerate(question["decisions"]):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(escape(decision["question"]), width="stretch")
                st.segmented_control(
                    escape(decision["question"]),
                    list(decision["options"]),
                    default=next(iter(decision["options"])),
                    required=True,
                    format_func=str.capitalize,
                    key=key(number),
                    label_visibility="collapsed",
                )
        with st.expander("Write, give or take notes"):
            st.selectbox("To", [*question["others"], _EVERYONE], key=key("to"))
            st.text_input("Message", key=key("message"), max_chars=2000)
            st.multiselect("Pieces to send", question["held"], key=key("gifts"))
            st.text_input("Private notes", key=key("notes"), max_chars=2000)
        with st.expander("All that you know"):
            st.text(question["prompt"].rpartition("\n\n")[0])
        st.form_submit_button("End turn", type="primary", width="stretch", on_click=act("turn", end_turn))
    st.button("Give up", type="tertiary", on_click=act("turn", runs.cancel, run.id))


def _answer(question: Mapping[str, Any], chosen: list[str], extras: Mapping[str, Any]) -> dict[str, Any]:
    pairs = zip(question["decisions"], chosen, strict=True)
    actions = [action for decision, option in pairs for action in decision["options"][option]]
    to, message = extras["to"], extras["message"].strip()
    if message:
        kind = {"action": "broadcast"} if to == _EVERYONE else {"action": "send_message", "to": to}
        actions.append(kind | {"content": message})
    if extras["gifts"]:
        receivers = question["others"] if to == _EVERYONE else [to]
        actions += [
            {"action": "send_information", "to": each, "pieces": extras["gifts"]} for each in receivers
        ]
    return {"turn": question["turn"], "actions": actions, "private_thoughts": extras["notes"]}
