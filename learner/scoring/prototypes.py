"""Gives each label the subcategory whose most typical member it resembles most."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns, best_of_each, matches
from neil.learner.store.vectors import VectorStore

NO_SUBCATEGORY = -1


@dataclass(frozen=True, slots=True)
class Prototypes(Columns):
    """The most typical member of each subcategory, in the order of the concepts."""

    concept: Tensor
    number: Tensor
    slot: Tensor
    box: Tensor

    @classmethod
    def none(cls) -> Self:
        return cls(*torch.empty(4, 0, dtype=torch.int64))


class PrototypeIndex:
    def __init__(self, prototypes: Prototypes, store: VectorStore) -> None:
        self._prototypes = prototypes
        self._vectors = store.windows(prototypes.slot, prototypes.box).joined()[:, 0]

    def subcategories(self, concepts: Tensor, vectors: Tensor) -> Tensor:
        """For each row, which has a concept and its vectors in all views."""
        rows, prototypes = matches(concepts, self._prototypes.concept)
        nearest = best_of_each(rows, torch.linalg.vecdot(vectors[rows], self._vectors[prototypes]))
        numbers = self._prototypes.number[prototypes[nearest]]
        return torch.full_like(concepts, NO_SUBCATEGORY).index_put_((rows[nearest],), numbers)
