"""A study in pictures: trade-offs, progress, what matters, and what-if."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.methods.lilo import figures
from methodlab.backend.methods.lilo.insight import pareto_front
from methodlab.backend.methods.lilo.spec import number_text

from ..feedback import escape
from .work import Work


def show(work: Work) -> None:
    analysis, state, spec = work.analysis, work.state, work.state.spec
    if not analysis or len(work.ranked) < 2:
        st.info("Plots come once two trials have results.")
        return
    insight = work.rounds.kept_insight(state) if work.current else None
    if insight is None and work.current:
        work.ensure("insight")
    with st.container():
        if insight:
            (st.success if insight.stop else st.info)(escape(insight.advice))
    names = [field.name for field in spec.targets]
    wished = list(
        dict.fromkeys(
            [*(w.target for w in sorted(work.wishes, key=lambda w: (w.value is None, -w.weight))), *names]
        )
    )
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Trade-offs", anchor=False)
        with st.container(horizontal=True):
            x, y = (
                st.selectbox("Across", names, names.index(wished[0]), key="across"),
                st.selectbox("Up", names, names.index(wished[min(1, len(wished) - 1)]), key="up"),
            )
        front = pareto_front(work.ranked, work.wishes)
        st.plotly_chart(
            figures.trade_off(state, work.ranked, work.wishes, front, spec.field(x), spec.field(y)),
            key="trade-off",
        )
        st.caption(
            "Dashed lines are your limits. A ringed trial is on the Pareto front: no other does as well on "
            "every wish and better on one."
        )
    with right:
        st.subheader("How sure is the ranking?", anchor=False)
        st.plotly_chart(figures.rank_ranges(work.ranked, analysis), key="ranks")
        st.caption(
            "Each bar spans the ranks a trial takes nine times in ten, given the doubt about your "
            "preferences. Measurements are taken as they are."
        )
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Progress by round", anchor=False)
        st.plotly_chart(figures.progress(work.ranked, analysis), key="progress")
        st.caption("Every round is judged by what you want now. Round 0 holds the trials you brought.")
    with right:
        st.subheader("Which parameters matter", anchor=False)
        if insight and insight.importance:
            st.plotly_chart(figures.importance(insight), key="importance")
            noise = ", ".join(
                f"{name} ±{spec.field(name).show(float(f'{sd:.2g}'))}" for name, sd in insight.noise.items()
            )
            basis = (
                f"from {insight.repeats} repeats" if insight.repeats else "a guess until trials are repeated"
            )
            noise = noise and f"Estimated noise: {noise} ({basis})."
            st.caption(
                escape(f"Each row shares out the variation that the model sees across the ranges. {noise}")
            )
        else:
            st.caption(
                "This needs three trials with results."
                if insight
                else "This comes once the models are fitted."
            )
    _parameters(work)


def _parameters(work: Work) -> None:
    spec = work.state.spec
    st.subheader("Parameters against rank", anchor=False)
    st.plotly_chart(figures.parameters(work.state, work.ranked), key="parameters")
    if not (models := work.rounds.kept_outcomes(work.state)):
        return
    st.subheader("What if?", anchor=False)
    left, right = st.columns([1, 3], gap="large")
    with left:
        start = work.state.trials[
            st.selectbox(
                "Start from trial",
                list(dict.fromkeys([work.ranked[0].id, *work.state.trials])),
                key="what-if",
            )
        ]
        settings = {}
        for p in spec.parameters:
            key, value = f"what-if-{start.id}-{p.name}", start.parameters[p.name]
            steps = p.values or sorted({*figures.along(spec, p), value})
            settings[p.name] = (
                st.select_slider(
                    escape(p.label),
                    steps,
                    value,
                    lambda v: number_text(v) if isinstance(v, float) else escape(v),
                    key=key,
                )
                if len(steps) > 1
                else value
            )
    with right:
        varied = st.selectbox("Vary", [p.name for p in spec.parameters], key="vary")
        st.plotly_chart(figures.slices(spec, models, settings, varied, work.wishes), key="slices")
        st.caption(
            "Predicted measurements with 95% intervals as one parameter varies and the others stay as set. "
            "The dot is the settings on the left."
        )
