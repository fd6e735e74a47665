"""Tells scenes by their appearance. They compete with each other, and with being none of them."""

import torch
from torch import Tensor

from neil.learner.detectors import Detectors
from neil.learner.records import Percepts

NO_SCENE = 9.0
"""A scene's name fits a photo of that scene better than this, and seldom fits other photos so well."""


def judge_scenes(percepts: Percepts, detectors: Detectors) -> Tensor:
    """(photos, scenes): the log-odds of each scene against none."""
    return detectors.scenes.in_semantics(percepts.scene) - NO_SCENE


def competition(scores: Tensor) -> Tensor:
    """What turns log-odds against no scene into log-odds against everything else."""
    scores = scores.double()
    top = torch.nn.functional.pad(scores, (0, 1)).amax(1, keepdim=True)
    others = (scores - top).exp() @ (1 - torch.eye(scores.shape[1], dtype=scores.dtype)) + (-top).exp()
    return -(others.log() + top).float()


def settle(scores: Tensor) -> Tensor:
    """The log-odds of each scene against everything else."""
    return scores + competition(scores)
