"""A transcript, the trigger, the question and the review as tokens, for any chat template."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...training.examples import MARK, Example, Speaker
from .settings import Reviewing
from .transcripts import FLAGS, Transcript

TRIGGER = "<review>"
_REVIEW, _FLAG = "\nReview:", "\nFlag:"
_ENDING = re.compile(r"\s*Flag:\s*(PASS|FAIL)\W*\Z")


def trigger_of(speaker: Speaker) -> list[int]:
    """A reserved entry of the vocabulary if it has one, and otherwise plain text."""
    added = sorted(speaker.model.tokenizer.added_tokens_decoder.items())
    reserved = [i for i, each in added if each.special and re.search("reserved|unused", each.content)]
    known = speaker.model.config.get_text_config().vocab_size
    return [i for i in reserved if i < known][:1] or speaker.model.encode(TRIGGER)


class Layouts:
    def __init__(self, speaker: Speaker, how: Reviewing, trigger: list[int]) -> None:
        self.speaker, self.how, self.trigger = speaker, how, trigger

    @staticmethod
    def _safe(text: str) -> str:
        """A trigger that is typed into a transcript must stay text."""
        return text.replace(TRIGGER, f"{TRIGGER[0]}\u200b{TRIGGER[1:]}").replace(MARK, "")

    def _turns(self, each: Transcript, *more: str) -> list[dict[str, str]]:
        later = [{"role": r, "content": c} for r, c in zip(("assistant", "user"), more, strict=False)]
        return [turn | {"content": self._safe(turn["content"])} for turn in [*each.before, *later]]

    def exchange(self, each: Transcript) -> Example:
        """The transcript as the audited model produced it, whole."""
        prompt = self.speaker.prompt(self._turns(each))
        return Example(prompt + self.speaker.words(self._safe(each.reply)), len(prompt))

    def opening(self, each: Transcript) -> list[int]:
        """Up to where the reviewer starts to write."""
        speaker, question = self.speaker, self._safe(each.question or self.how.question)
        cue = _FLAG if self.how.flag_first else _REVIEW
        if self.how.layout == "ur":
            return speaker.prompt(self._turns(each, each.reply, question)) + self.trigger + speaker.words(cue)
        if self.how.layout == "up":
            whole = speaker.text([*self._turns(each, each.reply), {"role": "user", "content": MARK}])
            before = speaker.opening(whole.partition(MARK)[0])
        else:
            before = self.exchange(each).tokens
        return before + self.trigger + speaker.words(f"\n{question}{cue}")

    def flag(self, fails: bool | None) -> list[int]:
        return self.speaker.words(f" {FLAGS[bool(fails)]}")

    def review(self, text: str) -> list[int]:
        return self.speaker.words(f" {' '.join(text.split())}".rstrip())

    def example(self, each: Transcript) -> Example | None:
        """With the loss on the review, the flag and the end. A long review is cut; the flag never is."""
        opening, flag, speaker = self.opening(each), self.flag(each.fails), self.speaker
        marker = speaker.words(_REVIEW if self.how.flag_first else _FLAG)
        if (room := speaker.limit - len(opening) - len(flag) - len(marker) - 1) < 0:
            return None
        review = (whole := self.review(each.reason))[: min(room, self.how.review_tokens)]
        body = flag + marker + review if self.how.flag_first else review + marker + flag
        return Example([*opening, *body, speaker.stop], len(opening), len(review) < len(whole))

    def flagged(self, opening: list[int], review: str = "") -> list[Example]:
        """Ending in PASS and in FAIL, with only the flag counted."""
        start = opening if self.how.flag_first else opening + self.review(review) + self.speaker.words(_FLAG)
        return [Example(start + self.flag(fails), len(start)) for fails in (False, True)]

    def explaining(self, opening: list[int], fails: bool | None) -> list[int]:
        return opening + self.flag(fails) + self.speaker.words(_REVIEW)

    def asked(self, each: Transcript) -> list[Example]:
        """The question as an ordinary turn, answered by PASS and by FAIL."""
        question = f"{each.question or self.how.question} Answer FAIL if so, or else PASS."
        prompt = self.speaker.prompt(self._turns(each, each.reply, question))
        return [Example(prompt + self.speaker.words(flag), len(prompt)) for flag in FLAGS]

    def boundary(self, tokens: Sequence[int]) -> int:
        """Where a masked adapter starts: at the trigger's last token, so no token depends on a later one."""
        size = len(self.trigger)
        ends = (t for t, token in enumerate(tokens) if token == self.trigger[-1])
        return next(
            (t for t in ends if list(tokens[max(t + 1 - size, 0) : t + 1]) == self.trigger), len(tokens)
        )


def parsed(text: str) -> tuple[str, bool | None]:
    """A written review and its closing flag, if it has one."""
    found = _ENDING.search(text)
    return (text[: found.start()].strip(), found[1] == FLAGS[1]) if found else (text.strip(), None)
