"""Trains one concept: on what people have decided, then on its own surest detections, and then calibrates it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner.compute.arrays import spread, weighted_sample
from neil.learner.scoring.suppression import CORRECTED_BOXES, STORED_BOXES, suppress
from neil.learner.scoring.verdicts import Judged
from neil.learner.training.calibration import HeldOut
from neil.learner.training.fitting import FOLDS, Rows, fit, rescaled, setting_shares
from neil.learner.training.self_training import SURE, Places, Unlabelled, pseudo_labels, self_train
from neil.learner.training.space import FeatureSpace
from neil.learner.training.supervision import Teaching
from neil.learner.training.windows import Windows
from neil.ontology import Quality

UNTAUGHT = 16.0, 0.0, 10.0, 0.0
"""The variances of `FeatureSpace`. A concept's own detections may neither weaken its prior nor teach it a size."""
USUAL = 12.0, 1.0
SETTINGS = [(vectors, sizes) for vectors in (3.0, 12.0, 48.0) for sizes in (0.1, 3.0)]
"""The variances for vectors and sizes among which cross-validation chooses."""
BIAS_VARIANCE, PARTIAL_BIAS_VARIANCE, PRIOR_VARIANCE = 100.0, 4.0, 0.1
MOST_POSITIVES, MOST_NEGATIVES, MOST_BACKGROUND, MOST_UNLABELLED = 800, 1600, 1000, 1500
BACKGROUND_WEIGHT, BACKGROUND_SHARE = 40.0, 0.3
"""A full sample of undecided windows weighs this much. Their target is this share of their probability by the prior."""
ANCHOR_WEIGHT = 0.2
OWN_WEIGHT, TAUGHT_SURE = 0.5, 0.0
FLOOR = -6.0


class Result(NamedTuple):
    coefficients: Tensor
    positives: Places
    """What it takes for the concept, from which subcategories are formed."""
    quality: Quality | None = None
    drifted: bool = False


def train_untaught(examples: Unlabelled, prior: Tensor, space: FeatureSpace) -> Result:
    own = pseudo_labels(examples, prior[None], SURE)
    students = self_train(None, own, examples, prior[None], prior, space.variances(*UNTAUGHT))
    positives = examples.above(prior, SURE)
    return Result(prior if students is None else students[-1], positives, drifted=students is None)


