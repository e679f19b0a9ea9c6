"""Single-prover proofs: verify a claim, plan a budget, watch cheaters, replay a transcript."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.proofs import cheaters, claim, planner, proof
from .widgets.views import view_switch

_VIEWS = {"Verify": claim.show, "Plan": planner.show, "Cheaters": cheaters.show, "Replay": proof.replay}


def render() -> None:
    st.title("Proofs: trust many judgements, repeat a few", anchor=False)
    _VIEWS[view_switch(_VIEWS)]()
    st.caption(
        "The protocols are our reconstruction, and are not audited cryptography. A proof ties a result to "
        "the oracle; it does not show that the oracle is right."
    )


_GUIDE = Guide(
    Question.COST,
    "Check thousands of judgements by repeating a few.",
    "Chen, Kalai and Xi",
    "2607.03561",
    reading="An accepted proof ties the claimed total to the oracle, up to the stated chance of being"
    " fooled. It does not show that the oracle is right.",
    differs="We worked from the abstract and a review. The protocols are our own, and are not audited"
    " cryptography.",
)
PAGE = Page(
    "Proofs",
    "proofs",
    "verified",
    render,
    order=51,
    purpose="Check a result that rests on thousands of costly judgements by repeating about ninety of them, "
    "with a bound on the chance of being fooled.",
    guide=_GUIDE,
)
