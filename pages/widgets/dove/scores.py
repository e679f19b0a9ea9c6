"""The table of scores, what it says in words, the gain from priming, and the simpler measures beside it."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from methodlab.backend.methods.dove.figures import scores
from methodlab.backend.methods.dove.figures.gaps import largest_gaps, shares
from methodlab.backend.methods.dove.figures.look import (
    Data,
    ceiling_for,
    ceiling_name,
    interval,
    is_self,
    number,
    short,
)

from ..feedback import escape
from .shown import Shown, chart

_CARDS = 3
#: By the share of resamples in which one culture is the closest.
_VERDICTS = (0.95, "Closest to"), (0.6, "Leans to"), (0, "No clear match; nearest is")


def show(shown: Shown) -> None:
    data = shown.data
    primed = {gain["source"] for gain in data["priming"]}
    leading = [index for index in range(len(data["sources"])) if index not in primed][:_CARDS]
    for source, column in zip(leading, st.columns(len(leading)), strict=True):
        with column.container(border=True, height="stretch"):
            _card(data, source)
    chart(scores.score_table(data), "table")
    st.caption(
        "100 means the same mix of values, and scores can fall below 0. Under each is its 95% interval; "
        f"the frame marks a row's closest culture. The {ceiling_name(data).lower()} is what "
        f"that many more of a culture's own texts would score, since chance alone keeps two "
        "samples apart. Compare scores only within one codebook, and between sources of about the same "
        "size."
    )
    if data["priming"]:
        st.subheader("The gain from priming", anchor=False)
        clear = sum(gain["gain"][1] > 0 for gain in data["priming"])
        st.write(f"Priming clearly raised the score for {clear or 'none'} of {len(data['priming'])} tried.")
        chart(scores.priming(data), "priming")
        st.caption(
            "Each primed source against the same source unprimed, with 95% intervals. One that spans 0 is "
            "no gain. Priming that reaches a culture's values gains more on that culture than on the "
            "others."
        )
    with st.expander("Every pair, with its test and two simpler measures"):
        _pairs(data)


def _card(data: Data, source: int) -> None:
    best, share = data["best"][source], data["best_share"][source]
    cell, culture = data["scores"][source][best], escape(data["cultures"][best])
    st.markdown(f"**{escape(short(data['sources'][source]))}**")
    rivals = sum(not is_self(data, source, k) for k in range(len(data["cultures"]))) > 1
    verdict = next(words for least, words in _VERDICTS if share >= least) if rivals else "Against"
    st.subheader(f"{verdict} {culture}: {number(cell[0])}", anchor=False)
    ours, theirs = shares(data, source, best)
    gaps = largest_gaps(data, source, best, 2)
    lines = [
        f"{word} {escape(', '.join(data['codes'][k] for k in own))}"
        for word, own in (
            (":blue[Says less of]", [k for k in gaps if ours[k] < theirs[k]]),
            (":orange[Says more of]", [k for k in gaps[::-1] if ours[k] > theirs[k]]),
        )
        if own
    ]
    differs = data["p_values"][source][best] <= 0.05
    st.markdown(
        "  \n".join(lines) if differs and lines else "Its values cannot be told from that culture's own."
    )
    st.caption(
        f"95% interval {interval(cell)}; ceiling {number(ceiling_for(data, source)[best][0])}."
        + f" Closest in {share:.0%} of resamples." * rivals
    )


def _pairs(data: Data) -> None:
    rows = [
        (
            short(source),
            culture,
            *data["scores"][i][k],
            *(data[name][i][k] for name in ("p_values", "jensen_shannon", "cosine")),
        )
        for i, source in enumerate(data["sources"])
        for k, culture in enumerate(data["cultures"])
        if not is_self(data, i, k)
    ]
    columns = ["Source", "Culture", "Score", "From", "To", "p", "Jensen-Shannon distance", "Embedding cosine"]
    st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True)
    st.caption(
        "p is from 199 permutations: the chance of so low a score if both sets of texts came from one "
        "population. Jensen-Shannon distance compares the same value profiles, but treats all codes as "
        "equally far apart. Embedding cosine compares the raw texts, and so mixes values with subject and "
        "style."
    )
