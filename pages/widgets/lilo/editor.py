"""Forms for a study's set-up and its judge. They edit a draft, which is JSON and so survives a refresh."""

from __future__ import annotations

import secrets
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.files.numbers import parse_number
from methodlab.backend.methods.lilo.spec import BUILTIN_JUDGES
from methodlab.backend.models.endpoints import available_endpoints

Draft = dict[str, Any]

_JUDGES = {
    "builtin": "Built-in (no key; 3.5 GB download, once)",
    "builtin-light": "Built-in, light (90 MB; for plain wording)",
}
_KINDS = {
    "parameters": {"float": "Decimal", "int": "Integer", "choice": "Choice"},
    "outcomes": {"number": "Number", "text": "Text", "picture": "Picture"},
}
_WIDTHS = {"parameters": [2.2, 1.5, 3.9, 1.1, 2.4, 0.5], "outcomes": [2.2, 1.5, 1.1, 6.3, 0.5]}


def row_for(field: dict[str, Any]) -> dict[str, Any]:
    """A parameter or outcome as the texts its row shows."""
    numbers = {end: f"{field[end]:.12g}" for end in ("low", "high", "step") if field.get(end) is not None}
    values = field.get("values", ())
    return {
        **field,
        **numbers,
        "uid": secrets.token_hex(4),
        "listed": ", ".join(map(str, values)),
        "values": list(values),
    }


def draft_for(spec: dict[str, Any]) -> Draft:
    return {
        "goal": spec.get("goal", ""),
        "prior": spec.get("prior", ""),
        "constraints": "\n".join(spec.get("constraints", ())),
        **{part: [row_for(field) for field in spec[part]] for part in _KINDS},
    }


def spec_from(draft: Draft) -> dict[str, Any]:
    """Rows left wholly blank are ignored."""
    rows = {
        part: [
            r
            for r in draft[part]
            if any(r.get(k, "").strip() for k in ("name", "low", "high", "listed", "unit", "meaning"))
        ]
        for part in _KINDS
    }
    for part, listed in rows.items():
        if any(not row.get("name", "").strip() for row in listed):
            raise InputError(f"One of the {part} has no name.")
    return {
        "goal": draft["goal"],
        "prior": draft["prior"],
        "constraints": [line.strip() for line in draft["constraints"].splitlines() if line.strip()],
        "parameters": [_parameter(row) for row in rows["parameters"]],
        "outcomes": [_shared(row) for row in rows["outcomes"]],
    }


def _shared(row: dict[str, Any]) -> dict[str, Any]:
    return {key: row[key] for key in ("name", "type", "unit", "meaning", "column") if key in row}


def _parameter(row: dict[str, Any]) -> dict[str, Any]:
    if row.get("type") == "choice":
        known = {str(value): value for value in row["values"]}  # which may be numbers, or hold commas
        typed = [known.get(text.strip(), text.strip()) for text in row["listed"].split(",") if text.strip()]
        return {**_shared(row), "values": row["values"] if row["listed"] == ", ".join(known) else typed}
    parameter = {**_shared(row), "log": row.get("log", False)}
    for end in ("low", "high", "step"):
        try:
            parameter[end] = parse_number(row[end]) if row.get(end, "").strip() else None
        except InputError as error:
            raise InputError(f"The {end} of '{row['name']}': {error}") from None
    return parameter


def text(place: Any, holder: dict[str, Any], name: str, label: str, key: str, **options: Any) -> None:
    """A text box that edits `holder[name]`. With `height` it has several lines."""
    widget = place.text_area if "height" in options else place.text_input
    holder[name] = widget(label, holder.get(name, ""), key=f"{key}-{name}", **options)


def fields(draft: Draft, *, fixed: bool = False) -> None:
    """Rows for the parameters and outcomes. With `fixed`, a table decides which there are."""
    for part, about in (("parameters", "the settings you choose"), ("outcomes", "what you measure")):
        st.markdown(f"**{part.title()}** · {about}")
        for place, row in enumerate(list(draft[part])):
            cells = st.columns(_WIDTHS[part], vertical_alignment="bottom", gap="xsmall")
            _row(part, row, cells, {"label_visibility": "collapsed" if place else "visible"})
            if not fixed and cells[-1].button(
                "", icon=":material/close:", key=f"{row['uid']}-remove", type="tertiary", help="Remove"
            ):
                draft[part].remove(row)
                draft["redraw"] = True
        if not fixed and st.button(
            f"Add {'a parameter' if part == 'parameters' else 'an outcome'}",
            icon=":material/add:",
            type="tertiary",
        ):
            draft[part].append(row_for({}))
            draft["redraw"] = True


