"""The text encoders' vectors of candidates' names, which are stored so that each is read once."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.store.tables.candidates import Candidates
from neil.learner.candidates.words import Words
from neil.learner.perception.models import Models
from neil.learner.perception.prompts import PROMPTS
from neil.learner.priors.names import Priors
from neil.learner.priors.senses import Senses
from neil.learner.store.views import REGION, VIEWS
from neil.ontology import Concept
from neil.ontology.candidates import Candidate
from neil.ontology.progress import Progress

Read = Callable[[Sequence[Candidate]], Tensor]


class Embeddings:
    def __init__(self, graph: Graph, models: Models, progress: Progress) -> None:
        self._stored, self._priors = Candidates(graph.db), Priors(graph, models)
        self._models, self._progress = models, progress

    def quick(self, candidates: Sequence[Candidate]) -> Words:
        """By one prompt, and in the region view alone."""

        def read(batch: Sequence[Candidate]) -> Tensor:
            return self._models.encoder.readers[REGION]([PROMPTS[REGION][c.kind][0].format(c.name) for c in batch])

        vectors = self._cached(candidates, "glance", read, 128, self._models.sizes[REGION])
        return Words([c.name for c in candidates], Senses.along({REGION: vectors}))

    def full(self, candidates: Sequence[Candidate]) -> Words:
        """As they would be read if they were concepts."""

        def read(batch: Sequence[Candidate]) -> Tensor:
            concepts = [Concept(0, c.kind, c.name, "", (), c.provenance) for c in batch]
            return Senses.join(self._priors.names(concepts)).joined()

        widths = [self._models.sizes[view] + 1 for view in VIEWS]
        vectors = self._cached(candidates, "full", read, 16, sum(widths)).split(widths, 1)
        return Words([c.name for c in candidates], Senses(dict(zip(VIEWS, vectors, strict=True))))

    def _cached(self, candidates: Sequence[Candidate], depth: str, read: Read, step: int, width: int) -> Tensor:
        """Each batch commits, so an interrupted run loses little. Names of like length need least padding."""
        vectors = self._stored.readings((candidate.id for candidate in candidates), depth)
        unread = sorted((c for c in candidates if c.id not in vectors), key=lambda candidate: len(candidate.name))
        for start in range(0, len(unread), step):
            batch = unread[start : start + step]
            fresh = {c.id: row.astype("<f2").tobytes() for c, row in zip(batch, read(batch).numpy(), strict=True)}
            self._stored.store_readings(fresh, depth)
            vectors |= fresh
            self._progress(f"Reading candidate {batch[0].kind}s", start + len(batch), len(unread))
        joined = np.frombuffer(b"".join(vectors[candidate.id] for candidate in candidates), "<f2")
        return torch.from_numpy(joined.astype(np.float32)).view(-1, width)
