"""Labels as COCO JSON, from the base or from photos outside it."""

import io
import itertools
import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TextIO

from neil.graph.exports.credits import CocoLicences
from neil.graph.exports.folders import write_folder
from neil.graph.exports.labels import labelled
from neil.graph.exports.names import relative_names
from neil.graph.files import replacing
from neil.graph.store.graph import Graph
from neil.graph.store.tables.credits import Credits
from neil.ontology import Concept, Kind, LabelledPhoto, Photo
from neil.ontology.credits import Credit

Json = dict[str, Any]
Names = Callable[[Sequence[Photo]], dict[int, str]]


class _Image(NamedTuple):
    identity: Json
    labelled: LabelledPhoto
    credit: Credit | None


def write_labelled(
    path: Path,
    photos: Iterable[LabelledPhoto],
    concepts: Mapping[int, Concept],
    credits: Mapping[str, Credit] = MappingProxyType({}),
) -> None:
    """Write the labels of photos that need not be in the base. Images are numbered from 1, and credited by name."""
    images = (_Image({"id": id}, photo, credits.get(photo.name)) for id, photo in enumerate(photos, 1))
    _write_file(path, images, concepts)


def write_coco(graph: Graph, path: Path, *, names: Names = relative_names) -> None:
    """Write the base to a file or, with upright copies of the photos, into a folder that exists."""
    concepts = {concept.id: concept for concept in graph.concepts.all()}
    if path.is_dir():
        write_folder(path, "coco", _dataset_files(graph, concepts))
    else:
        photos = list(graph.photos.all())
        file_names = names(photos)
        _write_file(path, _stored(graph, ((photo, file_names[photo.id]) for photo in photos)), concepts)


def _dataset_files(graph: Graph, concepts: Mapping[int, Concept]) -> Iterator[tuple[str, bytes]]:
    from neil.graph.exports.copies import upright_copies  # the only part that needs the photo decoders

    copied, text = [], io.StringIO()
    for copy in upright_copies(graph):
        copied.append((copy.photo, copy.name))
        yield f"images/{copy.name}", copy.content
    _write(text, _stored(graph, copied), concepts)
    yield "annotations.json", text.getvalue().encode()


def _stored(graph: Graph, named: Iterable[tuple[Photo, str]]) -> Iterator[_Image]:
    credits = Credits(graph.db).all()
    for photo, name in named:
        yield _Image({"id": photo.id, "sha256": photo.digest}, labelled(graph, photo, name), credits.get(photo.id))


def _write_file(path: Path, images: Iterable[_Image], concepts: Mapping[int, Concept]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        _write(file, images, concepts)


def _write(file: TextIO, images: Iterable[_Image], concepts: Mapping[int, Concept]) -> None:
    """One photo at a time, so that memory does not grow with the number of boxes."""
    # A category's id is its concept's, so it is stable as concepts are added.
    categories = [{"id": id, "name": c.name} for id, c in sorted(concepts.items()) if c.kind is Kind.OBJECT]
    file.write('{"info": {"description": "Labelled by NEIL"},\n')
    file.write(f'"categories": {json.dumps(categories)},\n"images": [')
    annotation_ids, licences = itertools.count(1), CocoLicences()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as annotations:
        for number, (identity, photo, credit) in enumerate(images):
            file.write(_item(identity | _image(photo, concepts) | licences.image_fields(credit), first=number == 0))
            for annotation in _annotations(photo, concepts):
                id = next(annotation_ids)
                annotations.write(_item({"id": id, "image_id": identity["id"]} | annotation, first=id == 1))
        file.write(f'\n],\n"licenses": {json.dumps(licences.table())},\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
    file.write("\n]}\n")


def _item(value: Json, *, first: bool) -> str:
    return ("\n" if first else ",\n") + json.dumps(value)


def _image(photo: LabelledPhoto, concepts: Mapping[int, Concept]) -> Json:
    def whole_photo(kind: Kind) -> dict[str, float]:
        return {
            concepts[label.concept_id].name: float(label.score)
            for label in photo.labels
            if label.box is None and concepts[label.concept_id].kind is kind
        }

    return {
        "file_name": photo.name,
        "width": photo.width,
        "height": photo.height,
        "scenes": whole_photo(Kind.SCENE),
        "attributes": whole_photo(Kind.ATTRIBUTE),
    }


def _annotations(photo: LabelledPhoto, concepts: Mapping[int, Concept]) -> Iterator[Json]:
    attributes: dict[str, dict[str, float]] = defaultdict(dict)
    for label in photo.labels:
        if label.box and concepts[label.concept_id].kind is Kind.ATTRIBUTE:
            attributes[str(label.box)][concepts[label.concept_id].name] = float(label.score)
    for label in photo.labels:
        if label.box and concepts[label.concept_id].kind is Kind.OBJECT:
            x, y, width, height = (round(float(value), 2) for value in label.box)
            yield {
                "category_id": label.concept_id,
                "bbox": [x, y, width, height],
                "area": round(width * height, 4),
                "iscrowd": 0,
                "score": float(label.score),
                "attributes": attributes[str(label.box)],
            }
