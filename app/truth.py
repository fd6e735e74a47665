"""The true labels that an evaluation scores against: COCO boxes, or a CSV of scenes."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from neil.ontology import Box, InvalidInputError, name_key
from neil.ontology.tables import Table

MAX_COCO_BYTES = 1_000_000_000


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
    coco = _read_coco(path)
    names: dict[object, str] = {}
    spellings: dict[str, str] = {}
    for number, category in enumerate(coco["categories"]):
        with _blaming(path, f"categories[{number}]"):
            name = _text(category, "name")
            names[_new_id(category, names)] = spellings.setdefault(name_key(name), name)

    truth = BoxTruth(list(spellings.values()), {})
    files: dict[object, str] = {}
    for number, image in enumerate(coco["images"]):
        with _blaming(path, f"images[{number}]"):
            file = files[_new_id(image, files)] = _text(image, "file_name")
            if file in truth.photos:
                raise ValueError(f"{file} is listed twice")
            truth.photos[file] = []
            if image.get("width") and image.get("height"):
                truth.sizes[file] = float(image["width"]), float(image["height"])

    for number, annotation in enumerate(coco["annotations"]):
        with _blaming(path, f"annotations[{number}]"):
            name, crowd = _referred(annotation, "category_id", names), bool(int(annotation.get("iscrowd") or 0))
            truth.photos[_referred(annotation, "image_id", files)].append(TrueBox(name, _box(annotation), crowd))
    if not coco["annotations"]:
        raise InvalidInputError(f"{path} holds no boxes.")
    return truth


def _read_coco(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_COCO_BYTES:
            raise InvalidInputError(f"{path} is larger than {MAX_COCO_BYTES // 10**9} GB, the limit for a COCO file.")
        coco = json.loads(path.read_bytes())
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path} cannot be read as JSON: {error}.") from error
    for key in ("images", "categories", "annotations"):
        if not isinstance(coco, dict) or not isinstance(coco.get(key), list):
            raise InvalidInputError(f'{path} is not a COCO file: it has no list of "{key}".')
    return coco


@contextmanager
def _blaming(path: Path, entry: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InvalidInputError(f'{path}, {entry}: "{error.args[0]}" is missing.') from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(f"{path}, {entry}: {error}.") from error


def _text(entry: Any, key: str) -> str:
    text = entry[key]
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f'"{key}" must be some text, not {text!r}')
    return text.strip()


def _new_id(entry: Any, taken: dict[object, str]) -> object:
    if entry["id"] in taken:
        raise ValueError(f"the id {entry['id']!r} is used twice")
    return entry["id"]


def _referred(annotation: Any, key: str, known: dict[object, str]) -> str:
    if annotation[key] not in known:
        raise ValueError(f"no {key.removesuffix('_id')} has the id {annotation[key]!r}")
    return known[annotation[key]]


def _box(annotation: Any) -> Box:
    bbox = annotation["bbox"]
    if isinstance(bbox, list) and len(bbox) == len(Box._fields):
        box = Box(*map(float, bbox))
        if all(map(math.isfinite, box)) and box.width >= 0 and box.height >= 0:
            return box
    raise ValueError(f'"bbox" must be [x, y, width, height], not {bbox!r}')
