"""A run's expression over the tissue, its co-expression and its scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from methodlab.backend.methods.flag import figures
from methodlab.backend.methods.flag.maps import Map, Maps
from methodlab.backend.store.runs import Run

from .. import jobs, results
from ..training import outcomes
from . import start

_DOWNLOADS = {"prediction": "Prediction (.h5ad)", "model": "Model"}


def _section(run: Run) -> tuple[list[str], Map]:
    genes, maps = Maps.load(Path(run.artifacts["maps"]))
    return genes, maps[st.selectbox("Section", maps) if len(maps) > 1 else next(iter(maps))]


def _tissue(run: Run) -> None:
    outcomes.warnings(run)
    genes, own = _section(run)
    left, right = st.columns(2, vertical_alignment="bottom")
    n = left.selectbox("Gene", range(len(genes)), format_func=genes.__getitem__)
    single = right.toggle(
        "Show one draw", help="The mean is more accurate. One draw keeps the tissue's grain."
    )
    shown = {"Measured": own.truth, "Predicted": own.sample if single else own.mean}
    shown = {title: values[:, n] for title, values in shown.items() if len(values)}
    low, high = np.quantile(np.concatenate(list(shown.values())), [0.01, 0.99])
    drawn = {title: figures.tissue(own, values, (low, high)) for title, values in shown.items()}
    drawn["Uncertainty"] = figures.tissue(own, own.deviation[:, n], (0, own.deviation[:, n].max()), "Magma")
    for column, (title, figure) in zip(st.columns(len(drawn)), drawn.items(), strict=True):
        column.markdown(f"**{title}**")
        column.plotly_chart(figure, key=f"tissue-{title}")
    st.caption("In log2(1 + count). Uncertainty is the standard deviation of the draws.")


def _co_expression(run: Run) -> None:
    genes, own = _section(run)
    st.plotly_chart(figures.co_expression(own, genes), key="co-expression")
    st.caption("How each pair of genes correlates over the spots. GSC says how alike two such pictures are.")


def _genes(run: Run) -> None:
    frame = outcomes.frame_of(run, "genes").set_index("gene").apply(pd.to_numeric)
    st.dataframe(frame.round(2), width="content")
    jobs.artifact_button(run, "genes", "Genes (CSV)")


def _scores(run: Run) -> None:
    results.show(run)
    if len(sections := run.data.get("sections", {})) > 1:
        rows = [
            {"section": name, "arm": arm} | {score: own[score] for score in ("pcc", "gsc", "ssc", "mse")}
            for name, arms in sections.items()
            for arm, own in arms.items()
        ]
        st.dataframe(pd.DataFrame(rows).round(2), hide_index=True)


def _predict(run: Run) -> None:
    start.predicting(Path(run.artifacts["model"]))


_MAPS: Mapping[str, Callable[[Run], None]] = {"Tissue": _tissue, "Co-expression": _co_expression}


def trained(run: Run) -> None:
    outcomes.switch(run, {**_MAPS, "Scores": _scores, "Genes": _genes, "Predict": _predict}, _DOWNLOADS)


def predicted(run: Run) -> None:
    outcomes.switch(run, {**_MAPS, "Scores": results.show}, _DOWNLOADS)


def scored(run: Run) -> None:
    outcomes.switch(run, {"Scores": results.show, "Genes": _genes})
