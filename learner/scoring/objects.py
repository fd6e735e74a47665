"""Finds objects by their appearance: both views agree, look-alikes compete, and duplicates give way."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from neil.learner.compute.arrays import Columns, matches
from neil.learner.compute.geometry import area, shared_area
from neil.learner.priors.appearance import object_appearance
from neil.learner.scoring.competition import Competition
from neil.learner.scoring.detectors import Detectors
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC
from neil.learner.tuning import (
    COMPETITION_WEIGHT,
    NESTING_WEIGHT,
    OBJECT_OFFSET,
    OVERLAP_WEIGHT,
    REGION_WEIGHT,
    SEMANTIC_SOFTNESS,
    SEMANTIC_WEIGHT,
)

CANDIDATES = 450
"""Box-and-concept pairs a photo that are looked at more closely."""
SAME_BOX = 0.55
"""Above this IoU, two boxes of one concept show one thing."""


@dataclass(frozen=True, slots=True)
class Detections(Columns):
    """Possible objects, photo by photo. Scores are summands of the log-odds."""

    photo: Tensor
    box: Tensor
    column: Tensor
    """The concept's, in the bank of objects."""
    corners: Tensor
    appearance: Tensor
    competition: Tensor
    overlap: Tensor
    relief: Tensor
    """The part of `competition` that kind-of facts have taken away."""

    @property
    def look(self) -> Tensor:
        """The score by priors, which nothing learnt from photos can move but kind-of."""
        return self.appearance + self.competition + self.overlap


def detect_objects(features: Features, detectors: Detectors, competition: Competition, floor: float) -> Detections:
    """Detections that look worse than `floor` are left out."""
    if not detectors.objects:
        no_rows = torch.empty(0, dtype=torch.int64)
        nothing = Detections(no_rows, no_rows, no_rows, torch.empty(0, 4), *torch.empty(4, 0))
        return nothing.to(features.boxes.device)
    region, semantic = (detectors.objects.log_odds(view, features) for view in (REGION, SEMANTIC))
    broad = detectors.background.any_object(features)

    # A score is the concept's share among its rivals in the second view, and in both views together. Each share's
    # total is the same for all who meet one field, so the table of all boxes and concepts is passed over few times.
    soft = semantic * SEMANTIC_SOFTNESS
    both = region.add(soft, alpha=0.5)
    totals = SEMANTIC_WEIGHT * competition.totals(soft).logaddexp(broad) + COMPETITION_WEIGHT * competition.totals(both)
    scores = (OBJECT_OFFSET - totals).gather(2, competition.met.expand_as(region))
    scores.add_(region, alpha=REGION_WEIGHT).add_(soft, alpha=SEMANTIC_WEIGHT).add_(both, alpha=COMPETITION_WEIGHT)

    overlaps, nestings = _box_relations(features.boxes)
    photo, box, column, overlap = _distinct_best(scores, overlaps, nestings, floor)
    appearance = object_appearance(
        region[photo, box, column, None], semantic[photo, box, column, None], broad[photo, box]
    )
    relief = totals[photo, box, competition.met_without_facts[column]] - totals[photo, box, competition.met[column]]

    # The boxes that gave way still know something about where the edges are.
    row, other = (overlaps[photo, box] > SAME_BOX).nonzero(as_tuple=True)
    at = photo[row], other, column[row], None
    looks = object_appearance(region[at], semantic[at], broad[at[:2]])
    say = (looks - appearance[row]).clamp_(max=60).exp_()
    votes = say.new_zeros(len(photo), 5).index_add_(0, row, say * pad(features.boxes[at[:2]], (0, 1), value=1))
    terms = appearance[:, 0], scores[photo, box, column] - appearance[:, 0], overlap, relief
    return Detections(photo, box, column, votes[:, :4] / votes[:, 4:], *terms)


def _distinct_best(scores: Tensor, overlaps: Tensor, nestings: Tensor, floor: float) -> tuple[Tensor, ...]:
    """The photo, box, column and overlap term of each photo's best pairs, after non-maximum suppression."""
    concepts = scores.shape[2]
    values, pairs = scores.flatten(1).topk(min(CANDIDATES, scores[0].numel()))
    photo, rank = (values > floor).nonzero(as_tuple=True)
    score, box, column = values[photo, rank], pairs[photo, rank] // concepts, pairs[photo, rank] % concepts

    # Every row, with each surer row of its concept in its photo.
    keys, order = (photo * concepts + column).sort(stable=True)
    later, earlier = matches(keys, keys)
    row, surer = order[later[earlier < later]], order[earlier[earlier < later]]
    overlap, nesting = (relation[photo[row], box[row], box[surer]] for relation in (overlaps, nestings))
    kept = _unsuppressed(len(photo), row[overlap > SAME_BOX], surer[overlap > SAME_BOX])

    # A box in, round or across a surer one of its concept is mostly a piece of that thing, or a group of them.
    doubt = kept[surer] * score[surer].sigmoid() * (OVERLAP_WEIGHT * overlap + NESTING_WEIGHT * nesting**2)
    term = -torch.zeros_like(score).scatter_reduce_(0, row, doubt, "amax")
    kept &= score + term > floor
    return photo[kept], box[kept], column[kept], term[kept]


def _unsuppressed(count: int, rows: Tensor, surer: Tensor) -> Tensor:
    """Greedy suppression for all photos and concepts at once: a row stays unless one of its surer twins does."""
    kept = torch.ones(count, dtype=torch.bool, device=rows.device)
    while not torch.equal(kept, settled := torch.ones_like(kept).index_fill_(0, rows[kept[surer]], False)):
        kept = settled
    return kept


def _box_relations(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """For each two boxes of a photo: their IoU, and how much of the smaller lies in the larger."""
    first, second = boxes[:, :, None], boxes[:, None]
    shared = shared_area(first, second)
    overlaps = shared / (area(first) + area(second) - shared)
    overlaps.diagonal(dim1=1, dim2=2).fill_(1)  # even for a box with no area
    return overlaps, shared / area(first).minimum(area(second))
