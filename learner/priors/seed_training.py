"""Trains a sense's detector on three quarters of its windows, and calibrates it on the rest.

Calibration puts it on the scale of detectors made from names, so that the two sorts can compete.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import spread
from neil.learner.priors.cone_solver import Cone, solve
from neil.learner.priors.names import Senses
from neil.learner.priors.windows import Whitening
from neil.learner.scoring.attributes import LABEL_BAR, REGION_SPREAD, SEMANTIC_SPREAD
from neil.learner.scoring.objects import appearance_of
from neil.learner.scoring.scenes import NO_SCENE
from neil.learner.store.records import Features
from neil.ontology import Kind

TYPICAL_REGION, TYPICAL_SEMANTIC, TYPICAL_SCENE = -0.9, 1.5, NO_SCENE + 4
"""What a clear instance scores by its name. The semantic score of a box is over the best broad word's."""
LONGEST = (1.0, 0.5)
"""Limits on a direction's length in each view. They hold when the background is too like the seeds to scale by."""
SEED_ANGLE = 15.0
NEGATIVES, CLASS_COST = 2000, 10.0
"""An SVM's negatives are background windows. Either class shares out the same cost."""


@dataclass(frozen=True, slots=True)
class Trainer:
    """For one kind of concept. Windows come as `Features` with one box a photo."""

    kind: Kind
    background: Features
    region: Whitening
    semantic: Whitening
    baseline: Senses
    """The broad words or, for attributes, the attribute that says nothing."""

    def train(self, windows: Features, cone: Cone | None = None) -> Senses:
        """In the region space it is an SVM, held in an imaginary prior's cone or else round the LDA direction."""
        held = torch.arange(len(windows)) % 4 == 1
        training, calibration = (windows[~held], windows[held]) if held.any() else (windows, windows)
        region = self.region.discriminant(training.region[:, 0])
        # Scenes and attributes have no box to learn from, and windows that are all alike have no direction.
        if cone is None and self.kind is Kind.OBJECT and region.any():
            cone = Cone.around(region.double().numpy(), SEED_ANGLE)
        directions = (
            self._in_cone(training.region[:, 0], cone) if cone else region,
            self.semantic.discriminant(training.semantic[:, 0]),
        )
        views: tuple[Callable[[Senses, Features], Tensor], ...] = (Senses.in_regions, _in_semantics)
        rows = []
        for view, direction, typical, longest in zip(
            views, directions, self._typical(calibration), LONGEST, strict=True
        ):
            # Scores are linear in the direction's length and in the offset, and two levels fix both.
            silent, unit = (_sense(direction * length) for length in (0, 1))
            low, high = (view(silent, seen).mean() for seen in (self.background, calibration))
            low_slope, high_slope = view(unit, self.background).mean() - low, view(unit, calibration).mean() - high
            usual = view(self.baseline, self.background).mean()
            length = ((typical - high - usual + low) / (high_slope - low_slope).clamp(min=1e-3)).clamp(
                longest / 20, longest
            )
            rows.append(_sense(direction * length, float(typical - high - length * high_slope)).region)
        return Senses(*rows)

    def recognition(self, name: Senses, windows: Features) -> Tensor:
        """(photos, windows): positive where the concept's name alone sees it."""
        if self.kind is Kind.OBJECT:
            broad = _in_semantics(self.baseline, windows)
            return appearance_of(name.in_regions(windows), _in_semantics(name, windows), broad)[..., 0]
        if self.kind is Kind.SCENE:
            return _in_semantics(name, windows)[..., 0] - NO_SCENE
        return (_in_semantics(name, windows) - _in_semantics(self.baseline, windows))[..., 0] - SEMANTIC_SPREAD

    def _in_cone(self, positives: Tensor, cone: Cone) -> Tensor:
        negatives = self.background.region.flatten(0, 1)
        negatives = negatives[spread(len(negatives), NEGATIVES)]
        counts = np.array([len(positives), len(negatives)])
        points = torch.cat([positives, negatives]).double().numpy()
        weights = solve(points, np.repeat([1.0, -1.0], counts), np.repeat(CLASS_COST / counts, counts), cone).weights
        # Examples that oppose the cone leave no weights at all.
        return normalize(torch.tensor(weights if weights.any() else cone.axis), dim=0).float()

    def _typical(self, windows: Features) -> tuple[float, float]:
        semantic = float(_in_semantics(self.baseline, windows).amax(-1).mean())
        if self.kind is Kind.ATTRIBUTE:
            region = float(self.baseline.in_regions(windows).mean())
            return region + (LABEL_BAR + 0.5) * REGION_SPREAD, semantic + (LABEL_BAR + 0.5) * SEMANTIC_SPREAD
        return TYPICAL_REGION, TYPICAL_SCENE if self.kind is Kind.SCENE else semantic + TYPICAL_SEMANTIC


def _in_semantics(senses: Senses, windows: Features) -> Tensor:
    return senses.in_semantics(windows.semantic)


def _sense(direction: Tensor, offset: float = 0) -> Senses:
    """The same row for both spaces, of which the caller uses one."""
    row = torch.cat([direction, torch.tensor([offset])])[None]
    return Senses(row, row)
