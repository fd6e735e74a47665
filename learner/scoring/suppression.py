"""From the scores of all boxes to distinct detections: non-maximum suppression, and box voting."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from neil.learner.compute.arrays import Columns, matches
from neil.learner.compute.geometry import area, iou, shared_area

CANDIDATES = 450
"""The most pairs of a box and a concept that are considered in one photo."""


class Suppression(NamedTuple):
    same_box: float
    """Above this IoU, two boxes of one concept show one thing."""
    voting: float
    """Boxes above this IoU with a detection vote on its corners."""
    overlap_weight: float
    nesting_weight: float


STORED_BOXES = Suppression(0.55, 0.55, 3.0, 1.5)
CORRECTED_BOXES = Suppression(0.5, 0.7, 5.0, 2.5)
"""Corrected boxes of one thing lie closer together, so the limits are tighter."""


@dataclass(frozen=True, slots=True)
class Survivors(Columns):
    """The pairs that suppression leaves, photo by photo."""

    photo: Tensor
    box: Tensor
    column: Tensor
    corners: Tensor
    overlap: Tensor
    """The log-odds lost to a surer box of the same concept."""


def suppress(
    scores: Tensor, boxes: Tensor, limits: Suppression, floor: float, votes: Tensor | None = None
) -> Survivors:
    """From log-odds (photos, boxes, columns) and corners (photos, boxes, 4). Nothing under `floor` survives.

    `votes` are the log-odds by which boxes vote on corners, if not their scores.
    """
    columns, votes = scores.shape[2], scores if votes is None else votes
    values, pairs = scores.flatten(1).topk(min(CANDIDATES, scores.shape[1] * columns))
    photo, rank = (values > floor).nonzero(as_tuple=True)
    score, box, column = values[photo, rank], pairs[photo, rank] // columns, pairs[photo, rank] % columns

    # Every row, with each surer row of its concept in its photo.
    corners = boxes[photo, box]
    keys, order = (photo * columns + column).sort(stable=True)
    later, earlier = matches(keys, keys)
    row, surer = order[later[earlier < later]], order[earlier[earlier < later]]
    overlap, nesting = _overlap_and_nesting(corners[row], corners[surer])
    kept = _unsuppressed(len(photo), row[overlap > limits.same_box], surer[overlap > limits.same_box])

    # A box in, round or across a surer one of its concept is mostly a piece of that thing, or a group of them.
    shared = limits.overlap_weight * overlap + limits.nesting_weight * nesting**2
    term = -torch.zeros_like(score).scatter_reduce_(0, row, kept[surer] * score[surer].sigmoid() * shared, "amax")
    kept &= score + term > floor
    photo, box, column = photo[kept], box[kept], column[kept]

    # Suppressed boxes still vote on the corners, each by its odds.
    voting = iou(boxes[photo, box, None], boxes[photo]) > limits.voting
    row, voter = voting.scatter_(1, box[:, None], True).nonzero(as_tuple=True)  # even a box with no area has a vote
    odds = (votes[photo[row], voter, column[row]] - votes[photo, box, column][row]).clamp_(max=60).exp_()[:, None]
    sums = odds.new_zeros(len(photo), 5).index_add_(0, row, odds * pad(boxes[photo[row], voter], (0, 1), value=1))
    return Survivors(photo, box, column, sums[:, :4] / sums[:, 4:], term[kept])


def _unsuppressed(count: int, rows: Tensor, surer: Tensor) -> Tensor:
    """Greedy suppression for all photos and concepts at once: a row stays unless one of its surer twins does."""
    kept = torch.ones(count, dtype=torch.bool, device=rows.device)
    while not torch.equal(kept, updated := torch.ones_like(kept).index_fill_(0, rows[kept[surer]], False)):
        kept = updated
    return kept


def _overlap_and_nesting(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU, and how much of the smaller box lies in the larger."""
    shared, areas = shared_area(first, second), (area(first), area(second))
    return shared / (areas[0] + areas[1] - shared), shared / torch.minimum(*areas)
