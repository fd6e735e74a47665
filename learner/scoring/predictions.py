"""Runs the detectors over photos, and gives every summand of every score but context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.perception.hardware import best_device
from neil.learner.scoring import attributes, scenes
from neil.learner.scoring.competition import Competition
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.objects import Detections, detect_objects
from neil.learner.scoring.prototypes import NO_SUBCATEGORY, PrototypeIndex
from neil.learner.store.records import BOXES, Features, Records
from neil.learner.store.vectors import VectorStore

SCORES_AT_ONCE = {"cpu": 2**19, "cuda": 2**21}
"""Of boxes by concepts. Small tables stay in a processor's cache, and four threads share a GPU's memory."""
NOT_STORED = -1
FAINT_ATTRIBUTE = -3.5
POSSIBLE_LABEL = -1.2
"""Under these log-odds, context cannot make a label, so no subcategory is looked for."""


@dataclass(frozen=True, slots=True)
class WholePhotos(Columns):
    slot: Tensor
    scenes: Tensor
    """(photos, scenes): log-odds against no scene, by priors."""
    scene_training: Tensor
    scene_subcategory: Tensor
    attributes: Tensor
    """(photos, attributes): log-odds, with `attribute_training` in them."""
    attribute_training: Tensor


@dataclass(frozen=True, slots=True)
class ObjectAttributes(Columns):
    detection: Tensor
    column: Tensor
    score: Tensor
    """Log-odds, with `training` in them."""
    training: Tensor


@dataclass(frozen=True, slots=True)
class Predictions:
    photos: WholePhotos
    objects: Detections
    object_subcategory: Tensor
    object_attributes: ObjectAttributes

    def teaching(self, detectors: Detectors) -> Tensor:
        """For each detection, its training term if people taught its concept. No fact has a part in that."""
        return self.objects.training * detectors.objects.trained.taught[self.objects.column]

    def objects_without_facts(self, detectors: Detectors) -> Tensor:
        """The log-odds of each detection. Self-training is left out, because facts help to choose its examples."""
        return self.objects.untrained - self.objects.relief + self.teaching(detectors)

    def scenes_without_facts(self, detectors: Detectors) -> Tensor:
        """The same for each scene in each photo."""
        teaching = self.photos.scene_training * detectors.scenes.trained.taught
        return scenes.with_competition(self.photos.scenes + teaching, detectors.scenes.from_feed)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        objects, owned, photos_before, objects_before = [], [], 0, 0
        for part in parts:
            objects.append(replace(part.objects, photo=part.objects.photo + photos_before))
            owned.append(replace(part.object_attributes, detection=part.object_attributes.detection + objects_before))
            photos_before += len(part.photos)
            objects_before += len(part.objects)
        return cls(
            WholePhotos.join([part.photos for part in parts]),
            Detections.join(objects),
            torch.cat([part.object_subcategory for part in parts]),
            ObjectAttributes.join(owned),
        )


@dataclass(frozen=True, slots=True)
class Predictor:
    """It may be shared by threads, and sent to other machines. The arithmetic runs on a GPU where there is one."""

    detectors: Detectors
    competition: Competition
    levels: Tensor
    """Of the attributes, as `Levels.of` gives them."""
    prototypes: PrototypeIndex
    store: VectorStore

    def predict(self, slots: Tensor, records: Records | None = None, floor: float = -torch.inf) -> Predictions:
        """For stored photos, or for these records of photos. Detections that score under `floor` are left out."""
        records, device = self.store.records(slots) if records is None else records, best_device()
        moved = replace(
            self,
            detectors=self.detectors.to(device),
            competition=self.competition.to(device),
            levels=self.levels.to(device),
        )
        step = max(1, SCORES_AT_ONCE[device.type] // (BOXES * max(BOXES, len(self.detectors.objects.senses))))
        return Predictions.join(
            [
                moved._predict(Features.from_records(records[at : at + step], device), slots[at : at + step], floor)
                for at in range(0, len(slots), step)
            ]
        )

    def _predict(self, features: Features, slots: Tensor, floor: float) -> Predictions:
        objects = detect_objects(features, self.detectors, self.competition, floor)
        return Predictions(
            self._whole_photos(features, slots),
            objects.to("cpu"),
            self._subcategories(features, objects),
            self._attributes(features, objects),
        )

    def _whole_photos(self, features: Features, slots: Tensor) -> WholePhotos:
        detectors, whole = self.detectors, features.whole()
        by_priors = scenes.score_scenes(features, detectors)
        competing = scenes.with_competition(by_priors, detectors.scenes.from_feed.to(by_priors.device))
        scene_training = detectors.scenes.trained.term(whole, competing[:, None])[:, 0]
        photo, column = (competing + scene_training > POSSIBLE_LABEL).cpu().nonzero(as_tuple=True)
        subcategory = torch.full(by_priors.shape, NO_SUBCATEGORY)
        subcategory[photo, column] = self.prototypes.subcategories(
            detectors.scenes.ids[column], whole.joined()[photo, 0].cpu()
        )
        signs = attributes.score_photos(features, detectors, self.levels)
        training = detectors.attributes.trained.term(whole, signs[:, None])[:, 0]
        return WholePhotos(slots, by_priors, scene_training, subcategory, signs + training, training).to("cpu")

    def _subcategories(self, features: Features, objects: Detections) -> Tensor:
        possible = objects.untrained + objects.training > POSSIBLE_LABEL
        found = objects[possible]
        vectors = features.pick(found.photo, found.box).joined()[:, 0].cpu()
        numbers = self.prototypes.subcategories(self.detectors.objects.ids[found.column.cpu()], vectors)
        return torch.full((len(objects),), NO_SUBCATEGORY).masked_scatter_(possible.cpu(), numbers)

    def _attributes(self, features: Features, objects: Detections) -> ObjectAttributes:
        by_priors = attributes.score_boxes(features, self.detectors, self.levels)
        training = self.detectors.attributes.trained.term(features, by_priors)[objects.photo, objects.box]
        scores = by_priors[objects.photo, objects.box] + training
        at = (scores > FAINT_ATTRIBUTE).nonzero(as_tuple=True)
        return ObjectAttributes(at[0], at[1], scores[at], training[at]).to("cpu")
