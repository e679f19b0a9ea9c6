"""What each protocol would cost, before anything is run."""

from __future__ import annotations

import streamlit as st

from methodlab.backend import wording
from methodlab.backend.errors import InputError, validating
from methodlab.backend.methods.proofs.plan import MOST_ROWS, TITLES, Plan

from .. import tables

_ABOUT = {
    "r1": "The verifier reads every answer.",
    "r2": "Needs no hash function.",
    "r3": "Rests on SHA-256.",
    "l1": "Exact, but only for an oracle that is a polynomial.",
}


def tolerances(key: str) -> dict[str, float]:
    """Epsilon, delta and noise, which people give in percent."""
    fields = {
        "epsilon": ("Tolerance ε, %", 0.01, 49.0, 5.0, "The share of answers that may be wrong unnoticed."),
        "delta": ("Risk δ, %", 1e-10, 99.0, 1.0, "The chance that more wrong answers than that get past."),
        "noise": (
            "Noise, %",
            0.0,
            49.0,
            0.0,
            "How often the oracle differs from honest claims. Set it for a model or a person.",
        ),
    }
    return {
        name: column.number_input(label, low, high, value, 1.0, "%g", key=f"{key}-percent-{name}", help=about)
        / 100
        for column, (name, (label, low, high, value, about)) in zip(
            st.columns(3), fields.items(), strict=True
        )
    }


def show() -> None:
    left, right = st.columns(2)
    first, second, third = left.columns(3)
    rows = first.number_input("Items", 1, MOST_ROWS, 100_000, 1000)
    price = second.number_input("Cost of one query", 0.0, None, 0.5, 0.1, "%g", help="In money or minutes.")
    sigma = third.selectbox(
        "R2's column height σ", [2**k for k in range(9)], 2, help="More queries, fewer bytes."
    )
    with right:
        terms = tolerances("plan")
    with validating("The plan"):
        base = Plan.model_validate(terms | {"rows": rows, "protocol": "r1"})
    table: list[list[str]] = []

    def add(name: str, queries: int, *more: str) -> None:
        table.append([name, f"{queries:,}", f"{queries * price:,.2f}", *more])

    for protocol, about in _ABOUT.items():
        try:
            with validating(protocol.upper()):
                plan = Plan.model_validate(terms | {"rows": rows, "protocol": protocol, "sigma": sigma})
        except InputError as error:
            table.append([TITLES[protocol], *[""] * 5, str(error)])
        else:
            rates = (f"{rate:.2g}" for rate in (plan.error, plan.honest_rejected(plan.noise)))
            add(f"**{TITLES[protocol]}**", plan.queries, wording.size(plan.size), *rates, about)
    add(
        "Sampling, with no prover",
        base.without_prover,
        "",
        f"{base.delta * (base.without_prover < rows):.2g}",
        "",
        "Estimates the share within ε.",
    )
    add("Asking about everything", rows, "", "0", "", "")
    header = [
        "Way",
        "Queries",
        "Their cost",
        "Sent by the prover",
        "False claim accepted",
        "Honest claim rejected",
    ]
    tables.written_out([*header, ""], table, texts=(0, 6))
    if base.noise:
        st.write(f"For this noise, {base.sampling[1]:,} of the {base.queries:,} sampled answers may differ.")
    else:
        st.write(
            f"This assumes that the oracle always agrees with an honest claim. If it differs on 2% of items, "
            f"it rejects one {base.honest_rejected(0.02):.0%} of the time: set **Noise** to allow for that."
        )
