"""Self-training: a teacher's surest detections become positives, and its clear misses hard negatives."""

from dataclasses import dataclass

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.training.calibration import matching_spread
from neil.learner.training.fitting import Rows, fit, rescaled

SURE, UNLIKELY = 1.4, -2.2
"""In log-odds. What lies between is left out."""
LEAST_AGREEMENT = 0.5
"""A detector whose scores correlate less than this with its teacher's has drifted, and is refused."""


@dataclass(frozen=True, slots=True)
class Places(Columns):
    slot: Tensor
    box: Tensor
    corners: Tensor


@dataclass(frozen=True, slots=True)
class Unlabelled(Places):
    """Detections of one concept on which nobody has decided."""

    features: Tensor
    surroundings: Tensor
    """What overlap and facts add to a detector's score."""

    def above(self, coefficients: Tensor, least: float) -> Places:
        return Places(self.slot, self.box, self.corners)[self.scores(coefficients) > least]

    def scores(self, coefficients: Tensor) -> Tensor:
        """(rows, fits), or (rows,) for one detector."""
        return (coefficients @ self.features.T + self.surroundings).movedim(-1, 0)


def pseudo_labels(unlabelled: Unlabelled, teachers: Tensor, sure: float) -> Rows:
    """Each fit has its own teacher. A negative must be unlikely by its looks too, and not just lie on a surer box."""
    scores = unlabelled.scores(teachers)
    positive, negative = scores > sure, scores.maximum(unlabelled.features @ teachers.T) < UNLIKELY
    weight = (positive | negative) & positive.any(0) & negative.any(0)
    return Rows.of(unlabelled.features, positive, weight, len(teachers))


def self_train(
    taught: Rows | None, own: Rows, unlabelled: Unlabelled, teachers: Tensor, prior: Tensor, variances: Tensor
) -> Tensor | None:
    """(fits, features), or None if they drift. They rank anew, but give about as many labels as their teachers."""
    if not len(own):
        return teachers
    students = fit(Rows.join([taught, own]) if taught else own, prior, variances[None])[0]
    new, old = unlabelled.scores(students[-1]), unlabelled.scores(teachers[-1])
    if float(torch.cosine_similarity(new - new.mean(), old - old.mean(), dim=0)) < LEAST_AGREEMENT:
        return None
    return rescaled(students, *matching_spread(new, old))
