"""A sentence under every head of a real model."""

from __future__ import annotations

import numpy as np
import streamlit as st

from methodlab.backend import running
from methodlab.backend.methods.attention import figures
from methodlab.backend.methods.attention.experiments import SURVEY
from methodlab.backend.methods.attention.heads import MEASURES, head_of
from methodlab.backend.methods.attention.settings import Survey
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, go, problems
from . import address, controls, showing
from .address import Scene

_MODELS = [
    Survey().model,
    "local:google-bert/bert-base-uncased",
    "local:openai-community/gpt2",
    "local:HuggingFaceTB/SmolLM2-135M",
]


def show() -> None:
    run, past = jobs.addressed(SURVEY.name)
    _form(run.settings if run else Survey().model_dump(), run.id if run else "")
    if run is None:
        st.info(
            "The sentence's hidden states become the tokens, and each head's own weights become B. The "
            "default model is a 90 MB download, once."
        )
    elif run.status != "succeeded":
        jobs.watch(run)
    else:
        if "run" not in st.query_params:
            address.change(run=run.id)
        _result(run)
        with st.container(horizontal=True, vertical_alignment="center"):
            jobs.run_chooser(
                past,
                run,
                lambda each: f"{each.settings['model'].rpartition('/')[2]}: {each.settings['sentence'][:60]}",
                view="heads",
            )
            jobs.artifact_button(run, "survey", "Survey (CSV)")
            jobs.link(run)


def _form(settings: dict[str, str], key: str) -> None:
    def submit() -> None:
        given = {name: st.session_state[f"attention-{name}-{key}"] for name in ("sentence", "model")}
        model = given["model"] if ":" in given["model"] else f"local:{given['model']}"
        go(view="heads", run=running.submit(SURVEY.name, given | {"model": model}, lane="interactive").id)

    with st.form("attention-survey", border=False):
        sentence, model, button = st.columns([4, 2.4, 1.3], vertical_alignment="bottom")
        sentence.text_input("Sentence", settings["sentence"], key=f"attention-sentence-{key}")
        known = list(dict.fromkeys([*_MODELS, settings["model"]]))
        model.selectbox(
            "Model",
            known,
            known.index(settings["model"]),
            lambda name: name.removeprefix("local:"),
            key=f"attention-model-{key}",
            accept_new_options=True,
            help="Or type a hub id or folder, in the style of BERT, DistilBERT, GPT-2 or Llama.",
        )
        button.form_submit_button(
            "Survey all heads", type="primary", width="stretch", on_click=act("survey", submit)
        )
    problems("survey")


def _result(run: Run) -> None:
    clusters = np.array(run.data["measures"]["hardmax_clusters"])
    # To begin with, a head that keeps a few clusters: more to watch than one, or all apart.
    layer, head = np.unravel_index(np.abs(clusters - 4).argmin(), clusters.shape)
    defaults = {
        "beta": 1,
        "causal": run.data["causal"],
        "gamma": run.settings["gamma"],
        "steps": run.settings["steps"],
    }
    scene = address.current(rules=["hardmax", "softmax"], layer=int(layer), head=int(head), **defaults)
    start, spectrum = head_of(run, scene.layer, scene.head)
    side, main = st.columns([1, 3.3], gap="medium")
    with side:
        left, right = st.columns(2)
        left.number_input("Layer", 0, len(clusters) - 1, **address.bound(scene, "layer"))
        right.number_input("Head", 0, clusters.shape[1] - 1, **address.bound(scene, "head"))
        for draw in (controls.beta, controls.gamma, controls.steps, controls.rules, controls.causal):
            draw(scene)
        st.caption(
            "**Outside the theorems:** a real head is of low rank, unsymmetric and indefinite. At β = 1 the "
            "first step uses the head's own scores. Later steps repeat that one head, which the model does "
            "not."
        )
        for warning in run.warnings:
            st.warning(escape(warning))
    _survey(run, scene, spectrum)
    below = st.container()
    with main:
        showing.show(scene, start, below)


def _survey(run: Run, scene: Scene, spectrum: np.ndarray) -> None:
    key = f"attention-map-{scene.layer}-{scene.head}"

    def clicked() -> None:
        for point in st.session_state[key]["selection"]["points"][:1]:
            address.change(layer=point["y"], head=point["x"])

    left, right = st.columns([3, 2], gap="large")
    with left:
        measure = st.selectbox(
            "All heads (click one to play it)", list(MEASURES), format_func=MEASURES.__getitem__
        )
        figure = figures.head_map(run.data, measure, (scene.layer, scene.head))
        st.plotly_chart(
            figure, key=key, on_select=clicked, selection_mode="points", config={"displayModeBar": False}
        )
    with right:
        st.markdown(f"**Layer {scene.layer}, head {scene.head}:** eigenvalues of the symmetric part of B")
        st.plotly_chart(
            figures.eigenvalues(spectrum), key="attention-spectrum", config={"displayModeBar": False}
        )
        st.caption(
            "Positive directions pull like tokens together. Negative ones send a token to its opposite."
        )
