"""Labels photos with what a base knows, and changes nothing in it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from neil.graph import Graph
from neil.graph.pictures import Picture
from neil.learner.files import PhotoFile
from neil.learner.knowledge import Knowledge
from neil.learner.labels import labels_of
from neil.learner.models import Models
from neil.learner.overruling import to_give
from neil.learner.reading import read_photos
from neil.learner.records import Records
from neil.learner.survey import NOT_STORED
from neil.ontology import LabelledPhoto, SkippedFile
from neil.ontology.progress import Progress

CHUNK = 1024
"""Photos that share one reading of the exemplars."""


class Encoded(NamedTuple):
    name: str
    digest: str
    width: int
    height: int
    record: Records | None
    """None if the base has it."""


def encode_files(
    graph: Graph, models: Models, files: Sequence[PhotoFile], skipped: list[SkippedFile], progress: Progress
) -> Iterator[Encoded]:
    for batch in read_photos(graph, models, files, skipped, progress):
        yield from (Encoded(photo.file.name, photo.digest, photo.width, photo.height, photo.record) for photo in batch)


def encode_picture(models: Models, picture: Picture, name: str, digest: str) -> Encoded:
    record = models.encoder.encode([models.encoder.resize(picture.image)])
    return Encoded(name, digest, picture.width, picture.height, record)


def label_photos(
    graph: Graph, known: Knowledge, photos: Iterable[Encoded], *, everything: bool
) -> Iterator[LabelledPhoto]:
    surveyor, remaining = known.surveyor(), iter(photos)
    while chunk := list(islice(remaining, CHUNK)):
        stored = [graph.photos.slot_of(photo.digest) for photo in chunk]
        slots = torch.tensor([NOT_STORED if slot is None else slot for slot in stored])
        records = [
            known.store.records(slots[row : row + 1]) if photo.record is None else photo.record
            for row, photo in enumerate(chunk)
        ]
        scores = known.score(surveyor.survey(slots, np.concatenate(records)))
        sizes = [(photo.width, photo.height) for photo in chunk]
        for photo, labels in zip(chunk, labels_of(scores, known.detectors, sizes, everything=everything), strict=True):
            in_base = graph.photos.by_digest(photo.digest)
            judged = known.verdicts.by_photo.get(in_base.id, ()) if in_base else ()
            yield LabelledPhoto(
                photo.name,
                photo.width,
                photo.height,
                tuple(to_give(labels, judged, known.detectors.attributes.columns)),
            )
