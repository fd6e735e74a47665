"""Takes boxes that people have drawn, in COCO JSON, as confirmed instances."""

import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field, FiniteFloat

from neil.graph.record import Graph
from neil.ontology import Box, Concept, InvalidInputError, Kind, Photo, Provenance, Source, Term, Verdict

MAX_BYTES = 1 << 30
"""Twice the size of COCO's own training annotations."""

_Id = Annotated[str, BeforeValidator(str)]
"""Tools write ids as numbers or as text, and some mix the two."""


@dataclass(frozen=True, slots=True)
class _Image:
    id: _Id
    file_name: str
    width: int | None = None
    height: int | None = None
    sha256: str | None = None


@dataclass(frozen=True, slots=True)
class _Category:
    id: _Id
    name: str


@dataclass(frozen=True, slots=True)
class _Annotation:
    image_id: _Id
    category_id: _Id
    bbox: tuple[FiniteFloat, FiniteFloat, Annotated[FiniteFloat, Field(ge=0)], Annotated[FiniteFloat, Field(ge=0)]]
    iscrowd: bool | None = False


@dataclass(frozen=True, slots=True)
class _Document:
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


@dataclass(frozen=True, slots=True)
class ImportedBoxes:
    """The outcome of one import."""

    photos: int
    """Images of the file that the base holds."""
    unknown_photos: int
    """Images that it does not hold. Their boxes are left out."""
    new_concepts: int
    new_boxes: int
    known_boxes: int
    """Boxes that had a verdict already, which they keep."""
    skipped_boxes: int
    """Crowds, and boxes without an area."""


def import_boxes(graph: Graph, path: Path) -> ImportedBoxes:
    """Confirm the file's boxes on the photos that the base holds. All or nothing, and safe to repeat."""
    try:
        document = _read(path)
        with graph.db.transaction():
            return _store(graph, document, Provenance(Source.IMPORT, path.name))
    except InvalidInputError as error:
        raise InvalidInputError(f"Nothing was imported from {path}. {error}") from error


