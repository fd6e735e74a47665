"""Self-training: a teacher's surest detections become positives, and its clear misses hard negatives."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.training.calibration import matching_spread
from neil.learner.training.fitting import Rows, fit, rescaled
from neil.learner.training.space import FeatureSpace
from neil.ontology import Quality

UNLIKELY = -2.2
"""A detection under these log-odds is a negative. Those between this and the positives are left out."""
TYPICAL = 1.4
"""A detection with these log-odds helps to form subcategories."""
VARIANCES = 12.0, 0.0, 10.0, 0.0
"""Those of `FeatureSpace`. A concept's own detections teach it no size."""
LEAST_AGREEMENT = 0.3
"""A student whose scores correlate less than this with its teacher's has drifted, and is refused."""


class Recipe(NamedTuple):
    sure: float
    """A detection over these log-odds is a positive."""
    prior_seen: float
    """The share of the prior that the student starts from."""
    student_share: float
    """In the detector. The prior keeps the rest."""


FOR_OBJECTS = Recipe(1.4, 1, 1)
FOR_SCENES = Recipe(0.4, 0, 0.4)
"""Their priors are so sure that a student who saw them would have nothing to learn."""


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

    def scores(self, coefficients: Tensor) -> Tensor:
        return self.features @ coefficients + self.surroundings

    def typical(self, coefficients: Tensor) -> Places:
        return Places(self.slot, self.box, self.corners)[self.scores(coefficients) > TYPICAL]


class Result(NamedTuple):
    coefficients: Tensor
    positives: Places
    """What it takes for the concept, from which subcategories are formed."""
    quality: Quality | None = None
    drifted: bool = False
    trust: float = 1
    """How far its scores still follow the prior's, and so need the same shift."""


def self_train(examples: Unlabelled, space: FeatureSpace, recipe: Recipe) -> Result:
    prior = space.prior_alone()
    positive = examples.scores(prior) > recipe.sure
    # A negative must look unlikely too, and not just lie on a surer box.
    negative = examples.scores(prior).maximum(examples.features @ prior) < UNLIKELY
    if not (positive.any() and negative.any()):
        return Result(prior, examples.typical(prior))
    rows = Rows.of(examples.features, positive, positive | negative)
    student = fit(rows, recipe.prior_seen * prior, space.variances(*VARIANCES)[None])[0, 0]
    blend = blended(student, prior, examples, recipe.student_share)
    return Result(prior if blend is None else blend, examples.typical(prior), drifted=blend is None)


def blended(student: Tensor, teacher: Tensor, unlabelled: Unlabelled, share: float) -> Tensor | None:
    """A detector that ranks anew, but gives as many labels as the teacher. None if the student has drifted."""
    new, old = unlabelled.scores(student), unlabelled.scores(teacher)
    if float(torch.cosine_similarity(new - new.mean(), old - old.mean(), dim=0)) < LEAST_AGREEMENT:
        return None
    blend = teacher.lerp(rescaled(student, *matching_spread(new, old)), share)
    return rescaled(blend, *matching_spread(unlabelled.scores(blend), old))
