"""Everything that scoring needs, read from the graph at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.compute.arrays import pack, unpack
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.scoring.attributes import Levels
from neil.learner.scoring.competition import Competition
from neil.learner.scoring.constraints import Constraint, read_constraints
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions, Predictor
from neil.learner.scoring.scores import Scores
from neil.learner.store.vectors import VectorStore
from neil.learner.training.context_weights import unfitted_weights
from neil.learner.training.exemplars import Exemplars
from neil.learner.training.verdicts import Verdicts
from neil.ontology import Concept

_EXEMPLARS, _WEIGHTS, _LEVELS = "exemplars", "context weights", "attribute levels"


@dataclass(frozen=True, slots=True)
class Knowledge:
    concepts: dict[int, Concept]
    detectors: Detectors
    constraints: Sequence[Constraint]
    exemplars: Exemplars
    weights: Tensor
    levels: Levels
    verdicts: Verdicts
    store: VectorStore

    @classmethod
    def read(cls, graph: Graph, models: Models, *, with_facts: bool = True) -> Self:
        store = models.vectors(graph)
        with graph.db.snapshot():
            concepts = graph.concepts.all()
            exemplars, weights, levels = (graph.iterations.arrays(name) for name in (_EXEMPLARS, _WEIGHTS, _LEVELS))
            learnt = Exemplars(**unpack(exemplars)) if exemplars else Exemplars.none()
            return cls(
                {concept.id: concept for concept in concepts},
                Detectors(concepts, Priors(graph, models)),
                read_constraints(graph) if with_facts else [],
                learnt[torch.isin(learnt.concept, torch.tensor([concept.id for concept in concepts]))],
                unpack(weights)["weights"] if weights else unfitted_weights(),
                Levels(**unpack(levels)) if levels else Levels.none(),
                Verdicts(graph, store),
                store,
            )

    def store_learnt(self, graph: Graph) -> None:
        graph.iterations.set_arrays(_EXEMPLARS, pack(self.exemplars.named()))
        graph.iterations.set_arrays(_WEIGHTS, pack({"weights": self.weights}))
        graph.iterations.set_arrays(_LEVELS, pack(self.levels.named()))

    def predictor(self) -> Predictor:
        exemplars = self.verdicts.teach(self.exemplars)
        return Predictor(
            self.detectors, Competition.of(self.constraints, self.detectors.objects), self.levels, exemplars, self.store
        )

    def score(self, seen: Predictions) -> Scores:
        return Scores.of(seen, self.constraints, self.weights, self.detectors)