def _read(path: Path) -> _Document:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InvalidInputError(f"It is larger than {MAX_BYTES >> 30} GiB.")
        content = json.loads(path.read_bytes(), object_hook=_without_mask)
    except OSError as error:
        raise InvalidInputError(f"{error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"It is not JSON: {error}.") from error
    if not isinstance(content, dict):
        raise InvalidInputError("A COCO file is one JSON object with images, categories and annotations.")
    try:
        document = pydantic.TypeAdapter(_Document).validate_python(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        raise InvalidInputError(f"It is not COCO at {place.lstrip('.')}: {first['msg']}.") from None
    _check_references(document)
    sizes = [size for annotation in document.annotations for size in annotation.bbox]
    if sizes and 0 < max(sizes) <= 1:
        raise InvalidInputError("Its boxes lie between 0 and 1, but COCO boxes are in pixels.")
    return document


def _without_mask(record: dict[str, Any]) -> dict[str, Any]:
    record.pop("segmentation", None)  # most of a large file
    return record


def _check_references(document: _Document) -> None:
    images = _unique_ids(document.images, "images")
    categories = _unique_ids(document.categories, "categories")
    for number, annotation in enumerate(document.annotations):
        if annotation.image_id not in images:
            raise InvalidInputError(f"annotations[{number}] names image {annotation.image_id}, which is not listed.")
        if annotation.category_id not in categories:
            raise InvalidInputError(
                f"annotations[{number}] names category {annotation.category_id}, which is not listed."
            )


def _unique_ids(records: Iterable[_Image | _Category], what: str) -> set[str]:
    uses = Counter(record.id for record in records)
    for id, count in uses.items():
        if count > 1:
            raise InvalidInputError(f"{count} {what} have the id {id}.")
    return set(uses)


def _store(graph: Graph, document: _Document, provenance: Provenance) -> ImportedBoxes:
    photos = _match_photos(graph, document.images)
    objects_before = len(graph.concepts.all(Kind.OBJECT))
    concepts = {category.id: _concept(graph, category.name, provenance) for category in document.categories}
    judged = {(i.photo_id, i.concept_id, str(i.box)) for i in graph.instances.select("verdict IS NOT NULL")}
    boxes = Counter[str]()
    for number, annotation in enumerate(document.annotations):
        if (photo := photos.get(annotation.image_id)) is None:
            continue
        box, concept = Box(*annotation.bbox), concepts[annotation.category_id]
        if annotation.iscrowd or not (box.width and box.height):
            boxes["skipped"] += 1
            continue
        box = _clipped(box, photo)
        if box.width <= 0 or box.height <= 0:
            raise InvalidInputError(f"The box of annotations[{number}] lies outside {photo.name}.")
        if (photo.id, concept.id, str(box)) in judged:
            boxes["known"] += 1
            continue
        graph.instances.supply(photo.id, concept.id, box, Verdict.CONFIRMED, provenance)
        judged.add((photo.id, concept.id, str(box)))
        boxes["new"] += 1
    return ImportedBoxes(
        photos=len(photos),
        unknown_photos=len(document.images) - len(photos),
        new_concepts=len(graph.concepts.all(Kind.OBJECT)) - objects_before,
        new_boxes=boxes["new"],
        known_boxes=boxes["known"],
        skipped_boxes=boxes["skipped"],
    )


def _concept(graph: Graph, name: str, provenance: Provenance) -> Concept:
    if graph.concepts.named(name, Kind.OBJECT):
        return graph.concepts.find(name, Kind.OBJECT)
    return graph.concepts.add([Term(name)], provenance)[0]


def _clipped(box: Box, photo: Photo) -> Box:
    left, top = max(box.x, 0), max(box.y, 0)
    return Box(left, top, min(box.x + box.width, photo.width) - left, min(box.y + box.height, photo.height) - top)


def _match_photos(graph: Graph, images: Sequence[_Image]) -> dict[str, Photo]:
    """The base's photo for each image that it holds, by image id."""
    index = _PhotoIndex(graph.photos.all())
    photos = {}
    for image in images:
        if photo := index.surely(image):
            photos[image.id] = photo

    # The folders in a file name may be those of another machine. That will do if nothing else claims the photo.
    claimed = {photo.id for photo in photos.values()}
    guesses: dict[int, _Image] = {}
    for image in images:
        if image.id not in photos and (photo := index.in_other_folder(image)) and photo.id not in claimed:
            if (rival := guesses.setdefault(photo.id, image)) is not image:
                raise InvalidInputError(f'Both "{rival.file_name}" and "{image.file_name}" could be {photo.name}.')
            photos[image.id] = photo

    if not photos:
        example = f', such as "{images[0].file_name}",' if images else ""
        raise InvalidInputError(f"None of its images{example} is in the base. `neil learn PHOTOS` adds them.")
    for image in images:
        if image.id in photos:
            _check_size(image, photos[image.id])
    return photos


def _check_size(image: _Image, photo: Photo) -> None:
    size = (image.width or photo.width, image.height or photo.height)
    if size != (photo.width, photo.height):
        turned = size == (photo.height, photo.width)
        hint = " Boxes must be drawn on the upright photo, after its EXIF rotation." if turned else ""
        raise InvalidInputError(
            f'It gives "{image.file_name}" {size[0]} x {size[1]} pixels, '
            f"but the photo has {photo.width} x {photo.height}.{hint}"
        )


class _PhotoIndex:
    """Finds photos by the last parts of their paths, whatever the letter case or the direction of the slashes."""

    def __init__(self, photos: Iterable[Photo]) -> None:
        self._by_digest: dict[str | None, Photo] = {}
        self._by_name: dict[tuple[str, ...], list[Photo]] = defaultdict(list)
        self._by_ending: dict[tuple[str, ...], list[Photo]] = defaultdict(list)
        for photo in photos:
            self._by_digest[photo.digest] = photo
            self._by_name[_parts(photo.name)].append(photo)
            for ending in {*_endings(photo.name), *_endings(str(photo.path or ""))}:
                self._by_ending[ending].append(photo)

    def surely(self, image: _Image) -> Photo | None:
        """The photo with the image's digest, or else its name, or else a path that ends with its name."""
        parts = _parts(image.file_name)
        return self._by_digest.get(image.sha256) or _only(self._by_name.get(parts) or self._by_ending.get(parts), image)

    def in_other_folder(self, image: _Image) -> Photo | None:
        """The photo whose name is the longest ending of the image's."""
        return _only(next(filter(None, map(self._by_name.get, _endings(image.file_name))), None), image)


def _only(photos: list[Photo] | None, image: _Image) -> Photo | None:
    if photos and len(photos) > 1:
        photos = [photo for photo in photos if photo.name == image.file_name] or photos
    if photos and len(photos) > 1:
        first, second = (photo.path or photo.name for photo in photos[:2])
        raise InvalidInputError(f'"{image.file_name}" could be {first} or {second}. Put its folder in the file_name.')
    return photos[0] if photos else None


def _parts(path: str) -> tuple[str, ...]:
    parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))


def _endings(path: str) -> list[tuple[str, ...]]:
    """The longest first."""
    parts = _parts(path)[-64:]  # deeper than any real folder, and keeps the work small
    return [parts[start:] for start in range(len(parts))]
