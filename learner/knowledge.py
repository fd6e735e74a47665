"""Everything that scoring and training need, read from the graph at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.store.fingerprints import Product
from neil.learner.compute.arrays import pack, unpack
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.scoring.attributes import Levels
from neil.learner.scoring.competition import Competition
from neil.learner.scoring.constraints import Constraint, read_constraints
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictor
from neil.learner.scoring.prototypes import PrototypeIndex, Prototypes
from neil.learner.scoring.verdicts import Verdicts
from neil.learner.store.vectors import VectorStore
from neil.learner.training.context_weights import unfitted_weights
from neil.learner.training.examples import Examples
from neil.ontology import Concept, Verdict

_EXAMPLES, _PROTOTYPES, _WEIGHTS, _LEVELS = "examples", "prototypes", "context weights", "attribute levels"


@dataclass(frozen=True, slots=True)
class Knowledge:
    concepts: dict[int, Concept]
    detectors: Detectors
    """With priors alone, until `retrain` has added what is trained."""
    trained: dict[int, Tensor]
    """The coefficients, by concept."""
    trained_from: dict[str, str]
    """Their fingerprint."""
    constraints: Sequence[Constraint]
    judged_facts: list[tuple[int, Verdict | None]]
    weights: Tensor
    levels: Levels
    examples: Examples
    prototypes: Prototypes
    verdicts: Verdicts
    store: VectorStore
    slots: Tensor

    @classmethod
    def read(cls, graph: Graph, models: Models) -> Self:
        with graph.db.snapshot():
            concepts = graph.concepts.all()
            examples, prototypes, weights, levels = map(
                graph.iterations.arrays, (_EXAMPLES, _PROTOTYPES, _WEIGHTS, _LEVELS)
            )
            return cls(
                {concept.id: concept for concept in concepts},
                Detectors(concepts, Priors(graph, models)),
                {id: torch.from_numpy(coefficients) for id, coefficients in graph.detectors.all().items()},
                graph.fingerprints.get(Product.DETECTORS),
                read_constraints(graph),
                [(fact.id, fact.verdict) for fact in graph.facts.judged()],
                unpack(weights)["weights"] if weights else unfitted_weights(),
                Levels(**unpack(levels)) if levels else Levels.none(),
                Examples(**unpack(examples)) if examples else Examples.none(),
                Prototypes(**unpack(prototypes)) if prototypes else Prototypes.none(),
                Verdicts(graph),
                models.vectors(graph),
                torch.tensor(list(graph.photos.slots().values()), dtype=torch.int64),
            )

    def store_arrays(self, graph: Graph) -> None:
        graph.iterations.set_arrays(_EXAMPLES, pack(self.examples.named()))
        graph.iterations.set_arrays(_PROTOTYPES, pack(self.prototypes.named()))
        graph.iterations.set_arrays(_WEIGHTS, pack({"weights": self.weights}))
        graph.iterations.set_arrays(_LEVELS, pack(self.levels.named()))

    def predictor(self) -> Predictor:
        competition = Competition.of(self.constraints, self.detectors)
        prototypes = PrototypeIndex(self.prototypes, self.store)
        return Predictor(self.detectors, competition, self.levels.of(self.detectors), prototypes, self.store)
