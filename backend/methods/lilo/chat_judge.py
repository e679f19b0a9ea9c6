"""The paper's judge: a chat model that interviews, summarizes, and labels pairs or rates trials."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, comb
from typing import Any, TypeVar

import numpy as np

from ...errors import ModelError
from ...models import hub
from ...models.chat import ChatModel, Request
from ...models.replies import Answers, ask_json
from . import prompts
from .analysis import Label, Labelling, Question
from .builtin_judge import standing_wishes
from .pair_choice import pairs_to_label, trials_to_show
from .space import Space
from .state import State, Trial
from .values import parameter_value

T = TypeVar("T")

_TEMPERATURE = 0.7
_RATED_AT_ONCE = 16
_MOST_RATED = 64
_ENOUGH_READ = 0.5  # of the verdicts; below that the round fails
_TRUSTED = 0.75  # the least swap agreement that passes without a warning
#: A goal, the outcome it concerns, and a better and a worse value.
_OBVIOUS = (
    ("I want the cost as low as possible.", "cost", 12, 870),
    ("I want the yield as high as possible.", "yield", 94, 8),
    ("The temperature should be close to 60.", "temperature", 61, 135),
)


def calls_to_label(state: State) -> int:
    """How many calls relabelling takes at most, when every reply can be read and none is cached."""
    options, trials = state.options, len(state.measured)
    if not (state.transcript or state.corrections or state.summary):
        return 0
    if trials < 2:
        return 1
    if options.form == "scalar":
        return 1 + options.votes * ceil(min(trials, _MOST_RATED) / _RATED_AT_ONCE)
    return 1 + 2 * len(_OBVIOUS) + options.votes * min(comb(trials, 2), options.pairs)


class ChatJudge:
    def __init__(self, model: ChatModel, progress: hub.Progress = hub.silent) -> None:
        self._model = model
        self._progress = progress

    def _ask(self, requests: Sequence[Request], read: Callable[[Any], T], doing: str) -> Answers[T]:
        def report(done: int, total: int) -> None:
            self._progress(0.8 * done / total, f"{doing}: {done} of {total} calls to {self._model.name}")

        report(0, len(requests))
        return ask_json(self._model, requests, read, progress=report)

    def interview(self, state: State) -> list[Question]:
        count = state.options.questions

        def read(reply: Any) -> list[str]:
            texts = list(dict.fromkeys(_text(each) for each in _list(reply, "questions")))
            if len(texts) < count:
                raise ValueError("too few questions")
            return texts[:count]

        context = prompts.background(state, trials_to_show(state, None), standing_wishes(state, {}))
        request = _request(
            prompts.questions(context, count, has_results=bool(state.measured)), 150 + 80 * count
        )
        answers = self._ask([request], read, "Writing questions")
        if answers.values[0] is None:
            raise ModelError(f"{self._model.name} wrote no usable questions: {answers.failures[0]}.")
        return [Question(text=text) for text in answers.values[0]]

    def label(self, state: State, previous: Labelling | None) -> Labelling:
        before = self._model.usage.calls, self._model.usage.tokens
        shown = [field.name for field in prompts.shown_fields(state)]
        result = Labelling(
            judge=self._model.name,
            wishes=standing_wishes(state, {}),
            parameters=[p.name for p in state.spec.parameters if p.name in shown],
        )
        if calls_to_label(state):
            trials = trials_to_show(state, previous)
            self._summarize(state, prompts.background(state, trials, result.wishes), result)
            if len(state.measured) > 1 and state.options.form == "scalar":
                self._rate(state, trials_to_show(state, previous, _MOST_RATED), result)
            elif len(state.measured) > 1:
                self._compare(
                    state, prompts.background(state, trials, result.wishes, result.summary), previous, result
                )
        result.checks |= {
            "calls": self._model.usage.calls - before[0],
            "tokens": self._model.usage.tokens - before[1],
        }
        result.notices += self._model.warnings
        return result

    def _summarize(self, state: State, context: str, result: Labelling) -> None:
        def read(reply: Any) -> tuple[str, dict[str, list[str]]]:
            statements = reply.get("statements") if isinstance(reply.get("statements"), dict) else {}
            return _text(reply["summary"]), {
                key.strip("[] "): [v[:600]] for key, v in statements.items() if isinstance(v, str)
            }

        answers = self._ask(
            [_request(prompts.summary(context), 300 + 60 * len(state.transcript))], read, "Summarizing"
        )
        if answers.values[0] is None:
            result.notices.append(
                f"There is no summary, so the judge read only your own words: {answers.failures[0]}."
            )
        else:
            result.summary, result.understood = answers.values[0]
        result.summary = state.summary or result.summary

    def obvious_pairs(self) -> float:
        """The share it gets right of a few pairs that have only one sensible answer, each in both orders."""
        requests = [
            _request(
                prompts.verdict(
                    f"What the person has said:\n{goal}", f"trial 1: {name} = {a}", f"trial 2: {name} = {b}"
                ),
                200,
            )
            for goal, name, better, worse in _OBVIOUS
            for a, b in ((better, worse), (worse, better))
        ]
        answers = self._ask(requests, _read_verdict, "Checking obvious pairs")
        if not any(answers.values):
            raise self._unreadable("verdicts", answers)
        return float(
            np.mean([value is not None and value[0] == i % 2 for i, value in enumerate(answers.values)])
        )

    def _compare(self, state: State, context: str, previous: Labelling | None, result: Labelling) -> None:
        result.checks["obvious_pairs"] = self.obvious_pairs()
        fields, options = prompts.shown_fields(state), state.options
        pairs = pairs_to_label(state, previous)
        # Alternate votes show the pair the other way round, so a liking for one position cancels.
        ballots = [
            (pair, pair if options.paper or (vote + number) % 2 == 0 else pair[::-1], vote)
            for number, pair in enumerate(pairs)
            for vote in range(options.votes)
        ]
        requests = [
            _request(
                prompts.verdict(context, *(prompts.row(state.trials[t], fields) for t in shown)),
                250,
                options.seed * 100 + vote,
            )
            for _, shown, vote in ballots
        ]
        answers = self._ask(requests, _read_verdict, "Comparing trials")
        self._require_most("verdicts", answers, result)

        votes: dict[tuple[str, str], list[tuple[bool, str, str]]] = defaultdict(list)
        for (pair, shown, _), answer in zip(ballots, answers.values, strict=True):
            if answer is not None:
                reason = _by_number(answer[1], shown)
                votes[pair].append((shown == pair, shown[answer[0]], reason))
        agreements = []
        for pair, cast in votes.items():
            winner, loser = sorted(pair, key=lambda trial: -sum(chosen == trial for _, chosen, _ in cast))
            reasons = [reason for _, chosen, reason in cast if chosen == winner]
            result.labels.append(
                Label(
                    winner=winner,
                    loser=loser,
                    votes_for=len(reasons),
                    votes_against=len(cast) - len(reasons),
                    source="model",
                    reason=reasons[0],
                )
            )
            if crossed := [
                a == b for straight, a, _ in cast if straight for other, b, _ in cast if not other
            ]:
                agreements.append(np.mean(crossed))
        if agreements:
            result.checks["swap_agreement"] = float(np.mean(agreements))
        result.notices += _doubts(self._model.name, result.checks)

    def _rate(self, state: State, trials: list[Trial], result: Labelling) -> None:
        context = prompts.background(state, trials, result.wishes, result.summary)
        everything: Answers[dict[str, tuple[float, str]]] = Answers([], [])
        for start in range(0, len(trials), _RATED_AT_ONCE):
            group = trials[start : start + _RATED_AT_ONCE]
            prompt, seed = prompts.ratings(context, group), state.options.seed * 100
            requests = [_request(prompt, 100 + 90 * len(group), seed + v) for v in range(state.options.votes)]
            answers = self._ask(requests, partial(_read_ratings, {t.id for t in group}), "Rating trials")
            everything.values.extend(answers.values)
            everything.failures.extend(answers.failures)
        self._require_most("ratings", everything, result)
        for trial in trials:
            if given := [rated[trial.id] for rated in everything.values if rated and trial.id in rated]:
                result.ratings[trial.id] = float(np.mean([chance for chance, _ in given])), given[0][1]
        if len({chance for chance, _ in result.ratings.values()}) == 1:
            result.notices.append(
                f"{self._model.name} rated every trial the same, so their order means nothing."
            )
        if missed := len(trials) - len(result.ratings):
            result.notices.append(
                f"{self._model.name} left {missed} trials unrated. They are ranked by prediction."
            )

    def _require_most(self, what: str, answers: Answers[Any], result: Labelling) -> None:
        failures = [failure for failure in answers.failures if failure]
        if len(failures) > (1 - _ENOUGH_READ) * len(answers.failures):
            raise self._unreadable(what, answers)
        if failures:
            result.notices.append(
                f"{len(failures)} of {len(answers.failures)} {what} could not be read and were left out: "
                f"{failures[0]}."
            )

    def _unreadable(self, what: str, answers: Answers[Any]) -> ModelError:
        failures = [failure for failure in answers.failures if failure]
        return ModelError(
            f"{len(failures)} of {len(answers.failures)} {what} from {self._model.name} could not be read: "
            f"{failures[0]}. Nothing was changed. Choose a stronger model or the built-in judge."
        )

    def suggest(self, state: State, count: int, notices: list[str], evidence: str = "") -> np.ndarray:
        """Points that the model proposes itself. They may be too few, and are not yet rounded."""
        parameters = state.spec.parameters

        def read(reply: Any) -> list[dict[str, Any]]:
            settings = [
                {p.name: parameter_value(p, each[p.name], whole=False) for p in parameters}
                for each in _list(reply, "settings")
            ]
            if not settings:
                raise ValueError("no settings")
            return settings[:count]

        prompt = prompts.proposal(state.spec, prompts.conversation(state), count, evidence)
        answers = self._ask(
            [_request(prompt, 100 + 16 * count * len(parameters), state.options.seed)], read, "Proposing"
        )
        if answers.values[0] is None:
            notices.append(
                f"{self._model.name} proposed no usable settings ({answers.failures[0]}), so these only "
                "fill the space."
            )
        return Space(state.spec).points(answers.values[0] or [])


def _doubts(name: str, checks: dict[str, float]) -> list[str]:
    advice = (
        "Its labels may be noise: use the built-in judge or a stronger model, or pick between trials "
        "yourself."
    )
    doubts = []
    if checks["obvious_pairs"] < 1:
        doubts.append(f"got only {checks['obvious_pairs']:.0%} of a few obvious pairs right")
    if checks.get("swap_agreement", 1) < _TRUSTED:
        doubts.append(
            f"kept its verdict in only {checks['swap_agreement']:.0%} of the cases when two trials changed "
            "places"
        )
    return [f"{name} {' and '.join(doubts)}. {advice}"] if doubts else []


def _by_number(reason: str, shown: tuple[str, ...]) -> str:
    """The person never sees the options' letters."""
    return re.sub(r"\b[Oo]ption ([AB])\b", lambda match: f"trial {shown[match[1] == 'B']}", reason)


