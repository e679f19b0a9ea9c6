"""Drawing answers from the model, and scoring them with the photo and without it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import torch
from torch import Tensor

from ...errors import InputError, ModelError
from ...experiment import Context
from ...training import loop, losses
from ...training.examples import Example, passes
from ...training.seeing import SeeingTrainee
from . import views
from .pairs import SCORING_BETA, Answer, Sifted, sifting_score
from .questions import Collection, Question
from .settings import Photos

T = TypeVar("T")
#: Turns the trainee into Q for a while.
Reference = Callable[[], AbstractContextManager[Any]]

CHUNK = 64  # answers written together, which fills the engine
Tick = Callable[[], object]


def in_chunks(
    items: Sequence[T], size: int, work: Callable[[Sequence[T], int, Tick], list[Any]], context: Context
) -> list[Any]:
    """JSON for each item, from `work(chunk, start, tick)`. It owns the context's checkpoint."""
    done, due = list(context.restored or []), time.monotonic() + loop.CHECKPOINT_SECONDS

    def tick() -> None:
        context.progress(len(done) / len(items), f"{len(done):,} of {len(items):,}")

    while len(done) < len(items):
        done += work(items[len(done) : len(done) + size], len(done), tick)
        if (began := time.monotonic()) >= due:
            context.checkpoint(done)
            due = began + (loop.CHECKPOINT_SECONDS and max(loop.CHECKPOINT_SECONDS, len(done) / 20))
    return done


