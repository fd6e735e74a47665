"""Thumbnails and crops that are safe to publish: pixels only, and only of the photos that the base has read."""

import hashlib
import io
import math
import os
from contextlib import suppress
from pathlib import Path

from neil.browsing import MAX_PICTURE_SIZE
from neil.graph import Graph
from neil.graph.pictures import Picture, open_picture
from neil.ontology import Box, InvalidInputError, NotFoundError, Photo

JPEG_QUALITY = 88


def thumbnail(graph: Graph, digest: str, box: Box | None, size: int) -> bytes:
    if not 1 <= size <= MAX_PICTURE_SIZE:
        raise InvalidInputError(f"A picture's size is from 1 to {MAX_PICTURE_SIZE} pixels, not {size}.")
    photo = graph.photos.by_digest(digest)
    if photo is None:
        raise NotFoundError("The base holds no such photo.")
    left, top, right, bottom = _corners(box, photo) if box else (0, 0, photo.width, photo.height)
    shrink = size / max(right - left, bottom - top)
    image = _open(graph, photo, at_least=math.ceil(min(photo.width, photo.height) * shrink)).image

    # A large JPEG is decoded at a fraction of its size.
    across, down = image.width / photo.width, image.height / photo.height
    image = image.crop(
        (math.floor(left * across), math.floor(top * down), math.ceil(right * across), math.ceil(bottom * down))
    )
    image.thumbnail((size, size))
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


def _open(graph: Graph, photo: Photo, at_least: int) -> Picture:
    """From any file that still holds the photo. A file that now holds something else is not ours to show."""
    for (name,) in graph.db.execute("SELECT path FROM files WHERE photo_id = ?", photo.id).fetchall():
        with suppress(OSError), Path(os.fsdecode(name)).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == photo.digest:
                file.seek(0)
                return open_picture(file, at_least)
    raise NotFoundError(f'The file of the photo "{photo.name}" has been moved, changed or deleted.')
