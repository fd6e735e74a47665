"""The appearance detectors of a whole vocabulary."""

import copy
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import grouped
from neil.learner.priors.names import Priors
from neil.learner.priors.senses import Senses
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC, VIEWS, View
from neil.learner.tuning import SEMANTIC_COSINE_GAIN
from neil.ontology import Concept, Kind, Source


class Bank:
    """The detectors of one kind of concept. A concept's column holds the score of its best sense."""

    def __init__(self, concepts: Sequence[Concept], senses: Sequence[Senses], background: Senses) -> None:
        self.ids = torch.tensor([concept.id for concept in concepts], dtype=torch.int64)
        self.columns = {concept.id: column for column, concept in enumerate(concepts)}
        self.yielding = torch.tensor([c.provenance.source is Source.NELL for c in concepts], dtype=torch.bool)
        """The concepts that came from a feed. They take no label from one that a person chose."""
        self.senses = Senses.join([background[:0], *senses])
        self._owners = torch.arange(len(senses)).repeat_interleave(torch.tensor([len(s) for s in senses]).long())

    def __len__(self) -> int:
        return len(self.ids)

    def log_odds(self, view: View, features: Features) -> Tensor:
        """(photos, boxes, concepts)."""
        return self._best_sense(self.senses.log_odds(view, features))

    def to(self, device: torch.device) -> Self:
        """A bank that scores on this device."""
        moved = copy.copy(self)
        moved.senses, moved._owners = self.senses.to(device), self._owners.to(device)
        return moved

    @cached_property
    def directions(self) -> dict[View, Tensor]:
        """Each concept's mean unit direction in each view."""
        return {
            view: normalize(torch.zeros(len(self), rows.shape[1]).index_add_(0, self._owners, rows))
            for view in VIEWS
            for rows in [self.senses.directions(view)]
        }

    def affinity(self, first_id: int, second_id: int) -> float:
        """The cosine between two concepts' region priors."""
        region = self.directions[REGION]
        return float(region[self.columns[first_id]] @ region[self.columns[second_id]])

    def marks(self) -> dict[int, int]:
        """For each concept, a number that changes when its prior does."""
        rows = self.senses.joined()
        return {
            int(self.ids[column]): zlib.crc32(rows[own].numpy().tobytes(), int(self.yielding[column]))
            for column, own in grouped(self._owners)
        }

    def _best_sense(self, scores: Tensor) -> Tensor:
        if len(self.senses) == len(self):
            return scores
        best = scores.new_full((*scores.shape[:-1], len(self)), -torch.inf)
        return best.scatter_reduce_(-1, self._owners.expand_as(scores), scores, "amax")


class Detectors:
    def __init__(self, concepts: Sequence[Concept], priors: Priors) -> None:
        self.background = priors.background()
        self.objects, self.scenes, self.attributes = (
            Bank(of_kind, priors.of(of_kind), self.background.senses)
            for of_kind in ([concept for concept in concepts if concept.kind is kind] for kind in Kind)
        )

    def to(self, device: torch.device) -> Self:
        moved = copy.copy(self)
        vars(moved).update({name: part.to(device) for name, part in vars(self).items()})
        return moved

    def marks(self) -> dict[int, int]:
        return self.objects.marks() | self.scenes.marks() | self.attributes.marks()

    def generality(self) -> dict[int, float]:
        """How near each object's detector lies to the centre of the broad words. "Animal" is nearer than "dog"."""
        region, semantic = (
            self.objects.directions[view] @ self.background.broad_words.centre(view) for view in (REGION, SEMANTIC)
        )
        nearness = region + SEMANTIC_COSINE_GAIN * semantic
        return dict(zip(self.objects.columns, nearness.tolist(), strict=True))
