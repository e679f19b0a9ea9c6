"""The pair browser: each question's answers with their rewards, and a veto before training."""

from __future__ import annotations

from pathlib import Path

import streamlit as st
from plotly.graph_objects import Figure

from methodlab.backend import marks, submitting
from methodlab.backend.methods.iris import pairs
from methodlab.backend.methods.iris.experiments import TRAIN
from methodlab.backend.methods.iris.pairs import Sifted
from methodlab.backend.methods.iris.settings import PRESETS
from methodlab.backend.plotting import COLOURS, GREY, styled
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, problems
from ..training import outcomes
from ..training.launching import launch
from . import showing
from .start import TRAINING


@st.cache_resource(show_spinner=False, max_entries=2)
def _read(file: str) -> list[Sifted]:
    return pairs.read(Path(file))


def _margin(each: Sifted) -> float:
    return each.answers[each.pair[0]].score - each.answers[each.pair[1]].score if each.pair else 0.0


def _wrong(each: Sifted) -> bool:
    chosen, rejected = (len(each.answers[i].absent or ()) for i in each.pair or (0, 0))
    return chosen > rejected


def _rewards(each: Sifted, order: list[int]) -> Figure:
    """Under the diagonal, an answer gained more without the photo than with it, and is marked down."""
    x, y = ([getattr(each.answers[i], name) for i in order] for name in ("r_txt", "r_img"))
    colours, ends = dict(zip(each.pair or (), COLOURS[2:], strict=False)), [min(x + y), max(x + y)]
    figure = Figure().add_scatter(
        x=ends, y=ends, mode="lines", line={"color": GREY, "dash": "dot", "width": 1}, hoverinfo="skip"
    )
    figure.add_scatter(
        x=x,
        y=y,
        mode="markers+text",
        text=[str(place + 1) for place in range(len(order))],
        textfont_color="white",
        marker={"size": 18, "color": [colours.get(i, GREY) for i in order]},
        hovertemplate="r_img %{y:.3g}<br>r_txt %{x:.3g}<extra></extra>",
    )
    figure = styled(figure, "r_txt: no photo", "r_img: with it", 230)
    return figure.update_layout(showlegend=False, margin_t=10)


def _card(run: Run, each: Sifted, vetoed: bool | None) -> None:
    left, middle, right = st.container(border=True).columns([2, 5, 2.4])
    order = sorted(range(len(each.answers)), key=lambda i: -each.answers[i].score)
    roles = dict(zip(each.pair or (), ("Chosen", "Rejected"), strict=False))
    with left:
        showing.photo(run, each.photo, f"{each.id} · {each.image}", each.credit)
    with middle:
        showing.asked(each.prompt, each.objects)
        lines = [
            showing.answer_line(
                f"{rank} {roles.get(i, '')}", each.answers[i], f"S {each.answers[i].score:+.3g}"
            )
            for rank, i in enumerate(order, 1)
        ]
        st.html("".join(lines))
    with right:
        key = f"veto-{run.id}-{each.id}"
        if order:
            st.plotly_chart(_rewards(each, order), key=f"plot-{key}", config={"displayModeBar": False})
        if not each.pair:
            st.caption(escape(f"No pair: {each.skipped}."))
        elif vetoed is not None:
            save = act("vetoes", lambda: marks.put(run.id, {each.id: st.session_state[key] or None}))
            st.checkbox("Veto this pair", vetoed, key=key, on_change=save)


def browse(run: Run, vetoes: set[str] | None = None) -> None:
    found = _read(run.artifacts["pairs"])
    filters = {
        "All": lambda each: True,
        "Chosen is less true": _wrong,
        "No pair": lambda each: not each.pair,
        **({} if vetoes is None else {"Vetoed": lambda each: each.id in vetoes}),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        numbers = sorted({each.round for each in found})
        number = st.pills("Round", numbers, default=1, required=True, key="iris-round") if numbers[1:] else 1
        which = st.pills("Show", list(filters), default="All", required=True, key=f"iris-show-{run.id}")
        shown = sorted(
            (e for e in found if e.round == number and filters[which](e)), key=lambda e: -_margin(e)
        )
        page = showing.paged(shown, f"iris-pairs-{which}")
    showing.legend()
    st.caption(f"{len(shown):,} shown, the widest gap in the score S first.")
    for each in page:
        _card(run, each, None if vetoes is None else each.id in vetoes)
    with st.container(horizontal=True):
        jobs.artifact_button(run, "pairs", "All scores (JSONL)")
        st.download_button(
            "Prompt, chosen, rejected (JSONL)",
            lambda: pairs.preferences(pairs.vetoed(found, vetoes or ())),
            "preferences.jsonl",
            on_click="ignore",
        )


def review(run: Run) -> None:
    """For a run that only sifted. It ends in a training run."""
    outcomes.warnings(run)
    ids = {each.id for each in _read(run.artifacts["pairs"]) if each.pair}
    vetoes = ids & marks.of(run.id).keys()

    def given(folder: Path) -> dict[str, object]:
        made = {"warmed": Path(run.artifacts["adapter"]), "pairs": Path(run.artifacts["pairs"])}
        return submitting.files_of(run, folder) | made | {"veto": sorted(vetoes)}

    with st.container(border=True):
        st.markdown(f"**{len(ids) - len(vetoes):,} pairs will train, and {len(vetoes):,} vetoed.**")
        values = ({} if "images" in run.inputs else PRESETS["demo"]) | run.settings
        st.session_state.setdefault(f"{run.id}-seed", run.seed)  # it decides which photos are held out
        launch(TRAIN, "Train on them", given, TRAINING, values, run.id)
    problems("vetoes")
    browse(run, vetoes)
