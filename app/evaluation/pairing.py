"""Which labelled photo is which file of the truth, and which concept is which of its names."""

from dataclasses import dataclass

from neil.graph.datasets.file_names import check_size, match_files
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
    photos = match_files(truth.photos, labelling.photos).photos
    if not photos:
        example = f", and the photos have names such as {labelling.photos[0].name}" if labelling.photos else ""
        raise InvalidInputError(
            f"No photo can be matched with a file of the truth. It lists {next(iter(truth.photos))}{example}."
        )
    if isinstance(truth, BoxTruth):
        for file, (width, height) in truth.sizes.items():
            if file in photos:
                check_size(file, width, height, photos[file])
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


def _pair_names(labelling: Labelling, kind: Kind, names: list[str]) -> dict[str, int]:
    """A name outranks a synonym. Data sets often write `living_room` for `living room`."""
    concepts = [concept for concept in labelling.concepts.values() if concept.kind is kind]
    ids = {name_key(synonym): concept.id for concept in concepts for synonym in concept.synonyms}
    ids |= {name_key(concept.name): concept.id for concept in concepts}
    found = {name: ids.get(name_key(name), ids.get(name_key(name.replace("_", " ")))) for name in names}
    return {name: id for name, id in found.items() if id is not None}
