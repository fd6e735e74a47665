"""Labels photos with what a base knows, and changes nothing in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from neil.graph import Graph
from neil.graph.images.decoding import Picture
from neil.learner.ingest.files import PhotoFile
from neil.learner.ingest.reading import read_photos
from neil.learner.knowledge import Knowledge
from neil.learner.passes import FLOOR
from neil.learner.perception.models import Models
from neil.learner.retraining import retrain
from neil.learner.scoring.labels import labels_of
from neil.learner.scoring.overruling import to_give
from neil.learner.scoring.predictions import NOT_STORED
from neil.learner.scoring.scores import Scores
from neil.learner.store.records import Records
from neil.ontology import Label, LabelledPhoto, SkippedFile
from neil.ontology.progress import Progress

CHUNK = 256
"""Photos that are scored together."""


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


class Labeller:
    """All that a base knew at one revision. Threads may share it."""

    def __init__(self, graph: Graph, with_facts: bool) -> None:
        # Verdicts that are newer than the last iteration count at once.
        known = retrain(Knowledge.read(graph, Models.required(graph))).known
        self._graph, self.known = graph, known if with_facts else replace(known, constraints=[])
        self._predictor = self.known.predictor()

    @staticmethod
    def of(graph: Graph, *, with_facts: bool = True) -> "Labeller":
        """The last one made, unless the base has changed: a server reads its detectors once."""
        return _at_revision(graph, graph.db.revision, with_facts)

    def label(self, photos: Iterable[Encoded], *, everything: bool) -> Iterator[LabelledPhoto]:
        known, remaining = self.known, iter(photos)
        while chunk := list(islice(remaining, CHUNK)):
            stored = [self._graph.photos.slot_of(photo.digest) for photo in chunk]
            slots = torch.tensor([NOT_STORED if slot is None else slot for slot in stored])
            records = [
                known.store.records(slots[row : row + 1]) if photo.record is None else photo.record
                for row, photo in enumerate(chunk)
            ]
            predictions = self._predictor.predict(slots, np.concatenate(records), -torch.inf if everything else FLOOR)
            sizes = [(photo.width, photo.height) for photo in chunk]
            scores = Scores.of(predictions, known.constraints, known.weights, known.detectors)
            found = labels_of(scores, known.detectors, sizes, everything=everything)
            yield from map(self._with_verdicts, chunk, found)

    def _with_verdicts(self, photo: Encoded, labels: Sequence[Label]) -> LabelledPhoto:
        in_base = self._graph.photos.by_digest(photo.digest)
        judged = self.known.verdicts.by_photo.get(in_base.id, ()) if in_base else ()
        complete = self.known.verdicts.complete_by_photo.get(in_base.id, ()) if in_base else ()
        given = to_give(labels, judged, self.known.detectors.attributes.columns, complete)
        return LabelledPhoto(photo.name, photo.width, photo.height, tuple(given))


@lru_cache(maxsize=1)
def _at_revision(graph: Graph, revision: int, with_facts: bool) -> Labeller:
    return Labeller(graph, with_facts)