@dataclass(frozen=True, slots=True)
class TaughtConcept:
    id: int
    teaching: Teaching
    siblings: Judged
    examples: Unlabelled
    prior: Tensor
    space: FeatureSpace
    windows: Windows
    column: int
    """In `windows.priors`."""
    sample: Tensor
    """The slots of photos that stand for the collection."""
    is_object: bool
    corrected: Callable[[Tensor], Tensor] | None
    """Gives the held-out corners of photos, if its boxes are corrected."""

    def train(self) -> Result:
        teaching, windows = self.teaching, self.windows
        photos = torch.isin(windows.slot, torch.cat([teaching.slots, self.sample])).nonzero()[:, 0]
        target, weight = teaching.targets(windows, self.siblings, near_misses=self.is_object)
        fits = FOLDS + 1 if teaching.can_be_validated else 1

        def decided(coefficients: Tensor) -> Rows:
            return self._decided(photos, target[photos], weight[photos], coefficients, fits)

        anchors = self._anchors(photos, weight[photos] == 0, fits)
        teachers, variances = self._teachers(Rows.join([decided(self.prior), anchors]))
        unlabelled = Unlabelled.join([self.examples, self._detected(teachers[-1])])
        sure = TAUGHT_SURE if len(teaching.confirmed) else SURE
        own = pseudo_labels(unlabelled, teachers, sure).weighted(OWN_WEIGHT)
        taught = Rows.join([decided(teachers[-1]), anchors])
        students = self_train(taught, own, unlabelled, teachers, self.prior, variances)
        coefficients, quality = self._calibrated(teachers if students is None else students)

        photo, window = (target == 1).nonzero(as_tuple=True)
        confirmed = Places(windows.slot[photo], windows.box[photo, window], windows.corners[photo, window])
        positives = Places.join([confirmed, unlabelled.above(coefficients, SURE)])
        return Result(coefficients, positives, quality, students is None)

    def _decided(self, photos: Tensor, target: Tensor, weight: Tensor, coefficients: Tensor, fits: int) -> Rows:
        """Where there are too many negatives, those that the detector gets wrong are the likeliest to be drawn."""
        hardness = (self.windows.scores(photos, self.column, coefficients) + 2).sigmoid()
        positive, negative = weight * (target > 0), weight * (target == 0)
        hard = negative * (hardness / (negative * hardness).sum().clamp(min=1e-9) + 0.5 / negative.sum().clamp(min=1))
        factor = weighted_sample(positive, MOST_POSITIVES) + weighted_sample(hard, MOST_NEGATIVES)
        row, window = factor.nonzero(as_tuple=True)
        folds = self.teaching.folds(self.windows.slot)[photos[row]]
        features = self.windows.features(photos[row], window, self.column)
        return Rows.of(features, target[row, window], (weight * factor)[row, window], fits, folds)

    def _anchors(self, photos: Tensor, undecided: Tensor, fits: int) -> Rows:
        """Weak rows that hold the detector to its prior wherever people have decided nothing."""
        row, window = undecided.nonzero()[spread(int(undecided.sum()), MOST_BACKGROUND)].T
        background = self.windows.features(photos[row], window, self.column)
        weight = torch.full((len(row),), BACKGROUND_WEIGHT / MOST_BACKGROUND)
        rows = Rows.of(background, BACKGROUND_SHARE * (background @ self.prior).sigmoid(), weight, fits)
        weight = torch.full((len(self.examples),), ANCHOR_WEIGHT / (1 + len(self.teaching.confirmed)) ** 2)
        return Rows.join(
            [rows, Rows.of(self.examples.features, (self.examples.features @ self.prior).sigmoid(), weight, fits)]
        )

    def _teachers(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """The detectors (fits, features) from people's decisions alone, and the variances that suit them."""
        choosing = self.teaching.can_be_validated and len(self.teaching.complete) > 1
        bias = BIAS_VARIANCE if choosing else PARTIAL_BIAS_VARIANCE
        settings = SETTINGS if choosing else [USUAL]
        variances = torch.stack([self.space.variances(*setting, bias, PRIOR_VARIANCE) for setting in settings])
        coefficients = fit(rows, self.prior, variances)
        shares = setting_shares(rows, coefficients) if choosing else torch.ones(1)
        return torch.tensordot(shares, coefficients, 1), (shares @ variances.log()).exp()

    def _detected(self, teacher: Tensor) -> Unlabelled:
        """In the sample. The stored examples were found by an older detector, perhaps by a name that fails."""
        windows = self.windows
        photos = (torch.isin(windows.slot, self.sample) & ~torch.isin(windows.slot, self.teaching.slots)).nonzero()[
            :, 0
        ]
        if not (len(photos) and len(self.teaching.confirmed)):
            return self.examples[:0]
        scores = windows.scores(photos, self.column, teacher)
        found = suppress(scores[..., None], windows.corners[photos], STORED_BOXES, FLOOR)
        found = found[spread(len(found), MOST_UNLABELLED)]
        at = photos[found.photo], found.box
        features = windows.features(*at, self.column)
        return Unlabelled(windows.slot[at[0]], windows.box[at], found.corners, features, found.overlap)

    def _calibrated(self, detectors: Tensor) -> tuple[Tensor, Quality]:
        teaching, windows = self.teaching, self.windows
        if not teaching.can_be_validated:
            return detectors[-1], Quality(self.id, None, None, len(teaching.slots), len(teaching.confirmed))
        photos = torch.searchsorted(windows.slot, teaching.slots)
        scores = windows.scores(photos, self.column, detectors[teaching.folds(windows.slot)[photos]])
        corners = self.corrected(teaching.slots) if self.corrected else windows.corners[photos]
        limits = CORRECTED_BOXES if self.corrected else STORED_BOXES
        scale, shift = HeldOut.of(teaching, scores, corners, limits).platt_scaling()
        quality = HeldOut.of(teaching, scale * scores + shift, corners, limits).quality(self.id)
        return rescaled(detectors[-1], scale, shift), quality
