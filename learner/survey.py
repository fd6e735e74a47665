"""One look at photos with all that is known: every summand of every score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from neil.learner import attributes, scenes
from neil.learner.arrays import Columns, grouped
from neil.learner.detectors import Detectors
from neil.learner.exemplars import NO_SUBCATEGORY, Exemplars, Votes, vote
from neil.learner.objects import Sightings, sight_objects
from neil.learner.records import Percepts
from neil.learner.vectors import VectorStore

CHUNK = 256
"""Photos that share one reading of the exemplars."""
BATCH = 32
"""Photos whose scores for every box and concept are held at once."""
NOT_STORED = -1

VOTE_WEIGHT, VOTE_NEUTRAL = 4.0, 0.3
SCENE_VOTE_WEIGHT, SCENE_VOTE_FLOOR, SCENE_VOTE_NEUTRAL = 1.0, 0.01, 0.3
FAINT_ATTRIBUTE = -2.0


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

    @property
    def plain_objects(self) -> Tensor:
        """The log-odds of each sighting, owing nothing to context."""
        return self.objects.look + self.object_experience.vote[:, 0]

    @property
    def plain_scenes(self) -> Tensor:
        """The log-odds of each scene in each photo, owing nothing to context."""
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
    def __init__(self, detectors: Detectors, rivals: Tensor, exemplars: Exemplars, store: VectorStore) -> None:
        self._detectors = detectors
        self._rivals = rivals
        self._exemplars = {concept: exemplars[rows] for concept, rows in grouped(exemplars.concept)}
        self._store = store

    def survey(self, percepts: Percepts, slots: Tensor, floor: float = -torch.inf) -> Survey:
        """Look at up to `CHUNK` photos. Sightings whose looks score under `floor` are left out."""
        seen = Survey.join(
            [self._look(percepts[at : at + BATCH], slots[at : at + BATCH], floor) for at in range(0, len(slots), BATCH)]
        )
        objects = seen.objects
        for column, rows in grouped(objects.column):
            photo, box = objects.photo[rows], objects.box[rows]
            views = (view[photo, box] for view in (percepts.region, percepts.semantic))
            if votes := self._vote(int(self._detectors.objects.ids[column]), views, slots[photo]):
                seen.object_experience.vote[rows] = object_vote(votes)
                seen.object_experience.subcategory[rows] = votes.subcategory
        for concept, column in self._detectors.scenes.columns.items():
            if votes := self._vote(concept, [percepts.scene], slots):
                seen.scene_experience.vote[:, column] = scene_vote(votes)
                seen.scene_experience.subcategory[:, column] = votes.subcategory
        return seen

    def _look(self, percepts: Percepts, slots: Tensor, floor: float) -> Survey:
        """By priors alone."""
        objects = sight_objects(percepts, self._detectors, self._rivals)
        objects = objects[objects.look > floor]
        in_boxes = attributes.judge_boxes(percepts, self._detectors)[objects.photo, objects.box]
        sighting, column = (in_boxes > FAINT_ATTRIBUTE).nonzero(as_tuple=True)
        photos = WholePhotos(
            slots, scenes.judge_scenes(percepts, self._detectors), attributes.judge_photos(percepts, self._detectors)
        )
        traits = Traits(sighting, column, in_boxes[sighting, column])
        return Survey(photos, _no_experience(*photos.scenes.shape), objects, _no_experience(len(objects)), traits)

    def _vote(self, concept: int, views: Iterable[Tensor], slots: Tensor) -> Votes | None:
        exemplars = self._exemplars.get(concept)
        return vote(exemplars, exemplars.views(self._store), list(views), slots) if exemplars else None


def object_vote(votes: Votes) -> Tensor:
    return votes.trust * VOTE_WEIGHT * (votes.share - VOTE_NEUTRAL)


def scene_vote(votes: Votes) -> Tensor:
    return votes.trust * SCENE_VOTE_WEIGHT * ((votes.share + SCENE_VOTE_FLOOR) / SCENE_VOTE_NEUTRAL).log()


def _no_experience(*shape: int) -> Experience:
    return Experience(torch.zeros(*shape, 2), torch.full(shape, NO_SUBCATEGORY))
