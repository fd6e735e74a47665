"""The two contextual scoring functions of the NEIL paper, section 3.3: what facts add to a score.

An object gains φ·ψ from each related object and φ from each of its attributes and ω from each scene that it is
found in. A scene gains from its attributes and its objects. Each family of terms has one fitted weight.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns, best_of_each, grouped, pairs_in_photos
from neil.learner.compute.geometry import inside, iou, placement
from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions
from neil.ontology import Relation

FAINT = 0.1
"""Weaker support than this is not worth a term."""
CONFIRMED_WEIGHT = 0.5
"""A fact that a person confirmed weighs at least this, whatever was fitted."""
LEAST_DEVIATION = 0.1


class Family(IntEnum):
    """What supports what."""

    PART = 0
    WHOLE = 1
    NARROWER = 2
    LOOKALIKE = 3
    ATTRIBUTE = 4
    SCENE = 5
    SCENE_OBJECT = 6
    SCENE_ATTRIBUTE = 7

    @property
    def term(self) -> str:
        """The kind of the supporting concept, which names the term."""
        if self in (Family.ATTRIBUTE, Family.SCENE_ATTRIBUTE):
            return "attribute"
        return "scene" if self is Family.SCENE else "object"


@dataclass(frozen=True, slots=True)
class Support(Columns):
    """One row for each fact that supports a score."""

    target: Tensor
    """A detection, or a place in the flattened table of photos by scenes."""
    family: Tensor
    concept: Tensor
    """The id of the concept at the fact's other end."""
    strength: Tensor
    confirmed: Tensor

    def terms(self, weights: Tensor) -> Tensor:
        weight = weights[self.family]
        return self.strength * torch.where(self.confirmed, weight.clamp(min=CONFIRMED_WEIGHT), weight)

    def totals(self, weights: Tensor, targets: int) -> Tensor:
        return torch.zeros(targets).index_add_(0, self.target, self.terms(weights))


def gather_support(
    predictions: Predictions, constraints: Sequence[Constraint], detectors: Detectors
) -> tuple[Support, Support]:
    """The support of objects and of scenes. It uses scores without facts, so guesses cannot raise each other."""
    context = _Context(predictions, detectors)
    no_rows = torch.empty(0, dtype=torch.int64)
    nothing = Support(no_rows, no_rows, no_rows, torch.empty(0), no_rows.bool())
    for_objects, for_scenes = [nothing], [nothing]
    for fact in constraints:
        for family, other, targets, strength in context.support(fact):
            strength = strength * fact.confidence
            kept = strength > FAINT
            same = (torch.full((int(kept.sum()),), value) for value in (int(family), other, fact.confirmed))
            family_column, concept, confirmed = same
            rows = Support(targets[kept], family_column, concept, strength[kept], confirmed)
            (for_scenes if family >= Family.SCENE_OBJECT else for_objects).append(rows)
    return Support.join(for_objects), Support.join(for_scenes)


class _Context:
    def __init__(self, predictions: Predictions, detectors: Detectors) -> None:
        self._predictions = predictions
        self._objects, self._scenes, self._attributes = detectors.objects, detectors.scenes, detectors.attributes
        self._object_probability = predictions.objects_without_facts(detectors).sigmoid()
        self._scene_probability = predictions.scenes_without_facts(detectors).sigmoid()
        self._detections = {
            int(self._objects.ids[column]): rows for column, rows in grouped(predictions.objects.column)
        }
        owned = predictions.object_attributes
        self._object_attributes = {int(self._attributes.ids[c]): owned[rows] for c, rows in grouped(owned.column)}
        self._photos = torch.arange(len(predictions.photos))

    def support(self, fact: Constraint) -> Iterator[tuple[Family, int, Tensor, Tensor]]:
        """For each way in which a fact supports: the family, the other concept, the targets and the strengths."""
        subject, object = fact.subject_id, fact.object_id
        if subject in self._scenes.columns and object in self._attributes.columns:
            probability = self._predictions.photos.attributes[:, self._attributes.columns[object]].sigmoid()
            yield Family.SCENE_ATTRIBUTE, object, self._scene_targets(subject), probability
        elif subject not in self._detections:
            return
        elif object in self._scenes.columns:
            rows = self._detections[subject]
            photos = self._predictions.objects.photo[rows]
            yield Family.SCENE, object, rows, self._scene_probability[photos, self._scenes.columns[object]]
            best = torch.zeros(len(self._photos)).scatter_reduce_(0, photos, self._object_probability[rows], "amax")
            yield Family.SCENE_OBJECT, subject, self._scene_targets(object), best
        elif object in self._object_attributes:
            owned = self._object_attributes[object]
            owned = owned[self._predictions.objects.column[owned.detection] == self._objects.columns[subject]]
            yield Family.ATTRIBUTE, object, owned.detection, owned.score.sigmoid()
        elif object in self._detections:
            yield from self._between_objects(fact)

    def _between_objects(self, fact: Constraint) -> Iterator[tuple[Family, int, Tensor, Tensor]]:
        probability = self._object_probability
        subjects, objects = pairs_in_photos(
            *(self._predictions.objects.photo, self._detections[fact.subject_id], self._detections[fact.object_id]),
            wanted=lambda first, second: probability[first].maximum(probability[second]) > FAINT,
        )
        corners = self._predictions.objects.corners
        psi = compatibility(fact, corners[subjects], corners[objects], probability[subjects] - probability[objects])
        for_object, for_subject = {
            Relation.PART_OF: (Family.PART, Family.WHOLE),
            Relation.KIND_OF: (Family.NARROWER, None),  # being an animal is little evidence of being a dog
            Relation.SIMILAR_TO: (Family.LOOKALIKE, Family.LOOKALIKE),
        }[fact.relation]
        for family, other, targets, partners in (
            (for_object, fact.subject_id, objects, subjects),
            (for_subject, fact.object_id, subjects, objects),
        ):
            if family is not None:
                strength = probability[partners] * psi
                best = best_of_each(targets, strength)
                yield family, other, targets[best], strength[best]

    def _scene_targets(self, scene: int) -> Tensor:
        return self._photos * len(self._scenes) + self._scenes.columns[scene]


def compatibility(fact: Constraint, subjects: Tensor, objects: Tensor, score_difference: Tensor) -> Tensor:
    """ψ, from 0 to 1: whether two boxes lie as the fact has them."""
    if fact.relation is not Relation.PART_OF:
        return iou(subjects, objects) ** 2
    if fact.geometry is None:  # asserted, and not yet observed
        return inside(subjects, objects) ** 2 * (1 - iou(subjects, objects))
    mean, deviation = torch.tensor(fact.geometry.mean), torch.tensor(fact.geometry.deviation)
    distances = (placement(subjects, objects, score_difference) - mean) / deviation.clamp(min=LEAST_DEVIATION)
    return inside(subjects, objects) * (-0.5 * distances.square().mean(-1)).exp()
