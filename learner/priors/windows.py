"""The windows in which a seeded concept may lie, and the whitening that makes exemplar-LDA a dot product."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.geometry import area
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.ontology import Kind

WINDOWS = 32
"""Of a photo's boxes, the most object-like."""
SHRINKAGE = 3.0
"""Added to the covariance, in mean variances. A few seeds cannot tell its faint directions from noise."""


def read_windows(store: VectorStore, slots: Tensor, kind: Kind) -> Features:
    """An object lies in some box. A scene or an attribute has one window, the whole photo."""
    parts = []
    for batch in slots.split(256):
        seen = Features.from_records(store.records(batch))
        if kind is Kind.OBJECT:
            parts.append(boxes_of(seen, torch.arange(WINDOWS).expand(len(seen), -1)))
        else:
            largest = boxes_of(seen, area(seen.boxes[:, :WINDOWS]).argmax(1, keepdim=True))
            parts.append(replace(largest, semantic=seen.scene[:, None]))
    return Features.join(parts)


def boxes_of(seen: Features, boxes: Tensor) -> Features:
    """Only these boxes of each photo."""
    photo = torch.arange(len(seen))[:, None]
    return replace(seen, **{name: values[photo, boxes] for name, values in seen.named().items() if name != "scene"})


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
