"""What concepts could remember. The examples of any two sets of photos merge, in memory that does not grow."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns, best_first, within_groups
from neil.learner.scoring import scenes
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.scores import Scores
from neil.learner.training.exemplars import NO_SUBCATEGORY, WHOLE_PHOTO, Exemplars
from neil.learner.training.verdicts import Verdicts

MOST_EXEMPLARS, FEWEST_EXEMPLARS = 700, 150
EXEMPLARS_IN_ALL = 250_000
"""Between those limits, concepts share this many."""
BEST_KEPT = 100
"""A concept's best are all kept, lest a rare one lose its positives. The rest are sampled."""
PHOTOS_AN_EXEMPLAR = 2
"""A concept looks this far down its ranking, so that it meets its hard negatives in a collection of any size."""
ECHO = 0.25
"""The share of the last vote that goes into the next beliefs. All of it would let a cluster talk itself up."""


class Quota(NamedTuple):
    reach: int
    """How far down its ranking a concept looks."""
    most: int

    @classmethod
    def of(cls, photos: int, detectors: Detectors) -> Self:
        share = EXEMPLARS_IN_ALL // max(1, len(detectors.objects) + len(detectors.scenes))
        return cls(max(BEST_KEPT, photos // PHOTOS_AN_EXEMPLAR), min(MOST_EXEMPLARS, max(FEWEST_EXEMPLARS, share)))


@dataclass(frozen=True, slots=True)
class Examples(Columns):
    """Detections and scenes, with how each is scored now. The first four columns are those of `Exemplars`."""

    concept: Tensor
    slot: Tensor
    box: Tensor
    belief: Tensor
    corners: Tensor
    prior: Tensor
    """Log-odds by the concept's priors alone: the anchor."""
    old_vote: Tensor
    stands_for: Tensor
    """How many rows of the ranking, if it was sampled."""

    def chosen(self, quota: Quota) -> Self:
        """By concept, the best first: the very best, and an even sample of the rest."""
        order = best_first(self.concept, self.belief[:, 0])
        concept, weight = self.concept[order], self.stands_for[order]
        place = within_groups(concept, weight)
        sampled = weight * (place >= BEST_KEPT) * (place < quota.reach)
        _, group = concept.unique_consecutive(return_inverse=True)
        totals = torch.zeros(len(order), dtype=torch.float64).index_add_(0, group, sampled)[group]
        step, before = (totals / (quota.most - BEST_KEPT)).clamp(min=1), within_groups(concept, sampled)
        drawn = ((before + sampled) / step).ceil() > (before / step).ceil()
        kept = drawn | (place < BEST_KEPT)
        return replace(self[order[kept]], stands_for=torch.where(drawn, weight.maximum(step), weight)[kept])

    def exemplars(self) -> Exemplars:
        unsorted = torch.full_like(self.slot, NO_SUBCATEGORY)
        return Exemplars(self.concept, self.slot, self.box, self.belief, torch.ones(len(self)), unsorted)


def gather_examples(scores: Scores, detectors: Detectors, verdicts: Verdicts, original: Tensor) -> Examples:
    """`original` marks the photos that may give exemplars: a near-duplicate would only echo its twin."""
    seen, found = scores.seen, scores.seen.objects
    without_facts = seen.plain_objects(ECHO).sigmoid(), seen.plain_scenes().sigmoid()
    with_facts = scores.objects(ECHO).sigmoid(), scores.scenes().sigmoid()
    object_beliefs, scene_beliefs = (
        torch.stack(both, -1)
        for both in zip(*(verdicts.overrule(seen, detectors, *b) for b in (without_facts, with_facts)), strict=True)
    )
    objects = Examples(
        *(detectors.objects.ids[found.column], seen.photos.slot[found.photo], found.box, object_beliefs),
        *(found.corners, found.look, seen.object_experience.vote[:, 0], torch.ones(len(found), dtype=torch.float64)),
    )
    cells = original[:, None].expand_as(seen.photos.scenes).nonzero(as_tuple=True)
    photo, column = cells
    places = Examples(
        *(detectors.scenes.ids[column], seen.photos.slot[photo], torch.full_like(photo, WHOLE_PHOTO)),
        *(scene_beliefs[cells], torch.tensor([0.0, 0.0, 1.0, 1.0]).expand(len(photo), 4)),
        scenes.settle(seen.photos.scenes, seen.yielding_scenes)[cells],
        *(seen.scene_experience.vote[..., 0][cells], torch.ones(len(photo), dtype=torch.float64)),
    )
    return Examples.join([objects[original[found.photo]], places])
