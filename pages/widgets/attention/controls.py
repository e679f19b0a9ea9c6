"""The widgets that change a scene."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import streamlit as st

from methodlab.backend.methods.attention.settings import RULES, TITLES

from .address import Scene, bound, change

SHAPES = {
    "pentagon": "Pentagon",
    "triangle": "Triangle",
    "three-clusters": "Three clusters",
    "polygon": "Random polygon",
    "gaussian": "Gaussian cloud",
    "mirrored": "Mirrored cloud",
    "tetrahedron": "Tetrahedron (3D)",
    "icosahedron": "Icosahedron (3D)",
    "simplex": "Simplex (8D)",
    "stray-vertex": "A vertex outside its cell",
    "two-tokens": "Two tokens on a line",
}
_SCHEDULES = {
    "constant": "Constant, γ",
    "frank-wolfe": "Frank-Wolfe, 2/(t+2)",
    "summable": "Summable, γ/(t+1)²",
}


def _slider(scene: Scene, name: str, label: str, stops: Sequence[float], help: str | None = None) -> None:
    choices = sorted({*stops, getattr(scene, name)})
    st.select_slider(
        label, choices, format_func=lambda value: f"{value:,.7g}", help=help, **bound(scene, name)
    )


def shape(scene: Scene, names: Iterable[str] = SHAPES) -> None:
    """Choosing one replaces tokens that were edited or uploaded."""
    key, shown = "attention-shape", "" if scene.tokens else scene.shape
    st.session_state[key] = shown

    def choose() -> None:
        if st.session_state[key]:
            change(shape=st.session_state[key], tokens="")

    choices = list(dict.fromkeys([*names, shown]))
    st.selectbox(
        "Tokens", choices, format_func=lambda name: SHAPES.get(name, "Yours"), key=key, on_change=choose
    )


def count(scene: Scene) -> None:
    if not scene.tokens:
        _slider(scene, "count", "Random tokens", [0, 5, 10, 20, 40, 60, 100, 200, 500, 2000, 20_000])


def beta(scene: Scene) -> None:
    stops = [0, 0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 64, 128, 1000, 1e6]
    _slider(
        scene, "beta", "β, how sharply tokens attend", stops, "The inverse temperature. Hardmax is its limit."
    )


def gamma(scene: Scene) -> None:
    if scene.schedule != "frank-wolfe":
        _slider(
            scene, "gamma", "γ, the size of a step", [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.9, 1]
        )


def steps(scene: Scene) -> None:
    _slider(scene, "steps", "Steps (layers)", [5, 10, 20, 40, 60, 100, 200, 500, 1000, 2000, 5000, 100_000])


def schedule(scene: Scene) -> None:
    st.selectbox(
        "Step sizes", list(_SCHEDULES), format_func=_SCHEDULES.__getitem__, **bound(scene, "schedule")
    )


def rules(scene: Scene) -> None:
    key = bound(scene, "rules")["key"]

    def choose() -> None:
        change(rules=[rule for rule in RULES if rule in st.session_state[key]] or scene.rules)

    st.pills(
        "Rules",
        RULES,
        selection_mode="multi",
        format_func=TITLES.__getitem__,
        key=key,
        on_change=choose,
        wrap=True,
    )


def causal(scene: Scene) -> None:
    st.toggle("Causal mask", help="A token sees only itself and those before it.", **bound(scene, "causal"))


def reshuffle(scene: Scene) -> None:
    st.button(
        "Draw again",
        icon=":material/casino:",
        type="tertiary",
        help="The next seed, for the random tokens and the chain.",
        on_click=lambda: change(seed=(scene.seed + 1) % 2**32),
    )
