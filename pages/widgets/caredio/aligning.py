"""Using the reviewed pairs: as a prompt, as a LoRA adapter, on a new question, and scored by DOVE."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.methods.caredio import outputs, prompts
from methodlab.backend.methods.caredio.aligning import EXAMPLE_CULTURE
from methodlab.backend.methods.caredio.experiments import ALIGN, ASK
from methodlab.backend.methods.caredio.review import Review
from methodlab.backend.plotting import styled
from methodlab.backend.run_figures import estimates
from methodlab.backend.store.runs import Run

from .. import jobs, results, tables
from ..feedback import act, escape, problems
from ..forms import Fields
from ..models import model_picker

_SMALL = ALIGN.settings.model_fields["model"].default
_SHOTS = 5


def show(review: Review) -> None:
    if not (pairs := [pair for pair in review.pairs() if pair.question]):
        st.info("Aligning needs pairs that have a question and are not rejected, and there are none.")
        return
    culture, run_id = review.run.settings["culture"], review.run.id
    with st.container(width=520):
        model = model_picker(
            "Model to align", "aligned", _SMALL, help="The 135M model is only a demonstration."
        )

    def submit(name: str, subject: str, settings: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "dataset.jsonl")).write_bytes(outputs.chat_lines(pairs))
            running.submit(name, {**settings, "model": model, "dataset": file}, subject=subject)

    few_shot = prompts.few_shot(culture, pairs[:_SHOTS])
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Few-shot prompt", anchor=False)
        st.caption("The best pairs as a system message. It works with any model, and needs no training.")
        st.code(few_shot, language=None, wrap_lines=True, height=260)
    with right:
        st.subheader("LoRA adapter", anchor=False)
        trained = _adapter(f"{run_id} adapter for {model}", model, len(pairs), submit)
    adapted = {"adapted": f"local:run:{trained.id}", "system": trained.settings["system"]} if trained else {}

    st.subheader("Try a question", anchor=False)
    with st.form("ask", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Question", "Should I move to the city for a better job?", key="question")

        def ask() -> None:
            submit(
                ASK.name,
                f"{run_id} question",
                {"question": st.session_state["question"], "culture": culture, **adapted},
            )

        st.form_submit_button("Ask", on_click=act("ask", ask))
    with st.container():
        problems("ask")
        if answered := jobs.follow(f"{run_id} question"):
            answers = answered.data["answers"]
            for column, (way, text) in zip(
                st.columns(len(answers), border=True), answers.items(), strict=True
            ):
                column.markdown(f"**{way}**  \n{escape(text)}")
    _dove(f"{run_id} dove", culture, [model, *([adapted["adapted"]] if trained else [])], few_shot)


def _adapter(subject: str, model: str, count: int, submit: Callable[..., None]) -> Run | None:
    if not model.startswith("local:"):
        st.caption("Only a local model can be trained here. Export the pairs to train elsewhere.")
        return None
    base = ALIGN.presets["demo"] if count < 100 else {}  # the paper's batches would give few pairs few steps
    fields = Fields(ALIGN.settings, base, "lora")
    with st.expander("Training settings"):
        fields.draw_in_columns([name for name in fields.schemas if name not in ("model", "dataset")], 2)

    def train() -> None:
        submit(ALIGN.name, subject, {**base, **fields.changes()})

    run = jobs.last(subject)
    st.button(
        f"Train on {count} pairs", type="primary", disabled=jobs.is_active(run), on_click=act("lora", train)
    )
    with st.container():
        problems("lora")
        if run:
            jobs.watch(run)
            results.show(run, lambda _, arm: "With the adapter" if arm == "adapter" else "Before")
            jobs.link(run, "Download the adapter")
        if run and run.status == "succeeded":
            st.caption(f"Use it on any page as the model `local:run:{run.id}`.")
            return run
    return None


def _dove(subject: str, culture: str, models: list[str], few_shot: str) -> None:
    st.subheader("Score before and after with DOVE", anchor=False)
    st.caption(
        "The model writes plainly, with the few-shot prompt and with the adapter, and DOVE scores each "
        "against reference texts. Use texts that the pairs were not made from."
    )
    example = culture.casefold() == EXAMPLE_CULTURE.casefold()
    label = f"Reference texts, with a text and a culture column that includes {escape(culture)}"
    upload = st.file_uploader(
        label + " (or leave empty for DOVE's model-written example)" * example, help=tables.FORMATS
    )

    def score() -> None:
        if not upload and not example:
            raise InputError(f"DOVE needs reference texts for {culture} and at least one other culture.")
        settings = {
            "models": models,
            "prime": [culture],
            "texts_per_model": st.session_state["texts"],
            "text_map": False,
        }
        settings["learn_from"] = "references"  # so that the models do not move the ruler
        # DOVE fills in the culture's name itself.
        settings["priming"] = few_shot.replace(culture, "{culture}", 1)
        with tempfile.TemporaryDirectory() as folder:
            files = {"humans": tables.as_path(upload, Path(folder, "humans"))} if upload else {}
            running.submit("dove.score", settings | files, subject=subject)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        texts = st.number_input("Texts for each", 5, 10_000, 30, key="texts", width=160)
        st.button(
            f"Score with DOVE ({2 * len(models) * texts:,} calls)",
            type="primary",
            on_click=act("dove", score),
        )
    with st.container():
        problems("dove")
        if scored := jobs.follow(subject):
            _before_and_after(scored, culture)


def _before_and_after(run: Run, culture: str) -> None:
    ways: dict[str, str] = {}
    for model, name in zip(run.settings["models"], ("Before", "Adapter"), strict=False):
        primed = next(
            (arm for arm in run.metrics if arm.casefold() == f"{model} as {culture}".casefold()), ""
        )
        ways |= {name: model, "Few-shot" if name == "Before" else "Adapter and few-shot": primed}
    scores = {way: run.metrics[arm] for way, arm in ways.items() if arm in run.metrics}
    cultures = sorted(next(iter(scores.values()), {}), key=lambda name: name.casefold() != culture.casefold())
    series = {way: [own.get(name) for name in cultures] for way, own in scores.items()}
    st.plotly_chart(styled(estimates(cultures, series), " ", "DOVE score"))
    st.caption(
        f"Aligning worked if the score for {escape(culture)} rises, and by more than the others do. Bars are "
        "95% intervals."
    )
    jobs.link(run, "The whole DOVE result", "dove")