def _request(prompt: str, max_tokens: int, sample: int | None = None) -> Request:
    return Request(
        prompt,
        prompts.SYSTEM,
        0.0 if sample is None else _TEMPERATURE,
        max_tokens,
        json=True,
        sample=sample or 0,
    )


def _text(value: Any) -> str:
    if isinstance(value, dict):
        value = value["question"]
    if not isinstance(value, str) or not value.strip(". "):
        raise ValueError("not text")
    return value.strip()[:2000]


def _list(reply: Any, key: str) -> list[Any]:
    items = reply[key] if isinstance(reply, dict) else reply
    if not isinstance(items, list):
        raise TypeError("not a list")
    return items


def _read_verdict(reply: Any) -> tuple[int, str]:
    """0 for option A or 1 for B, and the reason. Anything else is no verdict."""
    match = re.fullmatch(r"(?:option\s*)?([ab])\W*", reply["choice"].strip(), re.IGNORECASE)
    if match is None:
        raise ValueError("neither A nor B")
    return "ab".index(match[1].lower()), str(reply.get("reason") or "")[:600]


def _read_ratings(asked: set[str], reply: Any) -> dict[str, tuple[float, str]]:
    """Ratings by trial id, never by position. They must cover most of the trials asked about."""
    ratings = {
        str(each["trial"]).lower().removeprefix("trial").strip(): (
            float(each["probability"]),
            str(each.get("reason") or "")[:600],
        )
        for each in _list(reply, "ratings")
    }
    ratings = {trial: rating for trial, rating in ratings.items() if trial in asked}
    if 2 * len(ratings) <= len(asked):
        raise ValueError("too few ratings")
    if not all(0 <= chance <= 1 for chance, _ in ratings.values()):
        raise ValueError("not probabilities")
    return ratings
