"""Fits the weights of context without any truth.

A family of facts earns weight as far as it foretells how a thing itself looks, beyond what the thing's likeness
to other photos foretold already. Neither of those owes anything to context.
"""

import torch
from torch import Tensor

from neil.learner.compute.arrays import grouped
from neil.learner.scoring.context import Family, Support
from neil.learner.scoring.scores import Scores

LEAST, MOST = 0.05, 1.0
CAUTION = 0.25
"""Both encoders see a box's surroundings too, so most of what context foretells is in their scores already."""
RIDGE = 20.0
"""Holds weights near nothing until many sightings speak for them."""
IN_DOUBT = 3.0
"""Only scores this near even odds are fitted: the others are past changing."""


def unfitted_weights() -> Tensor:
    return torch.full((len(Family),), LEAST)


def moments_of(scores: Scores) -> Tensor:
    """All that fitting needs to know of some photos, for objects and for scenes. Those of other photos add to it."""
    seen = scores.seen
    objects = _moments(scores.object_support, seen.objects.look, seen.object_experience.vote[:, 0], seen.objects.column)
    columns = torch.arange(seen.photos.scenes.shape[1]).expand_as(seen.photos.scenes)
    looks, votes = seen.photos.scenes, seen.scene_experience.vote[..., 0]
    return torch.stack([objects, _moments(scores.scene_support, looks.flatten(), votes.flatten(), columns.flatten())])


def fit_weights(moments: Tensor) -> Tensor:
    """Non-negative ridge regression of looks on support and votes, within each concept."""
    from scipy.optimize import nnls  # slow to import, and labelling does without

    # Least squares needs only this small square root of the whole table.
    roots = torch.linalg.cholesky(moments + RIDGE * torch.eye(moments.shape[1])).mT.numpy()
    objects, scenes = (torch.from_numpy(nnls(root[:, :-1], root[:, -1])[0][: len(Family)]) for root in roots)
    return (CAUTION * (objects + scenes)).clamp(LEAST, MOST).float()


def _moments(support: Support, looks: Tensor, votes: Tensor, columns: Tensor) -> Tensor:
    table = torch.zeros(len(looks), len(Family) + 2)
    table.index_put_((support.target, support.family), support.strength, accumulate=True)
    table[:, -2], table[:, -1] = votes, looks
    doubtful = looks.abs() < IN_DOUBT
    table, columns = table[doubtful].double(), columns[doubtful]
    for _, rows in grouped(columns):
        table[rows] -= table[rows].mean(0)
    return table.T @ table
