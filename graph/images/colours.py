"""From any of Pillow's modes and any colour profile to 8-bit sRGB."""

import io
from functools import lru_cache

from PIL import Image, ImageChops, ImageCms

PLAIN_MODES = ("RGB", "L", "CMYK")
"""Eight bits a channel and no transparency: Pillow can average these, and a profile can describe them."""
_SRGB = ImageCms.createProfile("sRGB")
_STEPS = range(0, 256, 51)
_SAMPLES = Image.frombytes("RGB", (216, 1), bytes(v for r in _STEPS for g in _STEPS for b in _STEPS for v in (r, g, b)))


def white_of(image: Image.Image) -> float:
    """The value that means white. Files of 32-bit numbers do not say, so it is the first usual one that fits."""
    if image.mode not in ("I", "F"):
        return 65535 if image.mode.startswith("I;16") else 255
    brightest = image.getextrema()[1]
    assert not isinstance(brightest, tuple)
    return next((white for white in (1, 255, 65535) if brightest < 2 * white), brightest)


def to_plain(image: Image.Image, white: float) -> Image.Image:
    """What is transparent turns white."""
    if image.mode.startswith(("I", "F")):  # convert() alone would clip
        return image.convert("F").point(lambda value: value * (255 / white) + 0.5).convert("L")
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
    return image if image.mode in PLAIN_MODES else image.convert("RGB")


def to_srgb(plain: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and (transform := _transform(profile, plain.mode)):
        return transform.apply(plain)
    return plain if plain.mode == "RGB" else plain.convert("RGB")


def is_srgb(profile: bytes | None, mode: str) -> bool:
    """Whether a program that ignores the profile sees the right colours."""
    return not profile or _transform(profile, mode) is None


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """A camera puts the same profile in every photo. None if it changes nothing, as the many copies of sRGB do."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), _SRGB, mode, "RGB")
    except ImageCms.PyCMSError:
        return None  # viewers, too, show a photo whose profile is broken
    samples = _SAMPLES.convert(mode)
    changes = ImageChops.difference(transform.apply(samples), samples.convert("RGB"))
    return transform if max(changes.tobytes()) > 1 else None
