"""One look at photos with all that is known: every summand of every score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns, grouped
from neil.learner.perception.hardware import best_device
from neil.learner.scoring import attributes, scenes
from neil.learner.scoring.competition import Competition
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.objects import Detections, detect_objects
from neil.learner.store.records import BOXES, Features, Records, decode, pick
from neil.learner.store.vectors import VectorStore
from neil.learner.training.exemplars import BOX_VIEWS, NO_SUBCATEGORY, ExemplarIndex, Exemplars, Votes, index_exemplars

QUERIES = 512
"""Boxes that exemplars vote on at once."""
SCORES_AT_ONCE = {"cpu": 2**19, "cuda": 2**21}
"""Of boxes by concepts. Small tables stay in a processor's cache, and four threads share a GPU's memory."""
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
class ObjectAttributes(Columns):
    """Attributes of sightings."""

    sighting: Tensor
    column: Tensor
    score: Tensor


@dataclass(frozen=True, slots=True)
class Predictions:
    photos: WholePhotos
    scene_experience: Experience
    objects: Detections
    object_experience: Experience
    traits: ObjectAttributes
    yielding_scenes: Tensor

    def plain_objects(self, vote_share: float = 1) -> Tensor:
        """The log-odds of each sighting, owing nothing to any fact."""
        return self.objects.look - self.objects.relief + vote_share * self.object_experience.vote[:, 0]

    def plain_scenes(self) -> Tensor:
        """The log-odds of each scene in each photo, owing nothing to any fact."""
        return scenes.settle(self.photos.scenes + self.scene_experience.vote[..., 0], self.yielding_scenes)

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
            Detections.join(objects),
            Experience.join([part.object_experience for part in parts]),
            ObjectAttributes.join(traits),
            parts[0].yielding_scenes,
        )


class Predictor:
    """It may be shared by threads, and sent to other machines. The arithmetic runs on a GPU where there is one."""

    def __init__(
        self,
        detectors: Detectors,
        competition: Competition,
        levels: attributes.Levels,
        exemplars: Exemplars,
        store: VectorStore,
    ) -> None:
        self._detectors, self._competition, self._levels, self._store = (
            detectors,
            competition,
            levels.of(detectors),
            store,
        )
        self._exemplars = {concept: exemplars[rows] for concept, rows in grouped(exemplars.concept)}
        self._indexes: dict[int, ExemplarIndex] = {}

    def index_exemplars(self, concepts: Iterable[int] | None = None) -> None:
        """Read the vectors of these concepts' exemplars, or of all, and keep them. A survey does so as it needs."""
        wanted = self._exemplars if concepts is None else concepts
        missing = [id for id in wanted if id in self._exemplars and id not in self._indexes]
        indexes = index_exemplars((self._exemplars[id] for id in missing), self._store)
        self._indexes.update(zip(missing, indexes, strict=True))

    def predict(self, slots: Tensor, records: Records | None = None, floor: float = -torch.inf) -> Predictions:
        """Look at stored photos, or at these records of photos. Detections that look worse than `floor` are left out."""
        records, device = self._store.records(slots) if records is None else records, best_device()
        judges = self._detectors.to(device), self._competition.to(device), self._levels.to(device)
        widest = BOXES * max(BOXES, len(self._detectors.objects.senses))
        step = max(1, SCORES_AT_ONCE[device.type] // widest)
        seen = Predictions.join(
            [
                _look(Features.from_records(records[at : at + step], device), slots[at : at + step], *judges, floor)
                for at in range(0, len(slots), step)
            ]
        )
        self._add_votes(seen, records, device)
        return seen

    def _add_votes(self, seen: Predictions, records: Records, device: torch.device) -> None:
        slots, objects, scene_columns = seen.photos.slot, seen.objects, self._detectors.scenes.columns
        sighted = dict(grouped(self._detectors.objects.ids[objects.column]))
        self.index_exemplars([*sighted, *scene_columns])
        for concept, sightings in sighted.items():
            if index := self._indexes.get(concept):
                for rows in sightings.split(QUERIES):
                    photo, box = objects.photo[rows], objects.box[rows]
                    views = [decode(view, pick(records, view, photo.numpy(), box), device) for view in BOX_VIEWS]
                    votes = index.vote(views, slots[photo])
                    seen.object_experience.vote[rows] = object_vote(votes)
                    seen.object_experience.subcategory[rows] = votes.subcategory
        whole = decode("scene", records["scene"], device)
        for concept, column in scene_columns.items():
            if index := self._indexes.get(concept):
                votes = index.vote([whole], slots)
                seen.scene_experience.vote[:, column] = scene_vote(votes)
                seen.scene_experience.subcategory[:, column] = votes.subcategory


def _look(
    features: Features, slots: Tensor, detectors: Detectors, competition: Competition, levels: Tensor, floor: float
) -> Predictions:
    """By priors alone."""
    objects = detect_objects(features, detectors, competition, floor)
    in_boxes = attributes.score_boxes(features, detectors, levels)[objects.photo, objects.box]
    sighting, column = (in_boxes > FAINT_ATTRIBUTE).nonzero(as_tuple=True)
    traits = ObjectAttributes(sighting, column, in_boxes[sighting, column])
    photos = WholePhotos(
        slots, scenes.score_scenes(features, detectors), attributes.score_photos(features, detectors, levels)
    )
    return Predictions(
        *(photos.to("cpu"), _no_experience(*photos.scenes.shape)),
        *(objects.to("cpu"), _no_experience(len(objects))),
        *(traits.to("cpu"), detectors.scenes.yielding),
    )


def object_vote(votes: Votes) -> Tensor:
    return votes.trust * VOTE_WEIGHT * (votes.share.sqrt() - VOTE_NEUTRAL)


def scene_vote(votes: Votes) -> Tensor:
    return votes.trust * SCENE_VOTE_WEIGHT * ((votes.share + SCENE_VOTE_FLOOR) / SCENE_VOTE_NEUTRAL).log()


def _no_experience(*shape: int) -> Experience:
    return Experience(torch.zeros(*shape, 2), torch.full(shape, NO_SUBCATEGORY))
