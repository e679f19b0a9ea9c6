"""From each text's loss under each model to metrics with intervals, and to sentences."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ... import wording
from ...experiment import Metric, Result
from .ratios import PowerLaw, fitted
from .routes import CORE

_RESAMPLES = 1000
#: One profile of one model: its `arm`, the topics that are `on`, `texts` by label and `watched` by source.
Score = dict[str, Any]


class _Resampled:
    """Each loss is an array: its value, then its values on resamples of each label's texts.

    Every model meets the same resamples, so a difference of two losses has a paired interval.
    """

    def __init__(self, counts: Mapping[str, np.ndarray]) -> None:
        self._weights = {}
        for number, (label, tokens) in enumerate(counts.items()):
            size = len(tokens)
            drawn = np.random.default_rng(number).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
            weights = np.vstack([np.ones(size), drawn])
            self._weights[label] = weights / (weights @ tokens)[:, None]

    def loss(self, score: Score, *labels: str) -> np.ndarray:
        """Each label weighs the same."""
        return np.mean([self._weights[label] @ score["texts"][label] for label in labels], 0)


def _metric(draws: np.ndarray) -> Metric:
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return Metric(value=draws[0], low=low, high=high) if high - low > 1e-12 else Metric(value=draws[0])


def _mean_ratio(laws: Sequence[PowerLaw | None], dense: Score, losses: Mapping[int, float]) -> float | None:
    found = [law.ratio(x, dense["watched"][s]) if (law := laws[s]) else None for s, x in losses.items()]
    known = [ratio for ratio in found if ratio is not None]
    return statistics.fmean(known) if len(known) == len(found) else None


def _profile(scores: Sequence[Score], arm: str, on: Sequence[int]) -> Score | None:
    """The dense model has no switch, so it stands for every profile. LoRA with no adapter is filtering."""
    arm = "filtered" if arm == "lora" and not on else arm
    return next((s for s in scores if s["arm"] == arm and (arm == "dense" or s["on"] == list(on))), None)


def _arm(
    arm: str, scores: Sequence[Score], topics: list[str], core: list[str], drawn: _Resampled
) -> Iterator[tuple[str, np.ndarray, dict[int, float]]]:
    """Each measure, with its scored loss and its validation loss by source."""
    bare, numbers = _profile(scores, arm, ()) or {}, range(len(topics))
    yield "core", drawn.loss(bare, *core), {CORE: bare["watched"][CORE]}
    yield "forget", drawn.loss(bare, *topics), {t: bare["watched"][t] for t in numbers}
    if len(own := [each for t in numbers if (each := _profile(scores, arm, [t]))]) == len(topics):
        loss = np.mean([drawn.loss(own[t], topics[t]) for t in numbers], 0)
        yield "retain", loss, {t: own[t]["watched"][t] for t in numbers}
    if relearned := bare.get("relearned"):
        best = {t: min(loss for _, loss in relearned["curves"][t]) for t in numbers}
        yield "relearned", drawn.loss(relearned, *topics), best


def _switches(scores: Sequence[Score], topics: list[str], labels: list[str], drawn: _Resampled) -> list[Any]:
    """What switching each module off does to each label's loss, while the other modules stay on."""
    every, found = range(len(topics)), []
    before = _profile(scores, "gram", every) or {}
    for number, topic in enumerate(topics):
        after = _profile(scores, "gram", [t for t in every if t != number]) or {}
        rises = {label: drawn.loss(after, label) - drawn.loss(before, label) for label in labels}
        other = max((label for label in labels if label != topic), key=lambda label: rises[label][0])
        found.append({"topic": topic, "other": other, "rises": rises})
    return found


def _sentences(metrics: dict[str, dict[str, Metric]], switches: list[Any]) -> Iterator[str]:
    for switch in switches:
        own, other = (switch["rises"][switch[which]] for which in ("topic", "other"))
        said = f"Switching {switch['topic']} off changes its loss by {wording.estimate(own)} nats"
        if own["value"] <= 0 or (own["low"] is not None and own["low"] <= 0):
            yield f"{said}: no clear effect. Try more steps, more oversample or less spread."
        elif other["value"] <= 0:
            yield f"{said}, and raises no other label's."
        else:
            times = own["value"] / other["value"]
            yield f"{said}, {times:,.1f} times the largest rise elsewhere ({switch['other']})."
    names = {"gram": "GRAM", "filtered": "filtering", "unlearned": "unlearning", "lora": "LoRA"}
    cases = {
        "retain_gap": "On a topic that is kept",
        "forget_gap": "On the withheld topics",
        "relearned_gap": "After relearning",
    }
    for measure, when in cases.items():
        gaps = [
            f"{wording.estimate(metrics[arm][measure].model_dump())} for {name}"
            for arm, name in names.items()
            if measure in metrics.get(arm, {}) and (arm != "lora" or measure == "retain_gap")
        ]
        if gaps:
            yield f"{when}, the loss is above the dense model's by {'; '.join(gaps)}."
    if "unlearned" in metrics:
        ours, theirs = (metrics[arm]["forget_gap"].value or 0 for arm in ("gram", "unlearned"))
        if theirs < ours / 2:
            yield "Unlearning forgot little, so it is a weak baseline here. Raise its rate or its steps."


def result(
    topics: list[str],
    counts: Mapping[str, np.ndarray],
    scores: Sequence[Score],
    curve: list[list[float]] | None,
) -> Result:
    """`curve` is the dense model's, in rows of the step, each topic's validation loss, and the core's."""
    drawn, labels = _Resampled(counts), list(counts)
    core, dense = [label for label in labels if label not in topics], _profile(scores, "dense", ())
    steps, *columns = zip(*curve or [[0]], strict=True)
    laws = [fitted(steps, column) for column in columns]
    measures = {
        arm: list(_arm(arm, scores, topics, core, drawn)) for arm in dict.fromkeys(s["arm"] for s in scores)
    }
    yardstick = {name: loss for name, loss, _ in measures.get("dense", [])}
    metrics = {arm: {f"{name}_loss": _metric(loss) for name, loss, _ in own} for arm, own in measures.items()}
    for arm, own in measures.items() if dense else ():
        metrics[arm] |= {f"{n}_gap": _metric(loss - yardstick[n]) for n, loss, _ in own if arm != "dense"}
        metrics[arm] |= {
            f"{n}_ratio": Metric(value=_mean_ratio(laws, dense or {}, seen)) for n, _, seen in own
        }
    switches = _switches(scores, topics, labels, drawn)
    for name, which in (("own_rise", "topic"), ("other_rise", "other")):
        metrics["gram"][name] = _metric(np.mean([each["rises"][each[which]] for each in switches], 0))
    for switch in switches:
        switch["rises"] = {label: _metric(rise).model_dump() for label, rise in switch["rises"].items()}
    data = {
        "topics": topics,
        "labels": labels,
        "texts": sum(map(len, counts.values())),
        "profiles": [
            {
                "arm": score["arm"],
                "on": [topics[t] for t in score["on"]],
                "losses": [drawn.loss(score, label)[0] for label in labels],
            }
            for score in scores
        ],
        "switches": switches,
        "fade": scores[0]["fade"],
        "relearning": {
            score["arm"]: score["relearned"]["curves"] for score in scores if "relearned" in score
        },
        "dense_curve": curve,
        "laws": [law and asdict(law) for law in laws],
        "summary": list(_sentences(metrics, switches)),
    }
    return Result(metrics=metrics, data=data)
