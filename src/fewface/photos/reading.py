"""Any photo, as upright 8-bit RGB."""

import math
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from fewface.arrays import Pixels
from fewface.errors import UnreadablePhotoError, UsageError

PhotoLike = str | os.PathLike[str] | Image.Image | Pixels

MAX_PIXELS = 500_000_000
# Pillow's other plugins are not for photos, and some of them start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")

pillow_heif.register_heif_opener()
# Pillow's own limit is below what a 200-megapixel phone saves.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # `_decode` refuses these


@dataclass(frozen=True)
class Decoded:
    pixels: Pixels
    reduction: int  # how many of the photo's own pixels one of these spans


def read(photo: PhotoLike, long_side: float | None = None) -> Decoded:
    """Decode a photo. A JPEG file is decoded smaller, if that still leaves `long_side` pixels."""
    if isinstance(photo, np.ndarray):
        return Decoded(_from_array(photo), 1)
    try:
        if isinstance(photo, Image.Image):
            return Decoded(_to_rgb(ImageOps.exif_transpose(photo)), 1)
        with Image.open(Path(photo), formats=FORMATS) as image:
            return _decode(image, long_side)
    except UnidentifiedImageError:
        raise UnreadablePhotoError("empty, or not a picture in a known format") from None
    except Exception as error:  # decoders raise nearly anything on damaged files
        raise UnreadablePhotoError(getattr(error, "strerror", None) or str(error)) from error


def _decode(image: Image.Image, long_side: float | None) -> Decoded:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width}×{height} is past the limit of {MAX_PIXELS:,} pixels")
    if long_side:
        share = long_side / max(width, height)
        image.draft(None, (math.ceil(width * share), math.ceil(height * share)))
    reduction = round(max(width, height) / max(image.size))
    ImageOps.exif_transpose(image, in_place=True)
    return Decoded(_to_rgb(image), reduction)


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255 rather than scale them
        deep = np.asarray(image, np.float32).clip(0)
        white = next((top for top in (1, 255, 4095, 65535) if deep.max() <= top), deep.max())
        image = Image.fromarray((deep * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        white_sheet = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white_sheet, image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _from_array(array: Pixels) -> Pixels:
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if array.dtype != np.uint8 or not is_picture or not array.size:
        raise UsageError(
            "a photo given as an array must be uint8 RGB of shape (height, width, 3), "
            f"not {array.dtype} of shape {array.shape}"
        )
    if array.shape[2:] == (3,):
        return np.ascontiguousarray(array)
    return _to_rgb(Image.fromarray(array))
