"""People's verdicts on instances, which outrank whatever the learner thinks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.arrays import Columns, matches
from neil.learner.detectors import Detectors
from neil.learner.exemplars import NO_SUBCATEGORY, VERDICT_SAY, WHOLE_PHOTO, Exemplars
from neil.learner.geometry import iou, to_corners
from neil.learner.survey import Survey
from neil.learner.vectors import VectorStore
from neil.ontology import Box, Instance, Label, ScoreTerm, Verdict

SAME_THING = 0.5
"""The IoU at which a verdict on one box holds for another."""
CERTAIN = 12.0
"""Log-odds that round to a probability of 1."""


@dataclass(frozen=True, slots=True)
class Judged(Columns):
    """Verdicts on encoded photos, in the order of their slots."""

    slot: Tensor
    concept: Tensor
    corners: Tensor
    box: Tensor
    """The stored box that fits best, or `WHOLE_PHOTO`."""
    matched: Tensor
    """Whether that box fits well enough to learn from."""
    confirmed: Tensor


class Verdicts:
    def __init__(self, graph: Graph, store: VectorStore) -> None:
        self.by_photo = graph.instances.judged_by_photo()
        photos, slots = graph.photos.by_ids(self.by_photo), graph.photos.slots()
        instances = [instance for photo_id in slots for instance in self.by_photo.get(photo_id, ())]

        slot = torch.tensor([slots[instance.photo_id] for instance in instances], dtype=torch.int64)
        whole = torch.tensor([instance.box is None for instance in instances], dtype=torch.bool)
        corners = torch.zeros(len(instances), 4)
        for row, instance in enumerate(instances):
            if instance.box:
                corners[row] = to_corners(
                    instance.box, photos[instance.photo_id].width, photos[instance.photo_id].height
                )
        # Of the boxes that fit about equally well, the most object-like has the best vector.
        fit = iou(store.gather("boxes", slot), corners[:, None])
        box = (fit >= fit.amax(1, keepdim=True) - 0.1).byte().argmax(1)
        self.judged = Judged(
            slot,
            torch.tensor([instance.concept_id for instance in instances], dtype=torch.int64),
            corners,
            box.masked_fill(whole, WHOLE_PHOTO),
            whole | (fit.amax(1) >= SAME_THING),
            torch.tensor([instance.verdict is Verdict.CONFIRMED for instance in instances], dtype=torch.bool),
        )

    def teach(self, learnt: Exemplars, detectors: Detectors) -> Exemplars:
        """Add the verdicts to the exemplars. Learnt ones that a verdict covers have its belief already."""
        judged = self.judged
        whole = judged.box == WHOLE_PHOTO
        fitting = torch.where(
            whole, torch.isin(judged.concept, detectors.scenes.ids), torch.isin(judged.concept, detectors.objects.ids)
        )
        judged = judged[judged.matched & fitting]
        belief = judged.confirmed.float()[:, None].expand(-1, 2)
        say, subcategory = torch.full((len(judged),), VERDICT_SAY), torch.full((len(judged),), NO_SUBCATEGORY)
        return Exemplars.join([learnt, Exemplars(judged.concept, judged.slot, judged.box, belief, say, subcategory)])

    def overrule(self, seen: Survey, detectors: Detectors, objects: Tensor, scenes: Tensor) -> tuple[Tensor, Tensor]:
        """These beliefs in the survey's sightings and scenes, with 1 or 0 wherever a person has spoken."""
        objects, scenes, judged = objects.clone(), scenes.clone(), self.judged
        rows, verdicts = matches(seen.photos.slot[seen.objects.photo], judged.slot)
        same = detectors.objects.ids[seen.objects.column[rows]] == judged.concept[verdicts]
        same &= iou(seen.objects.corners[rows], judged.corners[verdicts]) >= SAME_THING
        objects[rows[same]] = judged.confirmed[verdicts[same]].float()

        photos, verdicts = matches(seen.photos.slot, judged.slot)
        pairs, columns = (judged.concept[verdicts, None] == detectors.scenes.ids).nonzero(as_tuple=True)
        scenes[photos[pairs], columns] = judged.confirmed[verdicts[pairs]].float()
        return objects, scenes


def without_repeats(labels: Iterable[Label], judged: Sequence[Instance]) -> list[Label]:
    """Labels to store beside a photo's verdicts: none that names a judged thing by another box."""
    return [label for label in labels if all(i.box == label.box for i in _covering(label, judged))]


def overruled(labels: Iterable[Label], judged: Sequence[Instance]) -> list[Label]:
    """Labels to give out: the confirmed ones, and the learner's on whatever nobody has judged."""
    confirmed = [
        Label(instance.concept_id, instance.box, 1.0, (ScoreTerm("verdict", CERTAIN),), trains=True)
        for instance in judged
        if instance.verdict is Verdict.CONFIRMED
    ]
    return confirmed + [label for label in labels if not _covering(label, judged)]


def _covering(label: Label, judged: Sequence[Instance]) -> list[Instance]:
    return [i for i in judged if i.concept_id == label.concept_id and _same_place(i.box, label.box)]


def _same_place(first: Box | None, second: Box | None) -> bool:
    if first is None or second is None:
        return first is second
    return bool(iou(to_corners(first), to_corners(second)) >= SAME_THING)
