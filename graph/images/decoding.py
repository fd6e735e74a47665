"""The one way from a photo file to pixels: upright, 8-bit sRGB."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pillow_heif
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from neil.graph.images.colours import PLAIN_MODES, to_plain, to_srgb, white_of
from neil.graph.images.limits import MAX_PIXELS, allowing_large_photos
from neil.ontology import InvalidInputError

pillow_heif.register_heif_opener()

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF")
LARGE_PIXELS, MAX_PIXELS_A_BYTE = 64_000_000, 100
"""A large picture in a file this small is a decompression bomb. Photos take several times the room."""
PIXELS_AT_ONCE = 128_000_000
"""What all threads together decode at one time. A larger photo is decoded alone."""
NEARLY = 0.95
"""Of `at_least`. A quarter of a 12-megapixel JPEG is 750 high, and half of it costs far more to decode and resize."""

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_QUARTER_TURNS = (5, 6, 7, 8)
_BAND_PIXELS = 4_000_000
_TOO_LARGE = f"more than {MAX_PIXELS // 1_000_000} megapixels"


class Picture(NamedTuple):
    image: Image.Image
    """Upright RGB, with no metadata. Smaller than the photo if `at_least` allowed that."""
    width: int
    height: int
    """Of the upright photo at full size: the frame of every box."""


class _Allowance:
    """Makes threads wait until the pixels that they want to decode fit in `PIXELS_AT_ONCE`."""

    def __init__(self) -> None:
        self._taken, self._returned, self._queue = 0, threading.Condition(), threading.Lock()

    @contextmanager
    def of(self, pixels: int) -> Iterator[None]:
        with self._queue, self._returned:  # first come, first served, so that a large photo is not starved
            self._returned.wait_for(lambda: not self._taken or self._taken + pixels <= PIXELS_AT_ONCE)
            self._taken += pixels
        try:
            yield
        finally:
            with self._returned:
                self._taken -= pixels
                self._returned.notify()


_allowance = _Allowance()


def open_picture(source: Path | BinaryIO, at_least: int | None = None) -> Picture:
    """Decode a photo. With `at_least`, a large one comes smaller, at nearly that many pixels a side or more."""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            return allowing_large_photos(lambda: _read(file, at_least))
    except InvalidInputError:
        raise
    except UnidentifiedImageError:
        raise InvalidInputError(f"not a photo in a known format ({', '.join(FORMATS)})") from None
    except Image.DecompressionBombError:
        raise InvalidInputError(_TOO_LARGE) from None
    except MemoryError:
        raise InvalidInputError("too large for the memory that is free") from None
    except Exception as error:  # a damaged file makes decoders raise all sorts
        raise InvalidInputError(getattr(error, "strerror", None) or f"damaged photo: {error}") from error


def _read(file: BinaryIO, at_least: int | None) -> Picture:
    length = file.seek(0, io.SEEK_END)
    image = Image.open(file, formats=FORMATS)
    _refuse_unless_photo(image, length)
    with _allowance.of(_decoded_pixels(image, at_least)):
        picture = _decode(image, at_least and math.ceil(at_least * NEARLY))
        del image  # frees the pixels at full size before another thread takes its turn
        return picture


def _refuse_unless_photo(image: Image.Image, length: int) -> None:
    """By the header alone."""
    pixels = image.width * image.height
    if pixels > MAX_PIXELS:  # the host program may have lifted Pillow's limit
        raise InvalidInputError(_TOO_LARGE)
    if pixels > max(LARGE_PIXELS, MAX_PIXELS_A_BYTE * length):
        raise InvalidInputError(f"a decompression bomb: {pixels // 1_000_000} megapixels in {length:,} bytes")
    # Most raw formats are TIFF files that start with a preview, which is not in the frame of the photo.
    if isinstance(image, TiffImagePlugin.TiffImageFile) and image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1:
        raise InvalidInputError("a camera's raw file; export it as JPEG or TIFF")


def _decoded_pixels(image: Image.Image, at_least: int | None) -> int:
    """A JPEG shrinks while it is decoded, to an eighth at most, unless it is progressive."""
    shrinks = at_least and image.format in ("JPEG", "MPO") and not image.info.get("progressive")
    scale = min(8, max(1, min(image.size) // (2 * at_least))) if at_least and shrinks else 1
    return image.width * image.height // scale**2


def _decode(image: Image.Image, side: int | None) -> Picture:
    width, height = image.size
    if side:
        image.draft(None, (side, side))
    image.load()
    orientation = _orientation(image)
    factor = max(1, min(image.size) // side) if side else 1
    small = to_srgb(_shrunk(image, factor), image.info.get("icc_profile"))
    # A new object, without the metadata and the file of the old one.
    upright = small.transpose(_TO_UPRIGHT[orientation]) if orientation in _TO_UPRIGHT else small.copy()
    upright.info = {}
    return Picture(upright, *((height, width) if orientation in _QUARTER_TURNS else (width, height)))


def _orientation(loaded: Image.Image) -> int:
    """Pillow's TIFF reader has turned the pixels already, and dropped the tag."""
    with suppress(Exception):  # viewers, too, show a photo whose metadata is broken
        return int(loaded.getexif()[ExifTags.Base.Orientation])
    return 1


def _shrunk(image: Image.Image, factor: int) -> Image.Image:
    """In one of the plain modes. Other modes are converted band by band, so that no second copy is made."""
    if image.mode in PLAIN_MODES and not image.has_transparency_data:
        return image.reduce(factor) if factor > 1 else image
    white, rows = white_of(image), factor * max(1, _BAND_PIXELS // (image.width * factor))
    mode = to_plain(image.crop((0, 0, 1, 1)), white).mode
    small = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        small.paste(to_plain(band, white).reduce(factor), (0, top // factor))
    return small
