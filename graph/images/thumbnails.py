"""Thumbnails and crops that are safe to publish: pixels only, and only of the photos that the base has read."""

import hashlib
import io
import math
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from cachetools import LRUCache, cached

from neil.graph import Graph
from neil.graph.images.decoding import Picture, open_picture
from neil.graph.images.limits import allowing_large_photos
from neil.ontology import Box, InvalidInputError, NotFoundError, Photo

MAX_PICTURE_SIZE = 4096
JPEG_QUALITY = 88
CACHE_BYTES = 128 * 2**20
"""The cache is in memory, so that nothing of a forgotten photo stays on a disk."""
_ENTRY_BYTES = 1024
"""What the cache spends on a picture's key."""

FileState = tuple[Path, int, int]
"""A path, with the size and the time of change of its file."""


def thumbnail(graph: Graph, digest: str, box: Box | None, size: int) -> bytes:
    if not 1 <= size <= MAX_PICTURE_SIZE:
        raise InvalidInputError(f"A picture's size is from 1 to {MAX_PICTURE_SIZE} pixels, not {size}.")
    photo = graph.photos.by_digest(digest)
    if photo is None:
        raise NotFoundError("The base holds no such photo.")
    corners = _corners(box, photo) if box else (0, 0, photo.width, photo.height)
    return _render(photo, _files(graph, photo), corners, size)


@cached(LRUCache(CACHE_BYTES, getsizeof=lambda jpeg: len(jpeg) + _ENTRY_BYTES), lock=threading.Lock())
def _render(photo: Photo, files: tuple[FileState, ...], corners: tuple[int, int, int, int], size: int) -> bytes:
    left, top, right, bottom = corners
    shrink = size / max(right - left, bottom - top)
    image = _open(photo, files, at_least=math.ceil(min(photo.width, photo.height) * shrink)).image

    # A large JPEG is decoded at a fraction of its size.
    across, down = image.width / photo.width, image.height / photo.height
    area = math.floor(left * across), math.floor(top * down), math.ceil(right * across), math.ceil(bottom * down)
    image = allowing_large_photos(partial(image.crop, area))
    if (scale := size / max(image.size)) < 1:  # `Image.thumbnail` may round a panorama's short side to nothing
        image = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))), reducing_gap=2)
    image.info.clear()  # Pillow would copy a comment into the new file
    content = io.BytesIO()
    image.save(content, "JPEG", quality=JPEG_QUALITY)
    return content.getvalue()


def _corners(box: Box, photo: Photo) -> tuple[int, int, int, int]:
    """The whole pixels of the photo that a box touches."""
    left, top = max(box.x, 0), max(box.y, 0)
    right, bottom = min(box.x + box.width, photo.width), min(box.y + box.height, photo.height)
    if not (left < right and top < bottom):
        raise InvalidInputError(f"The box {box} covers nothing of this {photo.width} by {photo.height} photo.")
    return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)


def _files(graph: Graph, photo: Photo) -> tuple[FileState, ...]:
    """Part of the cache's key, so that a picture goes when its file does."""
    states = []
    for path in graph.photos.paths(photo.id):
        with suppress(OSError):
            stat = path.stat()
            states.append((path, stat.st_size, stat.st_mtime_ns))
    return tuple(states)


def _open(photo: Photo, files: tuple[FileState, ...], at_least: int) -> Picture:
    """From any file that still holds the photo. A file that now holds something else is not ours to show."""
    for path, _, _ in files:
        with suppress(OSError), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == photo.digest:
                file.seek(0)
                return open_picture(file, at_least)
    raise NotFoundError(f'The file of the photo "{photo.name}" has been moved, changed or deleted.')
