"""Histograms of oriented gradients with colour: the paper's hand-made feature space."""

import math

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, normalize, pad

CELLS, ORIENTATIONS = 8, 9
SPACE = f"hog:{CELLS}x{CELLS}x{ORIENTATIONS}+rgb"
_CLIP, _FLAT = 0.9, 0.02
"""The cap on a normalised bin, and the gradient magnitude below which a block counts as flat."""


def colour_hog(crops: Tensor) -> Tensor:
    """(crops, features) from square uint8 crops (crops, side, side, 3)."""
    return torch.cat([_describe(batch.permute(0, 3, 1, 2) / 255) for batch in crops.split(256)])


def _describe(pixels: Tensor) -> Tensor:
    cell = pixels.shape[-1] // CELLS
    down, across = torch.gradient(pixels.mean(1, keepdim=True), dim=(2, 3))
    turn = torch.atan2(down, across) / math.pi * ORIENTATIONS % ORIENTATIONS
    strength, lower = torch.hypot(down, across), turn.floor()
    votes = torch.zeros(len(pixels), ORIENTATIONS, *pixels.shape[2:])
    for step, share in enumerate((1 - (turn - lower), turn - lower)):
        votes.scatter_add_(1, (lower.long() + step) % ORIENTATIONS, strength * share)
    histograms = avg_pool2d(votes, cell)
    energy = avg_pool2d(pad(histograms.square().sum(1, keepdim=True), (1, 1, 1, 1), "replicate"), 3, 1)
    shapes = normalize((histograms / (energy.sqrt() + _FLAT)).clamp(max=_CLIP).flatten(1), dim=1)
    return torch.cat([shapes, avg_pool2d(pixels, cell).flatten(1) / (2 * CELLS)], 1)
