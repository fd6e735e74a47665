"""Makes priors from seed photos, for concepts whose names are not enough."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.compute.arrays import spread
from neil.learner.perception.models import Models
from neil.learner.priors.discovery import MOST_SEEDS, agreed_windows, grow, senses
from neil.learner.priors.names import Priors
from neil.learner.priors.seed_training import SenseTrainer
from neil.learner.priors.senses import Senses
from neil.learner.priors.windows import Whitening, read_windows
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC
from neil.ontology import Concept, Kind

COLLECTION = 3000
"""Photos in which senses look for more of their kind."""
BACKGROUND = 400
OBJECT_LIKE, NAME_LIKE = 0.3, 1.0
"""How much a window gains by being a whole object, and by answering to a name that means something."""
NAME_SHARE = 0.5
"""What a name that finds its concept keeps in each sense."""


class Seeded(NamedTuple):
    concept: Concept
    name: Senses
    known_by_name: bool
    """Whether the name alone sees the concept in its examples."""
    windows: list[Features]
    """Those of each sense."""

    @property
    def examples(self) -> int:
        return sum(map(len, self.windows))

    @property
    def name_share(self) -> float:
        """The name's mean weight in the senses that are trained."""
        senses = len(self.windows)
        return (NAME_SHARE * senses + 1) / (senses + 1) if self.known_by_name else 0


class Seeder:
    """Seeds the concepts of one kind."""

    def __init__(self, graph: Graph, models: Models, kind: Kind, slots: Tensor, most_seeds: int) -> None:
        self._kind, self._store = kind, models.vectors(graph)
        self._slots = slots[spread(len(slots), COLLECTION)]
        self.collection = read_windows(self._store, self._slots, kind)
        self._background = spread(len(self._slots), BACKGROUND)
        negatives = self.collection[self._background] if kind is Kind.OBJECT else self.collection
        whitenings = {view: Whitening.of(rows, len(slots) - most_seeds) for view, rows in negatives.vectors.items()}
        self.trainer = SenseTrainer(kind, negatives, whitenings, Priors(graph, models).background())
        self._whitened = self.whiten(self.collection)

    def find(self, concept: Concept, name: Senses, photos: Tensor) -> Seeded:
        """A concept's windows in its seed photos."""
        if not len(photos):
            return Seeded(concept, name, False, [])
        seeds = read_windows(self._store, photos[spread(len(photos), MOST_SEEDS)], self._kind)
        recognition = self.trainer.recognition(name, seeds)
        known_by_name = bool(recognition.amax(1).median() > 0)
        hint = OBJECT_LIKE * self.trainer.background.objectness(seeds) + NAME_LIKE * known_by_name * recognition
        others = self._background[~torch.isin(self._slots[self._background], photos)]
        found = seeds.pick(*agreed_windows(self.whiten(seeds), self._whitened[others], hint))
        return Seeded(concept, name, known_by_name, [found[rows] for rows in senses(self.whiten(found)[:, 0])])

    def train(self, seeded: list[Seeded]) -> Iterator[tuple[Concept, Senses, int]]:
        """Each concept's prior, and the number of examples behind it."""
        if not seeded:
            return
        seeds = [self.whiten(own)[:, 0] for found in seeded for own in found.windows]
        # With many windows to choose from, a second round lets an object wander to its neighbours.
        grown = iter(grow(seeds, self._whitened, rounds=1 if self._kind is Kind.OBJECT else 3))
        for found in seeded:
            rows = [
                self.trainer.train(Features.join([own, self.collection.pick(photo, window)]))
                for own, (photo, window) in zip(found.windows, grown, strict=False)
            ]
            if found.known_by_name:
                rows = [*(row.towards(found.name, NAME_SHARE) for row in rows), found.name]
            yield found.concept, Senses.join(rows), found.examples

    def whiten(self, windows: Features) -> Tensor:
        """In the view that suits this kind best."""
        view = REGION if self._kind is Kind.OBJECT else SEMANTIC
        return self.trainer.whitenings[view](windows.vectors[view])
