"""Searching the runs. The search lives in the address, so it can be bookmarked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, get_args

import streamlit as st

from methodlab.backend import registry, wording
from methodlab.backend.store import runs, search
from methodlab.backend.store.rows import Run, Status

from .. import jobs
from . import table

_PAGE = 25
_ORDERS = {"-created": "Newest", "created": "Oldest", "-seconds": "Longest", "-size": "Largest"}
_HELP = (
    "Words are looked for in the id, experiment, name, note, tags, settings and error. Tests compare a "
    "setting or a metric: `rounds>3`, `judge=oracle`, `lilo.best_utility>=0.8`, `seed!=0`. "
    'Quote "several words".'
)


def _bound(name: str, value: Any) -> dict[str, Any]:
    """A widget's arguments that tie it to this part of the address."""

    def changed() -> None:
        st.query_params.pop("page", None)
        if new := st.session_state[f"find-{name}"]:
            st.query_params[name] = "1" if new is True else new
        else:
            st.query_params.pop(name, None)

    st.session_state[f"find-{name}"] = value
    return {"key": f"find-{name}", "on_change": changed}


def _several(name: str, choices: Sequence[str]) -> list[str]:
    chosen = st.query_params.get_all(name)
    options = list(dict.fromkeys([*choices, *chosen]))
    return st.multiselect(name.capitalize(), options, placeholder="Any", **_bound(name, chosen))


def _order_name(order: str) -> str:
    return _ORDERS.get(order) or f"{'Highest' if order[0] == '-' else 'Lowest'} {order.removeprefix('-')}"


def _turn(page: int) -> None:
    st.query_params["page"] = str(page)


def show() -> None:
    runs.recover()
    address, (experiments, tags) = st.query_params, search.choices()
    columns = st.columns([4, 3, 2, 2, 3])
    text = columns[0].text_input(
        "Search",
        placeholder="words, or rounds>3",
        help=_HELP,
        icon=":material/search:",
        **_bound("q", address.get("q", "")),
    )
    with columns[1]:
        chosen = _several("experiment", experiments)
    with columns[2]:
        statuses = _several("status", get_args(Status))
    with columns[3]:
        wanted = _several("tag", tags)
    order, trash = address.get("sort") or "-created", "trash" in address
    page = int(given) if (given := address.get("page", "1")[:9]).isdecimal() and int(given) else 1
    query = search.Query(
        text, chosen, statuses, wanted, None, trash, [] if chosen else registry.steps(), order
    )
    found, total = search.find(query, _PAGE, (page - 1) * _PAGE)
    if total and not found:  # the last rows of the last page have gone
        found, total = search.find(query, _PAGE, ((page := (total - 1) // _PAGE + 1) - 1) * _PAGE)
    metrics = dict.fromkeys(
        f"{arm}.{name}" for run in found for arm, named in run.metrics.items() for name in named
    )
    orders = list(dict.fromkeys([*_ORDERS, order, *(sign + name for name in metrics for sign in ("-", ""))]))
    columns[4].selectbox("Sort", orders, format_func=_order_name, **_bound("sort", order))

    if found:
        table.show(found, trash=trash)
    elif text or chosen or statuses or wanted:
        st.info("No run matches.")
    else:
        st.info("The trash is empty." if trash else "No run yet. Start one on a method's page, or under New.")
    with st.container(horizontal=True, vertical_alignment="center"):
        first = (page - 1) * _PAGE
        if total > _PAGE:
            st.button("Previous", disabled=page == 1, on_click=_turn, args=(page - 1,))
            st.button("Next", disabled=first + _PAGE >= total, on_click=_turn, args=(page + 1,))
        shown = f"{first + 1:,} to {first + len(found):,} of " * (total > _PAGE)
        st.caption(shown + wording.count(total, "run") + " in the trash" * trash)
        st.toggle("Show the trash", **_bound("trash", trash))
    if active := [run for run in found if jobs.is_active(run)]:
        jobs.live(
            lambda: _statuses([runs.get(run.id, with_data=False) for run in active]),
            _statuses(active),
            lambda: None,
        )


def _statuses(found: Sequence[Run]) -> tuple[str, ...]:
    return tuple(run.status for run in found)
