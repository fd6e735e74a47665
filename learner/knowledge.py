"""Everything that scoring needs, read from the graph at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from torch import Tensor

from neil.graph import Graph
from neil.learner.arrays import pack, unpack
from neil.learner.constraints import Constraint, read_constraints, rivals
from neil.learner.detectors import Detectors
from neil.learner.exemplars import Exemplars
from neil.learner.models import Models
from neil.learner.priors import Priors
from neil.learner.scores import Scores
from neil.learner.survey import Survey, Surveyor
from neil.learner.vectors import VectorStore
from neil.learner.verdicts import Verdicts
from neil.learner.weighing import unfitted_weights
from neil.ontology import Concept

_EXEMPLARS, _WEIGHTS = "exemplars", "context weights"


@dataclass(frozen=True, slots=True)
class Knowledge:
    concepts: dict[int, Concept]
    detectors: Detectors
    constraints: Sequence[Constraint]
    exemplars: Exemplars
    weights: Tensor
    verdicts: Verdicts
    store: VectorStore

    @classmethod
    def read(cls, graph: Graph, models: Models) -> Self:
        store = models.vectors(graph)
        with graph.db.snapshot():
            concepts = graph.concepts.all()
            exemplars, weights = (graph.iterations.arrays(name) for name in (_EXEMPLARS, _WEIGHTS))
            return cls(
                {concept.id: concept for concept in concepts},
                Detectors(concepts, Priors(graph, models)),
                read_constraints(graph),
                Exemplars(**unpack(exemplars)) if exemplars else Exemplars.none(),
                unpack(weights)["weights"] if weights else unfitted_weights(),
                Verdicts(graph, store),
                store,
            )

    def store_learnt(self, graph: Graph) -> None:
        graph.iterations.set_arrays(_EXEMPLARS, pack(self.exemplars.named()))
        graph.iterations.set_arrays(_WEIGHTS, pack({"weights": self.weights}))

    def surveyor(self) -> Surveyor:
        exemplars = self.verdicts.teach(self.exemplars, self.detectors)
        return Surveyor(self.detectors, rivals(self.constraints, self.detectors.objects), exemplars, self.store)

    def score(self, seen: Survey) -> Scores:
        return Scores.of(seen, self.constraints, self.weights, self.detectors)
