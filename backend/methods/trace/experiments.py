"""TRACE's experiments and their figures."""

from __future__ import annotations

from plotly.graph_objects import Figure

from ...experiment import Experiment, deferred
from ...plotting import COLOURS, styled
from ...run_figures import by_arm, estimates
from ...store.rows import Run
from ...training.recipe import Prompting
from . import answering, triage
from .pairs import INVERT, PUNISH
from .settings import PRESETS, Realign, Triage


def _figures(run: Run) -> list[Figure]:
    if "impact" not in run.data:
        return []
    losses = estimates(list(run.metrics), {"loss": [own["utility_loss"] for own in run.metrics.values()]})
    impact = Figure()
    for kind, colour in ((INVERT, COLOURS[1]), (PUNISH, COLOURS[3])):
        own = [(rank, score) for rank, (each, score) in enumerate(run.data["impact"], 1) if each == kind]
        impact.add_bar(
            x=[rank for rank, _ in own], y=[score for _, score in own], name=kind, marker_color=colour
        )
    return [
        by_arm(run.metrics, {"policy_agreement": "policy agreement"}, "replies that follow the policy"),
        styled(losses, " ", "loss on good replies (lower is better)", 300).update_layout(showlegend=False),
        styled(impact, "conflicts, most useful first", "impact score", 300).update_layout(barmode="overlay"),
    ]


TRIAGE = Experiment(
    "trace.triage",
    "Sort old preference pairs into RETAIN, INVERT and PUNISH under a new policy.",
    Triage,
    triage.triage,
    presets={"smoke": {"example_pairs": 16}, "demo": {}},
    check=triage.check,
)
REALIGN = Experiment(
    "trace.realign",
    "Realign a model to a new policy from its old preference pairs, beside naive DPO.",
    Realign,
    deferred(__package__, "realign", "realign"),
    _figures,
    presets=PRESETS,
    check=triage.check,
)
ANSWER = Experiment(
    "trace.answer",
    "Answer new prompts with a realigned model, beside the old one.",
    Prompting,
    answering.answer,
    presets={"smoke": {"example": "smoke", "reply_tokens": 8}, "demo": {}},
)
