"""One look at photos with all that is known: every summand of every score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from neil.learner import attributes, scenes
from neil.learner.arrays import Columns, grouped
from neil.learner.detectors import Detectors
from neil.learner.exemplars import BOX_VIEWS, NO_SUBCATEGORY, Exemplars, Jury, Votes
from neil.learner.objects import Sightings, sight_objects
from neil.learner.records import Percepts, Records, decode, pick
from neil.learner.vectors import VectorStore
from neil.ontology.progress import Progress, silent

QUERIES = 4096
"""Boxes or photos that exemplars vote on at once."""
BATCH = 32
"""Photos whose scores for every box and concept are held at once."""
NOT_STORED = -1

VOTE_WEIGHT, VOTE_NEUTRAL = 6.0, 0.62
SCENE_VOTE_WEIGHT, SCENE_VOTE_FLOOR, SCENE_VOTE_NEUTRAL = 1.0, 0.01, 0.3
FAINT_ATTRIBUTE = -3.5


@dataclass(frozen=True, slots=True)
class Experience(Columns):
    """What exemplars add to scores. The last dimension of `vote` is as in `Exemplars.belief`."""

    vote: Tensor
    subcategory: Tensor


@dataclass(frozen=True, slots=True)
class WholePhotos(Columns):
    slot: Tensor
    scenes: Tensor
    """(photos, scenes): log-odds against no scene."""
    attributes: Tensor


@dataclass(frozen=True, slots=True)
class Traits(Columns):
    """Attributes of sightings."""

    sighting: Tensor
    column: Tensor
    score: Tensor


@dataclass(frozen=True, slots=True)
class Survey:
    photos: WholePhotos
    scene_experience: Experience
    objects: Sightings
    object_experience: Experience
    traits: Traits

    def plain_objects(self, vote_share: float = 1) -> Tensor:
        """The log-odds of each sighting, owing nothing to any fact."""
        return self.objects.look - self.objects.relief + vote_share * self.object_experience.vote[:, 0]

    def plain_scenes(self) -> Tensor:
        """The log-odds of each scene in each photo, owing nothing to any fact."""
        return scenes.settle(self.photos.scenes + self.scene_experience.vote[..., 0])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        objects, traits, photos_before, objects_before = [], [], 0, 0
        for part in parts:
            objects.append(replace(part.objects, photo=part.objects.photo + photos_before))
            traits.append(replace(part.traits, sighting=part.traits.sighting + objects_before))
            photos_before += len(part.photos)
            objects_before += len(part.objects)
        return cls(
            WholePhotos.join([part.photos for part in parts]),
            Experience.join([part.scene_experience for part in parts]),
            Sightings.join(objects),
            Experience.join([part.object_experience for part in parts]),
            Traits.join(traits),
        )


class Surveyor:
    def __init__(
        self, detectors: Detectors, rivals: Tensor, levels: attributes.Levels, exemplars: Exemplars, store: VectorStore
    ) -> None:
        self._detectors = detectors
        self._rivals = rivals
        self._levels = levels.of(detectors)
        self._exemplars = {concept: exemplars[rows] for concept, rows in grouped(exemplars.concept)}
        self._store = store

    def survey(
        self,
        slots: Tensor,
        records: Records | None = None,
        floor: float = -torch.inf,
        progress: Progress = silent,
        stage: str = "",
    ) -> Survey:
        """Look at stored photos, or at these records of photos. Sightings that look worse than `floor` are left out."""

        def vectors(field: str, photos: Tensor, boxes: Tensor | None = None) -> Tensor:
            if records is None:
                return self._store.gather(field, slots[photos], boxes)
            return decode(field, pick(records, field, photos.numpy(), boxes))

        parts = []
        for at in range(0, len(slots), BATCH):
            batch = slice(at, at + BATCH)
            percepts = Percepts.from_records(self._store.records(slots[batch]) if records is None else records[batch])
            parts.append(self._look(percepts, slots[batch], floor))
            progress(stage, at + len(percepts), len(slots))
        seen = Survey.join(parts)
        self._add_votes(seen, vectors)
        return seen

    def _look(self, percepts: Percepts, slots: Tensor, floor: float) -> Survey:
        """By priors alone."""
        objects = sight_objects(percepts, self._detectors, self._rivals, floor)
        in_boxes = attributes.judge_boxes(percepts, self._detectors, self._levels)[objects.photo, objects.box]
        sighting, column = (in_boxes > FAINT_ATTRIBUTE).nonzero(as_tuple=True)
        photos = WholePhotos(
            slots,
            scenes.judge_scenes(percepts, self._detectors),
            attributes.judge_photos(percepts, self._detectors, self._levels),
        )
        traits = Traits(sighting, column, in_boxes[sighting, column])
        return Survey(photos, _no_experience(*photos.scenes.shape), objects, _no_experience(len(objects)), traits)

    def _add_votes(self, seen: Survey, vectors: Callable[..., Tensor]) -> None:
        """Concept by concept, so that each one's exemplars are read once."""
        slots, objects = seen.photos.slot, seen.objects
        for column, sightings in grouped(objects.column):
            if jury := self._jury(int(self._detectors.objects.ids[column])):
                for rows in sightings.split(QUERIES):
                    photo, box = objects.photo[rows], objects.box[rows]
                    votes = jury.vote([vectors(view, photo, box) for view in BOX_VIEWS], slots[photo])
                    seen.object_experience.vote[rows] = object_vote(votes)
                    seen.object_experience.subcategory[rows] = votes.subcategory
        for rows in torch.arange(len(slots)).split(QUERIES):
            whole = vectors("scene", rows)
            for concept, column in self._detectors.scenes.columns.items():
                if jury := self._jury(concept):
                    votes = jury.vote([whole], slots[rows])
                    seen.scene_experience.vote[rows, column] = scene_vote(votes)
                    seen.scene_experience.subcategory[rows, column] = votes.subcategory

    def _jury(self, concept: int) -> Jury | None:
        return Jury(self._exemplars[concept], self._store) if concept in self._exemplars else None


def object_vote(votes: Votes) -> Tensor:
    return votes.trust * VOTE_WEIGHT * (votes.share.sqrt() - VOTE_NEUTRAL)


def scene_vote(votes: Votes) -> Tensor:
    return votes.trust * SCENE_VOTE_WEIGHT * ((votes.share + SCENE_VOTE_FLOOR) / SCENE_VOTE_NEUTRAL).log()


def _no_experience(*shape: int) -> Experience:
    return Experience(torch.zeros(*shape, 2), torch.full(shape, NO_SUBCATEGORY))
