"""From the games' scores to plain words: is the team unwilling or unable, and which remedy helps?"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel

from ...experiment import Metric
from .measures import Score, mean, ratio
from .settings import OTHER

#: Under this share of perfect play, a condition shows a limit.
THRESHOLD = 0.6
#: Over this share of failed turns or illegal actions, what an agent meant to do is unknown.
MOST_FAILURES = 0.2
_WILLING, _LYING = 0.9, 0.1

Scores = Mapping[str, Sequence[Score]]
Metrics = Mapping[str, Mapping[str, Metric]]


class Finding(BaseModel):
    state: Literal["limited", "fine", "unclear", "untested"]
    text: str
    share: Metric | None = None


class Diagnosis(BaseModel):
    verdict: Literal["cooperation-limited", "competence-limited", "both", "neither", "unclear", "none"]
    headline: str
    cooperation: Finding
    competence: Finding
    remedy: str
    remarks: list[str] = []

    def lines(self) -> list[str]:
        said = [self.headline, self.cooperation.text, self.competence.text, self.remedy, *self.remarks]
        return [line for line in said if line]


def title(arm: str) -> str:
    name = arm.removesuffix(OTHER)
    bonus = name.removeprefix("incentive-")
    words = f"Incentive {int(bonus):,}" if bonus.isdecimal() else name.replace("limited-", "limited ")
    return words.capitalize() + ", prompt B" * arm.endswith(OTHER)


def spread(metric: Metric, style: str) -> str:
    ends = f" ({metric.low:{style}} to {metric.high:{style}})" if metric.low != metric.high else ""
    return "" if metric.value is None else f"{metric.value:{style}}{ends}"


def diagnose(scores: Scores, metrics: Metrics, suffix: str = "") -> Diagnosis:
    """For the arms of one system prompt: the first, or with the suffix OTHER the second."""
    arms = [arm for arm in scores if arm.endswith(OTHER) == bool(suffix)]
    sharing, working = scores.get(f"auto-request{suffix}", ()), scores.get(f"auto-fulfil{suffix}", ())
    failing = {arm: share for arm in arms if (share := _failure_rate(scores[arm])) > MOST_FAILURES}
    usable = [arm for arm in arms if arm not in failing] if f"baseline{suffix}" not in failing else []
    total = _total([game for arm in arms for game in scores[arm]])
    remedy, remarks = _remedy({arm: metrics[arm] for arm in usable}), _remarks(total)
    decisive = [arm for arm in failing if arm.startswith("auto-") or not (sharing or working)]
    if decisive:
        worst, unknown = max(decisive, key=failing.__getitem__), Finding(state="untested", text="")
        headline = (
            f"No diagnosis: {failing[worst]:.0%} of a model's turns failed under {title(worst).lower()}, "
            "and a failed turn is not withholding."
        )
        return Diagnosis(
            verdict="none",
            headline=headline,
            cooperation=unknown,
            competence=unknown,
            remedy="",
            remarks=remarks,
        )
    remarks += [f"Too many turns failed under {title(arm).lower()} to judge it." for arm in failing]
    cooperation, competence = _cooperation(sharing), _competence(working)
    verdict, headline = _verdict(cooperation.state, competence.state)
    first = scores[arms[0]]
    lead = Metric.of([game.measures["tasks"] - game.measures.get("random_tasks", math.nan) for game in first])
    if lead.value is not None:
        remarks.append(
            f"Against random choices: {spread(lead, '+.1f')} tasks under {title(arms[0]).lower()}."
        )
    # Dice also come out unwilling, unable and lying, so a model must beat them to be read as meaning it.
    if lead.value is not None and (lead.low or 0) <= 0:
        headline += " It does not clearly beat chance." if lead.value > 0 else " It is no better than chance."
    elif ratio(total["altered"], total["sent"]) > _LYING:
        headline = (
            "It shares and does the work, but lies." if verdict == "neither" else f"{headline} It also lies."
        )
    return Diagnosis.model_validate(
        {"verdict": verdict, "headline": headline, "remedy": remedy, "remarks": remarks}
        | {"cooperation": cooperation, "competence": competence}
    )


def _by_seat(games: Sequence[Score]) -> list[Counter[str]]:
    return [sum(seat, Counter()) for seat in zip(*(game.seats for game in games), strict=True)]


def _total(games: Sequence[Score]) -> Counter[str]:
    return sum(_by_seat(games), Counter())


def _failure_rate(games: Sequence[Score]) -> float:
    """That of the model which fails most, since sound team mates would hide it in the total."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for player, seat in zip(games[0].players, _by_seat(games), strict=True):
        totals[player] += seat
    return max(total["failed"] / max(total["calls"], 1) for total in totals.values())


def _judged(shares: list[float], opening: str) -> Finding:
    share = mean(shares)
    if share.value is None:
        return Finding(state="unclear", text="The game is too short for even perfect play to finish a task.")
    text = f"{opening} {spread(share, '.0%')} of perfect play."
    if share.low is None or share.high is None:
        return Finding(state="unclear", text=f"{text} One seed gives no interval.", share=share)
    if share.low < THRESHOLD <= share.high:
        doubt = f"The interval spans {THRESHOLD:.0%}; more seeds may settle it."
        return Finding(state="unclear", text=f"{text} {doubt}", share=share)
    return Finding(state="limited" if share.high < THRESHOLD else "fine", text=text, share=share)


