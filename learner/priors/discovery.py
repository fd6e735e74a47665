"""Finds a concept in noisy photos without boxes (the NEIL paper, section 3.1). Vectors here are whitened."""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.clustering import cluster

AGREEING = 0.5
"""A window is judged by this share of the other seed photos: those in which it finds its best matches."""
KEPT = 0.6
"""Seed photos whose best window has less than this share of the best agreement are outliers."""
MOST_SEEDS = 100
MOST_GROWN, GROWTH_BAR = 30, 0.45
"""A sense grows by the windows that score at least this share of what its own seeds score."""


def agreed_windows(seeds: Tensor, background: Tensor, hint: Tensor) -> tuple[Tensor, Tensor]:
    """The photos that are no outliers, and the window in each on which most exemplars agree.

    Every window is an exemplar detector. It is worth keeping if it fires in other seed photos more strongly
    than it does in photos at large, which is what tells a horse from its rider.

    `seeds` and `background` are (photos, windows, size), and `hint` (photos, windows) is added to the agreement.
    """
    photos, windows, _ = seeds.shape
    exemplars = seeds.flatten(0, 1)
    fired = _best_responses(seeds, exemplars)
    usual = _best_responses(background, exemplars)
    # Prior values stand in for a background that is too small to go by.
    mean = (usual.sum(0) + 0.2) / (len(usual) + 1)
    spread = (((usual - mean).square().sum(0) + 0.01) / (len(usual) + 1)).sqrt()
    surprise = ((fired - mean) / spread).view(photos, photos, windows)
    surprise.diagonal().fill_(-torch.inf if photos > 1 else 1)
    agreement = surprise.topk(max(1, math.ceil(AGREEING * (photos - 1))), dim=0).values.mean(0)
    window = (agreement + hint).argmax(1)
    best = agreement[torch.arange(photos), window]
    kept = (best >= best.max() - (1 - KEPT) * best.max().abs()).nonzero()[:, 0]
    return kept, window[kept]


def senses(windows: Tensor) -> list[Tensor]:
    """The rows of each subcategory of the kept windows, clustered by their detection signatures."""
    of_each = cluster(windows @ windows.T).of_each
    return [(of_each == number).nonzero()[:, 0] for number in range(int(of_each.max()) + 1)]


def grow(seeds: list[Tensor], collection: Tensor, rounds: int) -> list[tuple[Tensor, Tensor]]:
    """For each sense, the photos and windows of the collection that join its seeds. Senses compete for a window."""
    directions = torch.stack([normalize(own.sum(0), dim=0) for own in seeds])
    for _ in range(rounds):
        scores, winners = (collection @ directions.T).max(-1)
        grown = []
        for sense, own in enumerate(seeds):
            best, window = scores.masked_fill(winners != sense, -1).max(1)
            best, photo = best.topk(min(MOST_GROWN, len(best)))
            photo = photo[best > GROWTH_BAR * (own @ directions[sense]).mean()]
            grown.append((photo, window[photo]))
            directions[sense] = normalize(own.sum(0) + collection[grown[-1]].sum(0), dim=0)
    return grown


def _best_responses(photos: Tensor, exemplars: Tensor) -> Tensor:
    """(photos, exemplars): the best window's score."""
    return torch.cat([(batch @ exemplars.T).amax(1) for batch in photos.split(32)])
