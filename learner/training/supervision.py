"""Turns people's boxes, verdicts and complete photos into a target and a weight for every window."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import distinct, spread
from neil.learner.compute.geometry import iou
from neil.learner.scoring.verdicts import Judged, Regions, Verdicts
from neil.learner.store.records import WHOLE_PHOTO
from neil.learner.training.fitting import FOLDS, NEVER_HELD_OUT
from neil.learner.training.windows import Windows
from neil.ontology.instances import SAME_THING

MOST_COMPLETE, MOST_PARTIAL = 1200, 300
"""The photos of each sort that one concept trains on."""
SHARPNESS = 1.5
"""A window's target is its IoU with a confirmed box, as a share of the best window's, to this power."""
POOR_FIT = 0.3
"""The best window of a box teaches even under this IoU, but with less weight."""
NEAR_MISS = 0.15
VERDICT_WEIGHT, MISS_WEIGHT = 3.0, 2.0
"""In a partial photo. A window of a complete photo weighs 1."""


@dataclass(frozen=True, slots=True)
class Teaching:
    """What people have said of one concept."""

    judged: Judged
    complete: Tensor
    """Slots."""

    @classmethod
    def of(cls, concept: int, verdicts: Verdicts) -> Self:
        complete = verdicts.complete.slot[verdicts.complete.concept == concept]
        complete, judged = complete[spread(len(complete), MOST_COMPLETE)], verdicts.judged
        judged = judged[judged.concept == concept]
        partial = judged.slot[~torch.isin(judged.slot, complete)].unique()
        used = torch.cat([complete, partial[spread(len(partial), MOST_PARTIAL)]])
        return cls(judged[torch.isin(judged.slot, used)], complete)

    @property
    def slots(self) -> Tensor:
        return distinct(self.complete, self.judged.slot)

    @property
    def confirmed(self) -> Judged:
        return self.judged[self.judged.confirmed]

    @property
    def can_be_validated(self) -> bool:
        """Whether a photo with a confirmed instance can be held out, and another still teach."""
        return len(self.confirmed.slot.unique()) > 1

    @property
    def can_be_calibrated(self) -> bool:
        """Only complete photos show which detections are wrong."""
        return self.can_be_validated and len(self.complete) > 1

    def folds(self, slots: Tensor) -> Tensor:
        """The fold of each of these photos. Those with a confirmed instance are dealt first, so folds share them."""
        taught = self.slots
        dealt = taught[torch.isin(taught, self.confirmed.slot).argsort(descending=True, stable=True)]
        folds = torch.full_like(slots, NEVER_HELD_OUT)
        return folds.index_put_((torch.searchsorted(slots, dealt),), torch.arange(len(dealt)) % FOLDS)

    def targets(self, windows: Windows, siblings: Judged, *, near_misses: bool) -> tuple[Tensor, Tensor]:
        """Both (photos, windows). Nobody has decided on a window whose weight is 0.

        `siblings` are the confirmed instances of concepts that exclude this one.
        """
        target, overlap = box_targets(windows, self.confirmed)
        rejected, others = (
            box_targets(windows, judged)[1] > SAME_THING for judged in (self.judged[~self.judged.confirmed], siblings)
        )
        misses = others | ((overlap > NEAR_MISS) & near_misses)
        weight = torch.where((target > 0) | rejected, VERDICT_WEIGHT, MISS_WEIGHT * misses)
        weight[torch.isin(windows.slot, self.complete)] = 1
        return target, weight * torch.where(target > 0, overlap / POOR_FIT, 1).clamp(max=1)


def box_targets(windows: Windows, boxes: Regions) -> tuple[Tensor, Tensor]:
    """Both (photos, windows): the target that these boxes give each window, and its highest IoU with any of them."""
    boxes = boxes[torch.isin(boxes.slot, windows.slot)]
    photo = torch.searchsorted(windows.slot, boxes.slot)
    same_sort = (windows.box[photo] == WHOLE_PHOTO) == boxes.whole[:, None]
    fit = iou(windows.corners[photo], boxes.corners[:, None]) * same_sort
    best = fit.amax(1, keepdim=True).clamp(min=1e-6)
    share = (fit / best).pow(SHARPNESS) * ((fit > SAME_THING) | (fit == best))
    target, overlap = (
        torch.zeros(windows.box.shape).scatter_reduce_(0, photo[:, None].expand_as(fit), values, "amax")
        for values in (share, fit)
    )
    return target, overlap
