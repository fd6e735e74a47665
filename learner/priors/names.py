"""Reads and stores a base's priors, and makes those of names."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.graph import Graph
from neil.graph.store.tables.prior_shares import PRECEDENCE
from neil.learner.perception.models import Models
from neil.learner.perception.prompts import BROAD_WORDS, PLAIN_ADJECTIVES, PROMPTS
from neil.learner.priors.appearance import Background
from neil.learner.priors.senses import Senses
from neil.learner.store.views import VIEWS, View
from neil.ontology import Concept, Kind, Prior, Provenance, Source
from neil.ontology.progress import Progress, silent

_BACKGROUND = "background"
_CONCEPTS_A_STEP = 16


class Priors:
    """What the base lacks is made from names, and is written only by `store_names`."""

    def __init__(self, graph: Graph, models: Models) -> None:
        self._graph = graph
        self._models = models

    def of(self, concepts: Sequence[Concept]) -> list[Senses]:
        """Each concept's prior. Seeding has combined its sources already."""
        return self._stored_or_named(concepts, PRECEDENCE)

    def names(self, concepts: Sequence[Concept]) -> list[Senses]:
        return self._stored_or_named(concepts, [Source.NAME])

    def background(self) -> Background:
        if content := self._graph.iterations.arrays(_BACKGROUND):
            return Background(Senses.unpack(content))
        broad = self._read([(Kind.OBJECT, [word]) for word in BROAD_WORDS])
        plain = self._read([(Kind.ATTRIBUTE, [word]) for word in PLAIN_ADJECTIVES])
        return Background(Senses.join([broad, plain.mean()]))

    def store_names(self, progress: Progress = silent) -> None:
        """Give every concept the prior of its name. One that is edited meanwhile is read again."""
        graph = self._graph
        if graph.iterations.arrays(_BACKGROUND) is None:
            graph.iterations.set_arrays(_BACKGROUND, self.background().senses.pack())
        while new := self._without_names():
            for start in range(0, len(new), _CONCEPTS_A_STEP):
                step = new[start : start + _CONCEPTS_A_STEP]
                names = self._read_names(step)
                # Rounding differs with the batch, so a resumed run must meet the same batches.
                with graph.db.transaction():
                    current = graph.concepts.by_ids(concept.id for concept in step)
                    for row, concept in enumerate(step):
                        if current.get(concept.id) == concept:
                            self.store(concept, names[row : row + 1], Provenance(Source.NAME, concept.name))
                progress("Reading names", start + len(step), len(new))

    def store(self, concept: Concept, senses: Senses, provenance: Provenance) -> None:
        self._graph.concepts.set_priors(
            Prior(concept.id, self._models.spaces[view], provenance, rows.numpy().astype("<f4").tobytes())
            for view, rows in senses.rows.items()
        )

    def stored(self, concepts: Sequence[Concept], *sources: Source) -> dict[int, Senses]:
        """From the first of the sources that each concept has."""
        spaces, sizes = self._models.spaces, self._models.sizes
        priors = self._graph.concepts.priors(concept.id for concept in concepts)
        vectors = {
            (prior.concept_id, prior.space): prior.vector
            for source in reversed(sources)
            for prior in priors
            if prior.provenance.source is source
        }
        return {
            id: Senses({view: rows_of(vectors[id, spaces[view]], sizes[view]) for view in VIEWS})
            for id, space in vectors
            if space == spaces[VIEWS[0]]
        }

    def _without_names(self) -> list[Concept]:
        concepts = self._graph.concepts.all()
        stored = self.stored(concepts, Source.NAME)
        return [concept for concept in concepts if concept.id not in stored]

    def _stored_or_named(self, concepts: Sequence[Concept], sources: Sequence[Source]) -> list[Senses]:
        stored = self.stored(concepts, *sources)
        return [stored[concept.id] if concept.id in stored else self._read_names([concept]) for concept in concepts]

    def _read_names(self, concepts: Sequence[Concept]) -> Senses:
        return self._read([(concept.kind, [concept.name, *concept.synonyms]) for concept in concepts])

    def _read(self, spellings: Sequence[tuple[Kind, Sequence[str]]]) -> Senses:
        """A row for each concept: the mean over its spellings and prompts."""

        def directions(view: View) -> Tensor:
            texts = [[text.format(name) for name in names for text in PROMPTS[view][kind]] for kind, names in spellings]
            vectors = self._models.encoder.readers[view]([text for group in texts for text in group])
            return normalize(torch.stack([group.mean(0) for group in vectors.split(list(map(len, texts)))]), dim=-1)

        return Senses.along({view: directions(view) for view in VIEWS})


def rows_of(vector: bytes, size: int) -> Tensor:
    """A stored prior as rows of `Senses`, in a space of this size."""
    return torch.from_numpy(np.frombuffer(vector, "<f4").astype(np.float32)).view(-1, size + 1)