def _row(part: str, row: dict[str, Any], cells: Any, labels: dict[str, Any]) -> None:
    key, kinds = row["uid"], list(_KINDS[part])
    text(cells[0], row, "name", "Name", key, **labels)
    row["type"] = cells[1].selectbox(
        "Type", kinds, kinds.index(row.get("type", kinds[0])), _KINDS[part].get, key=f"{key}-type", **labels
    )
    if row["type"] == "choice":
        text(cells[2], row, "listed", "Values", key, placeholder="values, separated by commas", **labels)
    elif part == "parameters":
        *boxes, switch = cells[2].columns([1, 1, 1, 0.9], vertical_alignment="bottom", gap="xsmall")
        for box, end in zip(boxes, ("low", "high", "step"), strict=True):
            text(box, row, end, end.title(), key, placeholder="any" if end == "step" else end, **labels)
        row["log"] = switch.checkbox("log", row.get("log", False), key=f"{key}-log")
    text(cells[-3], row, "unit", "Unit", key, **labels)
    hint = "a few plain words help the judge: “how easily it pours”" if part == "outcomes" else ""
    text(cells[-2], row, "meaning", "Meaning", key, placeholder=hint, **labels)


def goal(draft: Draft, key: str) -> None:
    text(
        st,
        draft,
        "goal",
        "What do you want?",
        key,
        height=90,
        placeholder=(
            "In your own words. For example: It has to dry in under 2 hours; after that, the cheaper the "
            "better."
        ),
    )


def constraints_and_prior(draft: Draft, key: str) -> None:
    left, right = st.columns(2)
    text(
        left,
        draft,
        "constraints",
        "Constraints, one a line",
        key,
        height=100,
        placeholder="water + 2*sugar <= 380\nflour + rye = 100",
        help="Linear, with <=, >= or =. Every proposal meets them.",
    )
    text(
        right,
        draft,
        "prior",
        "What you already know",
        key,
        height=100,
        placeholder="A temperature around 180 usually works.",
        help="Steers the first batch, before there are results.",
    )


def judge(options: dict[str, Any], key: str) -> None:
    current = options.get("judge", "builtin")
    known = list(
        dict.fromkeys(
            [*BUILTIN_JUDGES, *(f"{e.name}:{e.model}" for e in available_endpoints() if e.model), current]
        )
    )
    options["judge"] = st.selectbox(
        "Judge",
        known,
        known.index(current),
        lambda name: _JUDGES.get(name, name),
        key=f"{key}-judge",
        accept_new_options=True,
        help=(
            "Who turns your words into preferences. For a chat model, add an endpoint in Settings, or type "
            "openai:MODEL or local:MODEL."
        ),
    )
    if options["judge"] in BUILTIN_JUDGES:
        st.caption(
            "The built-in judge is our addition, not the paper's: a small local model reads English remarks "
            "into wishes that you can correct, and arithmetic compares the trials."
        )
        return
    a, b, c, d = st.columns(4, vertical_alignment="bottom")
    forms = ["pairwise", "scalar"]
    options["form"] = a.selectbox(
        "Form",
        forms,
        forms.index(options.get("form", "pairwise")),
        key=f"{key}-form",
        help="Scalar rates every trial in a few calls.",
    )
    options["pairs"] = b.number_input(
        "Pairs a round",
        1,
        500,
        options.get("pairs", 24),
        key=f"{key}-pairs",
        help="24 is the economy setting; the paper used 64.",
    )
    options["votes"] = c.number_input(
        "Votes a pair",
        1,
        20,
        options.get("votes", 2),
        key=f"{key}-votes",
        help="2 is the economy setting; the paper used 5.",
    )
    options["paper"] = d.checkbox(
        "As in the paper",
        options.get("paper", False),
        key=f"{key}-paper",
        help="No swapped order or connecting pairs; ranks by the parameters' model.",
    )
    st.caption("Your results and remarks are sent to this model.")
