"""Changing a study's set-up and judge while it runs."""

from __future__ import annotations

import secrets

import streamlit as st

from methodlab.backend.methods.lilo.spec import Spec
from methodlab.backend.methods.lilo.state import digest

from ..feedback import escape, reporting
from . import drafts, editor
from .work import Work


def show(work: Work) -> None:
    state = work.state
    name = f"setup-{work.journal.id}"
    draft = drafts.load(name)
    if draft is None or (draft["revision"] != state.spec_revision and not draft.get("touched")):
        draft = {
            **editor.draft_for(work.study.spec),
            "revision": state.spec_revision,
            "earlier": {},
            "key": secrets.token_hex(4),
        }
        drafts.save(name, draft)
    key = draft["key"]
    st.caption(
        "Ranges, parameters and outcomes can change mid-study. Earlier trials are kept, even those outside "
        "a new range."
    )
    with drafts.editing(name, draft):
        editor.goal(draft, key)
        with st.container(border=True):
            editor.fields(draft)
            known = {parameter.name for parameter in state.spec.parameters}
            new = [
                row["name"].strip()
                for row in draft["parameters"]
                if state.trials and row.get("name", "").strip() not in ("", *known)
            ]
            for added in new:
                editor.text(
                    st,
                    draft["earlier"],
                    added,
                    escape(f"What was '{added}' in the trials so far?"),
                    f"{key}-earlier",
                )
            editor.constraints_and_prior(draft, key)
        draft["touched"] = _differs(draft, work)
    with st.container(horizontal=True):
        save, reset = (
            st.button("Save the set-up", type="primary"),
            st.button("Discard changes", type="tertiary"),
        )
    with reporting():
        if save:
            earlier = {added: draft["earlier"][added] for added in new if draft["earlier"][added].strip()}
            work.study.change(earlier=earlier, revision=draft["revision"], **editor.spec_from(draft))
            st.toast("The set-up is saved.")
        if save or reset:
            drafts.discard(name)
            st.rerun()

    st.divider()
    options = state.options.model_dump()
    editor.judge(options, digest(name, options))
    if st.button("Use this judge", disabled=options == state.options.model_dump()):
        with reporting():
            work.study.configure(**options)
            st.rerun()


def _differs(draft: editor.Draft, work: Work) -> bool:
    """Whether the form holds unsaved changes, which a change made elsewhere must then not replace."""
    try:
        return Spec.model_validate(editor.spec_from(draft)) != work.state.spec
    except ValueError:
        return True
