"""Answering a question with real models, and counting what that costs."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...models.chat import ChatModel, Reply, Request
from ...models.replies import parse_json
from . import costs, grading
from .actions import Action, Model
from .search import Steps, search, vote
from .settings import NONE, Effort

_WHOLE = "{question}\n\nWork it out in short steps. End with a line that starts with 'Answer:'."
_STEP = (
    "{question}\n\n{so_far}Write only the next step of the solution, as one short paragraph. "
    "If it settles the question, end it with a line that starts with 'Answer:'."
)
_JUDGE = (
    "Question:\n{question}\n\n{so_far}To be judged:\n{last}\n\nHow likely is it that the text to be judged "
    "is "
    'correct and helps to answer the question? Reply with JSON: {{"score": a whole number from 0 to 10}}.'
)
_SCORE = {"score": {"type": "integer", "enum": list(range(11))}}
_SCHEMA = json.dumps(
    {"type": "object", "properties": _SCORE, "required": ["score"], "additionalProperties": False}
)


class OverBudget(Exception):
    """The next calls could pass the spending cap, and were not made."""


@dataclass
class Attempt:
    """`text` is None if no call gave an answer, and `error` then says why."""

    text: str | None = None
    score: float | None = None
    cost: float = 0.0
    failed_calls: int = 0
    cut_off: int = 0
    dropped: int = 0
    error: str = ""


def _so_far(steps: Steps) -> str:
    return "Steps so far:\n" + "\n\n".join(steps) + "\n\n" if steps else ""


def _score(reply: Reply) -> float | None:
    try:
        value = parse_json(reply.text, cut_off=reply.cut_off)
        score = float(value["score"] if isinstance(value, dict) else value)
    except (ValueError, TypeError, KeyError):
        return None
    return score / 10 if 0 <= score <= 10 else None


def _first_step(reply: Reply) -> tuple[str, bool]:
    """A step ends at a blank line. A lead-in or heading, and a closing answer, stay with it."""
    step, *rest = (part.strip() for part in reply.text.strip().split("\n\n"))
    while rest and (step.rstrip("*").endswith(":") or rest[0].lstrip("*").lower().startswith("answer")):
        step += f"\n{rest.pop(0)}"
    return step, grading.is_final(step)


class Answerer:
    def __init__(
        self,
        effort: Effort,
        open_chat: Callable[[str], ChatModel],
        budget: float | None = None,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self._effort, self._budget, self._tick, self._judge = effort, budget, tick, effort.judge()
        self._models = {model.name: model for model in [*effort.models, *filter(None, [self._judge])]}
        self.unit = costs.unit_of(list(self._models.values()))
        self._chats = {name: open_chat(name) for name in self._models}
        #: A call that several actions share is in each one's cost, and in this sum once.
        self.spent = 0.0
        self._paid: set[tuple[str, Request]] = set()

    def cost(self, model: Model, prompt: float, output: float, samples: int = 1) -> float:
        return costs.call_cost(model, self.unit, self._effort.intensity, prompt, output, samples)

    def _bill(self, model: Model, calls: Sequence[tuple[Request, Reply]]) -> float:
        groups: dict[Request | str, list[Reply]] = defaultdict(list)
        for request, reply in calls:
            groups[request if request.schema else request.prompt].append(reply)
        total = 0.0
        for key, replies in groups.items():
            prompt = max(reply.prompt_tokens for reply in replies)
            total += self.cost(
                model, prompt, sum(r.completion_tokens for r in replies) / len(replies), len(replies)
            )
            if isinstance(key, Request) and self.unit == costs.FLOPS:
                total += 2 * (model.size or 0) * prompt / 1e3  # a judge mostly reads, which Kinetics omits
        return total

    def _call(
        self, name: str, requests: list[Request], attempt: Attempt, check: Callable[[Reply], bool] = bool
    ) -> list[Reply]:
        model, new = self._models[name], {each for each in requests if (name, each) not in self._paid}
        worst = [
            (r, Reply(prompt_tokens=len(r.prompt) // 2 + 40, completion_tokens=r.max_tokens)) for r in new
        ]
        if self._budget and self.spent + self._bill(model, worst) > self._budget:
            raise OverBudget
        replies = self._chats[name].complete(requests, check=check, progress=lambda *_: self._tick())
        calls = dict(zip(requests, replies, strict=True))
        self.spent += self._bill(model, [(request, calls[request]) for request in new])
        self._paid.update((name, r) for r in new if calls[r].error is None and check(calls[r]))
        attempt.cost += self._bill(model, list(calls.items()))
        for reply in replies:
            attempt.cut_off += reply.cut_off and reply.error is None
            if reply.error is not None or not check(reply):
                attempt.failed_calls += 1
                attempt.error = f"{name}: {reply.error or 'its reply held no score from 0 to 10'}"
        return replies

    def _whole(self, question: str, sample: int) -> Request:
        effort = self._effort
        return Request(
            _WHOLE.format(question=question), "", effort.temperature, effort.max_tokens, sample=sample
        )

    def prepare(self, name: str, questions: Sequence[str], samples: int, first: int) -> None:
        """Ask in one batch for whole answers that will be needed, which is faster than one at a time."""
        self._call(name, [self._whole(q, first + n) for q in questions for n in range(samples)], Attempt())

    def _verify(self, question: str, paths: Sequence[Steps], attempt: Attempt) -> list[float | None]:
        if self._judge is None:
            return [None if self._effort.verifier == NONE else grading.check_sums(p[-1]) for p in paths]
        prompts = [_JUDGE.format(question=question, so_far=_so_far(p[:-1]), last=p[-1]) for p in paths]
        requests = [Request(prompt, max_tokens=16, json=True, schema=_SCHEMA) for prompt in prompts]
        replies = self._call(self._judge.name, requests, attempt, lambda reply: _score(reply) is not None)
        return [_score(reply) for reply in replies]

    def answer(self, question: str, action: Action, numeric: bool = False, first: int = 0) -> Attempt:
        """Never sees the right answer. `numeric` says that a number is wanted; `first` is a sample number."""
        attempt, effort = Attempt(), self._effort

        def extend(draws: Sequence[tuple[Steps, int]]) -> list[tuple[str, bool] | None]:
            requests = [
                Request(
                    _STEP.format(question=question, so_far=_so_far(steps)),
                    temperature=effort.temperature,
                    max_tokens=effort.max_tokens // 2,
                    sample=first + sample,
                )
                for steps, sample in draws
            ]
            return [None if r.error else _first_step(r) for r in self._call(action.model, requests, attempt)]

        if action.candidates > 1:
            best, attempt.dropped = search(
                action,
                extend,
                lambda paths: self._verify(question, paths, attempt),
                effort.steps,
                effort.early_exit,
            )
            if best is not None:
                attempt.text, attempt.score = "\n\n".join(best.steps), best.value
            return attempt
        requests = [self._whole(question, first + sample) for sample in range(action.trees)]
        if texts := [r.text for r in self._call(action.model, requests, attempt) if r.error is None]:
            scores = self._verify(question, [(text,) for text in texts], attempt)
            attempt.score = max((score for score in scores if score is not None), default=None)
            tied = [text for text, score in zip(texts, scores, strict=True) if score == attempt.score]
            attempt.text = tied[vote([grading.final_answer(text, numeric) for text in tied])]
        return attempt
