"""The way in: open a study, or set one up from a table, a blank form or an example."""

from __future__ import annotations

import itertools
import secrets
from datetime import datetime
from pathlib import PurePath
from typing import Any

import streamlit as st

from methodlab.backend.documents.recorded import STUDY
from methodlab.backend.errors import InputError
from methodlab.backend.files.tables import Table, read_table
from methodlab.backend.methods.lilo import guessing
from methodlab.backend.methods.lilo.examples import EXAMPLES
from methodlab.backend.methods.lilo.study import KIND, Study, create
from methodlab.backend.store import blobs
from methodlab.backend.store.journal import Journal

from .. import recorded, tables
from ..feedback import act, escape, go, problems, reporting
from . import drafts, editor, work


def show() -> None:
    st.title("LILO: optimize by saying what you want")
    st.write(
        "Describe a good result in your own words. LILO ranks your trials that way and proposes what to try "
        "next; you measure, comment and repeat."
    )
    table, blank, examples = (
        column.container(border=True, height="stretch") for column in st.columns([4, 3, 4])
    )
    with table:
        st.subheader("From past trials", anchor=False)
        st.file_uploader(
            "A table with one trial a row",
            key="past",
            help=tables.FORMATS,
            on_change=act("past", _draft_from_upload),
        )
        problems("past")
    with blank:
        st.subheader("From scratch", anchor=False)
        st.write("Name the settings you can change and the results you can measure.")
        st.button(
            "Set up a study", on_click=act("past", _open_draft, {"parameters": [{}, {}], "outcomes": [{}]})
        )
    with examples:
        st.subheader("Try an example", anchor=False)
        st.write("These measure their own trials, so you only talk.")
        for name, example in EXAMPLES.items():
            st.button(
                example.title,
                help=example.about,
                icon=":material/play_arrow:",
                on_click=act("past", _start_example, name),
            )
    if journals := Journal.all(KIND):
        st.subheader("Your studies", anchor=False)
        for journal in journals:
            label = f"**{escape(journal.name)}** · started {datetime.fromtimestamp(journal.created):%d %b %Y}"
            st.button(
                label,
                key=journal.id,
                type="tertiary",
                icon=":material/science:",
                on_click=go,
                kwargs={"study": journal.id},
            )
    recorded.panel(STUDY, lambda: _start_example("compression"), folded=bool(journals))


def _free_name(stem: str) -> str:
    taken = set(Study.names())
    return next(name for n in itertools.count(1) if (name := stem[:70] + f" {n}" * (n > 1)) not in taken)


def _start_example(name: str) -> None:
    _opened(create(_free_name(EXAMPLES[name].title), EXAMPLES[name].spec, {"instrument": name}))


def _opened(journal: Journal) -> None:
    work.want_first_batch(journal)
    go(study=journal.id)


def _open_draft(spec: dict[str, Any], name: str = "My study", **more: Any) -> None:
    key = secrets.token_hex(6)
    drafts.save(key, {**editor.draft_for(spec), "name": _free_name(name), "options": {}, **more})
    go(draft=key)


def _draft_from_upload() -> None:
    if (upload := st.session_state["past"]) is None:
        return
    read_table(upload.getvalue(), name=upload.name)  # so that a file that is no table is refused here
    source = {"file": blobs.put(upload.getvalue()), "name": upload.name, "how": {}}
    _open_draft(
        {"parameters": [], "outcomes": []}, PurePath(upload.name).stem.replace("_", " "), source=source
    )


def show_draft(key: str) -> None:
    st.button("All studies", icon=":material/arrow_back:", type="tertiary", on_click=go)
    if (draft := drafts.load(key)) is None:
        raise InputError("This form is no longer here. If you finished it, the study is under All studies.")
    st.title("New study")
    table = None
    with drafts.editing(key, draft):
        if source := draft.get("source"):
            table = tables.previewed(blobs.get(source["file"]), source["name"], source["how"], key)
            _roles(draft, table, key)
        editor.goal(draft, key)
        with st.expander("Ranges, units, meanings and constraints") if table else st.container(border=True):
            editor.fields(draft, fixed=table is not None)
            editor.constraints_and_prior(draft, f"{key}-{draft.get('habits')}")
        if draft.get("habits") and draft["habits"] in draft["constraints"]:
            st.caption(
                "Your past trials all keep one weighted sum of the settings nearly constant, as ingredients "
                "that fill a fixed volume do. It was added as a constraint so that proposals stay "
                "realistic; delete it above if that is chance."
            )
        left, right = st.columns([1, 2])
        editor.text(left, draft, "name", "Name of the study", key)
        with right:
            editor.judge(draft["options"], key)
    if st.button("Start the study", type="primary"):
        with reporting():
            journal = create(draft["name"], editor.spec_from(draft), draft["options"], table)
            drafts.discard(key)
            _opened(journal)
            st.rerun()


def _roles(draft: editor.Draft, table: Table, key: str) -> None:
    """Let the person say which columns are which, and keep a row in the draft for each."""
    reading = repr((table.sheet, draft["source"]["how"].get("decimal")))
    fresh = draft.get("reading") != reading
    current = (
        guessing.roles(table)
        if fresh
        else [[row["column"] for row in draft[part]] for part in ("parameters", "outcomes")]
    )
    left, right = st.columns(2)
    parameters = left.multiselect(
        "Parameters: the settings you choose", table.columns, current[0], key=f"{key}-p-{reading}"
    )
    outcomes = right.multiselect(
        "Outcomes: what you measure", table.columns, current[1], key=f"{key}-o-{reading}"
    )
    if both := set(parameters) & set(outcomes):
        st.warning(
            escape(f"'{both.pop()}' is chosen as both a parameter and an outcome. Remove it from one.")
        )
    if fresh or [parameters, outcomes] != list(current):
        with reporting():
            guess = guessing.spec_for(table, parameters, outcomes)
            for part in ("parameters", "outcomes"):
                kept = {} if fresh else {row["column"]: row for row in draft[part]}
                draft[part] = [kept.get(field["column"]) or editor.row_for(field) for field in guess[part]]
            habits = "\n".join(guess["constraints"])
            own = draft["constraints"].replace(draft.get("habits", ""), "").strip()
            draft |= {"reading": reading, "habits": habits, "constraints": f"{habits}\n{own}".strip()}
