"""Finds objects by their appearance: both views agree, look-alikes compete, and duplicates give way."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torchvision.ops import batched_nms

from neil.learner.arrays import Columns
from neil.learner.detectors import Detectors
from neil.learner.geometry import area, shared_area
from neil.learner.records import Percepts

CANDIDATES = 450
"""Box-and-concept pairs a photo that are looked at more closely."""
SAME_BOX = 0.55
"""Above this IoU, two boxes of one concept show one thing."""

# The scale of the log-odds. OWL-ViT's own are far too timid.
REGION_WEIGHT, OFFSET = 1.5, 5.0
SEMANTIC_WEIGHT, SEMANTIC_SOFTNESS = 0.75, 0.5
COMPETITION_WEIGHT = 0.45
OVERLAP_WEIGHT, NESTING_WEIGHT = 3.0, 1.5


@dataclass(frozen=True, slots=True)
class Sightings(Columns):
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


def sight_objects(percepts: Percepts, detectors: Detectors, rivals: Tensor, floor: float) -> Sightings:
    """`rivals` is 1 for each pair of objects that cannot share a box, and on its diagonal.

    Sightings that look worse than `floor` are left out.
    """
    if not detectors.objects:
        no_rows = torch.empty(0, dtype=torch.int64)
        return Sightings(no_rows, no_rows, no_rows, torch.empty(0, 4), *torch.empty(4, 0))
    region, semantic = detectors.objects.in_regions(percepts), detectors.objects.in_semantics(percepts.semantic)
    broad = detectors.anything.in_semantics(percepts.semantic)
    appearance = appearance_of(region, semantic, broad)
    semantic, anything = semantic * SEMANTIC_SOFTNESS, _anything(broad)
    without_rivals = logsigmoid(semantic - anything)

    def competing(rivals: Tensor) -> Tensor:
        in_second_view = _log_share(semantic, rivals, anything) - without_rivals
        return SEMANTIC_WEIGHT * in_second_view + COMPETITION_WEIGHT * _log_share(region + semantic / 2, rivals)

    competition = competing(rivals)
    relief = competition - competing(torch.ones(len(rivals), 1))
    scores = appearance + competition

    photo, box, column = _distinct_best(scores, percepts.boxes, floor)
    overlaps, nestings = _box_relations(percepts.boxes)
    overlaps, nestings, score = overlaps[photo, box], nestings[photo, box], scores[photo, box, column]

    # A box in, round or across a surer one of its concept is mostly a piece of that thing, or a group of them.
    kept = torch.full_like(scores, -torch.inf).index_put_((photo, box, column), score)[photo, :, column]
    surer = kept.sigmoid() * (kept > score[:, None])
    overlap = -(surer * (OVERLAP_WEIGHT * overlaps + NESTING_WEIGHT * nestings**2)).amax(1)

    # The boxes that gave way still know something about where the edges are.
    votes = appearance[photo, :, column].masked_fill_(overlaps <= SAME_BOX, -torch.inf).softmax(1)
    corners = (votes[:, None] @ percepts.boxes[photo])[:, 0]
    terms = appearance[photo, box, column], competition[photo, box, column], overlap, relief[photo, box, column]
    found = Sightings(photo, box, column, corners, *terms)
    return found[found.look > floor]


def appearance_of(region: Tensor, semantic: Tensor, broad: Tensor) -> Tensor:
    """Log-odds from both views. The second has no scale of its own, so it is compared with the broad words' scores."""
    second_view = logsigmoid(semantic * SEMANTIC_SOFTNESS - _anything(broad))
    return REGION_WEIGHT * region + SEMANTIC_WEIGHT * second_view + OFFSET


def _anything(broad: Tensor) -> Tensor:
    return (broad * SEMANTIC_SOFTNESS).logsumexp(-1, keepdim=True)


def _log_share(scores: Tensor, rivals: Tensor, others: Tensor | None = None) -> Tensor:
    """A log-softmax in which each concept meets only its rivals, and perhaps one score for all else."""
    top = scores.amax(-1, keepdim=True)
    relative = (scores - top).clamp_(min=-60)
    total = relative.exp() @ rivals
    if others is not None:
        total += (others - top).clamp_(max=60).exp()
    return relative - total.log_()


def _distinct_best(scores: Tensor, boxes: Tensor, floor: float) -> tuple[Tensor, Tensor, Tensor]:
    """The photo, box and column of each photo's best pairs, after non-maximum suppression."""
    concepts = scores.shape[2]
    values, pairs = scores.flatten(1).topk(min(CANDIDATES, scores[0].numel()))
    box, column = pairs // concepts, pairs % concepts
    kept = [batched_nms(boxes[n, box[n]], values[n], column[n], SAME_BOX) for n in range(len(scores))]
    photo, rank = torch.cat([torch.full_like(rows, n) for n, rows in enumerate(kept)]), torch.cat(kept)
    above = values[photo, rank] > floor
    photo, rank = photo[above], rank[above]
    return photo, box[photo, rank], column[photo, rank]


def _box_relations(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """For each two boxes of a photo: their IoU, and how much of the smaller lies in the larger."""
    first, second = boxes[:, :, None], boxes[:, None]
    shared = shared_area(first, second)
    overlaps = shared / (area(first) + area(second) - shared)
    overlaps.diagonal(dim1=1, dim2=2).fill_(1)  # even for a box with no area
    return overlaps, shared / area(first).minimum(area(second))
