"""What all the steps of a study share: the tables, and the inverters that render its trials."""

from functools import lru_cache

from neil.graph import Graph
from neil.graph.store.studies import Participants, Studies, Trials
from neil.graph.store.tables.imaginary_priors import ImaginaryPriors
from neil.learner.imagination.inverter import Inverter
from neil.ontology import Concept, InvalidInputError
from neil.ontology.concepts import tidy_name
from neil.ontology.progress import silent
from neil.ontology.studies import Study

INVERTERS_IN_MEMORY = 8


class StudyContext:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.db = graph.db
        self.studies = Studies(graph.db)
        self.participants = Participants(graph.db)
        self.trials = Trials(graph.db)
        self.priors = ImaginaryPriors(graph.db)
        self._unpacked = lru_cache(INVERTERS_IN_MEMORY)(lambda version: Inverter.unpack(self.studies.inverter(version)))

    def inverter(self, study: Study) -> Inverter:
        return self._unpacked(study.inverter)

    def concept(self, id: int) -> Concept:
        return self.graph.concepts.by_ids([id])[id]

    def check_in_use(self, concept: Concept) -> None:
        if concept in self.graph.concepts.retired():
            raise InvalidInputError(f'The object "{concept.name}" is retired. `neil vocab restore` brings it back.')

    def rebuild_detectors(self) -> None:
        """Combine each concept's priors into its detector again."""
        from neil.learner.perception.models import Models
        from neil.learner.priors.seeding import seed_concepts

        if models := Models.stored(self.graph):
            seed_concepts(self.graph, models, silent)


def check_count(count: int, what: str, most: int, least: int = 1) -> None:
    if not least <= count <= most:
        raise InvalidInputError(f"The number of {what} is from {least} to {most:,}, not {count}.")


def optional_name(name: str | None) -> str | None:
    return tidy_name(name) if name else None
