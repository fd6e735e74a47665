"""The appearance detectors of a whole vocabulary."""

from collections.abc import Sequence

import torch
from torch import Tensor

from neil.learner.priors import Priors, Senses
from neil.learner.records import Percepts
from neil.ontology import Concept, Kind


class Bank:
    """The detectors of one kind of concept. A concept's column holds the score of its best sense."""

    def __init__(self, concepts: Sequence[Concept], senses: Sequence[Senses], background: Senses) -> None:
        self.ids = torch.tensor([concept.id for concept in concepts], dtype=torch.int64)
        self.columns = {concept.id: column for column, concept in enumerate(concepts)}
        self.senses = Senses.join([background[:0], *senses])
        self._owners = torch.arange(len(senses)).repeat_interleave(torch.tensor([len(s) for s in senses]).long())

    def __len__(self) -> int:
        return len(self.ids)

    def in_regions(self, percepts: Percepts) -> Tensor:
        return self._best_sense(self.senses.in_regions(percepts))

    def in_semantics(self, vectors: Tensor) -> Tensor:
        return self._best_sense(self.senses.in_semantics(vectors))

    def directions(self, concept_id: int) -> tuple[Tensor, Tensor]:
        """The concept's mean unit direction in each space."""
        senses = self.senses[self._owners == self.columns[concept_id]]
        return senses.directions()

    def affinity(self, first_id: int, second_id: int) -> float:
        """The cosine between two concepts' region detectors."""
        return float(self.directions(first_id)[0] @ self.directions(second_id)[0])

    def _best_sense(self, scores: Tensor) -> Tensor:
        if len(self.senses) == len(self):
            return scores
        best = scores.new_full((*scores.shape[:-1], len(self)), -torch.inf)
        return best.scatter_reduce_(-1, self._owners.expand_as(scores), scores, "amax")


class Detectors:
    def __init__(self, concepts: Sequence[Concept], priors: Priors) -> None:
        background = priors.background()
        self.anything, self.no_attribute = background[:-1], background[-1:]
        self.objects, self.scenes, self.attributes = (
            Bank(of_kind, priors.of(of_kind), background)
            for of_kind in ([concept for concept in concepts if concept.kind is kind] for kind in Kind)
        )

    def generality(self) -> dict[int, float]:
        """How near each object's detector lies to the centre of the broad words. "Animal" is nearer than "dog"."""
        region_centre, semantic_centre = self.anything.directions()
        directions = {id: self.objects.directions(id) for id in self.objects.columns}
        # The scene encoder's cosines spread about a third as widely.
        return {id: float(r @ region_centre + 3 * s @ semantic_centre) for id, (r, s) in directions.items()}
