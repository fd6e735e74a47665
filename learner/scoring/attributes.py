"""Judges attributes, of whole photos and of boxes. Scores are log-odds.

Some adjectives fit every photo a little ("narrow") and others none ("pink"), so each is measured from its own
usual level in the collection.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.compute.geometry import inside
from neil.learner.scoring.detectors import Detectors
from neil.learner.store.records import Features

# About the spread of each view's scores. All below is measured in spreads.
REGION_SPREAD, SEMANTIC_SPREAD = 0.6, 1.5
STEEPNESS = 2.0
LABEL_BAR = 3.1
"""Even odds lie this far above the usual level."""
DISAGREEMENT = 0.6
"""How far the views' mean may lead the more doubtful view."""
USUAL, LOWEST_USUAL, HIGHEST_USUAL = -0.7, -1.9, 0.8
"""The level of a typical adjective, and limits that keep "snowy" from vanishing in a collection of snow."""
HALF_TRUST = 100
"""The number of photos at which their own levels count half."""


@dataclass(frozen=True, slots=True)
class Levels(Columns):
    """Each attribute's usual score."""

    concept: Tensor
    level: Tensor
    """(attributes, 3): in boxes by either view, and in whole photos."""

    @classmethod
    def none(cls) -> Self:
        return cls(torch.empty(0, dtype=torch.int64), torch.empty(0, 3))

    @classmethod
    def measure(cls, sample: Features, detectors: Detectors) -> Self:
        in_boxes = _region(sample, detectors), _semantic(sample.semantic, detectors)
        means = torch.stack(
            [*(scores.mean((0, 1)) for scores in in_boxes), _semantic(sample.scene, detectors).mean(0)], 1
        )
        trust = len(sample) / (len(sample) + HALF_TRUST)
        return cls(detectors.attributes.ids, (USUAL + trust * (means - USUAL)).clamp(LOWEST_USUAL, HIGHEST_USUAL))

    def of(self, detectors: Detectors) -> Tensor:
        """(3, attributes), in the order of the bank. A new attribute is taken to be typical."""
        levels = torch.full((len(detectors.attributes), 3), USUAL)
        columns, rows = (detectors.attributes.ids[:, None] == self.concept).nonzero(as_tuple=True)
        return levels.index_put_((columns,), self.level[rows]).T


def score_photos(features: Features, detectors: Detectors, levels: Tensor) -> Tensor:
    """(photos, attributes)."""
    return STEEPNESS * (_semantic(features.scene, detectors) - levels[2] - LABEL_BAR)


def score_boxes(features: Features, detectors: Detectors, levels: Tensor) -> Tensor:
    """(photos, boxes, attributes). Both views must see it, and see more of it in the box than round it."""
    region, semantic = _region(features, detectors) - levels[0], _semantic(features.semantic, detectors) - levels[1]
    both = ((region + semantic) / 2).minimum(region.minimum(semantic) + DISAGREEMENT)
    # A chair is not cluttered for standing in a cluttered room.
    outside = 1 - inside(features.boxes[:, None], features.boxes[:, :, None])
    contrast = semantic - outside @ semantic / (outside.sum(-1, keepdim=True) + 1)
    return STEEPNESS * (both.minimum(1 + contrast) - LABEL_BAR)


def _region(features: Features, detectors: Detectors) -> Tensor:
    return (detectors.attributes.in_regions(features) - detectors.no_attribute.in_regions(features)) / REGION_SPREAD


def _semantic(vectors: Tensor, detectors: Detectors) -> Tensor:
    return (detectors.attributes.in_semantics(vectors) - detectors.no_attribute.in_semantics(vectors)) / SEMANTIC_SPREAD
