"""The one answer to "what is out of date?".

Each product of the learner is stored with a fingerprint: a digest of each input that it was made from. It is out of
date in whichever inputs have another digest now.
"""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from neil.graph import Graph
from neil.graph.store.fingerprints import Product
from neil.ontology.facts import MIN_SUPPORT

LARGE_BASE, GROWTH = 1000, 0.1
"""A base of so many photos has little to gain from retraining until it has grown by this share."""
CANDIDATE_GROWTH = 1 / 6
"""Candidates are checked again once this share of the photos is newer than their last check."""


@dataclass(frozen=True, slots=True)
class Fingerprint:
    product: Product
    inputs: Mapping[str, str]

    @classmethod
    def of(cls, product: Product, inputs: Mapping[str, object]) -> Self:
        return cls(product, {name: digest(value) for name, value in inputs.items()})

    def changes(self, graph: Graph) -> set[str]:
        """The inputs that have changed since the product was made."""
        return changed_inputs(graph.fingerprints.get(self.product), self.inputs)

    def store(self, graph: Graph) -> None:
        """In the transaction that stores the product."""
        graph.fingerprints.set(self.product, self.inputs)


def changed_inputs(before: Mapping[str, str], now: Mapping[str, str]) -> set[str]:
    """The names of those that are new, gone or different."""
    return {name for name, _ in before.items() ^ now.items()}


def digest(*values: object) -> str:
    """Of values whose `ascii` shows them whole. A tensor's does not, so give its list or its bytes."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def has_hardly_grown(before: int, now: int) -> bool:
    return before >= max(LARGE_BASE, now / (1 + GROWTH))


def rough_size(photos: int) -> int:
    """Changes with each photo in a small base, and in a large one with each such growth."""
    steps = int(math.log(max(1, photos / LARGE_BASE), 1 + GROWTH))
    return min(photos, LARGE_BASE) + steps


def candidates_due_before(graph: Graph) -> int:
    """A candidate is out of date if its last check ended before this photo id. 0 while there are too few photos."""
    return graph.photos.nth_newest(max(MIN_SUPPORT, int(graph.photos.count_with_vectors() * CANDIDATE_GROWTH)))
