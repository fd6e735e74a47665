"""Takes boxes that people have drawn, in COCO JSON, as confirmed instances."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from neil.graph.datasets.coco_reader import Coco, Image, read_coco
from neil.graph.datasets.file_names import check_size, match_files
from neil.graph.store.graph import Graph
from neil.ontology import Box, Concept, InvalidInputError, Kind, Photo, Provenance, Source, Term, Verdict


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
        document = read_coco(path)
        with graph.db.transaction():
            return _store(graph, document, Provenance(Source.IMPORT, path.name))
    except InvalidInputError as error:
        raise InvalidInputError(f"Nothing was imported from {path}. {error}") from error


def _store(graph: Graph, document: Coco, provenance: Provenance) -> ImportedBoxes:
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


def _match_photos(graph: Graph, images: Sequence[Image]) -> dict[str, Photo]:
    """The base's photo for each image that it holds, by image id. A digest outranks a name."""
    by_digest: dict[str | None, Photo] = {photo.digest: photo for photo in graph.photos.all()}
    digests = {image.sha256 for image in images}
    by_name = match_files(
        (image.file_name for image in images if image.sha256 not in by_digest),
        [photo for digest, photo in by_digest.items() if digest not in digests],
    )
    if by_name.doubts:
        raise InvalidInputError(by_name.doubts[0])
    photos = {}
    for image in images:
        if photo := by_digest.get(image.sha256) or by_name.photos.get(image.file_name):
            check_size(image.file_name, image.width, image.height, photo)
            photos[image.id] = photo
    if not photos:
        example = f', such as "{images[0].file_name}",' if images else ""
        raise InvalidInputError(f"None of its images{example} is in the base. `neil learn PHOTOS` adds them.")
    return photos
