"""The windows in which a seeded concept may lie, and the whitening that makes exemplar-LDA a dot product."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.store.records import OBJECT_LIKE, Features
from neil.learner.store.vectors import VectorStore
from neil.ontology import Kind

SHRINKAGE = 3.0
"""Added to the covariance, in mean variances. A few seeds cannot tell its faint directions from noise."""


def read_windows(store: VectorStore, slots: Tensor, kind: Kind) -> Features:
    """An object lies in one of the most object-like boxes. A scene or an attribute has one window, the whole photo."""
    if kind is not Kind.OBJECT:
        return store.whole_photos(slots)
    batches = (Features.from_records(store.records(some)) for some in slots.split(256))
    boxes = torch.arange(OBJECT_LIKE)
    return Features.join([batch.pick(torch.arange(len(batch)), boxes.expand(len(batch), -1)) for batch in batches])


@dataclass(frozen=True, slots=True)
class Whitening:
    """The statistics of the background, which serve as every detector's negatives."""

    mean: Tensor
    matrix: Tensor

    @classmethod
    def of(cls, background: Tensor, other_photos: int) -> Self:
        """`other_photos` are no seeds. With few of them the mean is the concept itself, and is not taken away."""
        vectors = background.flatten(0, -2)
        mean = vectors.mean(0)
        variances, axes = torch.linalg.eigh((vectors - mean).T @ (vectors - mean) / len(vectors))
        return cls(
            mean * other_photos / (other_photos + 5),
            axes / (variances.clamp(min=0) + SHRINKAGE * variances.mean() + 1e-9).sqrt(),
        )

    def __call__(self, vectors: Tensor) -> Tensor:
        return normalize((vectors - self.mean) @ self.matrix, dim=-1)

    def discriminant(self, positives: Tensor) -> Tensor:
        """The LDA direction, in the vectors' own space."""
        return normalize(self.matrix @ self(positives).mean(0), dim=0)
