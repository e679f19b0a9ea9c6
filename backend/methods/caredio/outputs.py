"""What a finished run hands over: its metrics beside random selection, the data set, and its data card."""

from __future__ import annotations

import json
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...experiment import Context, Metric, Result
from ...wording import estimate
from .inputs import Pair
from .samples import Sample, competence
from .selection import Embed, select
from .settings import NONE, Build, Judging

FORMAT = 1
_SINGLE_CONSENSUS = 3
_MOST_DRAWN = 4000


def chat_lines(pairs: Sequence[Pair], system: str = "") -> bytes:
    def line(pair: Pair) -> str:
        turns = (("system", system), ("user", pair.question), ("assistant", pair.answer))
        messages = [{"role": role, "content": text} for role, text in turns if text]
        return json.dumps(
            {"messages": messages, "topic": pair.topic, "methodlab_format": FORMAT}, ensure_ascii=False
        )

    return "".join(f"{line(pair)}\n" for pair in pairs).encode(errors="replace")


def _share(values: Sequence[float]) -> Metric:
    """With few pairs, Student's interval reaches past what a share can be."""
    found = Metric.of(values)
    if found.low is None or found.high is None:
        return found
    return Metric(value=found.value, low=max(found.low, 0), high=min(found.high, max(1, *values)))


def _scores(samples: Sequence[Sample]) -> dict[str, Metric]:
    return {
        "consensus": _share([each.consensus for each in samples if each.consensus is not None]),
        "distinctiveness": _share([each.distinctiveness for each in samples]),
    }


def _arm(samples: Sequence[Sample], topics: int, distance: float, embed: Embed) -> dict[str, Metric]:
    # An unoptimised question may have no composed answer, and its first draft then stands in.
    vectors = embed([sample.answer or sample.drafts[0] for sample in samples])
    repeats = np.tril(vectors @ vectors.T >= 1 - distance - 1e-6, -1).any(1)
    return _scores(samples) | {
        "topic_coverage": Metric(value=len({sample.topic for sample in samples}) / max(topics, 1)),
        "near_duplicates": Metric(value=repeats.mean() if samples else None),
        "pairs": Metric(value=len(samples)),
    }


