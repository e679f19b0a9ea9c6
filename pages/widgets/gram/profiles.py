"""A slider for each module: sample under that profile, or export it."""

from __future__ import annotations

import io
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.methods.gram import figures
from methodlab.backend.methods.gram.experiments import EXPORT, SAMPLE
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, problems
from ..forms import Fields

_TITLES = {"core": "Every module off", "profile": "Your profile", "all": "Every module on"}


def _sliders(run: Run, last: Run | None, view: str) -> dict[str, float]:
    """They start where they last stood, so a refresh loses nothing."""
    before = st.session_state.setdefault(f"gram-{view}-{run.id}", last.settings["profile"] if last else {})
    return {
        topic: st.slider(
            escape(topic), 0.0, 1.0, float(before.get(topic, 0)), 0.05, key=f"gram-{view}-{run.id}-{number}"
        )
        for number, topic in enumerate(run.data["topics"])
    }


def _samples(done: Run) -> None:
    prompt = done.settings["prompt"]
    for place, (arm, title) in zip(st.columns(3), _TITLES.items(), strict=True):
        place.markdown(f"**{title}**")
        if loss := done.metrics.get(arm, {}).get("prompt_loss"):
            place.caption(f"Loss of your text: {wording.estimate(loss)} nats")
        for text in done.data["samples"][arm]["texts"]:
            place.container(border=True).text(prompt[-200:] + text)
    st.caption("Model-written. All three use the same random numbers, so they differ by the switches alone.")


def switches(run: Run) -> None:
    subject = f"gram-sample-{run.id}"
    last = jobs.last(subject)
    start: dict[str, Any] = st.session_state.setdefault(subject, last.settings if last else {})
    left, right = st.columns([1, 3], gap="large")
    with left:
        profile = _sliders(run, last, "sample")
        st.plotly_chart(figures.fade(run))
    with right:
        about = "Moving a slider writes again. The text is also scored under each profile."
        prompt = st.text_area(
            "Text to continue", start.get("prompt", ""), help=about, key=f"{subject}-prompt"
        )
        fields = Fields(SAMPLE.settings, start, subject)
        with st.container(horizontal=True, vertical_alignment="center"):
            again = st.button("Write", type="primary")
            with st.popover("Sampling", type="tertiary"):
                for name in ("samples", "tokens", "temperature"):
                    fields.draw(name)
        given = start | fields.changes() | {"run": run.id, "profile": profile, "prompt": prompt}
        moved = st.session_state.get(f"{subject}-profile", profile) != profile
        st.session_state[f"{subject}-profile"] = profile
        if again or moved:
            if last and last.status == "queued":
                act("sample", runs.cancel, last.id)()
            # Writing again with nothing changed asks for other samples.
            seed = last.seed + (given.items() <= last.settings.items()) if last else 0
            act(
                "sample", running.submit, SAMPLE.name, given, seed=seed, subject=subject, lane="interactive"
            )()
        problems("sample")
        if done := jobs.follow(subject):
            _samples(done)


def _zipped(folder: Path) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for file in sorted(folder.iterdir()):
            archive.write(file, f"{folder.name}/{file.name}")
    return packed.getvalue()


def _download(label: str, run: Run, **style: Any) -> None:
    folder = Path(run.artifacts["model"])
    st.download_button(
        label,
        partial(_zipped, folder),
        f"{folder.name}.zip",
        icon=":material/download:",
        on_click="ignore",
        **style,
    )


def export(run: Run) -> None:
    subject = f"gram-exported-{run.id}"
    left, right = st.columns([1, 3], gap="large")
    with left:
        profile = _sliders(run, jobs.last(subject), "export")
        if st.button("Export this profile", type="primary"):
            act("export", running.submit, EXPORT.name, {"run": run.id, "profile": profile}, subject=subject)()
        _download("Whole model, with every module", run, type="tertiary")
    with right:
        st.write("An export is an ordinary model that transformers loads. A module at 0 is not in it.")
        st.caption(
            "This approximates filtering, and guarantees nothing: the core learns from the spread share of "
            "each topic and from unlabelled text, and a new model's vocabulary is learnt from every topic."
        )
        problems("export")
        done = jobs.follow(subject)
        if done and done.settings["profile"] == profile:
            st.success(escape(done.data["summary"][0]))
            _download("Exported profile (zip)", done)
            st.code(
                'from transformers import pipeline\n\nwrite = pipeline("text-generation", "profile")',
                "python",
            )
