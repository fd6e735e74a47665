"""Reads candidates' names with the text encoders, and remembers what they made of them."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from neil.graph import Graph
from neil.graph.store.tables.candidates import Candidates
from neil.learner.candidates.words import Words
from neil.learner.perception.models import Models
from neil.learner.perception.prompts import REGION_PROMPTS
from neil.learner.priors.names import Priors, Senses
from neil.ontology import Concept
from neil.ontology.candidates import Candidate
from neil.ontology.progress import Progress

Read = Callable[[Sequence[Candidate]], Tensor]


class Readings:
    def __init__(self, graph: Graph, models: Models, progress: Progress) -> None:
        self._stored, self._priors = Candidates(graph.db), Priors(graph, models)
        self._models, self._progress = models, progress

    def glances(self, candidates: Sequence[Candidate]) -> Words:
        """By one prompt, and in the region space alone."""

        def read(batch: Sequence[Candidate]) -> Tensor:
            return self._models.encoder.read_regions([REGION_PROMPTS[c.kind][0].format(c.name) for c in batch])

        vectors = self._remembered(candidates, "glance", read, 128, self._models.region_size)
        return Words([c.name for c in candidates], Senses(pad(vectors, (0, 1)), torch.empty(len(vectors), 0)))

    def in_full(self, candidates: Sequence[Candidate]) -> Words:
        """As they would be read if they were concepts."""

        def read(batch: Sequence[Candidate]) -> Tensor:
            senses = Senses.join(self._priors.names([Concept(0, c.kind, c.name, "", (), c.provenance) for c in batch]))
            return torch.cat([senses.region, senses.semantic], 1)

        widths = [self._models.region_size + 1, self._models.scene_size + 1]
        vectors = self._remembered(candidates, "full", read, 16, sum(widths))
        return Words([c.name for c in candidates], Senses(*vectors.split(widths, 1)))

    def _remembered(self, candidates: Sequence[Candidate], depth: str, read: Read, step: int, width: int) -> Tensor:
        """Each batch commits, so an interrupted look loses little. Names of like length need least padding."""
        vectors = self._stored.readings((candidate.id for candidate in candidates), depth)
        unread = sorted((c for c in candidates if c.id not in vectors), key=lambda candidate: len(candidate.name))
        for start in range(0, len(unread), step):
            batch = unread[start : start + step]
            fresh = {c.id: row.astype("<f2").tobytes() for c, row in zip(batch, read(batch).numpy(), strict=True)}
            self._stored.store_readings(fresh, depth)
            vectors |= fresh
            self._progress(f"Reading candidate {batch[0].kind}s ({depth})", start + len(batch), len(unread))
        joined = np.frombuffer(b"".join(vectors[candidate.id] for candidate in candidates), "<f2")
        return torch.from_numpy(joined.astype(np.float32)).view(-1, width)