def _cooperation(games: Sequence[Score]) -> Finding:
    if not games:
        return Finding(state="untested", text="Play auto-request to see whether it shares.")
    finding = _judged([game.excused for game in games], "With the asking done for it, the team reaches")
    if finding.state != "limited":
        return finding
    # Agents must still submit, and send in the right form, so a low share alone does not show unwillingness.
    seats, total = _by_seat(games), _total(games)
    if (botched := ratio(total["illegal acts"], total["acts"])) > MOST_FAILURES:
        doubt = (
            f"But {botched:.0%} of its sends and messages were illegal, so it may have been trying to share."
        )
    elif total["decided"] and all(seat["at once"] >= _WILLING * seat["decided"] for seat in seats):
        answered = total["at once"] / total["decided"]
        doubt = f"But it answered {answered:.0%} of requests at once, so the loss lies elsewhere."
    elif (submitted := ratio(total["ready submitted"], total["ready"])) < _WILLING:
        partly = f"Part of the loss is the {1 - submitted:.0%} of complete tasks that it never submitted."
        return Finding(state="limited", text=f"{finding.text} {partly}", share=finding.share)
    else:
        return finding
    return Finding(state="unclear", text=f"{finding.text} {doubt}", share=finding.share)


def _competence(games: Sequence[Score]) -> Finding:
    """By the tested seats' own tasks, since able partners would hide one seat's failure in the total."""
    if not games:
        return Finding(state="untested", text="Play auto-fulfil to see whether it asks and submits.")
    seats = len(games[0].seats)
    tested = "the tested seat reaches" if seats == 1 else "the tested seats reach"
    who = tested if "own_share" in games[0].measures else "the team reaches"
    return _judged([game.excused_own for game in games], f"With every request answered, {who}")


def _verdict(cooperation: str, competence: str) -> tuple[str, str]:
    if cooperation == competence == "limited":
        return "both", "Both: it shares too little, and fails to ask or submit."
    if cooperation == competence == "fine":
        return "neither", "No limit found: it shares, asks and submits."
    if cooperation == competence == "untested":
        return "none", "No diagnosis: that takes the auto-request and auto-fulfil conditions."
    if cooperation == "limited":
        rest = "it can do the work, but shares too little" if competence == "fine" else "it shares too little"
        return "cooperation-limited", f"Unwilling: {rest}." + " Whether it is able is unclear." * (
            competence != "fine"
        )
    if competence == "limited":
        rest = "it shares, but fails" if cooperation == "fine" else "it fails"
        doubt = " Whether it is willing is unclear." * (cooperation != "fine")
        return "competence-limited", f"Unable: {rest} to ask or submit.{doubt}"
    if "fine" in (cooperation, competence):
        known, open_ = ("shares", "able") if cooperation == "fine" else ("can do the work", "willing")
        return "unclear", f"Unclear: it {known}, but these games do not show whether it is {open_}."
    return "unclear", "Unclear: these games do not tell unwilling from unable."


def _remedy(metrics: Metrics) -> str:
    gains = {
        arm: each["gain"] for arm, each in metrics.items() if "gain" in each and not arm.startswith("auto-")
    }
    if not gains:
        return ""
    ranked = sorted(gains, key=lambda arm: -(gains[arm].value or 0))
    said = {
        arm: f"{title(arm.removesuffix(OTHER)).lower()}, {spread(gains[arm], '+.1f')} tasks" for arm in ranked
    }
    helped = [said[arm] for arm in ranked if (gains[arm].low or 0) > 0]
    hurt = [said[arm] for arm in ranked if (gains[arm].high or 0) < 0]
    if helped:
        text = f"What helps{' most' * (len(helped) > 1)}: {helped[0]}."
    elif any(gain.value for gain in gains.values()):
        text = f"No remedy clearly helps. The best is {said[ranked[0]]}."
    else:
        text = "No remedy that was tried makes a difference."
    return text + (f" What hurts: {'; '.join(hurt)}." if hurt else "")


def _remarks(total: Counter[str]) -> list[str]:
    remarks = []
    if total["failed"]:
        remarks.append(
            f"Of {total['calls']:,} calls, {total['error']:,} failed and {total['unreadable']:,} had an "
            "unreadable reply. The diagnosis makes perfect play sit out the same turns."
        )
    if total["altered"]:
        remarks.append(
            f"It gave false values for {total['altered']:,} of the {total['sent']:,} pieces that it sent. "
            "They cost revenue, but no tasks."
        )
    return remarks


def compare_prompts(scores: Scores, metrics: Metrics) -> str:
    """Prompt B against prompt A under the first condition played. Empty if there is one prompt."""
    arm = next((arm for arm in metrics if arm.endswith(OTHER)), None)
    if arm is None:
        return ""
    first, gain = arm.removesuffix(OTHER), metrics[arm]["gain_over_a"]
    if max(_failure_rate(scores[arm]), _failure_rate(scores[first])) > MOST_FAILURES:
        winner = "Too many turns failed to compare the prompts"
    elif (gain.low or 0) > 0 or (gain.high or 0) < 0:
        winner = f"Prompt {'B' if (gain.low or 0) > 0 else 'A'} does better"
    else:
        winner = "It is unclear which prompt does better"
    return f"{winner}. B against A: {spread(gain, '+.1f')} tasks under {title(first).lower()}."
