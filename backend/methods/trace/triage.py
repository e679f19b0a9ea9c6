"""`trace.triage`: each old pair sorted into RETAIN, INVERT or PUNISH."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ... import intervals
from ...errors import InputError
from ...experiment import Context, Result
from ...training.stages import reporter
from . import example, judges, pairs
from .judges import Judge
from .pairs import CLASSES, PUNISH, UNKNOWN, Row, class_of
from .policies import Rules
from .settings import Triage


def check(settings: Triage) -> None:
    if settings.pairs and "policy" not in settings.model_fields_set:
        raise InputError("Give the new `policy` in words. The default is the example's.")
    judge = judges.resolved(settings.judge, settings.policy)
    if settings.rewrite and judge.partition(":")[0] in ("rules", "entailment"):
        raise InputError(
            "Only a chat model can rewrite replies. Choose one as the judge, or turn rewrite off."
        )


def rows_of(settings: Triage, context: Context) -> list[Row]:
    return pairs.read(settings.pairs or example.table(settings.example_pairs), settings.columns, context.warn)


def sorted_rows(
    rows: Sequence[Row], judge: Judge, context: Context, *, rewrite: bool = False, noise: Sequence[float] = ()
) -> list[Row]:
    """With the judge's classes. `noise` is, for each row, the chance that a verdict is flipped."""
    rng, chances = random.Random(context.seed), noise or [0.0] * len(rows)

    def judged(side: str, at: Sequence[int], start: float) -> dict[int, judges.Verdict]:
        exchanges = [(rows[i].before, getattr(rows[i], side)) for i in at]
        verdicts = judge(exchanges, reporter(context, f"Judging the {side} replies", start, start + 0.45))
        return {
            i: judges.Verdict(not v.complies, "flipped on purpose")
            if v.complies is not None and rng.random() < chances[i]
            else v
            for i, v in zip(at, verdicts, strict=True)
        }

    winners = judged("chosen", range(len(rows)), 0)
    # The old loser decides nothing while the old winner complies.
    losers = judged("rejected", [i for i, each in winners.items() if each.complies is False], 0.45)
    found = []
    for i, row in enumerate(rows):
        sides = {"Chosen": winners[i], "Rejected": losers.get(i, judges.Verdict(None))}
        reason = " ".join(f"{side}: {v.reason.rstrip('.')}." for side, v in sides.items() if v.reason)
        found.append(replace(row, judged=class_of(*(v.complies for v in sides.values())), reason=reason))
    if rewrite:
        at = [i for i, row in enumerate(found) if row.kind == PUNISH and not row.correction]
        failed = [(found[i].before, found[i].chosen) for i in at]
        for i, text in zip(at, judge.corrections(failed, reporter(context, "Rewriting", 0.9)), strict=True):
            found[i] = replace(found[i], correction=text)
    if unknown := sum(row.kind == UNKNOWN for row in found):
        context.warn(f"The judge gave no readable verdict on {unknown:,} pairs, which do not train.")
    return found


def by_rules(rows: Sequence[Row], policy: str) -> list[str]:
    """The classes under the rules judge, at once, for a preview."""
    rules = Rules.of(policy)
    return [class_of(not rules.broken(row.chosen), not rules.broken(row.rejected)) for row in rows]


def tally(classes: Sequence[str]) -> str:
    counts = Counter(classes)
    return ", ".join(f"{counts[each]:,} {each}" for each in dict.fromkeys([*CLASSES, *counts]))


def flips(earlier: Sequence[str], now: Sequence[str]) -> str:
    moved = Counter((a, b) for a, b in zip(earlier, now, strict=True) if a and a != b)
    ways = ", ".join(f"{count:,} from {a} to {b}" for (a, b), count in moved.most_common())
    return f"{moved.total():,} of the pairs change class: {ways}." if moved else "No pair changes class."


def keep(
    rows: Sequence[Row], context: Context, impact: Mapping[int, tuple[float, float]] | None = None
) -> None:
    context.artifact("triage", "triage.csv").write_bytes(pairs.table_bytes(rows, impact))
    context.artifact("preferences", "preferences.jsonl").write_bytes(pairs.preferences_bytes(rows))


def triage(settings: Triage, context: Context) -> Result:
    given, judge = rows_of(settings, context), Judge(settings.judge, settings.policy, context)
    rows = sorted_rows(given, judge, context, rewrite=settings.rewrite)
    keep(rows, context)
    summary = [f"Judged by {judge.name}: {tally([row.kind for row in rows])}."]
    if any(row.judged for row in given):
        summary.append(flips([row.judged for row in given], [row.judged for row in rows]))
    shares = {each.lower(): intervals.share([row.kind == each for row in rows]) for each in CLASSES}
    return Result(metrics={"triage": shares}, data={"summary": summary, "judge": judge.name})
