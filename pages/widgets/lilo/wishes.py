"""The wishes that stand, each open to correction; for a chat judge, its summary too."""

from __future__ import annotations

from typing import Any

import streamlit as st

from methodlab.backend.files.numbers import parse_number
from methodlab.backend.methods.lilo.spec import Named
from methodlab.backend.methods.lilo.state import digest
from methodlab.backend.methods.lilo.wishes import LIMITS, Wish

from ..feedback import act, escape, problems
from .work import Work

_FOR_NUMBERS = {
    "more": "As high as possible",
    "less": "As low as possible",
    "at_least": "At least",
    "at_most": "At most",
    "about": "About",
    "between": "Between",
    "unimportant": "Does not matter",
}
_FOR_CHOICES = {"is": "Should be", "is_not": "Should not be", "unimportant": "Does not matter"}
_PRIORITIES = ["low", "normal", "high"]


def show(work: Work) -> None:
    if not work.state.options.builtin:
        _summary(work)
    st.subheader("Wishes" if work.state.options.builtin else "Limits and wishes you have set", anchor=False)
    with st.container(gap="xxsmall"):
        for wish in work.wishes:
            field = work.state.spec.field(wish.target)
            marks = {
                ":red-badge[hard limit]": wish.hard,
                f":blue-badge[{wish.priority} priority]": wish.priority != "normal" and not wish.hard,
                ":orange-badge[unconfirmed]": not wish.confirmed,
            }
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    " ".join(
                        [escape(wish.describe(field)), *(mark for mark, shown in marks.items() if shown)]
                    ),
                    width="stretch",
                )
                with st.popover("Change", type="tertiary"):
                    _editor(work, field, wish)
    with st.popover("Add a wish", icon=":material/add:", type="tertiary"):
        name = st.selectbox("About", [field.name for field in work.state.spec.targets], key="wish-target")
        _editor(work, work.state.spec.field(name), None)
    problems("wish")


def _editor(work: Work, field: Named, wish: Wish | None) -> None:
    key = f"wish-{digest(field.name, wish and wish.model_dump())}"
    choices = getattr(field, "values", ())
    names = _FOR_CHOICES if choices else _FOR_NUMBERS
    relation: Any = st.selectbox(
        "Wish",
        list(names),
        list(names).index(wish.relation) if wish and wish.relation in names else 0,
        names.__getitem__,
        key=f"{key}-relation",
    )
    parts = {"between": ["value", "upper"], "is": ["choice"], "is_not": ["choice"]}.get(
        relation, ["value"] * (relation in (*LIMITS, "about"))
    )
    for part in parts:
        old = getattr(wish, part, None)
        if part == "choice":
            st.selectbox("Value", choices, choices.index(old) if old in choices else 0, key=f"{key}-choice")
        else:
            st.text_input(
                escape(f"{'And' if part == 'upper' else 'Value'} {field.unit and f'({field.unit})'}"),
                "" if old is None else f"{old:.10g}",
                key=f"{key}-{part}",
            )
    st.radio(
        "Priority",
        _PRIORITIES,
        _PRIORITIES.index(wish.priority if wish else "normal"),
        horizontal=True,
        key=f"{key}-priority",
    )
    if relation in LIMITS:
        st.checkbox(
            "Hard limit",
            bool(wish and wish.hard),
            key=f"{key}-hard",
            help="Proposals must be likely to meet it, and trials that miss it rank last.",
        )

    def save() -> None:
        given: dict[str, Any] = {
            part: st.session_state[f"{key}-{part}"]
            for part in (*parts, "priority", *["hard"] * (relation in LIMITS))
        }
        given |= {part: parse_number(given[part], field.unit) for part in parts if part != "choice"}
        work.study.set_wish(field.name, relation, **given)

    with st.container(horizontal=True):
        st.button("Save wish", key=f"{key}-save", type="primary", on_click=act("wish", save))
        if wish:
            st.button(
                "Remove",
                key=f"{key}-remove",
                on_click=act("wish", work.study.remove_wish, field.name, wish.relation),
            )


def _summary(work: Work) -> None:
    summary = work.state.summary or (work.analysis.labelling.summary if work.analysis else "")
    if not summary:
        return
    st.subheader("Your summary" if work.state.summary else "The judge's summary", anchor=False)
    key = f"summary-{digest(summary)}"
    st.text_area(
        "Summary",
        summary,
        key=key,
        label_visibility="collapsed",
        on_change=act("summary", lambda: work.study.set_summary(st.session_state[key])),
    )
    st.caption("Edit it and the judge uses your wording. Empty it to have the judge write one again.")
    problems("summary")
