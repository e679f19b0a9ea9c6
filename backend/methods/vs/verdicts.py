"""A run's metrics in words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .intervals import BASELINES
from .methods import METHODS, Arm

#: As a run stores them: by arm, then by name.
Metrics = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Label:
    name: str
    meaning: str
    digits: int = 2


LABELS = {
    "diversity": Label("Semantic diversity", "How far apart in meaning, 0 to 100. Higher is more varied.", 1),
    "quality": Label("Judged quality", "The judge model's score, 0 to 100.", 1),
    "coverage": Label("Coverage", "Share of the valid answers given at least once."),
    "precision": Label("Precision", "Share of the responses that are valid answers."),
    "kl": Label("KL divergence", "From the valid answers' frequencies to the reference. Lower is closer.", 3),
    "stated_kl": Label("Stated KL", "The same, counting each answer by its stated probability.", 3),
    "amount": Label("Mean amount", "Named in reply to the closing question."),
    "ks": Label("KS statistic", "Between simulated and real amounts. Lower is closer."),
    "l1": Label("L1 distance", "Mean gap between a person's simulated and real amounts."),
    "rouge_l": Label("ROUGE-L", "Word overlap between responses. Lower is more varied."),
    "distinct_1": Label("Distinct-1", "Share of all words that are different."),
    "distinct_2": Label("Distinct-2", "Share of all pairs of words that are different."),
    "distinct_3": Label("Distinct-3", "Share of all triples of words that are different."),
    "duplicates": Label("Duplicates", "Share that repeat an earlier response."),
    "words": Label("Words", "Mean length. Shorter texts score as more diverse.", 1),
    "count": Label("Obtained", "Usable responses for each prompt, or finished dialogues.", 0),
    "calls": Label("Calls", "For each prompt, with extra ones.", 0),
    "failures": Label("Failed calls", "Errors, refusals, and replies with no usable response.", 0),
    "tokens_per_response": Label("Tokens a response", "Prompt and reply tokens for each usable response.", 0),
    "tokens_per_dialogue": Label("Tokens a dialogue", "Prompt and reply tokens for each finished one.", 0),
    "alpha": Label("α", "The weight of typicality. 0 is no bias."),
    "alpha_at_equal_length": Label("α at equal length", "With the responses' lengths in the fit too."),
    "length_weight": Label("Weight of length", "Of the log of the length, in that second fit."),
    "typical_wins": Label("Likelier one wins", "Share of pairs. Chance is 0.5."),
    "longer_wins": Label("Longer one wins", "Share of pairs, as a baseline."),
    "pairs": Label("Pairs", "That were scored.", 0),
}


def title(arm: str) -> str:
    return Arm(arm).title if Arm(arm).method_name in METHODS else arm


def stated(name: str, metric: Mapping[str, Any] | None, sign: str = "") -> str:
    """A value and its interval."""
    if metric is None:
        return ""
    if metric["value"] is None:
        return "undefined"
    digits = LABELS[name].digits
    if not digits and metric["value"] < 20 and metric["value"] % 1:
        digits = 1
    value, low, high = (f"{metric[part] or 0:{sign},.{digits}f}" for part in ("value", "low", "high"))
    return (value if metric["low"] is None else f"{value} ({low} to {high})").replace("-", "−")


def verdicts(metrics: Metrics, name: str) -> list[str]:
    """For each VS arm, how it stands against the baselines. An interval that spans 0 is a tie."""
    said = []
    for arm in (arm for arm in metrics if arm in METHODS and METHODS[arm].verbalizes):
        parts = []
        for baseline in BASELINES:
            gap = metrics[arm].get(f"{name}_vs_{baseline}")
            if gap is None or gap["value"] is None:
                continue
            if gap["low"] is None:
                standing = "has no interval against"
            else:
                standing = "is above" if gap["low"] > 0 else "is below" if gap["high"] < 0 else "ties with"
            parts.append(f"{standing} {title(baseline)}, {stated(name, gap, '+')}")
        if parts:
            sense = " (lower is closer)" * (name == "kl")
            said.append(f"{LABELS[name].name}{sense}: {title(arm)} {', and '.join(parts)}.")
    return said
