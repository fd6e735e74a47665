"""The true labels that an evaluation scores against: COCO boxes, or a CSV of scenes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from neil.graph.datasets.coco_reader import Coco, read_coco
from neil.ontology import Box, InvalidInputError, name_key
from neil.ontology.tables import Table


class TrueBox(NamedTuple):
    name: str
    box: Box
    crowd: bool = False
    """A group of objects in one box. Labels inside it are neither right nor wrong."""


@dataclass(frozen=True, slots=True)
class BoxTruth:
    names: list[str]
    """The categories. Each has been looked for in every photo."""
    photos: dict[str, list[TrueBox]]
    """By file name."""
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The width and height of the photos that the boxes were drawn on, where known."""


@dataclass(frozen=True, slots=True)
class SceneTruth:
    photos: dict[str, str]
    """Each file's scene."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.photos.values()))


def read_truth(path: Path) -> BoxTruth | SceneTruth:
    """COCO boxes from a .json file, and scenes from any other."""
    return read_box_truth(path) if path.suffix.lower() == ".json" else read_scene_truth(path)


def read_scene_truth(path: Path) -> SceneTruth:
    """A table with the columns `file` and `scene`."""
    scenes: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for row in Table(path).rows(["file", "scene"]):
        scene = spellings.setdefault(name_key(row["scene"]), row["scene"])
        if scenes.setdefault(row["file"], scene) != scene:
            raise row.refusal(f'{row["file"]} was given the scene "{scenes[row["file"]]}" before. It can have one.')
    if not scenes:
        raise InvalidInputError(f"{path} lists no photos.")
    return SceneTruth(scenes)


def read_box_truth(path: Path) -> BoxTruth:
    """A COCO detection file."""
    try:
        return _box_truth(read_coco(path))
    except InvalidInputError as error:
        raise InvalidInputError(f"Cannot score against {path}. {error}") from error


def _box_truth(coco: Coco) -> BoxTruth:
    if not coco.annotations:
        raise InvalidInputError("It holds no boxes.")
    spellings: dict[str, str] = {}
    names = {
        category.id: spellings.setdefault(name_key(category.name), category.name.strip())
        for category in coco.categories
    }
    truth = BoxTruth(list(spellings.values()), {})
    boxes: dict[str, list[TrueBox]] = {}
    for image in coco.images:
        file = image.file_name.strip()
        if file in truth.photos:
            raise InvalidInputError(f"{file} is listed twice.")
        truth.photos[file] = boxes[image.id] = []
        if image.width and image.height:
            truth.sizes[file] = image.width, image.height
    for annotation in coco.annotations:
        true = TrueBox(names[annotation.category_id], Box(*annotation.bbox), bool(annotation.iscrowd))
        boxes[annotation.image_id].append(true)
    return truth
