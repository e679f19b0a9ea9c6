"""The files of a run: its adapter's card, its pairs, its replies, and small copies of the photos."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from ...experiment import Context
from ...files.exports import csv_bytes
from ...files.photos import thumbnail
from ...training import cards
from . import pairs
from .questions import Collection, Question

_SIDE = 384


class Card(cards.Card):
    made_by: ClassVar[str] = "iris.train"
    question: str = Field(min_length=1, max_length=4000)
    tiles: bool


def keep_pairs(found: Sequence[pairs.Sifted], context: Context) -> None:
    context.artifact("pairs", "pairs.jsonl").write_bytes(pairs.as_bytes(found))
    context.artifact("preferences", "preferences.jsonl").write_bytes(pairs.preferences(found))


def keep_replies(
    held: Sequence[Question], replies: Mapping[str, Sequence[str]], photos: Collection, context: Context
) -> None:
    rows = []
    for place, each in enumerate(held):
        for arm, own in replies.items():
            named = photos.vocabulary.named(own[place])
            lists = [each.objects or (), () if each.objects is None else named - each.objects]
            listed = ["; ".join(sorted(names)) for names in lists]
            rows.append(
                [each.image, each.text, arm, own[place], *listed, each.credit, each.photo, pairs.VERSION]
            )
    header = "image prompt arm reply objects absent credit photo methodlab_format".split()
    context.artifact("replies", "replies.csv").write_bytes(csv_bytes(header, rows))


def keep_photos(shown: Sequence[Question], photos: Collection, context: Context) -> None:
    with zipfile.ZipFile(context.artifact("photos", "photos.zip"), "w") as archive:
        for photo, question in {each.photo: each for each in shown}.items():
            context.progress(1, "Keeping small copies of the photos")
            archive.writestr(f"{photo}.jpg", thumbnail(photos.album.photo(question.image, _SIDE), _SIDE))


def photos_in(file: Path, wanted: Sequence[str]) -> dict[str, bytes]:
    """Those of the `photos` artifact, by digest."""
    with zipfile.ZipFile(file) as archive:
        return {each: archive.read(f"{each}.jpg") for each in wanted if f"{each}.jpg" in archive.NameToInfo}
