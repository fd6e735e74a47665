"""The detectors of a whole vocabulary: each concept's prior, and what training adds to it."""

import copy
import zlib
from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import grouped
from neil.learner.priors.names import Priors
from neil.learner.priors.senses import Senses
from neil.learner.scoring.box_regression import BoxRegressor
from neil.learner.scoring.trained import Trained
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC, VIEWS, View
from neil.learner.tuning import SEMANTIC_COSINE_GAIN
from neil.ontology import Concept, Kind, Source


class Bank:
    """The detectors of one kind of concept. A concept's column holds the score of its best sense."""

    def __init__(self, concepts: Sequence[Concept], senses: Sequence[Senses], background: Senses) -> None:
        self._concepts = concepts
        self.ids = torch.tensor([concept.id for concept in concepts], dtype=torch.int64)
        self.columns = {concept.id: column for column, concept in enumerate(concepts)}
        self.from_feed = torch.tensor([c.provenance.source is Source.NELL for c in concepts], dtype=torch.bool)
        """The concepts that came from a feed. They take no label from one that a person chose."""
        self.senses = Senses.join([background[:0], *senses])
        self._size = sum(background.directions(view).shape[1] for view in VIEWS)
        self.trained = Trained.of(list(self.columns), self._size, {}, {})
        self._owners = torch.arange(len(senses)).repeat_interleave(torch.tensor([len(s) for s in senses]).long())

    def __len__(self) -> int:
        return len(self.ids)

    def log_odds(self, view: View, features: Features) -> Tensor:
        """(photos, boxes, concepts)."""
        return self._best_sense(self.senses.log_odds(view, features))

    def to(self, device: torch.device) -> Self:
        """A bank that scores on this device."""
        moved = copy.copy(self)
        moved.senses, moved.trained = self.senses.to(device), self.trained.to(device)
        moved._owners = self._owners.to(device)
        return moved

    def with_training(self, trained: Mapping[int, Tensor], taught: Mapping[int, bool]) -> Self:
        bank = copy.copy(self)
        bank.trained = Trained.of(list(self.columns), self._size, trained, taught)
        return bank

    def only(self, concepts: Container[int]) -> "Bank":
        """A bank of those of its concepts that are among these."""
        kept = [column for id, column in self.columns.items() if id in concepts]
        senses = [self.senses[self._owners == column] for column in kept]
        bank = Bank([self._concepts[column] for column in kept], senses, self.senses)
        bank.trained = self.trained[torch.tensor(kept, dtype=torch.int64)]
        return bank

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

    def checksums(self) -> dict[int, int]:
        """For each concept, a number that changes when its prior does."""
        rows = self.senses.joined()
        return {
            int(self.ids[column]): zlib.crc32(rows[own].numpy().tobytes(), int(self.from_feed[column]))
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
        self.box_regressor: BoxRegressor | None = None

    @property
    def banks(self) -> dict[Kind, Bank]:
        return {Kind.OBJECT: self.objects, Kind.SCENE: self.scenes, Kind.ATTRIBUTE: self.attributes}

    def to(self, device: torch.device) -> Self:
        moved = copy.copy(self)
        moved.background = self.background.to(device)
        moved.objects, moved.scenes, moved.attributes = (bank.to(device) for bank in self.banks.values())
        return moved

    def with_training(
        self, trained: Mapping[int, Tensor], taught: Mapping[int, bool], box_regressor: BoxRegressor | None
    ) -> Self:
        detectors = copy.copy(self)
        banks = (bank.with_training(trained, taught) for bank in self.banks.values())
        detectors.objects, detectors.scenes, detectors.attributes = banks
        detectors.box_regressor = box_regressor
        return detectors

    def checksums(self) -> dict[int, int]:
        return self.objects.checksums() | self.scenes.checksums() | self.attributes.checksums()

    def generality(self) -> dict[int, float]:
        """How near each object's detector lies to the centre of the broad words. "Animal" is nearer than "dog"."""
        region, semantic = (
            self.objects.directions[view] @ self.background.broad_words.centre(view) for view in (REGION, SEMANTIC)
        )
        nearness = region + SEMANTIC_COSINE_GAIN * semantic
        return dict(zip(self.objects.columns, nearness.tolist(), strict=True))
