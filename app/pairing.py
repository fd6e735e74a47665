"""Which labelled photo is which file of the truth, and which concept is which of its names."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from neil.ontology import InvalidInputError, Kind, LabelledPhoto, name_key
from neil.reports import Labelling
from neil.truth import BoxTruth, SceneTruth


@dataclass(frozen=True, slots=True)
class Pairing:
    photos: dict[str, LabelledPhoto]
    """The photos to score, by the truth's file name and in its order."""
    concept_ids: dict[str, int]
    """By the truth's name, for the names that the vocabulary has."""
    missing_names: list[str]
    missing_photos: list[str]
    unlisted_photos: list[str]


def pair(labelling: Labelling, truth: BoxTruth | SceneTruth) -> Pairing:
    """Refuses if the two share no photo or no name, or if the true boxes were drawn on photos of another size."""
    photos = _pair_photos(labelling.photos, list(truth.photos))
    if not photos:
        example = f", and the photos have names such as {labelling.photos[0].name}" if labelling.photos else ""
        raise InvalidInputError(
            f"No photo can be matched with a file of the truth. It lists {next(iter(truth.photos))}{example}."
        )
    if isinstance(truth, BoxTruth):
        _check_sizes(photos, truth)
    kind = Kind.OBJECT if isinstance(truth, BoxTruth) else Kind.SCENE
    concept_ids = _pair_names(labelling, kind, truth.names)
    if not concept_ids:
        raise InvalidInputError(
            f'The vocabulary has no {kind} with any of the truth\'s names, such as "{truth.names[0]}". '
            "Add them with `neil learn --vocabulary FILE`."
        )
    paired = {id(photo) for photo in photos.values()}
    return Pairing(
        photos,
        concept_ids,
        missing_names=[name for name in truth.names if name not in concept_ids],
        missing_photos=[file for file in truth.photos if file not in photos],
        unlisted_photos=[photo.name for photo in labelling.photos if id(photo) not in paired],
    )


def _pair_photos(photos: list[LabelledPhoto], files: list[str]) -> dict[str, LabelledPhoto]:
    """By the whole path if possible, or else where one path is the end of the other, in any letter case.

    A file that could be either of two photos is paired with neither, and likewise a photo.
    """
    exact = _grouped(range(len(photos)), lambda number: [photos[number].name])
    numbers = {file: exact[file][0] for file in files if len(exact.get(file, ())) == 1}

    left = set(range(len(photos))) - set(numbers.values())
    whole = _grouped(left, lambda number: _endings(photos[number].name)[:1])
    ending = _grouped(left, lambda number: _endings(photos[number].name))
    claims = defaultdict(list)
    for file in files:
        if file not in numbers and (endings := _endings(file)):
            fitting = ending.get(endings[0]) or next(filter(None, map(whole.get, endings)), [])
            if len(fitting) == 1:
                claims[fitting[0]].append(file)
    numbers |= {claimants[0]: number for number, claimants in claims.items() if len(claimants) == 1}
    return {file: photos[numbers[file]] for file in files if file in numbers}


def _grouped(numbers: Iterable[int], keys: Callable[[int], list[str]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for number in numbers:
        for key in keys(number):
            groups[key].append(number)
    return groups


def _endings(file: str) -> list[str]:
    """`a/b.jpg` and `b.jpg`, for `A\\b.JPG`."""
    parts = PurePosixPath(unicodedata.normalize("NFKC", file).casefold().replace("\\", "/")).parts
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _check_sizes(photos: dict[str, LabelledPhoto], truth: BoxTruth) -> None:
    for file, photo in photos.items():
        width, height = truth.sizes.get(file, (photo.width, photo.height))
        if (width, height) != (photo.width, photo.height):
            raise InvalidInputError(
                f"The truth gives {file} a size of {width:g} x {height:g}, but upright it is "
                f"{photo.width} x {photo.height}. Boxes must be in pixels of the upright photo."
            )


def _pair_names(labelling: Labelling, kind: Kind, names: list[str]) -> dict[str, int]:
    """A name outranks a synonym. Data sets often write `living_room` for `living room`."""
    concepts = [concept for concept in labelling.concepts.values() if concept.kind is kind]
    ids = {name_key(synonym): concept.id for concept in concepts for synonym in concept.synonyms}
    ids |= {name_key(concept.name): concept.id for concept in concepts}
    found = {name: ids.get(name_key(name), ids.get(name_key(name.replace("_", " ")))) for name in names}
    return {name: id for name, id in found.items() if id is not None}
