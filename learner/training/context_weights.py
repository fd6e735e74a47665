"""Fits the weights of context without any truth.

A family of facts earns weight as far as it predicts a detection's own score, which owes nothing to context.
"""

import torch
from torch import Tensor

from neil.learner.compute.arrays import grouped
from neil.learner.scoring.context import Family, Support
from neil.learner.scoring.scores import Scores

LEAST, MOST = 0.05, 1.0
CAUTION = 0.12
"""Both encoders see a box's surroundings too, so most of what context predicts is in their scores already."""
RIDGE = 20.0
"""Holds weights near zero until many detections support them."""
IN_DOUBT = 3.0
"""Only scores this near even odds are fitted: context cannot change the others."""


def unfitted_weights() -> Tensor:
    return torch.full((len(Family),), LEAST)


def moments_of(scores: Scores) -> Tensor:
    """All that fitting needs to know of some photos, for objects and for scenes. Those of other photos add to it."""
    objects, scenes = scores.predictions.objects, scores.predictions.photos.scenes
    columns = torch.arange(scenes.shape[1]).expand_as(scenes)
    return torch.stack(
        [
            _moments(scores.object_support, objects.untrained, objects.column),
            _moments(scores.scene_support, scenes.flatten(), columns.flatten()),
        ]
    )


def fit_weights(moments: Tensor) -> Tensor:
    """Non-negative ridge regression of scores on support, within each concept."""
    from scipy.optimize import nnls  # slow to import, and labelling does without

    # Least squares needs only this small square root of the whole table.
    roots = torch.linalg.cholesky(moments + RIDGE * torch.eye(moments.shape[1])).mT.numpy()
    objects, scenes = (torch.from_numpy(nnls(root[:, :-1], root[:, -1])[0]) for root in roots)
    return (CAUTION * (objects + scenes)).clamp(LEAST, MOST).float()


def _moments(support: Support, scores: Tensor, columns: Tensor) -> Tensor:
    table = torch.zeros(len(scores), len(Family) + 1)
    table.index_put_((support.target, support.family), support.strength, accumulate=True)
    table[:, -1] = scores
    doubtful = scores.abs() < IN_DOUBT
    table, columns = table[doubtful].double(), columns[doubtful]
    for _, rows in grouped(columns):
        table[rows] -= table[rows].mean(0)
    return table.T @ table
