"""Trains a concept that people have taught: on their decisions, and then on what it finds in other photos too."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from neil.learner.compute.arrays import spread, weighted_sample
from neil.learner.scoring.suppression import CORRECTED_BOXES, STORED_BOXES, suppress
from neil.learner.scoring.verdicts import Judged, Regions
from neil.learner.store.records import WHOLE_PHOTO
from neil.learner.training.calibration import HeldOut
from neil.learner.training.fitting import FOLDS, Rows, fit, rescaled, setting_shares
from neil.learner.training.self_training import Places, Result, Unlabelled, has_drifted, matched
from neil.learner.training.space import FeatureSpace
from neil.learner.training.supervision import Teaching, box_targets
from neil.learner.training.windows import Windows
from neil.learner.tuning import SAME_SUBJECT
from neil.ontology import Quality
from neil.ontology.instances import SAME_THING

SETTINGS = [
    (0.3, 0.001, 0.003),
    (1, 0.01, 0.01),
    (4, 0.01, 0.05),
    (16, 0.01, 0.2),
    (4, 1, 0.2),
    (16, 2, 0.3),
    (48, 2, 0.3),
]
"""How far the coefficients of vectors, of sizes and of the prior may move, as variances. Cross-validation chooses."""
LEAST_BOXES_GAINED = 0.5
"""The firmest setting is kept, unless the blend of all gains so many boxes' worth of held-out average precision."""
TRUSTING, DISTRUSTING = (0.5, 0.001, 0.001), (40, 6, 1)
"""Without complete photos, the setting lies between these, by how well the prior agrees with the verdicts."""
BIAS_VARIANCE = 100.0
MOST_POSITIVES, MOST_NEGATIVES, MOST_BACKGROUND = 1200, 2400, 800
BACKGROUND_WEIGHT, BACKGROUND_SHARE = 0.05, 0.5
"""The weight of an undecided window, and its target as a share of its probability by the prior."""
ANCHOR_WEIGHT = 0.3
"""Of each stored example."""
SURE, UNLIKELY = 0.8, -3.0
"""The log-odds over which a detection is a positive, and under which it is a negative."""
OWN_WEIGHT, PARTIAL_OWN_WEIGHT = 0.5, 0.05
"""Of a window with a pseudo-label. Without complete photos the teacher is not calibrated, and misses much."""
HEAD_START, MISSED = 1.0, -2.0
"""The untaught detector counts as right on so many verdicts. It is wrong on one whose log-odds it puts under this."""
FLOOR = -4.0


