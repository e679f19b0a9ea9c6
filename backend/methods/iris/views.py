"""A photo as the model sees it, and the degraded views that the preference loss holds against it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from PIL import Image
from torch import Tensor

from ...errors import InputError
from ...models.pictures import Picture
from .questions import Collection, Question
from .settings import View


def kept_share(step: int) -> float:
    """a = ∏(1 − bᵢ) for i = 0..step, with bᵢ rising from 1e-5 to 0.005 along a sigmoid."""
    return math.prod(1 - 1e-5 - (0.005 - 1e-5) / (1 + math.exp(6 - 12 * i / 999)) for i in range(step + 1))


def noised(pixels: Tensor, step: int, seed: int) -> Tensor:
    """√a·v + √(1 − a)·ε"""
    noise, a = torch.randn(pixels.shape, generator=torch.Generator().manual_seed(seed)), kept_share(step)
    return math.sqrt(a) * pixels + math.sqrt(1 - a) * noise


def _corner(photo: Image.Image, which: int) -> Image.Image:
    """About a tenth of the area."""
    width, height = (max(side // 3, 1) for side in photo.size)
    left, top = which % 2 * (photo.width - width), which // 2 % 2 * (photo.height - height)
    return photo.crop((left, top, left + width, top + height))


def plain(photos: Collection, question: Question) -> Picture:
    return Picture(question.photo, lambda: photos.open(question))


def degraded(photos: Collection, questions: Sequence[Question], kind: View, step: int) -> dict[str, Picture]:
    """By photo. Each has one fixed view, so that it too is encoded only once."""
    whole = list({each.photo: plain(photos, each) for each in questions}.values())
    if kind == "other":
        if len(whole) < 2:
            raise InputError("The degraded view 'other' takes at least two training photos.")
        return {each.key: whole[place - 1] for place, each in enumerate(whole)}

    def view(picture: Picture) -> Picture:
        key, seed = f"{picture.key} {kind}", int(picture.key[:12], 16)
        if kind == "noise":
            return Picture(f"{key} {step}", picture.open, lambda pixels: noised(pixels, step, seed))
        if kind == "blank":  # not quite zero, which some models take for padding and drop
            return Picture(key, picture.open, lambda pixels: torch.full_like(pixels, 1e-6))
        if kind == "crop":
            return Picture(key, lambda: _corner(picture.open(), seed))
        return Picture(key, lambda: picture.open().rotate(180))

    return {each.key: view(each) for each in whole}
