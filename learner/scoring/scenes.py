"""Tells scenes by their appearance. They compete with each other, and with being none of them."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from neil.learner.scoring.detectors import Detectors
from neil.learner.store.records import Features
from neil.ontology import Kind


def score_scenes(features: Features, detectors: Detectors) -> Tensor:
    """(photos, scenes): the log-odds of each scene against none."""
    return detectors.background.appearance(Kind.SCENE, detectors.scenes, features.whole())[:, 0]


def competition(scores: Tensor, from_feed: Tensor) -> Tensor:
    """What turns log-odds against no scene into log-odds against everything else.

    A scene that is `from_feed` takes only from others that are.
    """
    odds = scores.double().clamp_(max=600).exp_()
    others = _of_the_others(odds * ~from_feed)
    if from_feed.any():
        others = torch.where(from_feed, _of_the_others(odds), others)
    return -others.log1p_().float()


def with_competition(scores: Tensor, from_feed: Tensor) -> Tensor:
    """The log-odds of each scene against everything else."""
    return scores + competition(scores, from_feed)


def _of_the_others(odds: Tensor) -> Tensor:
    """Summed from both sides. Taking a scene's own odds from the total would lose the small ones."""
    padded = pad(odds, (1, 1))
    return padded.cumsum(1)[:, :-2] + padded.flip(1).cumsum(1).flip(1)[:, 2:]
