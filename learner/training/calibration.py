"""Makes log-odds mean the same for every concept: by held-out photos where there are any, and else without labels."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import best_of_each, matches
from neil.learner.compute.geometry import iou
from neil.learner.scoring.labels import ACCEPTED
from neil.learner.scoring.suppression import Suppression, suppress
from neil.learner.training.examples import Examples
from neil.learner.training.logistic import fit_logistic
from neil.learner.training.supervision import Teaching
from neil.ontology import Quality
from neil.ontology.instances import SAME_THING

USUAL_BEST = 2.5
"""What the best box of a well calibrated object scores, in a photo that shows it."""
RAISING, LOWERING, MOST_RAISED = 1.5, 0.7, 2.0
PHOTOS_TO_RAISE, PHOTOS_TO_LOWER = 50, 3
"""The labelled photos at which a shift counts half. An absent concept scores low too, so raising takes more."""
FLOOR = -4.0
SCALE_VARIANCE, SHIFT_VARIANCE = 0.1, 2.0
LEAST_SCALE = 0.3


def shift_without_labels(examples: Examples) -> float:
    """For one object. A name that scores high on the thing itself also scores too high on its parts and neighbours."""
    weight = examples.stands_for * examples.untrained.sigmoid() * (examples.untrained > -3)
    photos = float(examples.stands_for @ ((examples.untrained == examples.best) & (examples.best > ACCEPTED)).double())
    if not photos:
        return 0
    gap = USUAL_BEST - float(weight @ examples.best.double() / weight.sum())
    if gap < 0:
        return LOWERING * gap * photos / (photos + PHOTOS_TO_LOWER)
    return min(MOST_RAISED, RAISING * gap) * photos / (photos + PHOTOS_TO_RAISE)


def matching_spread(scores: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and shift that give scores the distribution of others near even odds, and so as many labels."""
    scores, wanted = scores.sort().values, wanted.sort().values
    weight = (wanted.sigmoid() * (-wanted).sigmoid() + 1e-9) / (wanted.sigmoid() * (-wanted).sigmoid() + 1e-9).sum()
    mean, wanted_mean = weight @ scores, weight @ wanted
    scale = ((weight @ (wanted - wanted_mean).square() + 1e-3) / (weight @ (scores - mean).square() + 1e-3)).sqrt()
    return scale, wanted_mean - scale * mean


@dataclass(frozen=True, slots=True)
class HeldOut:
    """One concept's detections in its taught photos, each by a detector that was not trained on that photo."""

    teaching: Teaching
    score: Tensor
    overlap: Tensor
    hit: Tensor
    in_complete_photo: Tensor

    @classmethod
    def of(cls, teaching: Teaching, scores: Tensor, corners: Tensor, limits: Suppression) -> Self:
        """From the log-odds and corners of every window in `teaching.slots`."""
        found, confirmed = suppress(scores[..., None], corners, limits, FLOOR), teaching.confirmed
        slot, score = teaching.slots[found.photo], scores[found.photo, found.box]
        # Each detection claims the box that it fits best, and each box goes to its surest claimant.
        rows, boxes = matches(slot, confirmed.slot)
        fit = iou(found.corners[rows], confirmed.corners[boxes])
        claims = best_of_each(rows, fit)
        claims = claims[fit[claims] >= SAME_THING]
        hits = rows[claims][best_of_each(boxes[claims], (score + found.overlap)[rows[claims]])]
        hit = torch.zeros(len(found), dtype=torch.bool).index_fill_(0, hits, True)
        return cls(teaching, score, found.overlap, hit, torch.isin(slot, teaching.complete))

    def platt_scaling(self) -> tuple[Tensor, Tensor]:
        """The scale and shift that make these scores probabilities. Only complete photos show what is wrong."""
        score, overlap, hit = (column[self.in_complete_photo] for column in (self.score, self.overlap, self.hit))
        features = torch.stack([score, torch.ones_like(score)], 1)
        variances = torch.tensor([[SCALE_VARIANCE, SHIFT_VARIANCE]])
        scale, shift = fit_logistic(features, score + overlap, hit.float(), torch.ones(1, len(hit)), variances)[0]
        return (1 + scale).clamp(min=LEAST_SCALE), shift

    def average_precision(self) -> float:
        """In partial photos only the hits are known, so other detections there are left out."""
        known = self.hit | self.in_complete_photo
        hits = self.hit[known][(self.score + self.overlap)[known].argsort(descending=True, stable=True)]
        precisions = hits.cumsum(0) / torch.arange(1, len(hits) + 1)
        return float(precisions[hits].sum()) / len(self.teaching.confirmed)

    def found(self) -> int:
        """How many confirmed instances get a label."""
        return int(self.hit[self.score + self.overlap >= ACCEPTED].sum())

    def quality(self, concept: int) -> Quality:
        given, boxes = self.score + self.overlap >= ACCEPTED, len(self.teaching.confirmed)
        checked = self.hit[given & self.in_complete_photo]
        precision = round(float(checked.float().mean()), 4) if len(checked) else None
        return Quality(concept, precision, round(self.found() / boxes, 4), len(self.teaching.slots), boxes)
