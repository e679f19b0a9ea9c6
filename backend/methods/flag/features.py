"""What the image shows at each spot, from a frozen encoder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...errors import InputError, ModelError
from ...experiment import Context
from ...files.configs import read_config
from ...files.photos import thumbnail
from ...models import hub, warm
from .sections import Section
from .settings import COLOURS, OWN, Looking

_BATCH, _SHOWN = 32, 1000
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}

Encoder = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Seen:
    features: np.ndarray
    #: A small JPEG of the section, and how many of its pixels make one of the scan's.
    picture: bytes = b""
    zoom: float = 1.0


def patch(image: Image.Image, place: np.ndarray, side: float, pixels: int) -> np.ndarray:
    """Past the image's edge it is mirrored, so that no black border is encoded."""
    low, high = np.maximum(place - side / 2, 0), np.minimum(place + side / 2, image.size)
    shown = np.maximum(((high - low) * pixels / side).round().astype(int), 1)
    before = np.minimum(((low - place + side / 2) * pixels / side).round().astype(int), pixels - shown)
    part = image.resize((shown[0], shown[1]), Image.Resampling.BICUBIC, (low[0], low[1], high[0], high[1]))
    after = pixels - shown - before
    return np.pad(np.asarray(part), [(before[1], after[1]), (before[0], after[0]), (0, 0)], "symmetric")


def colours(patches: np.ndarray) -> np.ndarray:
    """Each channel's mean and spread, quantiles of the brightness, and its change at three distances."""
    rgb = patches.astype(np.float32) / 255
    grey = rgb.mean(3)
    change = [
        np.abs(grey[:, d:] - grey[:, :-d]).mean((1, 2)) + np.abs(grey[..., d:] - grey[..., :-d]).mean((1, 2))
        for d in (1, 3, 8)
    ]
    levels = np.quantile(grey, [0.05, 0.25, 0.5, 0.75, 0.95], axis=(1, 2))
    return np.column_stack([rgb.mean((1, 2)), rgb.std((1, 2)), *levels, *change])


def encoder(name: str, context: Context) -> Encoder:
    """The class token of a vision transformer, or the mean of a convolutional network's last map."""
    if name == COLOURS:
        return colours
    import torch
    from transformers import AutoModel
    from transformers.utils import logging

    folder, device = hub.fetch(name.removeprefix("local:"), context.progress), context.device
    given = folder / "preprocessor_config.json"
    config = _IMAGENET | (read_config(given) if given.exists() else {})

    def load() -> torch.nn.Module:
        logging.disable_progress_bar()
        model = AutoModel.from_pretrained(folder, use_safetensors=True, dtype=torch.float32)
        return getattr(model, "vision_model", model).eval().to(device)

    def encode(patches: np.ndarray) -> np.ndarray:
        try:
            model = warm.keep(("patches", folder, device), load, warm.size_on_disk(folder), device)
            scaled = (patches / 255 - config["image_mean"]) / config["image_std"]
            pixels = torch.tensor(scaled, dtype=torch.float32, device=device).permute(0, 3, 1, 2)
            with torch.inference_mode():
                states = model(pixel_values=pixels).last_hidden_state
        except (OSError, ValueError, TypeError, RuntimeError, AttributeError, ImportError) as error:
            raise ModelError(
                f"{name} cannot encode patches of {patches.shape[1]} pixels ({error!s:.160}). Choose a "
                "vision model, and set patch_pixels to the size that it takes."
            ) from None
        return (states[:, 0] if states.ndim == 3 else states.mean((2, 3))).cpu().numpy()

    return encode


def check(section: Section, settings: Looking) -> None:
    """Raises what `seen` would, before any model is fetched."""
    if settings.encoder == OWN:
        own = np.asarray(section.data.obsm.get("features", np.nan))
        if own.ndim != 2 or own.dtype.kind not in "iuf" or not np.isfinite(own).all():
            raise InputError(f"{section.name} has no finite features, in an .npy or obsm['features'].")
        return
    section.scan()
    if not section.microns:
        raise InputError(f"The scale of {section.name} is unknown. Give microns_per_pixel or spot_pitch.")
    if not 0.05 <= (share := settings.patch / section.microns / section.pitch) <= 20:
        raise InputError(
            f"At {section.microns:g} µm a pixel, the spots of {section.name} would be "
            f"{settings.patch / share:,.0f} µm apart. Check microns_per_pixel."
        )


def seen(section: Section, settings: Looking, context: Context) -> Seen:
    """One scan is in memory at a time, and one batch of its patches."""
    if settings.encoder == OWN and section.image is None:
        return Seen(np.asarray(section.data.obsm["features"], np.float32))
    image, found = section.scan(), []
    if settings.encoder == OWN:
        found.append(section.data.obsm["features"])
    else:
        encode, places = encoder(settings.encoder, context), section.places
        side = settings.patch / (section.microns or 1)
        if side < 32:
            context.warn(f"A patch of {section.name} is only {side:.0f} pixels wide. Use a finer scan.")
        for start in range(0, len(places), _BATCH):
            context.progress(start / len(places), "Reading the image")
            batch = [patch(image, each, side, settings.patch_pixels) for each in places[start:][:_BATCH]]
            found.append(encode(np.stack(batch)))
    if not np.ptp(features := np.concatenate(found).astype(np.float32), axis=0).any() and len(features) > 1:
        raise InputError(f"Every spot of {section.name} looks the same. Is its image blank?")
    zoom = min(_SHOWN / max(image.size), 1)
    small = image.resize((max(round(image.width * zoom), 1), max(round(image.height * zoom), 1)))
    return Seen(features, thumbnail(small, _SHOWN), zoom)
