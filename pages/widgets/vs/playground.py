"""Type a prompt, and see direct prompting beside Verbalized Sampling."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
import streamlit as st

from methodlab.backend.documents.recorded import command
from methodlab.backend.methods.vs import examples, figures
from methodlab.backend.methods.vs.experiments import GENERATE
from methodlab.backend.methods.vs.generate import draw_weights
from methodlab.backend.methods.vs.judging import RUBRICS
from methodlab.backend.methods.vs.methods import Arm
from methodlab.backend.methods.vs.verdicts import Metrics
from methodlab.backend.methods.vs.weights import Weighting, draw
from methodlab.backend.store.runs import Run

from ..feedback import escape, go
from ..models import model_picker
from . import cards, results
from .forms import Form

_KINDS = {
    "A story": ("stories", "writing"),
    "A joke": ("jokes", "joke"),
    "A poem": ("poems", "writing"),
    "An idea": ("ideas", "general"),
}
_CEILINGS = (0.5, 0.1, 0.05, 0.01, 0.001)


def show() -> None:
    recorded = examples.load("recorded")
    form = Form("playground", GENERATE, {name: recorded["settings"][name] for name in ("prompt", "words")})
    with st.container(border=True):
        _form(form)
    if form.run is None:
        model = recorded["settings"]["model"].rpartition("/")[2]
        prompt = escape(recorded["settings"]["prompt"])
        st.caption(
            f":material/history: A recorded run on {model}: “{prompt}” It is one prompt; over 20, "
            "VS tied with Sequence on this model. Press Compare to run your own. "
            f"`{command('vs')}` made it."
        )
        _result(recorded["settings"], recorded["metrics"], recorded["data"], "recorded")
    elif run := results.follow(form, _so_far):
        _result(run.settings, run.metrics, run.data, run.id)
        results.downloads(run, {"responses": "Responses"})
        st.button("Scale up to a data set", icon=":material/arrow_forward:", on_click=_scale_up, args=(run,))


def _form(form: Form) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        form.text("prompt", "Your prompt", height=96)
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.caption("Or try", width="content")
            for label in _KINDS:
                st.button(label, type="tertiary", on_click=_suggest, args=(form, label))
    with right:
        form.model()
        with st.container(horizontal=True):
            form.number("n", "Responses a method")
            form.number("words", "Words each", placeholder="Any length")
    with st.expander("Methods, ceiling, judge and more"):
        form.methods()
        form.sampling()
        a, b, c = st.columns([2, 1, 1])
        with a:
            form.given["sweep"] = st.multiselect(
                "Sweep the ceiling",
                sorted({*_CEILINGS, *form.start["sweep"]}, reverse=True),
                form.start["sweep"],
                "{:g}".format,
                key=form.key("sweep"),
                placeholder="No sweep",
                select_all=True,
            )
        with b:
            judge = model_picker(
                "Judge of quality", form.key("judge"), form.start["judge"] or "none", ["none"]
            )
            form.given["judge"] = "" if judge == "none" else judge
        with c:
            form.choice("rubric", "Rubric", list(RUBRICS), disabled=judge == "none")
        form.file("prompts", "A file of prompts, or a table to fill {column} slots in your prompt")
    form.submit("Compare")


def _suggest(form: Form, label: str) -> None:
    """The next example of that kind."""
    kind, rubric = _KINDS[label]
    prompts, typed = examples.load("prompts")["prompts"][kind], st.session_state[form.key("prompt")]
    following = prompts[(prompts.index(typed) + 1) % len(prompts) if typed in prompts else 0]
    st.session_state.update({form.key("prompt"): following, form.key("rubric"): rubric})


def _scale_up(run: Run) -> None:
    st.session_state["vs-carried"] = {
        name: run.settings[name] for name in ("prompt", "model", "words", "k", "ceiling")
    }
    go(view="dataset")


def _so_far(run: Run) -> None:
    if run.data["prompts"] > 1:
        st.caption(escape(run.data["shown"][0]["prompt"]))
    cards.side_by_side(run.data["shown"][0])


def _result(settings: Mapping[str, Any], metrics: Metrics, data: Mapping[str, Any], key: str) -> None:
    results.verdict(metrics, "diversity", "quality")
    if settings["sweep"]:
        st.subheader("Lowering the ceiling", anchor=False)
        for metric in ["diversity", *["quality"] * bool(settings["judge"])]:
            results.chart(figures.sweep(metrics, metric), f"sweep-{metric}")
    shown, many = data["shown"][0], data["prompts"] > 1
    if many:
        by_prompt = {each["prompt"]: each for each in data["shown"]}
        label = (
            f"Prompt (the first {len(by_prompt)} of {data['prompts']})"
            if len(by_prompt) < data["prompts"]
            else "Prompt"
        )
        shown = by_prompt[st.selectbox(label, by_prompt, key=f"vs-prompt-{key}")]
        own = {
            arm: {"diversity": {"value": values[data["shown"].index(shown)], "low": None, "high": None}}
            for arm, values in data["diversity"].items()
        }
    cards.side_by_side(shown, own if many else metrics)
    st.caption(
        "p is what the model says of its own response: not a measured likelihood, nor confidence that it is "
        "true. Nonsense scores as diverse too, so read the texts"
        + ("." if settings["judge"] else ", or set a judge.")
    )
    _draw(shown, key)
    if shown["variance"] is not None:
        st.subheader("Where the responses lie", anchor=False)
        results.chart(figures.response_map(shown), "map")
        st.caption(
            "Near points mean similar things, and larger ones are repeats. Hover to read them. These two "
            f"principal components show {shown['variance']:.0%} of the variance of "
            f"{escape(settings['embedder'])}'s embeddings."
        )
    st.subheader("Measures", anchor=False)
    results.table(metrics, results.over(data["prompts"]))


def _draw(shown: Mapping[str, Any], key: str) -> None:
    arms = [arm for arm, each in shown["arms"].items() if Arm(arm).method.verbalizes and each["responses"]]
    if not arms:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Draw one", icon=":material/casino:", key=f"vs-draw-{key}")
        with st.popover("Weighting", type="tertiary"):
            arm = st.selectbox("From", arms, format_func=lambda name: Arm(name).title)
            weighting = st.radio("Weights", get_args(Weighting), horizontal=True)
            floor = st.number_input(
                "Floor", 0.0, 1.0, step=0.05, help="Skip responses stated to be rarer than this."
            )
        if pressed:
            responses = shown["arms"][arm]["responses"]
            (index,) = draw(draw_weights(responses, weighting, floor), 1, np.random.default_rng())
            st.markdown(f"**Drawn:** {escape(responses[index]['text'])}")
