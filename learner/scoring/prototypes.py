"""Gives each label the subcategory whose most typical member it resembles most."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns, grouped
from neil.learner.store.vectors import VectorStore

NO_SUBCATEGORY = -1


@dataclass(frozen=True, slots=True)
class Prototypes(Columns):
    """The most typical member of each subcategory."""

    concept: Tensor
    number: Tensor
    slot: Tensor
    box: Tensor

    @classmethod
    def none(cls) -> Self:
        return cls(*torch.empty(4, 0, dtype=torch.int64))


class PrototypeIndex:
    def __init__(self, prototypes: Prototypes, store: VectorStore) -> None:
        vectors = store.windows(prototypes.slot, prototypes.box).joined()[:, 0]
        self._by_concept = {id: (prototypes.number[rows], vectors[rows].T) for id, rows in grouped(prototypes.concept)}

    def subcategories(self, concepts: Tensor, vectors: Tensor) -> Tensor:
        """For each row, which has a concept and its vectors in all views."""
        found = torch.full_like(concepts, NO_SUBCATEGORY)
        for concept, rows in grouped(concepts):
            if concept in self._by_concept:
                numbers, prototypes = self._by_concept[concept]
                found[rows] = numbers[(vectors[rows] @ prototypes).argmax(1)]
        return found