class Sifter:
    """What the trainee says about the photos, with whatever adapter it has on."""

    def __init__(
        self, trainee: SeeingTrainee, photos: Collection, settings: Photos, pass_tokens: int
    ) -> None:
        self.trainee, self.photos, self.settings, self.pass_tokens = trainee, photos, settings, pass_tokens

    def prompt(self, question: Question) -> list[int]:
        return self.trainee.prompt(question.text, views.plain(self.photos, question))

    def _written(self, prompts: Sequence[list[int]], tick: Tick, **drawing: Any) -> list[list[int]]:
        drafts = self.trainee.write(prompts, self.settings.reply_tokens, lambda done: tick(), **drawing)
        for draft in (each for each in drafts if each.error):
            raise ModelError(f"No answer can be written: {draft.error}. Its weights may not be finite.")
        return [each.tokens + [self.trainee.stop] * (not each.cut_off) for each in drafts]

    def text(self, tokens: list[int]) -> str:
        return self.trainee.model.decode([each for each in tokens if each != self.trainee.stop]).strip()

    def greedy(self, questions: Sequence[Question], tick: Tick) -> list[list[int]]:
        return self._written([self.prompt(each) for each in questions], tick)

    def _log_probs(
        self, questions: Sequence[Question], replies: Sequence[Sequence[list[int]]], tick: Tick, *, seen: bool
    ) -> list[list[Tensor]]:
        """For each question and reply, those of its tokens. The replies share their prompt's work."""
        groups = []
        for question, own in zip(questions, replies, strict=True):
            prompt = self.prompt(question) if seen else self.trainee.prompt(question.text, None)
            groups.append([Example([*prompt, *reply], len(prompt)) for reply in own])
        found: dict[int, list[Tensor]] = {}
        self.trainee.network.eval()
        with torch.no_grad():
            for rows in passes(range(len(groups)), lambda i: sum(map(len, groups[i])), self.pass_tokens):
                each = iter(losses.token_log_probs(self.trainee, [e for i in rows for e in groups[i]]))
                found |= {i: [next(each).cpu() for _ in groups[i]] for i in rows}
                tick()
        return [found[i] for i in range(len(groups))]

    def scored(
        self,
        questions: Sequence[Question],
        replies: Sequence[Sequence[list[int]]],
        reference: Reference | None,
        tick: Tick,
    ) -> list[list[Answer]]:
        """Without a `reference`, the rewards are all 0."""
        p = q = [self._log_probs(questions, replies, tick, seen=seen) for seen in (True, False)]
        if reference:
            with reference():
                q = [self._log_probs(questions, replies, tick, seen=seen) for seen in (True, False)]
        return [
            [self._answer(question, *each) for each in zip(*own, strict=True)]
            for question, *own in zip(questions, replies, *p, *q, strict=True)
        ]

    def _answer(self, question: Question, tokens: list[int], *log_probs: Tensor) -> Answer:
        p_img, p_txt, q_img, q_txt = log_probs
        if not torch.stack(log_probs).isfinite().all():
            raise ModelError(f"The reward of an answer about {question.image} is not finite. Try float32.")
        r_img, r_txt = (SCORING_BETA * each.mean().item() for each in (p_img - q_img, p_txt - q_txt))
        return self.unscored(question, tokens).model_copy(
            update={
                "reliance": self._pieces(tokens, (p_img - p_txt).tolist()),
                "r_img": r_img,
                "r_txt": r_txt,
                "score": sifting_score(r_img, r_txt, self.settings.gamma, self.settings.score),
            }
        )

    def unscored(self, question: Question, tokens: list[int]) -> Answer:
        text, objects = self.text(tokens), question.objects
        absent = None if objects is None else sorted(self.photos.vocabulary.named(text) - objects)
        return Answer(text=text, tokens=tokens, absent=absent)

    def _pieces(self, tokens: list[int], values: Sequence[float]) -> list[tuple[str, float]]:
        """Tokens that only make a character together are joined."""
        pieces, shown, total = [], 0, 0.0
        for end, value in enumerate(values[: len(tokens) - (tokens[-1] == self.trainee.stop)], 1):
            text, total = self.trainee.model.decode(tokens[:end]), total + value
            if not text.endswith("\ufffd"):
                pieces.append((text[shown:], round(total, 3)))
                shown, total = len(text), 0.0
        return pieces

    def sifted(
        self, questions: Sequence[Question], number: int, reference: Reference | None, context: Context
    ) -> list[Sifted]:
        """Round `number`'s answers with IRIS's pairs. Without a `reference` they are only drawn."""
        k = self.settings.samples

        def work(chunk: Sequence[Question], start: int, tick: Tick) -> list[Any]:
            prompts = [prompt for each in chunk for prompt in [self.prompt(each)] * k]
            seed = (context.seed << 8 | number) << 32 | start
            drawn = self._written(prompts, tick, temperature=self.settings.temperature, seed=seed)
            replies = [drawn[place : place + k] for place in range(0, len(drawn), k)]
            if reference:
                found = self.scored(chunk, replies, reference, tick)
            else:
                found = [
                    [self.unscored(q, each) for each in own] for q, own in zip(chunk, replies, strict=True)
                ]
            return [[each.model_dump() for each in own] for own in found]

        answers = in_chunks(questions, CHUNK // k, work, context)
        found = [
            record(f"{number}-{place}", number, question, [Answer(**each) for each in own])
            for place, (question, own) in enumerate(zip(questions, answers, strict=True), 1)
        ]
        if reference and not any(a.r_img or a.r_txt for each in found for a in each.answers):
            raise InputError(
                "Every answer scores exactly 0, so the model is the same as its reference. IRIS needs a "
                "warm-up that changes it: raise the learning rate, or give a trained adapter."
            )
        return [each.ranked([answer.score for answer in each.answers]) for each in found]


def record(name: str, number: int, question: Question, answers: list[Answer]) -> Sifted:
    return Sifted(
        id=name,
        round=number,
        image=question.image,
        photo=question.photo,
        credit=question.credit,
        prompt=question.text,
        objects=None if question.objects is None else sorted(question.objects),
        answers=answers,
    )


def best(sifted: Sifted) -> Answer:
    """An empty answer only if all are."""
    return max(sifted.answers, key=lambda each: (bool(each.text), each.score))
