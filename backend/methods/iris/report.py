"""What the sifting found, and before and after on the photos."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ... import intervals
from ...experiment import Context, Metric, Result
from ...wording import count
from . import chair
from .objects import Vocabulary
from .pairs import Sifted, paired_by
from .questions import Question

TITLES = {
    "iris": "IRIS",
    "base": "the base model",
    "warm-up": "the warm-up alone",
    "random-pairs": "random pairs",
    "plain-dpo": "plain DPO",
    "best-of-k": "the best of K",
    "labelled-pairs": "pairs chosen by the lists",
}
_CONTROLS = ["warm-up", "random-pairs"]


def skips(found: Sequence[Sifted]) -> str:
    return ", ".join(f"{n:,} {why}" for why, n in Counter(e.skipped for e in found if not e.pair).items())


def _percent(metric: Metric) -> str:
    ends = "" if metric.low is None else f" ({metric.low:.0%} to {metric.high:.0%})"
    return f"{metric.value:.0%}{ends}"


def of_sifting(found: Sequence[Sifted], context: Context) -> Result:
    """For the first round, whose answers all arms share."""
    accuracy, order = chair.sifting_accuracy(found), chair.ordering(found)
    control = chair.sifting_accuracy([paired_by("random-pairs", each, context.seed) for each in found])
    made, left_out = count(sum(bool(each.pair) for each in found), "pair"), skips(found)
    summary = [
        f"Sifting made {made} from {count(len(found), 'question')}{f' ({left_out})' * bool(left_out)}."
    ]
    if accuracy.value is not None:
        summary.append(
            f"Where the two differ in absent objects, it chose the truer answer in {_percent(accuracy)}; "
            "chance is 50%."
        )
        if (accuracy.high or 1) < 0.5:
            context.warn(
                "Sifting prefers the less true answer. Try a longer warm-up, on more correct answers."
            )
    elif not any(each.objects is not None for each in found):
        summary.append("With object lists for some training photos, its accuracy would be measured too.")
    if abs(r := order["length_correlation"].value or 0) > 0.5:
        context.warn(
            f"The score favours {'long' if r > 0 else 'short'} answers (correlation {r:+.2f}), so it may "
            "rank style more than truth."
        )
    metrics = {"iris": {"sifting_accuracy": accuracy, **order}, "random-pairs": {"sifting_accuracy": control}}
    return Result(metrics=metrics, data={"summary": summary})


def _verdict(changes: Mapping[str, Mapping[str, Metric]]) -> str:
    controls = [changes[arm] for arm in _CONTROLS if arm in changes]
    if any((each["chair_i"].low or 0) > 0 for each in controls):
        return "So IRIS did harm here."
    if not all((each["chair_i"].high or 0) < 0 for each in controls):
        return "So no gain from IRIS is shown here."
    if any((each["recall"].high or 0) < 0 for each in controls):
        return "But its recall is lower too: it may only be saying less."
    if len(controls) < 2:
        return "Without the random-pairs arm, that may not be due to sifting."
    return "So IRIS beats both controls, with no clear loss of recall."


def of_answers(
    measured: Mapping[str, Mapping[str, Any]], held: Sequence[Question], vocabulary: Vocabulary
) -> Result:
    """`measured` has each arm's replies and, where they were asked, its presence margins."""
    photos = [each.photo for each in held]
    rows = {arm: chair.counts(held, own["replies"], vocabulary) for arm, own in measured.items()}
    metrics = {
        arm: chair.metrics(rows[arm], photos)
        | chair.presence(own.get("margins", []))
        | {"empty_replies": intervals.share([not reply for reply in own["replies"]])}
        for arm, own in measured.items()
    }
    ours, changes = metrics["iris"], {}
    if not (listed := len({each.photo for each in held if each.objects is not None})):
        return Result(
            metrics=metrics, data={"summary": ["CHAIR takes object lists, and the photos have none."]}
        )
    if ours["chair_i"].value is None:
        return Result(metrics=metrics, data={"summary": ["IRIS's answers name none of the listed objects."]})
    summary = [
        f"On {count(listed, 'held-out photo')}, {_percent(ours['chair_i'])} of the objects that IRIS names "
        f"are not in the lists (CHAIR_i). It names {ours['recall'].value or 0:.0%} of those that are, in "
        f"{ours['words'].value:.0f} words an answer."
    ]
    for arm in (arm for arm in measured if arm != "iris"):
        changes[arm] = {
            name: chair.difference(rows["iris"], rows[arm], name, photos) for name in ("chair_i", "recall")
        }
        metrics[arm] |= {f"iris_less_this_{name}": each for name, each in changes[arm].items()}
    leads = [
        intervals.lead(changes[arm]["chair_i"], TITLES[arm])
        for arm in [each for each in _CONTROLS if each in changes] or ["base"]
        if changes[arm]["chair_i"].value is not None
    ]
    summary += [f"Its CHAIR_i {' and '.join(leads)}."] * bool(leads)
    return Result(
        metrics=metrics, data={"summary": summary + ([_verdict(changes)] if "warm-up" in changes else [])}
    )
