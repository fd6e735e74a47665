"""Reads and checks a COCO detection file, for an import or an evaluation."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field, FiniteFloat

from neil.ontology import InvalidInputError

MAX_BYTES = 1 << 30
"""Twice the size of COCO's own training annotations."""


def _id_text(id: object) -> str:
    """Tools write an id as 7, 7.0 or "7", and some mix them."""
    return str(int(id) if isinstance(id, float) and id.is_integer() else id)


_Id = Annotated[str, BeforeValidator(_id_text)]
_Name = Annotated[str, Field(pattern=r"\S")]
_Length = Annotated[FiniteFloat, Field(ge=0)]

_NAME_RULE = "must be some text, and a name cannot be empty"
_RULES = {
    "name": _NAME_RULE,
    "file_name": _NAME_RULE,
    "bbox": "must be [x, y, width, height] in finite numbers, with no negative size",
}


@dataclass(frozen=True, slots=True)
class Image:
    id: _Id
    file_name: _Name
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None
    sha256: str | None = None


@dataclass(frozen=True, slots=True)
class Category:
    id: _Id
    name: _Name


@dataclass(frozen=True, slots=True)
class Annotation:
    image_id: _Id
    category_id: _Id
    bbox: tuple[FiniteFloat, FiniteFloat, _Length, _Length]
    iscrowd: bool | None = False


@dataclass(frozen=True, slots=True)
class Coco:
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation]


def read_coco(path: Path) -> Coco:
    """Ids are unique, and each annotation's are listed. A refusal calls the file "it", so the caller names it."""
    content = _read_json(path)
    if not isinstance(content, dict):
        raise InvalidInputError(
            'It has no list of "images". A COCO file is one JSON object with images, categories and annotations.'
        )
    try:
        coco = pydantic.TypeAdapter(Coco).validate_python(content)
    except pydantic.ValidationError as error:
        raise _first_fault(error) from None
    _check_references(coco)
    if 0 < max((max(annotation.bbox) for annotation in coco.annotations), default=0) <= 1:
        raise InvalidInputError("Its boxes lie between 0 and 1, but COCO boxes are in pixels.")
    return coco


def _read_json(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InvalidInputError(f"It is larger than {MAX_BYTES >> 30} GiB, the limit for a COCO file.")
        return json.loads(path.read_bytes(), object_hook=_without_mask)
    except OSError as error:
        raise InvalidInputError(f"{error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"It cannot be read as JSON: {error}.") from error


def _without_mask(record: dict[str, Any]) -> dict[str, Any]:
    record.pop("segmentation", None)  # most of a large file
    return record


def _check_references(coco: Coco) -> None:
    images, categories = _unique_ids(coco.images, "images"), _unique_ids(coco.categories, "categories")
    for number, annotation in enumerate(coco.annotations):
        if annotation.image_id not in images:
            raise _fault(f"annotations[{number}]", f"no image has the id {annotation.image_id}")
        if annotation.category_id not in categories:
            raise _fault(f"annotations[{number}]", f"no category has the id {annotation.category_id}")


def _unique_ids(records: Iterable[Image | Category], section: str) -> set[str]:
    ids: set[str] = set()
    for number, record in enumerate(records):
        if record.id in ids:
            raise _fault(f"{section}[{number}]", f"the id {record.id} is used twice")
        ids.add(record.id)
    return ids


def _first_fault(error: pydantic.ValidationError) -> InvalidInputError:
    first = error.errors()[0]
    steps = first["loc"]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    key = [step for step in steps if isinstance(step, str)][-1]
    if first["type"] == "missing" and key == steps[-1]:
        return _fault(place, f'"{key}" is missing')
    return _fault(place, f'"{key}" {_RULES[key]}' if key in _RULES else first["msg"])


def _fault(place: str, reason: str) -> InvalidInputError:
    return InvalidInputError(f"It is not COCO at {place}: {reason}.")