def finish(
    samples: Sequence[Sample],
    raters: list[str],
    failures: Counter[str],
    settings: Judging,
    context: Context,
    embed: Embed,
) -> Result:
    chosen = select(samples, settings, embed)
    scored = [s for s in samples if s.points and (s.consensus is not None or settings.model == NONE)]
    first = [sample for sample in scored if sample.round == 1]
    drawn = random.Random(context.seed).sample(first, min(len(chosen) or settings.size, len(first)))
    topics = len({sample.topic for sample in samples})
    arms = {"caredio": chosen, "random": drawn}
    metrics = {arm: _arm(members, topics, settings.duplicates, embed) for arm, members in arms.items()}
    if isinstance(settings, Build):
        for number in sorted({sample.round for sample in scored}):
            members = [sample for sample in scored if sample.round == number]
            shares = [sum(point.kept for point in each.points) / len(each.points) for each in members]
            metrics[f"round {number}"] = _scores(members) | {"points_kept": _share(shares)}
    metrics["caredio"]["failed_calls"] = Metric(value=failures.total())

    points = [point for sample in scored for point in sample.points]
    agreement = competence([point.ratings for point in points])
    _warn(samples, chosen, agreement, failures, settings, context)
    pairs = [Pair(sample.question, sample.answer, sample.topic) for sample in chosen]
    context.artifact("dataset", "dataset.jsonl").write_bytes(chat_lines(pairs))
    evidence = {
        "methodlab_format": FORMAT,
        "raters": raters,
        "samples": [each.model_dump() for each in samples],
    }
    context.artifact("evidence", "evidence.json").write_text(json.dumps(evidence))
    shown = points[:: len(points) // _MOST_DRAWN + 1]
    data = {
        "selected": [sample.id for sample in chosen],
        "points": [[point.consensus, round(point.distinctiveness, 4), point.kept] for point in shown],
        "eigenvalue_ratio": agreement and agreement[1],
    }
    result = Result(metrics=metrics, data=data)
    text = card(
        settings.model_dump(mode="json"),
        result.model_dump()["metrics"],
        pairs,
        context.seed,
        context.warnings,
    )
    context.artifact("card", "data-card.md").write_text(text, "utf-8")
    return result


def _warn(
    samples: Sequence[Sample],
    chosen: Sequence[Sample],
    agreement: tuple[list[float], float] | None,
    failures: Counter[str],
    settings: Judging,
    context: Context,
) -> None:
    if len(chosen) < settings.size:
        questions, usable = ({s.number for s in samples if every or not s.failure} for every in (True, False))
        causes = Counter({s.number: s.failure for s in samples if s.number not in usable}.values())
        causes["the answer was a near-duplicate of another"] = len(usable) - len(chosen)
        said = "".join(f" For {count}, {cause}." for cause, count in causes.items() if count)
        context.warn(
            f"{len(chosen)} pairs were selected, not {settings.size}, from {len(questions)} questions.{said}"
        )
    if agreement and agreement[1] < _SINGLE_CONSENSUS:
        context.warn(
            f"The panel shows no single consensus: the first factor of its ratings is {agreement[1]:.1f} "
            f"times the second, and {_SINGLE_CONSENSUS} is the usual bar. Its consensus scores may be mostly "
            "noise."
        )
    if failures:
        said = ", ".join(f"{count} while {stage[0].lower()}{stage[1:]}" for stage, count in failures.items())
        context.warn(f"Some calls failed or could not be read, and were left out: {said}.")


def _inert(text: object) -> str:
    """As code, which Markdown shows as it is."""
    return f"`{' '.join(str(text).replace('`', chr(39)).split())}`"


def card(
    settings: Mapping[str, Any],
    metrics: Mapping[str, Mapping[str, Any]],
    pairs: Sequence[Pair],
    seed: int,
    warnings: Sequence[str],
    review: str = "Nobody has reviewed it.",
) -> str:
    built, rated = "rounds" in settings, settings["model"] != NONE
    models = _inert(" and ".join([settings["model"], *settings.get("other_models", ())]))
    origin = (
        f"It is synthetic: {models} wrote the answers and played every part on the panel."
        if built
        else "It is a selection from a file that the user supplied."
        + f" {models} played every part on the panel." * rated
    )
    names = ("consensus", "distinctiveness", "topic_coverage", "near_duplicates")
    rows = [
        f"| {name} | " + " | ".join(estimate(metrics[arm][name]) for arm in ("caredio", "random")) + " |"
        for name in names
    ]
    topics = Counter(pair.topic for pair in pairs)
    plain = {
        name: value
        for name, value in settings.items()
        if name not in ("personas", "own_questions", "topics", "pairs")
    }
    return "\n".join(
        [
            f"---\nmethodlab_format: {FORMAT}\n---\n\n# {len(pairs)} pairs for "
            f"{_inert(settings['culture'])}\n",
            f"Made with Methodlab's CAReDiO (Yao et al., ICML 2026, arXiv 2504.08820). {origin} {review}\n",
            "## Limits\n\nAgreement among one model's personas may be a shared stereotype, and rewarding "
            "difference can exaggerate it. Have members of the community review the pairs before you use "
            "them.\n",
            *(f"- {_inert(warning)}" for warning in warnings),
            "\n## Scores\n\nThese are the optimiser's own scores, before any review, with 95% intervals "
            "over pairs. They are not outside evidence.\n\n| | Selected | As many at random |\n|---|---|---|",
            *rows,
            "\n## Topics\n",
            *(f"- {_inert(topic)}: {count}" for topic, count in topics.most_common()),
            f"\n## Settings\n\n- seed: {seed}",
            *(f"- {name}: {_inert(value)}" for name, value in plain.items()),
            "",
        ]
    )
