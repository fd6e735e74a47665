"""Finds the photos that nearly duplicate others."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import grouped, spread
from neil.learner.tuning import NEAR_DUPLICATE

PHOTOS_A_LANDMARK, LANDMARKS_A_PHOTO = 300, 3
COMPARED_WHOLE = 8000
"""A collection of up to so many photos is compared pair by pair."""
_BLOCK = 512


def find_originals(scene_vectors: Tensor) -> Tensor:
    """False for each photo that nearly duplicates an earlier one.

    In a large collection a photo is compared only with those that share one of its nearest landmarks.
    """
    if len(scene_vectors) <= COMPARED_WHOLE:
        return _not_duplicates(scene_vectors)
    centre = scene_vectors.mean(0)
    landmarks = normalize(scene_vectors[spread(len(scene_vectors), len(scene_vectors) // PHOTOS_A_LANDMARK)] - centre)
    blocks = scene_vectors.split(_BLOCK)
    nearest = torch.cat([((block - centre) @ landmarks.T).topk(LANDMARKS_A_PHOTO).indices for block in blocks])
    original = torch.ones(len(scene_vectors), dtype=torch.bool)
    for _, places in grouped(nearest.flatten()):
        photos = places // LANDMARKS_A_PHOTO
        original[photos] &= _not_duplicates(scene_vectors[photos])
    return original


def _not_duplicates(vectors: Tensor) -> Tensor:
    original = torch.ones(len(vectors), dtype=torch.bool)
    for start in range(0, len(vectors), _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T
        original[start : start + _BLOCK] = cosines.tril_(start - 1).amax(1) < NEAR_DUPLICATE
    return original
