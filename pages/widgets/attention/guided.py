"""The paper in three scenes."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from ..feedback import go
from . import address, controls, showing, sweep
from .address import Scene


def _scene(
    scene: Scene, theorem: str, story: str, widgets: Callable[[], None], onward: tuple[str, str]
) -> None:
    side, main = st.columns([1, 3.3], gap="medium")
    with side:
        st.markdown(story)
        widgets()
        controls.reshuffle(scene)
        label, view = onward
        query = {"view": view} | (address.whole(scene) if view == "own" else {})
        st.button(
            label,
            type="primary",
            icon=":material/arrow_forward:",
            icon_position="right",
            on_click=go,
            kwargs=query,
        )
    below = st.container()
    with main:
        showing.show(scene, scene.start(), below, theorem)


def clusters() -> None:
    scene = address.current(rules=["hardmax", "softmax"], steps=60, count=60, beta=24)

    def widgets() -> None:
        controls.beta(scene)
        controls.gamma(scene)
        controls.shape(scene, ["pentagon", "triangle", "icosahedron", "simplex", "polygon", "stray-vertex"])

    story = (
        "#### Tokens run to the corners\n"
        "In each layer, a token steps towards the token that it scores highest. That is always a corner of "
        "the cloud, so the cloud splits into **cells**, and each token goes straight to its own cell's "
        "corner.\n\nSoftmax blurs the choice. **Raise β** and it follows hardmax; lower it and the corners "
        "give way."
    )
    _scene(scene, "clusters", story, widgets, ("Next: flip the sign", "collapse"))


def collapse() -> None:
    scene = address.current(
        rules=["hardmax", "softmax"],
        shape="gaussian",
        matrix="negative-identity",
        schedule="frank-wolfe",
        steps=40,
    )

    def widgets() -> None:
        controls.shape(scene, ["gaussian", "mirrored", "pentagon", "tetrahedron", "two-tokens"])
        controls.steps(scene)
        st.button(
            "Break the printed bound",
            icon=":material/bolt:",
            type="tertiary",
            help="Two tokens, at 3 and -1, lose the origin at once. Their energy crosses it near step 600.",
            on_click=lambda: address.change(shape="two-tokens", tokens="", steps=5000, rules=["hardmax"]),
        )

    story = (
        "#### Attention is an optimizer\n"
        "With B = −I, each token steps towards the one **most opposite** to it. That is the Frank-Wolfe "
        "method on the energy |x|²/2, which falls like 1/t.\n\nThe paper's first version has it fall to "
        "zero. But the hull shrinks, and can lose the origin (+). Our corrected bound counts from the "
        "lowest energy **still in the hull**."
    )
    _scene(scene, "collapse", story, widgets, ("Next: add noise", "metastability"))


def metastability() -> None:
    scene = address.current(
        rules=["hardmax", "softmax", "chain"], shape="three-clusters", count=21, beta=7, steps=2000
    )

    def widgets() -> None:
        controls.beta(scene)
        controls.steps(scene)
        controls.shape(scene, ["three-clusters", "triangle", "tetrahedron", "pentagon"])

    story = (
        "#### Clusters do not last\n"
        "Under hardmax they stay for ever. At a finite β, a token now and then attends to **another** "
        "cluster, and in the end all meet at one point.\n\nThe wait is exponential in β. **Raise β by one** "
        "and watch the plateau stretch: time runs faster and faster here."
    )
    _scene(scene, "metastability", story, widgets, ("Make it your own", "own"))
    sweep.show(
        scene, scene.start(), at_once=scene.shape == "three-clusters" and not scene.seed and not scene.tokens
    )
