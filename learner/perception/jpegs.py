"""Decodes plain JPEG files on the encoder's device. Whatever is less than plain is left to `open_picture`."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import torch
from PIL import ExifTags, Image
from torch import Tensor

from neil.graph.images.colours import is_srgb

MOST_PIXELS = 64_000_000
"""In one photo, and in the photos that are decoded together."""
_END_OF_IMAGE = b"\xff\xd9"
_FLIPS = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
"""The dimensions to flip for each EXIF orientation. From 5 on, rows and columns change places first."""


class Jpeg(NamedTuple):
    content: bytes
    pixels: int
    orientation: int


def plain_jpeg(content: bytes) -> Jpeg | None:
    """By the header and the end. A GPU would pass over a colour profile, and fill in a file that is cut short."""
    with suppress(Exception):  # `open_picture` names whatever is wrong
        image = Image.open(io.BytesIO(content), formats=["JPEG"])
        pixels = image.width * image.height
        plain = image.mode == "RGB" and is_srgb(image.info.get("icc_profile"), "RGB")
        if plain and pixels <= MOST_PIXELS and content.endswith(_END_OF_IMAGE):
            return Jpeg(content, pixels, int(image.getexif().get(ExifTags.Base.Orientation, 1)))
    return None


def decode_jpegs(jpegs: Sequence[Jpeg], device: torch.device) -> Iterator[Tensor | None]:
    """Upright (height, width, 3) bytes of each. None for those that were in a group with a damaged one."""
    step = MOST_PIXELS // max((jpeg.pixels for jpeg in jpegs), default=1)
    for start in range(0, len(jpegs), step):
        group = jpegs[start : start + step]
        contents = [torch.frombuffer(bytearray(jpeg.content), dtype=torch.uint8) for jpeg in group]
        try:
            decoded = _decode(contents, device)
        except (RuntimeError, ImportError):
            yield from [None] * len(group)
        else:
            yield from map(_upright, decoded, (jpeg.orientation for jpeg in group))


def _decode(contents: list[Tensor], device: torch.device) -> list[Tensor]:
    from torchvision.io import ImageReadMode, decode_jpeg  # takes seconds, and is due to be removed

    if device.type != "cuda":
        return list(decode_jpeg(contents, ImageReadMode.RGB))
    # nvJPEG writes its output without waiting for the stream that allocated it. On the encoder's stream, it could be
    # handed memory that queued kernels still read.
    with torch.cuda.stream(stream := _decoding_stream(device)):
        decoded = list(decode_jpeg(contents, ImageReadMode.RGB, device))
    stream.synchronize()
    for pixels in decoded:
        pixels.record_stream(torch.cuda.current_stream(device))
    return decoded


@cache
def _decoding_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def _upright(channels: Tensor, orientation: int) -> Tensor:
    pixels = channels.permute(2, 1, 0) if 5 <= orientation <= 8 else channels.permute(1, 2, 0)
    return pixels.flip(_FLIPS[orientation]) if orientation in _FLIPS else pixels
