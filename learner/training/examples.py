"""Each concept's best detections in the collection. Those of any two sets of photos merge, in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns, best_first, within_groups
from neil.learner.compute.geometry import FRAME
from neil.learner.scoring import scenes
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.scores import Scores
from neil.learner.scoring.verdicts import Verdicts
from neil.learner.store.records import WHOLE_PHOTO

MOST_EXAMPLES, FEWEST_EXAMPLES = 500, 150
EXAMPLES_IN_ALL = 250_000
"""Between those limits, concepts share this many."""
BEST_KEPT = 100
"""A concept's best are all kept, so that a rare one keeps its positives. The rest are sampled."""
DEPTH_A_PHOTO = 20
"""How far down its ranking a concept samples. A crowded collection has its hard negatives this deep."""


class Quota(NamedTuple):
    depth: int
    most: int

    @classmethod
    def of(cls, photos: int, detectors: Detectors) -> Self:
        share = EXAMPLES_IN_ALL // max(1, len(detectors.objects) + len(detectors.scenes))
        return cls(max(BEST_KEPT, photos * DEPTH_A_PHOTO), min(MOST_EXAMPLES, max(FEWEST_EXAMPLES, share)))


@dataclass(frozen=True, slots=True)
class Examples(Columns):
    concept: Tensor
    slot: Tensor
    box: Tensor
    """`WHOLE_PHOTO` for a scene."""
    corners: Tensor
    score: Tensor
    """The final log-odds, or certain ones where people have decided."""
    untrained: Tensor
    """The log-odds by priors and facts. Training starts from these each time, so its errors cannot add up."""
    best: Tensor
    """The concept's highest `untrained` in the same photo."""
    stands_for: Tensor
    """How many rows of the ranking, if it was sampled."""

    @classmethod
    def none(cls) -> Self:
        no_rows = torch.empty(0, dtype=torch.int64)
        no_scores = torch.empty(0)
        return cls(no_rows, no_rows, no_rows, torch.empty(0, 4), no_scores, no_scores, no_scores, no_rows.double())

    def chosen(self, quota: Quota) -> Self:
        """By concept, the best first: the very best, and an even sample of the rest."""
        order = best_first(self.concept, self.score.maximum(self.untrained))
        concept, weight = self.concept[order], self.stands_for[order]
        place = within_groups(concept, weight)
        sampled = weight * (place >= BEST_KEPT) * (place < quota.depth)
        _, group = concept.unique_consecutive(return_inverse=True)
        totals = torch.zeros(len(order), dtype=torch.float64).index_add_(0, group, sampled)[group]
        step, before = (totals / (quota.most - BEST_KEPT)).clamp(min=1), within_groups(concept, sampled)
        drawn = ((before + sampled) / step).ceil() > (before / step).ceil()
        kept = drawn | (place < BEST_KEPT)
        return replace(self[order[kept]], stands_for=torch.where(drawn, weight.maximum(step), weight)[kept])

    def with_newer(self, newer: Self, slots: Tensor, concepts: Iterable[int], quota: Quota) -> Self:
        """Those of these concepts, after a pass over the photos in `slots` has found `newer`."""
        merged = self.join([self[~torch.isin(self.slot, slots)], newer])
        return merged[torch.isin(merged.concept, torch.tensor(list(concepts)))].chosen(quota)


def gather_examples(scores: Scores, detectors: Detectors, verdicts: Verdicts) -> Examples:
    predictions, from_feed = scores.predictions, detectors.scenes.from_feed
    found, photos = predictions.objects, predictions.photos
    final = scores.objects(), scenes.with_competition(scores.scenes_alone(), from_feed)
    object_scores, scene_scores = verdicts.overrule(predictions, detectors, *final)

    untrained, pair = found.untrained + scores.object_context(), found.photo * len(detectors.objects) + found.column
    best = torch.empty(len(photos) * len(detectors.objects))
    best.scatter_reduce_(0, pair, untrained, "amax", include_self=False)
    objects = Examples(
        *(detectors.objects.ids[found.column], photos.slot[found.photo], found.box, found.corners),
        *(object_scores, untrained, best[pair], torch.ones(len(found), dtype=torch.float64)),
    )

    untrained = scenes.with_competition(photos.scenes + scores.scene_context(), from_feed)
    photo, column = cells = torch.ones_like(untrained).nonzero(as_tuple=True)
    whole_photos = Examples(
        *(detectors.scenes.ids[column], photos.slot[photo], torch.full_like(photo, WHOLE_PHOTO)),
        *(FRAME.expand(len(photo), 4), scene_scores[cells], untrained[cells], untrained[cells]),
        torch.ones(len(photo), dtype=torch.float64),
    )
    return Examples.join([objects, whole_photos])
