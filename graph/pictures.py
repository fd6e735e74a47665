"""The one way from a photo file to pixels: upright, 8-bit sRGB."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from neil.ontology import InvalidInputError

pillow_heif.register_heif_opener()

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF")
MAX_PIXELS = 250_000_000
"""Above the largest phone and medium-format sensors."""
# Pillow warns at this size and refuses at twice it.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_QUARTER_TURNS = (5, 6, 7, 8)
_REDUCIBLE = ("RGB", "RGBA", "L", "CMYK")
_SRGB = ImageCms.createProfile("sRGB")


class Picture(NamedTuple):
    image: Image.Image
    """Upright RGB. Smaller than the photo if `at_least` allowed that."""
    width: int
    height: int
    """Of the upright photo at full size: the frame of every box."""


def open_picture(source: Path | BinaryIO, at_least: int | None = None) -> Picture:
    """Decode a photo. With `at_least`, a large one comes smaller, at no less than that many pixels a side."""
    try:
        with Image.open(source, formats=FORMATS) as image:
            width, height = image.size
            # Pillow's TIFF reader reports the upright size already.
            if image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
                width, height = height, width
            if at_least:
                image.draft(None, (at_least, at_least))
            ImageOps.exif_transpose(image, in_place=True)
            factor = min(image.size) // at_least if at_least and image.mode in _REDUCIBLE else 1
            return Picture(_to_srgb(image.reduce(factor) if factor > 1 else image), width, height)
    except UnidentifiedImageError:
        raise InvalidInputError(f"not a photo in a known format ({', '.join(FORMATS)})") from None
    except Image.DecompressionBombError:
        raise InvalidInputError(f"more than {MAX_PIXELS // 1_000_000} megapixels") from None
    except Exception as error:  # a damaged file makes decoders raise all sorts
        raise InvalidInputError(getattr(error, "strerror", None) or f"damaged photo: {error}") from error


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # convert() would clip 16 bits to white
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK"):
        try:
            return ImageCms.profileToProfile(image, io.BytesIO(profile), _SRGB, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # viewers, too, show a photo whose profile is broken
    return image.convert("RGB")
