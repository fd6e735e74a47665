"""Judges attributes, of whole photos and of boxes. Scores are log-odds."""

from torch import Tensor

from neil.learner.detectors import Detectors
from neil.learner.geometry import inside
from neil.learner.records import Percepts

# About the spread of each view's scores, so that the views can be compared.
REGION_SPREAD, SEMANTIC_SPREAD, CONTRAST_SPREAD = 0.6, 1.5, 1.0
STEEPNESS = 2.0
BOX_BAR, PHOTO_BAR = 1.8, 2.0
"""Even odds lie this many spreads above the attribute that says nothing."""


def judge_photos(percepts: Percepts, detectors: Detectors) -> Tensor:
    """(photos, attributes)."""
    return STEEPNESS * (_semantic(percepts.scene, detectors) / SEMANTIC_SPREAD - PHOTO_BAR)


def judge_boxes(percepts: Percepts, detectors: Detectors) -> Tensor:
    """(photos, boxes, attributes). Both views must see it, and see more of it in the box than round it."""
    region = detectors.attributes.in_regions(percepts) - detectors.no_attribute.in_regions(percepts)
    semantic = _semantic(percepts.semantic, detectors)
    # Skis are not snowy for lying in snow.
    outside = 1 - inside(percepts.boxes[:, None], percepts.boxes[:, :, None])
    surroundings = outside @ semantic / (outside.sum(-1, keepdim=True) + 1)
    both = (region / REGION_SPREAD).minimum(semantic / SEMANTIC_SPREAD)
    return STEEPNESS * (both.minimum((semantic - surroundings) / CONTRAST_SPREAD + 1) - BOX_BAR)


def _semantic(vectors: Tensor, detectors: Detectors) -> Tensor:
    return detectors.attributes.in_semantics(vectors) - detectors.no_attribute.in_semantics(vectors)
