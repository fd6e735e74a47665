"""Scores attributes, of whole photos and of boxes. Scores are log-odds.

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
from neil.learner.store.views import REGION, SEMANTIC, View
from neil.learner.tuning import ATTRIBUTE_BAR, HIGHEST_LEVEL, LOWEST_LEVEL, USUAL_LEVEL

STEEPNESS = 2.0
"""Log-odds for each spread."""
DISAGREEMENT = 0.6
"""How far the views' mean may lead the lower view, in spreads."""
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
        places = (REGION, sample), (SEMANTIC, sample), (SEMANTIC, sample.whole())
        means = torch.stack([_excess(view, features, detectors).mean((0, 1)) for view, features in places], 1)
        trust = len(sample) / (len(sample) + HALF_TRUST)
        return cls(
            detectors.attributes.ids, (USUAL_LEVEL + trust * (means - USUAL_LEVEL)).clamp(LOWEST_LEVEL, HIGHEST_LEVEL)
        )

    def of(self, detectors: Detectors) -> Tensor:
        """(3, attributes), in the order of the bank. A new attribute is taken to be typical."""
        levels = torch.full((len(detectors.attributes), 3), USUAL_LEVEL)
        columns, rows = (detectors.attributes.ids[:, None] == self.concept).nonzero(as_tuple=True)
        return levels.index_put_((columns,), self.level[rows]).T


def score_photos(features: Features, detectors: Detectors, levels: Tensor) -> Tensor:
    """(photos, attributes)."""
    return STEEPNESS * (_excess(SEMANTIC, features.whole(), detectors)[:, 0] - levels[2] - ATTRIBUTE_BAR)


def score_boxes(features: Features, detectors: Detectors, levels: Tensor) -> Tensor:
    """(photos, boxes, attributes). Both views must see it, and see more of it in the box than round it."""
    region, semantic = (
        _excess(REGION, features, detectors) - levels[0],
        _excess(SEMANTIC, features, detectors) - levels[1],
    )
    both = ((region + semantic) / 2).minimum(region.minimum(semantic) + DISAGREEMENT)
    # A chair is not cluttered for standing in a cluttered room.
    outside = 1 - inside(features.boxes[:, None], features.boxes[:, :, None])
    contrast = semantic - outside @ semantic / (outside.sum(-1, keepdim=True) + 1)
    return STEEPNESS * (both.minimum(1 + contrast) - ATTRIBUTE_BAR)


def _excess(view: View, features: Features, detectors: Detectors) -> Tensor:
    return detectors.background.attribute_excess(view, detectors.attributes, features)
