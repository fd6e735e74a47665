"""Priors: the directions that detectors start from, in both feature spaces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from neil.graph import Graph
from neil.graph.store.tables.prior_shares import PRECEDENCE
from neil.learner.compute.arrays import Columns, pack, unpack
from neil.learner.perception.models import Models
from neil.learner.perception.prompts import BROAD_WORDS, PLAIN_ADJECTIVES, REGION_PROMPTS, SCENE_PROMPTS
from neil.learner.store.records import Features
from neil.ontology import Concept, Kind, Prior, Provenance, Source
from neil.ontology.progress import Progress, silent

SEMANTIC_SCALE = 112.0
"""Turns a cosine in SigLIP's space into log-odds, as in its training."""
_BACKGROUND = "background"
_CONCEPTS_A_STEP = 16


@dataclass(frozen=True, slots=True)
class Senses(Columns):
    """Linear detectors, one a row: a direction followed by an offset, in each space."""

    region: Tensor
    semantic: Tensor

    def directions(self) -> tuple[Tensor, Tensor]:
        """The mean unit direction in each space."""
        return normalize(self.region[:, :-1].mean(0), dim=0), normalize(self.semantic[:, :-1].mean(0), dim=0)

    def towards(self, other: "Senses", share: float) -> "Senses":
        """Each sense, with this share of its log-odds taken from `other`, which has one row."""
        return Senses(self.region.lerp(other.region, share), self.semantic.lerp(other.semantic, share))

    def in_regions(self, features: Features) -> Tensor:
        """(photos, boxes, senses): log-odds by the region encoder."""
        cosines = features.region @ self.region[:, :-1].T
        return cosines.add_(features.shift[..., None]).mul_(features.scale[..., None]).add_(self.region[:, -1])

    def in_semantics(self, vectors: Tensor) -> Tensor:
        """(..., senses): log-odds by the scene encoder. Only their differences have a meaning."""
        return (vectors @ self.semantic[:, :-1].T).mul_(SEMANTIC_SCALE).add_(self.semantic[:, -1])


class Priors:
    """Reads a base's priors. What it lacks is made from names, and is written only by `store_names`."""

    def __init__(self, graph: Graph, models: Models) -> None:
        self._graph = graph
        self._models = models

    def of(self, concepts: Sequence[Concept]) -> list[Senses]:
        """Each concept's detector. Seeding has combined its priors already."""
        return self._stored_or_named(concepts, PRECEDENCE)

    def names(self, concepts: Sequence[Concept]) -> list[Senses]:
        return self._stored_or_named(concepts, [Source.NAME])

    def background(self) -> Senses:
        """A row for each broad word, and last a row for the attribute that says nothing."""
        content = self._graph.iterations.arrays(_BACKGROUND)
        if content:
            return Senses(**unpack(content))
        broad = self._read([(Kind.OBJECT, [word]) for word in BROAD_WORDS])
        plain = Senses.join(self._read([(Kind.ATTRIBUTE, [word]) for word in PLAIN_ADJECTIVES]))
        return Senses.join([*broad, Senses(plain.region.mean(0, keepdim=True), plain.semantic.mean(0, keepdim=True))])

    def store_names(self, progress: Progress = silent) -> None:
        """Give every concept the prior of its name."""
        if self._graph.iterations.arrays(_BACKGROUND) is None:
            self._graph.iterations.set_arrays(_BACKGROUND, pack(self.background().named()))
        concepts = self._graph.concepts.all()
        stored = self.stored(concepts, Source.NAME)
        new = [concept for concept in concepts if concept.id not in stored]
        for start in range(0, len(new), _CONCEPTS_A_STEP):
            step = new[start : start + _CONCEPTS_A_STEP]
            names = self._read_names(step)
            # Rounding differs with the batch, so a resumed run must meet the same batches.
            with self._graph.db.transaction():
                for concept, senses in zip(step, names, strict=True):
                    self.store(concept, senses, Provenance(Source.NAME, concept.name))
            progress("Reading names", start + len(step), len(new))

    def store(self, concept: Concept, senses: Senses, provenance: Provenance) -> None:
        self._graph.concepts.set_priors(
            Prior(concept.id, space, provenance, rows.numpy().astype("<f4").tobytes())
            for space, rows in zip(self._models.spaces, (senses.region, senses.semantic), strict=True)
        )

    def stored(self, concepts: Sequence[Concept], source: Source) -> dict[int, Senses]:
        return self._stored(concepts, [source])

    def _stored_or_named(self, concepts: Sequence[Concept], sources: Sequence[Source]) -> list[Senses]:
        stored = self._stored(concepts, sources)
        return [stored[concept.id] if concept.id in stored else self._read_names([concept])[0] for concept in concepts]

    def _stored(self, concepts: Sequence[Concept], sources: Sequence[Source]) -> dict[int, Senses]:
        """From the first of the sources that each concept has."""
        region_space, scene_space = self._models.spaces
        priors = self._graph.concepts.priors(concept.id for concept in concepts)
        vectors = {
            (prior.concept_id, prior.space): prior.vector
            for source in reversed(sources)
            for prior in priors
            if prior.provenance.source is source
        }
        return {
            id: Senses(
                rows_of(region, self._models.region_size), rows_of(vectors[id, scene_space], self._models.scene_size)
            )
            for (id, space), region in vectors.items()
            if space == region_space
        }

    def _read_names(self, concepts: Sequence[Concept]) -> list[Senses]:
        return self._read([(concept.kind, [concept.name, *concept.synonyms]) for concept in concepts])

    def _read(self, spellings: Sequence[tuple[Kind, Sequence[str]]]) -> list[Senses]:
        def directions(read: Callable[[list[str]], Tensor], prompts: dict[Kind, tuple[str, ...]]) -> Tensor:
            texts = [[prompt.format(name) for name in names for prompt in prompts[kind]] for kind, names in spellings]
            vectors = read([text for group in texts for text in group]).split([len(group) for group in texts])
            return pad(normalize(torch.stack([group.mean(0) for group in vectors]), dim=-1), (0, 1))

        encoder = self._models.encoder
        senses = Senses(
            directions(encoder.read_regions, REGION_PROMPTS), directions(encoder.read_scenes, SCENE_PROMPTS)
        )
        return [senses[row : row + 1] for row in range(len(senses))]


def rows_of(vector: bytes, size: int) -> Tensor:
    """A stored prior as rows of `Senses`, in a space of this size."""
    return torch.from_numpy(np.frombuffer(vector, "<f4").astype(np.float32)).view(-1, size + 1)
