"""People's verdicts and complete photos, which outrank the learner's scores."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.compute.arrays import Columns, best_of_each, matches
from neil.learner.compute.geometry import FRAME, iou, to_corners
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions
from neil.ontology import Verdict
from neil.ontology.instances import SAME_THING

CERTAIN = 12.0
"""Log-odds that round to a probability of 1."""
_CONCEPTS = 2**32


@dataclass(frozen=True, slots=True)
class Regions(Columns):
    slot: Tensor
    corners: Tensor
    whole: Tensor
    """Whether it is the whole photo. Its corners are then the frame's."""


@dataclass(frozen=True, slots=True)
class Judged(Regions):
    """Verdicts on encoded photos, in the order of their slots."""

    concept: Tensor
    confirmed: Tensor
    drawn: Tensor
    """Whether it is a confirmed box that the learner had not found."""


@dataclass(frozen=True, slots=True)
class Complete(Columns):
    """Pairs of an encoded photo and a concept that it shows only where that is confirmed."""

    slot: Tensor
    concept: Tensor

    def holds(self, slots: Tensor, concepts: Tensor) -> Tensor:
        """Shapes broadcast."""
        return torch.isin(slots * _CONCEPTS + concepts, self.slot * _CONCEPTS + self.concept)


class Verdicts:
    def __init__(self, graph: Graph) -> None:
        self.by_photo, self.complete_by_photo = graph.instances.judged_by_photo(), graph.completeness.by_photo()
        photos, slots = graph.photos.by_ids(self.by_photo), graph.photos.slots()
        instances = [instance for photo_id in slots for instance in self.by_photo.get(photo_id, ())]
        corners = [
            to_corners(i.box, photos[i.photo_id].width, photos[i.photo_id].height) if i.box else FRAME
            for i in instances
        ]
        self.judged = Judged(
            torch.tensor([slots[instance.photo_id] for instance in instances], dtype=torch.int64),
            torch.stack(corners) if corners else torch.empty(0, 4),
            torch.tensor([instance.box is None for instance in instances], dtype=torch.bool),
            torch.tensor([instance.concept_id for instance in instances], dtype=torch.int64),
            torch.tensor([instance.verdict is Verdict.CONFIRMED for instance in instances], dtype=torch.bool),
            torch.tensor([i.verdict is Verdict.CONFIRMED and i.iteration is None for i in instances], dtype=torch.bool),
        )
        pairs = [
            (slot, concept) for id, slot in slots.items() for concept in sorted(self.complete_by_photo.get(id, ()))
        ]
        self.complete = Complete(*torch.tensor(pairs, dtype=torch.int64).view(-1, 2).T)

    def boxed_concepts(self) -> set[int]:
        """Those with a drawn box, or with a confirmed one in a complete photo."""
        judged = self.judged[self.judged.confirmed]
        return set(judged.concept[judged.drawn | self.complete.holds(judged.slot, judged.concept)].tolist())

    def overrule(
        self, predictions: Predictions, detectors: Detectors, objects: Tensor, scenes: Tensor
    ) -> tuple[Tensor, Tensor]:
        """These log-odds of the detections and the scenes, made certain wherever people have decided."""
        found, slots = predictions.objects, predictions.photos.slot
        return (
            self._on_boxes(objects, slots[found.photo], detectors.objects.ids[found.column], found.corners),
            self._on_photos(scenes, slots, detectors.scenes.ids),
        )

    def overrule_attributes(self, predictions: Predictions, detectors: Detectors) -> Predictions:
        """The predictions, with certain scores for the attributes on which people have decided."""
        owned, photos, ids = predictions.object_attributes, predictions.photos, detectors.attributes.ids
        owners = predictions.objects[owned.detection]
        in_boxes = self._on_boxes(owned.score, photos.slot[owners.photo], ids[owned.column], owners.corners)
        return replace(
            predictions,
            object_attributes=replace(owned, score=in_boxes),
            photos=replace(photos, attributes=self._on_photos(photos.attributes, photos.slot, ids)),
        )

    def _on_boxes(self, scores: Tensor, slots: Tensor, concepts: Tensor, corners: Tensor) -> Tensor:
        """Of several verdicts on a box, the nearest holds."""
        judged = self.judged[~self.judged.whole]
        keys, order = (judged.slot * _CONCEPTS + judged.concept).sort(stable=True)
        rows, verdicts = matches(slots * _CONCEPTS + concepts, keys)
        fit = iou(corners[rows], judged.corners[order[verdicts]])
        best = best_of_each(rows, fit)
        best = best[fit[best] >= SAME_THING]
        scores = scores.masked_fill(self.complete.holds(slots, concepts), -CERTAIN)
        return scores.index_put_((rows[best],), torch.where(judged.confirmed[order[verdicts[best]]], CERTAIN, -CERTAIN))

    def _on_photos(self, scores: Tensor, slots: Tensor, concepts: Tensor) -> Tensor:
        """`scores` is (photos, concepts)."""
        judged = self.judged[self.judged.whole]
        photos, verdicts = matches(slots, judged.slot)
        pairs, columns = (judged.concept[verdicts, None] == concepts).nonzero(as_tuple=True)
        scores = scores.masked_fill(self.complete.holds(slots[:, None], concepts), -CERTAIN)
        certain = torch.where(judged.confirmed[verdicts[pairs]], CERTAIN, -CERTAIN)
        return scores.index_put_((photos[pairs], columns), certain)
