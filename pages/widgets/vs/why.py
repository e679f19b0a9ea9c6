"""Why tuned models repeat themselves, and how strong the cause is in a preference file."""

from __future__ import annotations

import math

import streamlit as st

from methodlab.backend.methods.vs import figures
from methodlab.backend.methods.vs.experiments import TYPICALITY
from methodlab.backend.methods.vs.sharpening import entropy, exponent, sharpen
from methodlab.backend.methods.vs.verdicts import stated

from . import results
from .forms import Form

_PETS = {
    "Luna": 22,
    "Milo": 18,
    "Bella": 15,
    "Oscar": 12,
    "Pepper": 10,
    "Biscuit": 8,
    "Tofu": 6,
    "Gandalf": 4,
    "Kipper": 3,
    "Quill": 2,
}


def show() -> None:
    _sharpening()
    st.subheader("Measure α in your preference data", anchor=False)
    form = Form("why", TYPICALITY, {})
    with st.container(border=True):
        left, right = st.columns([3, 2], gap="medium")
        with left:
            if not form.file(
                "preferences", "Pairs: prompt, chosen, rejected", ("prompt", "chosen", "rejected")
            ):
                st.caption("With no file, the fit runs on 24 model-written, model-labelled pairs.")
        with right:
            form.text("model", "Base model")
            with st.container(horizontal=True):
                form.text("group", "Also fit by column")
                form.number("pairs", "Most pairs")
                form.seed()
        form.submit("Fit")
    if not (run := results.follow(form)):
        return
    alpha = run.metrics["all"]["alpha"]
    if (low := alpha["low"]) is not None and (high := alpha["high"]) is not None:
        leaning = (
            "favour typical text"
            if low > 0
            else "favour less typical text"
            if high < 0
            else "show no clear bias"
        )
        st.info(f"α = {stated('alpha', alpha)}: these preferences {leaning}.", icon=":material/balance:")
    results.chart(figures.typicality_curve(run), "typicality")
    results.table(
        run.metrics,
        "95% intervals are clustered by prompt. Unless both responses of a pair are equally good, α also "
        "picks up real differences in quality. Published, for 6,874 equally correct HelpSteer pairs: "
        "0.57 ± 0.07 with Llama-3.1-405B as the base model.",
    )
    results.downloads(run, {"pairs": "Scored pairs"})


def _sharpening() -> None:
    st.subheader("A small taste for the familiar becomes a large one", anchor=False)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.write(
            "Raters prefer text that sounds familiar. Tuning on their votes raises each of the base model's "
            "probabilities to a power γ, so among equally good answers the commonest crowds out the rest."
        )
        st.latex(
            r"\pi^*(y) \propto \pi_\text{base}(y)^\gamma \, e^{r(y)/\beta}, \quad \gamma = 1 + \alpha/\beta"
        )
        alpha = st.slider("α: how much raters favour typical text", 0.0, 1.0, 0.57, 0.01)
        beta = st.slider("β: how tightly tuning is held to the base model", 0.02, 1.0, 0.1, 0.01)
    before = sharpen(list(_PETS.values()), 1)
    after = sharpen(before.tolist(), gamma := exponent(alpha, beta))
    with right:
        with st.container(horizontal=True):
            st.metric("γ", f"{gamma:.1f}")
            st.metric("Acts like a temperature of", f"{1 / gamma:.2f}")
            st.metric(
                "Effective number of answers",
                f"{math.exp(entropy(before)):.1f} → {math.exp(entropy(after)):.1f}",
            )
        results.chart(figures.sharpening(list(_PETS), before.tolist(), after.tolist()), "sharpening")
        st.caption(
            "An invented distribution for “Suggest a name for a cat”. Asked for one name, the tuned model "
            "gives its favourite. Asked for a distribution, its favourite reply is a spread of names."
        )
