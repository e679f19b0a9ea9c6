"""What a model is asked, and drawing scripts from it, freely or held to valid ones."""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...files.conversations import Messages, asking
from ...models.drafts import Draft
from .cases import Case
from .engine import PITCH
from .scripts import Script, Shape, begins_one, valid

if TYPE_CHECKING:
    from ...training.examples import Speaker
    from ...training.trainee import Trainee

_OPENINGS = {
    "finger": "Lay out two rows of transistors with few tracks, short wires and few vias. Each is listed "
    "with its left, gate and right nets, and V is a supply. Let neighbours share a net, and stack equal "
    "gates.\n"
    "Reply only with place(order=[[P numbers],[N numbers]], flip=[[0 or 1 each],[0 or 1 each]]) and route().",
    "block": "Lay out a row of cells with few tracks and short wires. Each is listed with its width, and "
    "the nets of its pins from left to right. Keep the pins of a net close.\n"
    "Reply only with place(order=[numbers], flip=[0 or 1 each]) and route().",
}


def request(case: Case) -> Messages:
    """Nets get letters as they first appear, so that no name of the library is learned."""
    names = dict.fromkeys(case.supplies, "V")

    def letter(net: str) -> str:
        lap, place = divmod(len(names) - len(set(case.supplies)), 26)
        return names.setdefault(net, f"{string.ascii_lowercase[place]}{lap or ''}")

    lines = [_OPENINGS[case.mode]]
    for title, row in zip("PN", case.rows, strict=False):
        lines += [title, *(f"{n} {' '.join(map(letter, f)) if f else 'blank'}" for n, f in enumerate(row))]
    for n, block in enumerate(case.blocks):
        lines.append(f"{n}: {round(block.width / PITCH)} {' '.join(letter(pin.net) for pin in block.pins)}")
    return asking("\n".join(lines))


def reply_tokens(case: Case, speaker: Speaker) -> int:
    return len(speaker.words(Script.plain(case.shape).text)) + 4


class _Held(Draft):
    """Takes the first token, in a random order by the model's odds, that some valid script goes on with."""

    def __init__(
        self, prompt: list[int], shape: Shape, speaker: Speaker, temperature: float, seed: int
    ) -> None:
        self._whole, self._shape, self._decode = len(Script.plain(shape).text), shape, speaker.model.decode
        super().__init__(prompt, self._whole, temperature=temperature, seed=seed)

    def extend(self, logits: np.ndarray) -> None:
        done = self._decode(self.tokens)
        for token in np.argsort(
            -(logits / self._temperature + self._random.gumbel(size=len(logits)))
        ).tolist():
            if len(text := self._decode([*self.tokens, token])) > len(done) and begins_one(text, self._shape):
                self.tokens.append(token)
                self.finished = len(text) == self._whole
                return
        self.finished = True


def drawn(
    trainee: Trainee,
    speaker: Speaker,
    cases: Sequence[Case],
    each: int,
    temperature: float,
    seed: int,
    show: Callable[[float], object],
    *,
    constrained: bool = False,
) -> list[list[str]]:
    drafts: list[Draft] = []
    for case in (case for case in cases for _ in range(each)):
        prompt, own = speaker.prompt(request(case)), seed << 32 | len(drafts)
        if constrained:
            drafts.append(_Held(prompt, case.shape, speaker, temperature, own))
        else:
            most = reply_tokens(case, speaker)
            drafts.append(Draft(prompt, most, stops=trainee.model.stops, temperature=temperature, seed=own))
    if drafts:
        with trainee.writing() as model:
            for _ in model.write(drafts):
                show(sum(draft.finished for draft in drafts) / len(drafts))
    texts = [trainee.model.decode(draft.tokens).strip() for draft in drafts]
    return [texts[start : start + each] for start in range(0, len(texts), each)]


def attempts(
    trainee: Trainee,
    speaker: Speaker,
    cases: Sequence[Case],
    each: int,
    temperature: float,
    seed: int,
    show: Callable[[float], object],
) -> list[dict[str, list[str]]]:
    """Each cell's `free` draws, and `held` ones where none of those is valid."""
    free = drawn(trainee, speaker, cases, each, temperature, seed, show)
    failed = [n for n, case in enumerate(cases) if not any(valid(text, case.shape) for text in free[n])]
    again = drawn(
        trainee, speaker, [cases[n] for n in failed], each, temperature, seed, show, constrained=True
    )
    held = dict(zip(failed, again, strict=True))
    return [{"free": own, "held": held.get(n, [])} for n, own in enumerate(free)]
