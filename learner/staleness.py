"""Which photos' labels are out of date, so that a few new photos or concepts cost far less than a pass over all."""

import zlib
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.scoring import scenes
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.knowledge import Knowledge
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.learner.training.exemplars import Exemplars
from neil.ontology import Kind

NOTICED = -2.0
"""A new concept that looks less likely than this everywhere in a photo neither labels it nor takes a label."""
_PHOTOS_AT_ONCE = 16

Purpose = Literal["labelled", "retrained"]


@dataclass(frozen=True, slots=True)
class Basis:
    """What scores rest on, as marks that change when the things do. The base keeps one for each purpose."""

    detectors: dict[str, int]
    """By the concept's id."""
    verdicts: int
    exemplars: int
    photos: int
    """How many the base held."""

    @classmethod
    def of(cls, graph: Graph, known: Knowledge, photos: int) -> Self:
        judged = [(i.id, i.concept_id, i.verdict) for found in known.verdicts.by_photo.values() for i in found]
        facts = [(fact.id, fact.verdict) for fact in graph.facts.select("verdict IS NOT NULL")]
        detectors = {str(id): mark for id, mark in known.detectors.marks().items()}
        return cls(detectors, zlib.crc32(ascii([judged, facts]).encode()), 0, photos).with_exemplars(known.exemplars)

    def with_exemplars(self, exemplars: Exemplars) -> Self:
        return replace(self, exemplars=zlib.crc32(exemplars.belief.numpy().tobytes()))

    @classmethod
    def stored(cls, graph: Graph, purpose: Purpose) -> Self | None:
        setting = graph.db.setting(purpose)
        return cls(**setting) if setting else None

    def store(self, graph: Graph, purpose: Purpose) -> None:
        graph.db.set_setting(purpose, asdict(self))

    def additions(self, now: Self) -> set[int] | None:
        """The concepts that have been added since, or None if more than concepts and photos have changed."""
        same = (self.verdicts, self.exemplars) == (now.verdicts, now.exemplars)
        if not (same and self.detectors.items() <= now.detectors.items()):
            return None
        return {int(id) for id in now.detectors.keys() - self.detectors.keys()}


@dataclass(frozen=True, slots=True)
class Screen:
    """The job that tells in which photos some new objects and scenes may show. Appearance bounds a score from above."""

    detectors: Detectors
    store: VectorStore

    def __call__(self, slots: list[int]) -> list[bool]:
        batches = torch.tensor(slots).split(_PHOTOS_AT_ONCE)
        return torch.cat([self._shows(Features.from_records(self.store.records(some))) for some in batches]).tolist()

    def _shows(self, features: Features) -> Tensor:
        in_boxes = self.detectors.background.appearance(Kind.OBJECT, self.detectors.objects, features)
        return (torch.cat([in_boxes.flatten(1), scenes.score_scenes(features, self.detectors)], 1) > NOTICED).any(1)
