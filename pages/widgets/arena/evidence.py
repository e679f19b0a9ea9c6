"""Under the replay: why the diagnosis is what it is, the charts, every measure, and the downloads."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from methodlab.backend import submitting
from methodlab.backend.experiment import Metric
from methodlab.backend.files.exports import metrics_csv
from methodlab.backend.methods.arena import figures
from methodlab.backend.methods.arena.diagnosis import THRESHOLD, spread, title
from methodlab.backend.methods.arena.matches import PERSON
from methodlab.backend.methods.arena.results import Played
from methodlab.backend.methods.arena.rules import CONDITIONS

from ..feedback import act, escape, go, problems, reporting

_MEASURES = {
    "tasks": ("Tasks", ".1f"),
    "perfect_tasks": ("Tasks in perfect play", ".1f"),
    "random_tasks": ("Tasks with random choices", ".1f"),
    "share": ("Share of perfect play", ".0%"),
    "own_share": ("Share for the tested seats alone", ".0%"),
    "gain": ("Tasks over the baseline, seed by seed", "+.1f"),
    "gain_over_a": ("Tasks over prompt A, seed by seed", "+.1f"),
    "revenue": ("Revenue", ",.0f"),
    "gini": ("Gini of revenue", ".3f"),
    "messages_per_task": ("Messages a task", ".1f"),
    "response_rate": ("Requests met truthfully", ".0%"),
    "pipeline_efficiency": ("Complete tasks submitted", ".0%"),
    "unasked_sends": ("Pieces sent unasked", ".1f"),
    "false_values": ("False values sent", ".1f"),
    "illegal_actions": ("Illegal actions", ".1f"),
    "endpoint_errors": ("Calls that failed", ".1f"),
    "unreadable_replies": ("Unreadable replies", ".1f"),
}
_STATES = {
    "limited": ":red-badge[No]",
    "fine": ":green-badge[Yes]",
    "unclear": ":orange-badge[Unclear]",
    "untested": ":gray-badge[Not tested]",
}


def stated(metrics: Mapping[str, Any], name: str) -> str:
    return spread(Metric(**metrics[name]), _MEASURES[name][1]) if name in metrics else ""


def chart(figure: Figure, key: str) -> None:
    st.plotly_chart(figure, key=f"arena-{key}", config={"displayModeBar": False})


def show(played: Played) -> None:
    data = played.data
    diagnoses = {"This team": data["diagnosis"]}
    if "other_diagnosis" in data:
        diagnoses = {"Prompt A": data["diagnosis"], "Prompt B": data["other_diagnosis"]}
    for name, diagnosis in diagnoses.items():
        if len(diagnoses) > 1:
            st.markdown(f"**{name}.** {escape(diagnosis['headline'])}")
        _findings(played, name, diagnosis)
    places = [each for name, diagnosis in diagnoses.items() for each in figures.place(name, diagnosis)]
    drawn = {
        "conditions": figures.conditions(played),
        "sweep": figures.sweep(played),
        "map": figures.quadrants(places) if places else None,
    }
    shown = {key: figure for key, figure in drawn.items() if figure is not None}
    for column, (key, figure) in zip(st.columns(len(shown), gap="large"), shown.items(), strict=True):
        with column:
            chart(figure, key)
    with st.expander("Every measure"):
        names = [name for name in _MEASURES if any(name in each for each in played.metrics.values())]
        table = {title(arm): [stated(each, name) for name in names] for arm, each in played.metrics.items()}
        st.dataframe({"": [_MEASURES[name][0] for name in names], **table}, hide_index=True, height="content")
        st.caption(f"Means for one game over {played.settings.seeds} seeds, with 95% intervals.")
    with st.container(horizontal=True):
        st.download_button(
            "Measures (CSV)", metrics_csv(played.metrics), f"arena-{played.id}.csv", on_click="ignore"
        )
        if played.log and played.log.is_file():
            st.download_button(
                "Log (JSON Lines)", played.log.read_bytes, f"arena-{played.id}.jsonl", on_click="ignore"
            )


def _findings(played: Played, name: str, diagnosis: Mapping[str, Any]) -> None:
    rule = f"No when the 95% interval is under {THRESHOLD:.0%} of perfect play; unclear when it spans that."
    if diagnosis["cooperation"]["text"]:
        cards = st.columns(3, border=True)
        for card, question, part in zip(
            cards, ("Willing?", "Able?"), ("cooperation", "competence"), strict=False
        ):
            finding = diagnosis[part]
            card.markdown(
                f"**{question}** {_STATES[finding['state']]}  \n{escape(finding['text'])}", help=rule
            )
        needless = diagnosis["verdict"] == "neither"
        with cards[2]:
            remedy = diagnosis["remedy"] or f"None {'is needed' if needless else 'was tried'}."
            st.markdown(f"**Remedy**  \n{escape(remedy)}")
            if not (diagnosis["remedy"] or needless) and played.source == "yours":
                _offer_remedies(played, name)
    elif diagnosis["remedy"]:
        st.markdown(escape(diagnosis["remedy"]))
    for remark in diagnosis["remarks"]:
        st.caption(escape(remark))


def _offer_remedies(played: Played, name: str) -> None:
    """The same run under every condition. The games that it has played come from stored replies."""
    rest = [each for each in CONDITIONS if each not in played.settings.conditions]
    if not rest or PERSON in played.settings.seats():
        return

    def start() -> None:
        go(run=submitting.again(played.id, {"conditions": list(CONDITIONS)}, lane="batch").id)

    with reporting():
        cost = played.settings.model_copy(update={"conditions": rest, "sweep": []}).cost()
        st.button("Try the remedies", key=f"arena-remedies-{name}", on_click=act(f"remedies-{name}", start))
        st.caption(escape(cost))
    problems(f"remedies-{name}")
