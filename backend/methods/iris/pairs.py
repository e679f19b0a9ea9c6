"""A question's sampled answers, their implicit rewards, and the pair that is sifted from them."""

from __future__ import annotations

import json
import random
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ...errors import InputError, validating

VERSION = 1
#: It scales every score alike, and so changes no pair.
SCORING_BETA = 0.1


def sifting_score(r_img: float, r_txt: float, gamma: float, form: str = "rectified") -> float:
    """S = r_img − γ·max(0, r_txt − r_img). The linear form leaves out the max."""
    excess = r_txt - r_img
    return r_img - gamma * (excess if form == "linear" else max(excess, 0.0))


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    text: str
    #: As they were drawn, with the one that ends the answer unless it was cut off.
    tokens: list[int] = []
    #: For each token, its text and log P(token | photo) − log P(token | no photo).
    reliance: list[tuple[str, float]] = []
    #: β times the mean of log P − log Q over the tokens, with the photo and without it.
    r_img: float = 0.0
    r_txt: float = 0.0
    score: float = 0.0
    #: The objects that it names and the photo's list lacks. None without a list.
    absent: list[str] | None = None


class Sifted(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: str
    round: int = Field(1, ge=1)
    image: str
    photo: str
    credit: str = ""
    prompt: str
    objects: list[str] | None = None
    answers: list[Answer]
    #: The places of the chosen answer and the rejected one.
    pair: tuple[int, int] | None = None
    #: Why there is none.
    skipped: str = ""

    @model_validator(mode="after")
    def _pair_is_of_answers(self) -> Self:
        if self.pair and len(set(self.pair) & set(range(len(self.answers)))) != 2:
            raise ValueError(f"the pair {list(self.pair)} is not two of its {len(self.answers)} answers")
        return self

    @property
    def distinct(self) -> list[int]:
        """The places of the answers that are not empty and repeat no earlier one."""
        texts = [each.text for each in self.answers]
        return [place for place, text in enumerate(texts) if text and texts.index(text) == place]

    def ranked(self, values: Sequence[float]) -> Sifted:
        """With the answer of the highest value chosen, and that of the lowest rejected."""
        pair, skipped = None, ""
        if sum(bool(each.text) for each in self.answers) < 2:
            skipped = "empty answers"
        elif len(places := self.distinct) < 2:
            skipped = "identical answers"
        elif (best := max(places, key=values.__getitem__)) == (worst := min(places, key=values.__getitem__)):
            skipped = "tied scores"
        else:
            pair = best, worst
        return self.model_copy(update={"pair": pair, "skipped": skipped})

    def without_pair(self, why: str) -> Sifted:
        return self.model_copy(update={"pair": None, "skipped": why})


def paired_by(arm: str, sifted: Sifted, seed: int) -> Sifted:
    """A control's pair from the same answers."""
    rng = random.Random(f"{seed} {sifted.id}")
    if arm == "random-pairs":
        return sifted.ranked([rng.random() for _ in sifted.answers])
    if arm == "plain-dpo":
        return sifted.ranked([each.r_img for each in sifted.answers])
    if arm == "labelled-pairs":
        return sifted.ranked([-len(each.absent or ()) + rng.random() / 2 for each in sifted.answers])
    return sifted


def vetoed(found: Iterable[Sifted], ids: Collection[str]) -> list[Sifted]:
    return [each.without_pair("vetoed") if each.id in ids else each for each in found]


def _lines(rows: Iterable[dict[str, object]]) -> bytes:
    return "".join(f"{json.dumps({'methodlab_format': VERSION} | row)}\n" for row in rows).encode()


def as_bytes(found: Iterable[Sifted]) -> bytes:
    return _lines(each.model_dump(mode="json") for each in found)


def preferences(found: Iterable[Sifted]) -> bytes:
    """Rows of image, prompt, chosen and rejected, for other trainers."""
    return _lines(
        {"id": each.id, "image": each.image, "prompt": each.prompt}
        | {"chosen": each.answers[each.pair[0]].text, "rejected": each.answers[each.pair[1]].text}
        for each in found
        if each.pair
    )


def read(file: Path) -> list[Sifted]:
    found, number = [], 0
    try:
        for number, line in enumerate(file.expanduser().read_bytes().splitlines(), 1):
            if not line.strip():
                continue
            if (row := json.loads(line))["methodlab_format"] > VERSION:
                raise InputError(f"{file.name} is from a newer Methodlab. Upgrade to read it.")
            with validating(f"{file.name}, line {number}"):
                found.append(Sifted.model_validate(row))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{file.name} cannot be read ({error.strerror}).") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{file.name}, line {number}, is not a line of IRIS's pairs.jsonl.") from None
    return found
