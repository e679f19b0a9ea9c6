"""A script that can be edited, drawn beside the golden layout and scored at once."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.genleaf import figures
from methodlab.backend.methods.genleaf.cases import Case
from methodlab.backend.methods.genleaf.engine import Layout, route
from methodlab.backend.methods.genleaf.layers import Layers
from methodlab.backend.methods.genleaf.scripts import Script, parse
from methodlab.backend.methods.genleaf.settings import GOLDEN
from methodlab.backend.store.runs import Run

from ..feedback import escape
from ..training import outcomes

_TITLES = ("Tracks", "Wire (µm)", "Vias", "Width (µm)")


def _panel(title: str, case: Case, layout: Layout, other: Layout | None, extent: float, key: str) -> None:
    st.markdown(f"**{escape(title)}**")
    for n, column in enumerate(st.columns(4)):
        own = list(layout.metrics.values())[n]
        gap = round(own - list(other.metrics.values())[n], 2) if other else 0
        column.metric(_TITLES[n], f"{own:g}", f"{gap:+g}" if gap else None, "inverse")
    st.plotly_chart(figures.drawing(case, layout, extent), key=key)


def _gds_button(run: Run, case: Case, script: Script) -> None:
    from methodlab.backend.methods.genleaf import export, gds

    layers = Layers(run.data["layers"])
    cells = gds.read(Path(run.artifacts["sub_cells"]), layers)
    content, about = export.gds(case, script, cells.cell, layers), "Extracted again, it has the input's nets."
    st.download_button("This layout (GDS)", content, f"{case.name}.gds", help=about, on_click="ignore")


def show(run: Run) -> None:
    outcomes.warnings(run)
    stored, (left, middle, right) = (
        {each["case"]["name"]: each for each in run.data["layouts"]},
        st.columns(3),
    )
    own = stored[left.selectbox("Cell", stored)]
    case, texts = Case.model_validate(own["case"]), own["scripts"]
    arms = {arm: route(case, parse(text, case.shape)) for arm, text in texts.items()}
    arm = middle.selectbox("Start from", arms)
    other = next((each for each in (GOLDEN, "annealing") if each in list(arms)[1:]), list(arms)[-1])
    beside = right.selectbox("Beside", arms, list(arms).index(other))
    about = "order lists the units from left to right, and a 1 in flip mirrors the unit at that place."
    text = st.text_area("Script", texts[arm], 90, key=f"script-{run.id}-{case.name}-{arm}", help=about)
    with st.container():
        try:
            script = parse(text, case.shape)
        except InputError as error:
            st.error(escape(error))
            script = parse(texts[arm], case.shape)
    layout, title = route(case, script), arm + " (edited)" * (script.text != texts[arm])
    extent, (left, right) = max(layout.width, arms[beside].width), st.columns(2, gap="large")
    with left:
        _panel(title, case, layout, arms[beside], extent, "layout")
        if case.blocks and "sub_cells" in run.artifacts:
            _gds_button(run, case, script)
    with right:
        _panel(beside, case, arms[beside], None, extent, "beside")
    with st.expander("Every script for this cell"):
        drawn = [route(case, parse(each, case.shape)) for each in own["candidates"]]
        st.plotly_chart(figures.trade_off(arms | {title: layout}, drawn), key="trade-off")
