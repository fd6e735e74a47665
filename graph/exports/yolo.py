"""The base's boxes as a YOLO dataset: data.yaml, images/, labels/ and the credits of web photos."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from neil.graph.exports.copies import upright_copies
from neil.graph.exports.credits import credits_table
from neil.graph.exports.folders import write_folder
from neil.graph.exports.labels import labelled
from neil.graph.store.graph import Graph
from neil.graph.store.tables.credits import Credits
from neil.ontology import Box, Kind, Photo


def write_yolo(graph: Graph, folder: Path) -> None:
    write_folder(folder, "yolo", _files(graph))


def _files(graph: Graph) -> Iterator[tuple[str, bytes]]:
    # Objects come in the order in which they were added, so a new one takes the next class id. A retired one
    # keeps its place, so that no id shifts.
    objects = graph.concepts.all(Kind.OBJECT, retired=True)
    class_ids = {concept.id: class_id for class_id, concept in enumerate(objects)}
    names = {class_ids[concept.id]: concept.name for concept in objects}
    dataset = {"train": "images", "val": "images", "nc": len(names), "names": names}
    yield "data.yaml", yaml.safe_dump(dataset, sort_keys=False, allow_unicode=True).encode()

    credits, credited = Credits(graph.db).all(), []
    for copy in upright_copies(graph):
        lines = (
            _line(class_ids[label.concept_id], label.box, copy.photo)
            for label in labelled(graph, copy.photo, copy.name).labels
            if label.box and label.concept_id in class_ids
        )
        yield f"images/{copy.name}", copy.content
        yield f"labels/{copy.stem}.txt", "".join(lines).encode()
        if credit := credits.get(copy.photo.id):
            credited.append((f"images/{copy.name}", credit))
    if credited:
        yield "credits.csv", credits_table(credited)


def _line(class_id: int, box: Box, photo: Photo) -> str:
    """The centre and the size, as shares of the photo's sides. Trainers refuse values outside 0 to 1."""
    left, right = (min(max(x / photo.width, 0), 1) for x in (box.x, box.x + box.width))
    top, bottom = (min(max(y / photo.height, 0), 1) for y in (box.y, box.y + box.height))
    return f"{class_id} {(left + right) / 2:.7f} {(top + bottom) / 2:.7f} {right - left:.7f} {bottom - top:.7f}\n"
