"""One pass over photos: the job that labels a chunk of them, and gathers what learning needs from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from neil.graph.store.tables.drafts import LabelRow, as_row
from neil.learner.knowledge import Knowledge
from neil.learner.mining.observations import Observations
from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.labels import labels_of
from neil.learner.scoring.predictions import Predictor
from neil.learner.scoring.scores import Scores
from neil.learner.scoring.verdicts import Verdicts
from neil.learner.training.context_weights import moments_of
from neil.learner.training.examples import Examples, Quota, gather_examples

CHUNK = 1024
"""The most photos whose records and scores one worker holds."""
CHUNKS_AT_ONCE = 4
"""On one machine. Further cores join in the arithmetic, so memory does not grow with them."""
SMALLEST_CHUNK = 128
FLOOR = -5.0
"""A detection that scores under this can become neither a label nor a useful negative."""


class Chunk(NamedTuple):
    slots: list[int]
    photo_ids: list[int]
    sizes: list[tuple[int, int]]


class Report(NamedTuple):
    labels: list[LabelRow]
    observations: Observations
    examples: Examples
    moments: Tensor


@dataclass(frozen=True, slots=True)
class Pass:
    """The merged reports on some photos."""

    slots: Tensor
    observations: Observations
    examples: Examples
    moments: Tensor


@dataclass(frozen=True, slots=True)
class Scorer:
    predictor: Predictor
    constraints: Sequence[Constraint]
    weights: Tensor
    verdicts: Verdicts
    quota: Quota
    labelling: bool

    @classmethod
    def of(cls, known: Knowledge, *, labelling: bool) -> Self:
        quota = Quota.of(len(known.slots), known.detectors)
        return cls(known.predictor(), known.constraints, known.weights, known.verdicts, quota, labelling)

    def __call__(self, chunk: Chunk) -> Report:
        detectors, predictions = (
            self.predictor.detectors,
            self.predictor.predict(torch.tensor(chunk.slots), floor=FLOOR),
        )
        scores = Scores.of(predictions, self.constraints, self.weights, detectors)
        labels = zip(chunk.photo_ids, labels_of(scores, detectors, chunk.sizes), strict=True) if self.labelling else ()
        return Report(
            [as_row(photo_id, label) for photo_id, found in labels for label in found],
            Observations.of(predictions, detectors, self.verdicts),
            gather_examples(scores, detectors, self.verdicts).chosen(self.quota),
            moments_of(scores),
        )


def in_chunks(rows: Tensor) -> list[Tensor]:
    """Of equal size, so that workers finish together, and the same on any machine, so that results are too."""
    count = -(-len(rows) // (CHUNK * CHUNKS_AT_ONCE)) * CHUNKS_AT_ONCE
    return list(rows.tensor_split(min(count, -(-len(rows) // SMALLEST_CHUNK)))) if len(rows) else []