@dataclass(frozen=True, slots=True)
class TaughtConcept:
    id: int
    teaching: Teaching
    siblings: Judged
    examples: Unlabelled
    prior: Tensor
    """The coefficients that it would have untaught."""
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
        target, weight = teaching.targets(windows, self.siblings, near_misses=self.is_object)
        sampled, taught = torch.isin(windows.slot, self.sample), torch.isin(windows.slot, teaching.slots)
        weight *= (sampled | taught)[:, None]  # other photos were read for other concepts
        undecided = sampled[:, None] & (weight == 0)

        trust = self._trust(target)
        fits = FOLDS + 1 if teaching.can_be_validated else 1
        rows = Rows.join([self._rows(target, weight, self.prior, fits), self._anchors(undecided, trust, fits)])
        teachers, variances = self._teachers(rows, trust)
        teacher, quality = self._calibrated(teachers)

        # The negatives are drawn again, so that the student meets those that the teacher gets wrong.
        rows = Rows.join([self._rows(target, weight, teacher), self._anchors(undecided, trust)])
        final = self._student(teacher, rows, variances, sampled & ~taught, taught, undecided)

        photo, window = (target == 1).nonzero(as_tuple=True)
        confirmed = Places(windows.slot[photo], windows.box[photo, window], windows.corners[photo, window])
        positives = Places.join([confirmed, self.examples.typical(teacher)])
        return Result(teacher if final is None else final, positives, quality, final is None, trust)

    def _trust(self, target: Tensor) -> float:
        """In the untaught detector, from 1 down: it falls with each verdict that the detector got clearly wrong."""
        teaching, windows = self.teaching, self.windows
        if teaching.can_be_calibrated:
            return 0
        rejected, _ = box_targets(windows, teaching.judged[~teaching.judged.confirmed])
        photo, window = ((target == 1) | (rejected == 1)).nonzero(as_tuple=True)
        sign = torch.where(target[photo, window] == 1, 1, -1)
        right = (sign * (windows.features(photo, window, self.column) @ self.prior) - MISSED).sigmoid()
        right *= ~torch.isin(windows.slot[photo], teaching.complete)
        return float((HEAD_START + right.sum()) / (HEAD_START + len(right)))

    def _rows(self, target: Tensor, weight: Tensor, detector: Tensor, fits: int = 1) -> Rows:
        """Where there are too many negatives, those that the detector gets wrong are the likeliest to be drawn."""
        photos = weight.any(1).nonzero()[:, 0]
        target, weight = target[photos], weight[photos]
        positive, negative = weight * (target > 0), weight * (target == 0)
        hard = negative * (self.windows.scores(photos, self.column, detector) + 2).sigmoid()
        importance = hard / hard.sum().clamp(min=1e-9) + 0.5 * negative / negative.sum().clamp(min=1e-9)
        stands_for = weighted_sample(positive, MOST_POSITIVES) + weighted_sample(importance, MOST_NEGATIVES)
        row, window = stands_for.nonzero(as_tuple=True)
        features, folds = self.windows.features(photos[row], window, self.column), self._folds(photos[row])
        return Rows.of(features, target[row, window], (weight * stands_for)[row, window], fits, folds)

    def _anchors(self, undecided: Tensor, trust: float, fits: int = 1) -> Rows:
        """Weak rows that hold the detector to its prior wherever people have decided nothing."""
        undecided = undecided & (not self.teaching.can_be_calibrated)
        photo, window = undecided.nonzero()[spread(int(undecided.sum()), MOST_BACKGROUND)].T
        background, examples = self.windows.features(photo, window, self.column), self.examples.features
        target = torch.cat(
            [BACKGROUND_SHARE * trust * (background @ self.prior).sigmoid(), (examples @ self.prior).sigmoid()]
        )
        weights = BACKGROUND_WEIGHT, ANCHOR_WEIGHT * trust**3
        weight = torch.tensor(weights).repeat_interleave(torch.tensor([len(background), len(examples)]))
        return Rows.of(torch.cat([background, examples]), target, weight, fits)

    def _teachers(self, rows: Rows, trust: float) -> tuple[Tensor, Tensor]:
        """The detectors (fits, features) from people's decisions alone, and the variances that suit them."""
        settings = SETTINGS if self.teaching.can_be_calibrated else [TRUSTING, DISTRUSTING]
        variances = torch.stack([self.space.variances(v, sizes, BIAS_VARIANCE, prior) for v, sizes, prior in settings])
        if self.teaching.can_be_calibrated:
            coefficients = fit(rows, self.prior, variances)
            shares = setting_shares(rows, coefficients)
            blend = torch.tensordot(shares, coefficients, 1)
            if self._does_as_well(self._held_out(coefficients[0]), self._held_out(blend)):
                return coefficients[0], variances[0]
            return blend, (shares @ variances.log()).exp()
        between = variances[0] ** trust * variances[1] ** (1 - trust)
        return fit(rows, self.prior, between[None])[0], between

    def _does_as_well(self, firmest: HeldOut, blend: HeldOut) -> bool:
        """The loss is of a sample of windows, so it can miss that a loose setting spoils a good name's ranking."""
        gained = (blend.average_precision() - firmest.average_precision()) * len(self.teaching.confirmed)
        return gained < LEAST_BOXES_GAINED and 2 * firmest.found() > blend.found()

    def _calibrated(self, detectors: Tensor) -> tuple[Tensor, Quality]:
        teaching = self.teaching
        if not teaching.can_be_validated:
            return detectors[-1], Quality(self.id, None, None, len(teaching.slots), len(teaching.confirmed))
        calibrated = rescaled(detectors, *self._held_out(detectors).platt_scaling())
        return calibrated[-1], self._held_out(calibrated).quality(self.id)

    def _held_out(self, detectors: Tensor) -> HeldOut:
        teaching, windows = self.teaching, self.windows
        photos = torch.searchsorted(windows.slot, teaching.slots)
        scores = windows.scores(photos, self.column, detectors[self._folds(photos)])
        if self.corrected:
            return HeldOut.of(teaching, scores, self.corrected(teaching.slots), CORRECTED_BOXES)
        return HeldOut.of(teaching, scores, windows.corners[photos], STORED_BOXES)

    def _student(
        self, teacher: Tensor, rows: Rows, variances: Tensor, others: Tensor, taught: Tensor, undecided: Tensor
    ) -> Tensor | None:
        """Trained on these rows, and on what the teacher finds in the `others` of the photos. None if it drifts."""
        windows = self.windows
        familiar = (windows.scene @ windows.scene[taught].T).amax(1) > SAME_SUBJECT
        found = self._detections(teacher, others | taught)
        target, weight = self._pseudo_labels(found, teacher, familiar)
        weight *= (OWN_WEIGHT if self.teaching.can_be_calibrated else PARTIAL_OWN_WEIGHT) * undecided * others[:, None]
        found = found[torch.isin(found.slot, windows.slot[familiar])]
        if not (weight.any() and len(found)):
            return teacher
        student = fit(Rows.join([rows, self._rows(target, weight, teacher)]), self.prior, variances[None])[0, 0]
        return None if has_drifted(student, teacher, found) else matched(student, teacher, found)

    def _detections(self, teacher: Tensor, chosen: Tensor) -> Unlabelled:
        windows, photos = self.windows, chosen.nonzero()[:, 0]
        scores = windows.scores(photos, self.column, teacher)
        found = suppress(scores[..., None], windows.corners[photos], CORRECTED_BOXES, FLOOR)
        photo, window = photos[found.photo], found.box
        features = windows.features(photo, window, self.column)
        return Unlabelled(windows.slot[photo], windows.box[photo, window], found.corners, features, found.overlap)

    def _pseudo_labels(self, found: Unlabelled, teacher: Tensor, familiar: Tensor) -> tuple[Tensor, Tensor]:
        """Targets and weights, as if the sure detections were the boxes of complete photos.

        The teacher knows nothing of photos that are unlike the taught ones, so there the prior has to agree.
        """
        regions, scores = Regions(found.slot, found.corners, found.box == WHOLE_PHOTO), found.scores(teacher)
        trusted = familiar[torch.searchsorted(self.windows.slot, found.slot)]
        scores = torch.where(trusted, scores, scores.minimum(found.scores(self.prior)))
        target, _ = box_targets(self.windows, regions[scores > SURE])
        _, in_doubt = box_targets(self.windows, regions[(scores > UNLIKELY) & (scores <= SURE)])
        return target, (((target > 0) | (in_doubt <= SAME_THING)) & target.any()).float()

    def _folds(self, photos: Tensor) -> Tensor:
        return self.teaching.folds(self.windows.slot)[photos]
