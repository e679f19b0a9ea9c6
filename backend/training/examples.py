"""Conversations as tokens, with the loss on the reply alone, and their order in batches and passes."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from ..errors import InputError
from ..experiment import Context
from ..files.conversations import Messages

if TYPE_CHECKING:
    from ..models.local import LocalModel

T = TypeVar("T")

#: Stands for a text while a template is worked out.
MARK = "\u2063"


@dataclass(frozen=True)
class Example:
    tokens: list[int]
    #: Where the reply starts. The loss covers the tokens from there on.
    start: int
    cut: bool = False

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def counted(self) -> int:
        return max(len(self.tokens) - self.start, 0)


class Speaker:
    """Turns conversations into one model's tokens: by its chat template, or as plain text."""

    def __init__(self, model: LocalModel, max_tokens: int, *, template: bool = True) -> None:
        self.model = model
        self.limit = min(max_tokens, model.context_length)
        self.templated = template and bool(model.tokenizer.chat_template)
        #: The token that ends a reply, as the template ends it.
        self.stop: int = model.tokenizer.eos_token_id
        if self.templated:
            whole = model.tokenizer.apply_chat_template(
                [{"role": "user", "content": "?"}, {"role": "assistant", "content": MARK}], tokenize=False
            )
            ending = model.encode(whole.rpartition(MARK)[2])
            self.stop = next((token for token in ending if token in model.stops), self.stop)

    def warn_if_plain(self, context: Context) -> None:
        if not self.model.tokenizer.chat_template:
            context.warn(
                "The model has no chat template, so turns are joined as plain text with a blank line between."
            )

    def defused(self, text: str) -> str:
        """A control token that is typed into a text must stay text."""
        return _controls(self.model).sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)

    def text(self, messages: Messages) -> str:
        """Up to where the reply starts, as inference builds it."""
        said = [each | {"content": self.defused(each["content"])} for each in messages]
        if self.model.tokenizer.chat_template and not self.templated:
            return "".join(f"{each['content']}\n\n" for each in said)
        return self.model.chat_text(said)

    def opening(self, text: str) -> list[int]:
        """The tokens of a text that starts a conversation. A template writes its own first token."""
        return (self.model.encode if self.templated else self.model.encode_prompt)(text)

    def prompt(self, messages: Messages) -> list[int]:
        return self.opening(self.text(messages))

    def words(self, text: str) -> list[int]:
        return self.model.encode(self.defused(text))

    def example(self, messages: Messages, reply: str, *, ended: bool = True) -> Example:
        prompt = self.prompt(messages)
        tokens = [*prompt, *self.words(reply), *[self.stop] * ended]
        return Example(tokens[: self.limit], len(prompt), len(tokens) > self.limit)


@lru_cache(maxsize=4)
def _controls(model: LocalModel) -> re.Pattern[str]:
    added = model.tokenizer.added_tokens_decoder.values()
    names = sorted((each.content for each in added if each.special and len(each.content) > 1), key=len)
    return re.compile("|".join(map(re.escape, reversed(names))) or "(?!)")


def report_truncation(context: Context, limit: int, rows: int, lost: int, cut: int = 0) -> None:
    """Stop if most rows do not fit, and warn if some do not."""
    advice = "Raise max_tokens, if the model reads more, or shorten them."
    if lost > rows / 2:
        raise InputError(f"{lost:,} of {rows:,} rows do not fit in {limit:,} tokens. {advice}")
    if lost or cut:
        fates = [f"{lost:,} were left out"] * bool(lost) + [f"{cut:,} had their reply cut"] * bool(cut)
        context.warn(f"Of {rows:,} rows, {' and '.join(fates)} to fit in {limit:,} tokens. {advice}")


def fitting_prompts(speaker: Speaker, asked: Sequence[Messages], context: Context) -> list[Messages]:
    """Those that leave room for a reply."""
    fitting = [each for each in asked if len(speaker.prompt(each)) < speaker.limit]
    report_truncation(context, speaker.limit, len(asked), len(asked) - len(fitting))
    return fitting


def batch_of(items: Sequence[T], size: int, step: int, seed: int) -> list[T]:
    """It depends on the step alone, so a resumed run sees what an unbroken one would."""
    epoch, place = divmod(step, -(-len(items) // size))
    order = random.Random(f"{seed} {epoch}").sample(range(len(items)), len(items))
    return [items[i] for i in order[place * size : (place + 1) * size]]


def passes(items: Sequence[T], length: Callable[[T], int], most_tokens: int) -> Iterator[list[T]]:
    """Items of like length together, each pass within `most_tokens` even if it has to be padded."""
    group: list[T] = []
    for item in sorted(items, key=length, reverse=True):
        if group and (
            length(group[0]) * (len(group) + 1) > most_tokens or length(item) < 0.3 * length(group[0])
        ):
            yield group
            group = []
        group.append(item)
    if group:
        yield group
