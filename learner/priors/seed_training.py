"""Trains a sense's prior on three quarters of its windows, and calibrates it on the rest.

Calibration puts it on the scale of priors made from names, so that the two sorts can compete.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import spread
from neil.learner.priors.appearance import SPREADS, Background
from neil.learner.priors.cone_solver import Cone, solve
from neil.learner.priors.senses import Senses
from neil.learner.priors.windows import Whitening
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC, VIEWS, View
from neil.learner.tuning import (
    ATTRIBUTE_BAR,
    LONGEST_REGION,
    LONGEST_SEMANTIC,
    TYPICAL_REGION,
    TYPICAL_SCENE,
    TYPICAL_SEMANTIC,
)
from neil.ontology import Kind

LONGEST = {REGION: LONGEST_REGION, SEMANTIC: LONGEST_SEMANTIC}
SEED_ANGLE = 15.0
NEGATIVES, CLASS_COST = 2000, 10.0
"""An SVM's negatives are windows of the collection. Each class has this cost in all."""


@dataclass(frozen=True, slots=True)
class SenseTrainer:
    """For one kind of concept. Windows come as `Features` with one box a photo."""

    kind: Kind
    negatives: Features
    """A sample of the collection's windows."""
    whitenings: dict[View, Whitening]
    background: Background

    def train(self, windows: Features, cone: Cone | None = None) -> Senses:
        """In the region space it is an SVM, held in an imaginary prior's cone or else round the LDA direction."""
        held = torch.arange(len(windows)) % 4 == 1
        training, calibration = (windows[~held], windows[held]) if held.any() else (windows, windows)
        directions = {view: self.whitenings[view].discriminant(training.vectors[view][:, 0]) for view in VIEWS}
        # Scenes and attributes have no box to learn from, and windows that are all alike have no direction.
        if cone is None and self.kind is Kind.OBJECT and directions[REGION].any():
            cone = Cone.around(directions[REGION].double().numpy(), SEED_ANGLE)
        if cone:
            directions[REGION] = self._in_cone(training.vectors[REGION][:, 0], cone)
        return Senses({view: self._calibrated(view, directions[view], calibration) for view in VIEWS})

    def recognition(self, name: Senses, windows: Features) -> Tensor:
        """(photos, windows): positive where the concept's name alone detects it."""
        return self.background.appearance(self.kind, name, windows)[..., 0]

    def _calibrated(self, view: View, direction: Tensor, positives: Features) -> Tensor:
        """Scores are linear in the direction's length and in the offset, and two mean scores fix both."""

        def mean_scores(length: float) -> Tensor:
            scores = (seen.log_odds(view, direction[None] * length) for seen in (self.negatives, positives))
            return torch.stack([each.mean() for each in scores])

        (low, high), (low_slope, high_slope) = mean_scores(0), mean_scores(1) - mean_scores(0)
        typical, usual = self._typical(view, positives), self._baseline.log_odds(view, self.negatives).mean()
        length = (typical - high - usual + low) / (high_slope - low_slope).clamp(min=1e-3)
        length = length.clamp(LONGEST[view] / 20, LONGEST[view])
        return torch.cat([direction * length, (typical - high - length * high_slope)[None]])[None]

    @property
    def _baseline(self) -> Senses:
        return self.background.neutral_attribute if self.kind is Kind.ATTRIBUTE else self.background.broad_words

    def _typical(self, view: View, positives: Features) -> float:
        """What these windows would score by a good name."""
        baseline = float(self._baseline.log_odds(view, positives).amax(-1).mean())
        if self.kind is Kind.ATTRIBUTE:
            return baseline + (ATTRIBUTE_BAR + 0.5) * SPREADS[view]
        semantic = TYPICAL_SCENE if self.kind is Kind.SCENE else baseline + TYPICAL_SEMANTIC
        return {REGION: TYPICAL_REGION, SEMANTIC: semantic}[view]

    def _in_cone(self, positives: Tensor, cone: Cone) -> Tensor:
        negatives = self.negatives.vectors[REGION].flatten(0, 1)
        negatives = negatives[spread(len(negatives), NEGATIVES)]
        counts = np.array([len(positives), len(negatives)])
        points = torch.cat([positives, negatives]).double().numpy()
        weights = solve(points, np.repeat([1.0, -1.0], counts), np.repeat(CLASS_COST / counts, counts), cone).weights
        # Examples that oppose the cone leave no weights at all.
        return normalize(torch.tensor(weights if weights.any() else cone.axis), dim=0).float()
