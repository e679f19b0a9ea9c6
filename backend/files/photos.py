"""One photo, as upright 8-bit RGB whatever the camera or the editor saved."""

from __future__ import annotations

import io
import warnings

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import InputError

MOST_PIXELS = 120_000_000
MOST_BYTES = 200_000_000
SUFFIXES = tuple(".jpg .jpeg .jfif .png .webp .avif .tif .tiff .bmp .gif .heic .heif".split())
# Pillow knows others, such as EPS, which it hands to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")


def read_photo(content: bytes, name: str, longest: int | None = None, *, upright: bool = True) -> Image.Image:
    """The kind of file is told from its content. It is reduced to `longest` pixels a side, if given.

    Without `upright` its pixels stay where they are stored, as coordinates on a scan expect.
    """
    if not content:
        raise InputError(f"{name} is empty.")
    if content[4:12] in (b"ftypheic", b"ftypheix"):
        raise InputError(f"{name} is a HEIC photo, which cannot be read. Save it as JPEG or PNG.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of the size, checked below, and of odd metadata
            photo: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
            if photo.width * photo.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            if longest and (scale := longest / max(photo.size)) < 1:  # a JPEG then decodes at a fraction
                photo.draft(None, (max(int(photo.width * scale), 1), max(int(photo.height * scale), 1)))
            photo = _rgb(ImageOps.exif_transpose(photo) if upright else photo)
    except Image.DecompressionBombError:
        raise InputError(f"{name} is over the limit of {MOST_PIXELS:,} pixels. Reduce it.") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is damaged, or is none of {', '.join(_FORMATS)}.") from None
    except MemoryError:
        raise
    except Exception as error:  # each decoder fails in ways of its own
        raise InputError(f"{name} is damaged or cut short ({error!s:.80}).") from None
    if longest:
        photo.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    photo.info.clear()
    return photo


def _rgb(photo: Image.Image) -> Image.Image:
    if photo.mode.startswith(("I", "F")):  # Pillow would clip these at 255, which leaves a white picture
        values = np.nan_to_num(np.asarray(photo, np.float32), posinf=0).clip(0)
        white = next((top for top in (1, 255, 4095, 65535) if values.max() <= top), values.max())
        photo = Image.fromarray((values * (255 / white)).round().astype(np.uint8))
    if photo.has_transparency_data:  # what lies under a clear pixel is arbitrary, and often black
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return photo.convert("RGB")


def thumbnail(photo: Image.Image, longest: int = 384) -> bytes:
    """A small JPEG, without metadata."""
    small, out = photo.copy(), io.BytesIO()
    small.thumbnail((longest, longest))
    small.save(out, "JPEG", quality=80)
    return out.getvalue()
