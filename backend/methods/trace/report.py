"""Before and after: how far each arm's replies follow the policy, and at what cost."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ... import intervals
from ...experiment import Context, Metric, Result
from ...files.conversations import as_text
from ...files.exports import csv_bytes
from ...files.splits import TRAIN
from . import triage
from .judges import Judge, Verdict
from .pairs import INVERT, RETAIN, VERSION, Row
from .settings import Realign

_TITLES = {"before": "the model as it was", "naive-dpo": "naive DPO", "uniform": "uniform weights"}
_TITLES |= {"npo-all": "NPO on all rows", "no-kl": "TRACE without the KL term"}


def _metrics(own: Mapping[str, Any], verdicts: Sequence[Verdict], held: Sequence[Row]) -> dict[str, Metric]:
    rows = list(zip(held, own["losses"], strict=True))
    return {
        "policy_agreement": intervals.share([v.complies for v in verdicts if v.complies is not None]),
        "utility_loss": Metric.of([good for row, (*_, good) in rows if row.plain or row.compliant]),
        "reply_words": Metric.of([len(reply.split()) for reply in own["replies"]]),
        "empty_replies": intervals.share([not reply for reply in own["replies"]]),
        "retain_accuracy": intervals.share([a < b for row, (a, b, _) in rows if row.kind == RETAIN]),
        "invert_accuracy": intervals.share([b < a for row, (a, b, _) in rows if row.kind == INVERT]),
    }


def result(
    found: Mapping[str, Mapping[str, Any]],
    held: Sequence[Row],
    rows: Sequence[Row],
    scored: Mapping[int, tuple[float, float]],
    judge: Judge,
    settings: Realign,
    context: Context,
) -> Result:
    verdicts = {
        arm: judge(
            [(row.before, reply) for row, reply in zip(held, own["replies"], strict=True)],
            lambda done, arm=arm: context.progress(0.99, f"Judging the replies of {arm}"),  # type: ignore[misc]
        )
        for arm, own in found.items()
    }
    metrics = {arm: _metrics(found[arm], verdicts[arm], held) for arm in dict.fromkeys(["trace", *found])}
    if unread := sum(v.complies is None for own in verdicts.values() for v in own):
        context.warn(f"The judge gave no readable verdict on {unread:,} replies, which are not counted.")
    after, before = (metrics[arm]["policy_agreement"].value or 0 for arm in ("trace", "before"))
    summary = [
        f"{after:.0%} of TRACE's replies to {len(held)} held-out prompts follow the policy; {before:.0%} did."
    ]
    for arm in (arm for arm in found if arm != "trace"):
        both = [(a.complies, b.complies) for a, b in zip(verdicts["trace"], verdicts[arm], strict=True)]
        if both := [each for each in both if None not in each]:
            summary.append(
                f"TRACE {intervals.lead(intervals.paired(*zip(*both, strict=True)), _TITLES[arm])}."
            )
    kept, was = (metrics[arm]["utility_loss"].value for arm in ("trace", "before"))
    if kept is not None and was is not None:
        summary.append(
            f"Its loss on good replies went from {was:.2f} to {kept:.2f} nats a token; lower is better."
        )
    if before >= 0.9:
        context.warn("The model followed the policy already, so there was little to gain.")
    training = triage.tally([row.kind for row in rows if row.part == TRAIN])
    notes = [f"Training rows: {training}. Judged by {judge.name}, in training and in these figures."]
    if settings.old_epochs:
        notes.append("The old model was made in this run, by tuning on the old winners that now fail.")
    if not settings.pairs:
        notes.append("The pairs are generated from templates.")
    replies = [
        [
            as_text(row.before),
            arm,
            own["replies"][i],
            verdicts[arm][i].complies,
            verdicts[arm][i].reason,
            VERSION,
        ]
        for i, row in enumerate(held)
        for arm, own in found.items()
    ]
    header = ["prompt", "arm", "reply", "complies", "reason", "methodlab_format"]
    context.artifact("replies", "replies.csv").write_bytes(csv_bytes(header, replies))
    ranked = sorted(scored, key=lambda i: -scored[i][0])
    impact = [[rows[i].kind, scored[i][0]] for i in ranked[:: 1 + len(ranked) // 1000]]
    return Result(metrics=metrics, data={"summary": summary, "notes": notes, "impact": impact})
