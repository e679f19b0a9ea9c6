"""The form that checks a corpus and trains on it, beside the earlier models."""

from __future__ import annotations

import hashlib
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.files.headers import fold_label
from methodlab.backend.files.tables import Table
from methodlab.backend.methods.gram import example
from methodlab.backend.methods.gram.corpus import LABEL_NAMES, TEXT_NAMES, spellings
from methodlab.backend.methods.gram.experiments import PLAN, TRAIN
from methodlab.backend.methods.gram.settings import MOST_TOPICS, PRETRAINED
from methodlab.backend.store import runs

from .. import jobs, recorded, tables
from ..feedback import act, escape, go, problems, reporting
from ..forms import Fields
from . import outline

_SIZES = {"smoke": "Quick look", "demo": "Small", "default": "Larger"}
_STARTS = ("A new model", "A pretrained model")
_SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
#: In place of a preset, whose sizes and rates suit a new model.
_CONTINUED = {"steps": 200, "batch": 4, "score_tokens": 1024, "baselines": ["dense", "filtered"]}
_MORE = {
    "New model": "layers width heads core_width vocabulary",
    "Training": "batch accumulate context learning_rate module_rate warm_up weight_decay",
    "Comparison": "unlearn_steps unlearn_rate retain_weight relearn_steps relearn_sequences "
    "score_tokens score_on",
}
_MOST_OFFERED = 500


def show() -> None:
    form, past = st.columns([5, 4], gap="large")
    with form, st.container(border=True), reporting():
        _form()
    with past:
        recorded.show(TRAIN.name)
        jobs.run_list(
            "Your models",
            runs.latest(experiment=TRAIN.name, limit=12),
            lambda run: escape(outline.line(run)),
            "Press Train to try the example.",
        )


def _columns(table: Table, given: dict[str, Any], key: str) -> list[str | None]:
    """Ask which columns to use, and return the labels."""
    kinds = (("text_column", "Texts", TEXT_NAMES), ("label_column", "Labels", LABEL_NAMES))
    for place, (setting, title, names) in zip(st.columns(2), kinds, strict=True):
        likely = table.find(*names)
        index = table.columns.index(likely) if likely else None
        given[setting] = place.selectbox(title, table.columns, index, key=f"{key}-{setting}") or ""
    return table.texts(given["label_column"]) if given["label_column"] else []


def _corpus(upload: Any) -> dict[str, Any]:
    given: dict[str, Any] = {}
    labels: list[str | None]
    if upload is None:
        st.caption("Without a file it uses our generated example: short notes on invented things.")
        labels, key = [*example.labels()], "gram-example"
    else:
        how, key = dict[str, Any](), f"gram-{upload.file_id}"
        table = tables.previewed(upload.getvalue(), upload.name, how, key, ["text", "label"])
        given["sheet"] = how.get("sheet")
        labels = _columns(table, given, key)
    known = spellings(labels)
    sizes = Counter(known[fold_label(label)] for label in labels if label)
    given["topics"] = st.multiselect(
        "Topics to make switchable",
        sorted(label for label, _ in sizes.most_common(_MOST_OFFERED)),
        [] if upload else example.TOPICS,
        lambda label: f"{label} ({sizes[label]:,})" if upload else label,
        key=f"{key}-{given.get('label_column')}-topics",
        max_selections=MOST_TOPICS,
        help="Each gets a module. All other labels are the core, which every profile keeps.",
    )
    return given


def _settings() -> dict[str, Any]:
    left, right = st.columns(2)
    start = left.segmented_control("Start from", _STARTS, default=_STARTS[0], required=True)
    with st.container():
        if continued := start == _STARTS[1]:
            name = right.text_input("Hugging Face id or folder", _SMALL, help="Llama-style or GPT-2-style.")
            size, defaults = (
                "continued",
                _CONTINUED | {"model": f"local:{name.strip().removeprefix('local:')}"},
            )
            st.warning(PRETRAINED)
        else:
            size = right.segmented_control(
                "Size", list(_SIZES), default="demo", format_func=_SIZES.__getitem__, required=True
            )
            defaults = dict(TRAIN.presets.get(size, {}))
    fields = Fields(TRAIN.settings, defaults, f"gram-{size}")
    fields.draw_in_columns(["steps", "module_width", "spread", "robustness", "oversample"], 5)
    left, right = st.columns([3, 1])
    with left:
        fields.draw("baselines")
    about = TRAIN.settings.model_fields["hidden_labels"].description
    hidden = right.slider("Labels to hide", 0, 95, 0, 5, "%d%%", help=about)
    with st.expander("More settings"):
        for heading, names in list(_MORE.items())[continued:]:
            st.caption(heading)
            fields.draw_in_columns(names.split(), 4)
        st.number_input("Seed", min_value=0, key="gram-seed")
    return defaults | fields.changes() | {"hidden_labels": hidden / 100}


def _form() -> None:
    about = f"A text and a label in each row; a split column is optional. {tables.FORMATS}"
    upload = st.file_uploader("Your corpus", key="gram-corpus", help=about)
    with st.container():
        given = _corpus(upload)
    given |= _settings()
    # A check holds only for the file and settings that it was made with.
    subject = "gram-" + hashlib.sha256(repr((upload and upload.file_id, given)).encode()).hexdigest()

    def submit(name: str, subject: str | None = None) -> str:
        with tempfile.TemporaryDirectory() as folder:
            own = {"corpus": tables.as_path(upload, Path(folder, "corpus"))} if upload else {}
            return running.submit(name, given | own, seed=st.session_state["gram-seed"], subject=subject).id

    # Not callbacks, which would not see a field that was typed in just before the click.
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Check and estimate", disabled=not given["topics"]):
            act("start", submit, PLAN.name, subject)()
        if st.button("Train", type="primary", disabled=not given["topics"]):
            act("start", lambda: go(run=submit(TRAIN.name)))()
            if "run" in st.query_params:
                st.rerun()
        hint = "The check looks for topics that overlap or lack text, and times a few steps."
        st.caption(hint if given["topics"] else "Choose at least one topic.")
    problems("start")
    with st.container():
        if checked := jobs.follow(subject):
            outline.warnings(checked, PRETRAINED)
            outline.show(checked.data["plan"])
