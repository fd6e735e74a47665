"""Takes boxes that people have drawn, in COCO JSON, as confirmed instances."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from neil.graph.datasets.box_update import BoxUpdate
from neil.graph.datasets.coco_reader import Coco, Image, read_coco
from neil.graph.datasets.file_names import check_size, match_files
from neil.graph.store.graph import Graph
from neil.ontology import Box, Concept, InvalidInputError, Kind, Photo, Provenance, Source, Term
from neil.ontology.instances import clipped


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
    complete_photos: int
    """Those of `photos` that are now complete for some of the file's categories."""
    removed_boxes: int
    """Boxes of earlier imports that the file has moved or dropped."""
    removed_labels: int
    """The learner's unjudged labels that the boxes replaced, or that complete photos ruled out."""


def import_boxes(graph: Graph, path: Path, partial: bool = False) -> ImportedBoxes:
    """Confirm the file's boxes on the photos that the base holds. All or nothing, and safe to repeat.

    Those photos become complete for the file's categories, unless `partial` says that boxes may be missing.
    """
    try:
        document = read_coco(path)
        with graph.db.transaction():
            return _store(graph, document, Provenance(Source.IMPORT, path.name), partial)
    except InvalidInputError as error:
        raise InvalidInputError(f"Nothing was imported from {path}. {error}") from error


def _store(graph: Graph, document: Coco, provenance: Provenance, partial: bool) -> ImportedBoxes:
    photos = _match_photos(graph, document.images)
    objects_before = len(graph.concepts.all(Kind.OBJECT))
    concepts = {category.id: _concept(graph, category.name, provenance) for category in document.categories}
    boxes, skipped = _sort_boxes(document, photos, concepts)
    concept_ids, update = {concept.id for concept in concepts.values()}, BoxUpdate(graph, provenance)
    for photo_id in dict.fromkeys(photo.id for photo in photos.values()):
        incomplete = concept_ids if partial else set(skipped[photo_id])
        update.apply(photo_id, boxes[photo_id], complete=concept_ids - incomplete, partial=incomplete)
    return ImportedBoxes(
        photos=len(photos),
        unknown_photos=len(document.images) - len(photos),
        new_concepts=len(graph.concepts.all(Kind.OBJECT)) - objects_before,
        new_boxes=update.new_boxes,
        known_boxes=update.known_boxes,
        skipped_boxes=sum(map(len, skipped.values())),
        complete_photos=update.complete_photos,
        removed_boxes=update.removed_boxes,
        removed_labels=update.removed_labels,
    )


def _concept(graph: Graph, name: str, provenance: Provenance) -> Concept:
    if graph.concepts.named(name, Kind.OBJECT):
        return graph.concepts.find(name, Kind.OBJECT)
    return graph.concepts.add([Term(name)], provenance)[0]


def _sort_boxes(
    document: Coco, photos: Mapping[str, Photo], concepts: Mapping[str, Concept]
) -> tuple[defaultdict[int, dict[int, list[Box]]], defaultdict[int, list[int]]]:
    """By photo id: its boxes by concept id, and the concept id of each box that is skipped."""
    boxes, skipped = defaultdict[int, dict[int, list[Box]]](dict), defaultdict[int, list[int]](list)
    for number, annotation in enumerate(document.annotations):
        if (photo := photos.get(annotation.image_id)) is None:
            continue
        drawn, concept = Box(*annotation.bbox), concepts[annotation.category_id]
        if annotation.iscrowd or not drawn.has_area:
            skipped[photo.id].append(concept.id)
        elif box := clipped(drawn, photo):
            boxes[photo.id].setdefault(concept.id, []).append(box)
        else:
            raise InvalidInputError(f"The box of annotations[{number}] lies outside {photo.name}.")
    return boxes, skipped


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
