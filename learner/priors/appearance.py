"""How well priors fit boxes and photos, in log-odds, before concepts compete."""

from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from neil.learner.priors.senses import Senses
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC, View
from neil.learner.tuning import (
    NO_SCENE,
    OBJECT_OFFSET,
    REGION_SPREAD,
    REGION_WEIGHT,
    SEMANTIC_SOFTNESS,
    SEMANTIC_SPREAD,
    SEMANTIC_WEIGHT,
)
from neil.ontology import Kind

SPREADS = {REGION: REGION_SPREAD, SEMANTIC: SEMANTIC_SPREAD}


class Detector(Protocol):
    def log_odds(self, view: View, features: Features) -> Tensor:
        """(photos, boxes, columns)."""
        ...


@dataclass(frozen=True, slots=True)
class Background:
    """What priors are measured against."""

    senses: Senses
    """A row for each broad word, and last a row for the neutral attribute."""

    @property
    def broad_words(self) -> Senses:
        return self.senses[:-1]

    @property
    def neutral_attribute(self) -> Senses:
        return self.senses[-1:]

    def to(self, device: torch.device) -> Self:
        return type(self)(self.senses.to(device))

    def appearance(self, kind: Kind, detector: Detector, windows: Features) -> Tensor:
        """(photos, windows, columns). The window of a scene or an attribute is `Features.whole`."""
        if kind is Kind.ATTRIBUTE:
            return (self.attribute_excess(SEMANTIC, detector, windows) - 1) * SEMANTIC_SPREAD
        semantic = detector.log_odds(SEMANTIC, windows)
        if kind is Kind.SCENE:
            return semantic - NO_SCENE
        return object_appearance(detector.log_odds(REGION, windows), semantic, self.any_object(windows))

    def any_object(self, features: Features) -> Tensor:
        """(photos, boxes, 1): the softened semantic score of all broad words together."""
        return (self.broad_words.log_odds(SEMANTIC, features) * SEMANTIC_SOFTNESS).logsumexp(-1, keepdim=True)

    def objectness(self, features: Features) -> Tensor:
        """(photos, boxes): the region encoder's log-odds that a box holds anything."""
        return self.broad_words.log_odds(REGION, features).logsumexp(-1)

    def attribute_excess(self, view: View, detector: Detector, features: Features) -> Tensor:
        """(photos, boxes, columns): the score over the neutral attribute's, in the view's spreads."""
        return (detector.log_odds(view, features) - self.neutral_attribute.log_odds(view, features)) / SPREADS[view]


def object_appearance(region: Tensor, semantic: Tensor, any_object: Tensor) -> Tensor:
    """From both views' log-odds. The semantic ones have no zero, so they are compared with the broad words'."""
    second_view = logsigmoid(semantic * SEMANTIC_SOFTNESS - any_object)
    return REGION_WEIGHT * region + SEMANTIC_WEIGHT * second_view + OBJECT_OFFSET
