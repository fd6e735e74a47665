"""Upright copies of the photos, which load the same whether or not the loader reads EXIF."""

import hashlib
import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from PIL import ExifTags, Image

from neil.graph.exports.names import flat_stems
from neil.graph.images.colours import is_srgb
from neil.graph.images.decoding import open_picture
from neil.graph.images.limits import allowing_large_photos
from neil.graph.store.graph import Graph
from neil.ontology import InvalidInputError, NotFoundError, Photo

log = logging.getLogger(__name__)

_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png"}


class Copy(NamedTuple):
    photo: Photo
    stem: str
    suffix: str
    content: bytes

    @property
    def name(self) -> str:
        return self.stem + self.suffix


def upright_copies(graph: Graph) -> Iterator[Copy]:
    """A copy of each photo. One whose file is gone or changed is left out with a warning, unless all are."""
    photos = list(graph.photos.all())
    stems = flat_stems(photos)
    problems = []
    for photo in photos:
        try:
            copy = Copy(photo, stems[photo.id], *_upright(_read(graph, photo)))
        except InvalidInputError as error:
            problems.append(f"{photo.path or photo.name}: {error}")
        else:
            yield copy
    if len(problems) == len(photos):
        cause = f"No photo can be read. The first is {problems[0]}." if photos else "The base has no photos."
        raise NotFoundError(f"{cause} `neil learn PHOTOS` tells NEIL where they are.")
    if problems:
        log.warning("Left out %d of %d photos. The first is %s.", len(problems), len(photos), problems[0])


def _read(graph: Graph, photo: Photo) -> bytes:
    problems = []
    for path in graph.photos.paths(photo.id):
        try:
            content = path.read_bytes()
        except OSError as error:
            problems.append(error.strerror)
            continue
        if hashlib.sha256(content).hexdigest() == photo.digest:
            return content
        problems.append("changed since it was labelled")
    raise InvalidInputError(problems[0] if problems else "no file is known for it")


def _upright(content: bytes) -> tuple[str, bytes]:
    """The suffix and content of the copy. A plain JPEG or PNG is not compressed again."""
    # Broken EXIF raises many kinds of error, here and in loaders. The copy below has none.
    with suppress(Exception):
        if suffix := allowing_large_photos(lambda: _suffix_if_plain(content)):
            return suffix, content
    jpeg = io.BytesIO()
    open_picture(io.BytesIO(content)).image.save(jpeg, "JPEG", quality=95, subsampling="4:4:4")
    return ".jpg", jpeg.getvalue()


def _suffix_if_plain(content: bytes) -> str | None:
    with Image.open(io.BytesIO(content)) as image:
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        plain = image.mode in ("RGB", "L") and not image.has_transparency_data
        if image.format in _SUFFIXES and upright and plain and is_srgb(image.info.get("icc_profile"), image.mode):
            return _SUFFIXES[image.format]
    return None
