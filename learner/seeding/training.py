"""Trains a sense's detector on three quarters of its windows, and calibrates it on the rest.

Calibration puts it on the scale of detectors made from names, so that the two sorts can compete.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from neil.learner.attributes import LABEL_BAR, REGION_SPREAD, SEMANTIC_SPREAD
from neil.learner.objects import appearance_of
from neil.learner.priors import Senses
from neil.learner.records import Percepts
from neil.learner.scenes import NO_SCENE
from neil.learner.seeding.windows import Whitening
from neil.ontology import Kind

TYPICAL_REGION, TYPICAL_SEMANTIC, TYPICAL_SCENE = -0.9, 1.5, NO_SCENE + 4
"""What a clear instance scores by its name. The semantic score of a box is over the best broad word's."""
LONGEST = (1.0, 0.5)
"""Limits on a direction's length in each view. They hold when the background is too like the seeds to scale by."""


@dataclass(frozen=True, slots=True)
class Trainer:
    """For one kind of concept. Windows come as `Percepts` with one box a photo."""

    kind: Kind
    background: Percepts
    region: Whitening
    semantic: Whitening
    baseline: Senses
    """The broad words or, for attributes, the attribute that says nothing."""

    def train(self, windows: Percepts) -> Senses:
        held = torch.arange(len(windows)) % 4 == 1
        training, calibration = (windows[~held], windows[held]) if held.any() else (windows, windows)
        directions = (
            self.region.discriminant(training.region[:, 0]),
            self.semantic.discriminant(training.semantic[:, 0]),
        )
        views: tuple[Callable[[Senses, Percepts], Tensor], ...] = (Senses.in_regions, _in_semantics)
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

    def recognition(self, name: Senses, windows: Percepts) -> Tensor:
        """(photos, windows): positive where the concept's name alone sees it."""
        if self.kind is Kind.OBJECT:
            broad = _in_semantics(self.baseline, windows)
            return appearance_of(name.in_regions(windows), _in_semantics(name, windows), broad)[..., 0]
        if self.kind is Kind.SCENE:
            return _in_semantics(name, windows)[..., 0] - NO_SCENE
        return (_in_semantics(name, windows) - _in_semantics(self.baseline, windows))[..., 0] - SEMANTIC_SPREAD

    def _typical(self, windows: Percepts) -> tuple[float, float]:
        semantic = float(_in_semantics(self.baseline, windows).amax(-1).mean())
        if self.kind is Kind.ATTRIBUTE:
            region = float(self.baseline.in_regions(windows).mean())
            return region + (LABEL_BAR + 0.5) * REGION_SPREAD, semantic + (LABEL_BAR + 0.5) * SEMANTIC_SPREAD
        return TYPICAL_REGION, TYPICAL_SCENE if self.kind is Kind.SCENE else semantic + TYPICAL_SEMANTIC


def _in_semantics(senses: Senses, windows: Percepts) -> Tensor:
    return senses.in_semantics(windows.semantic)


def _sense(direction: Tensor, offset: float = 0) -> Senses:
    """The same row for both spaces, of which the caller uses one."""
    row = torch.cat([direction, torch.tensor([offset])])[None]
    return Senses(row, row)
