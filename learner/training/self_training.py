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

SURE, UNLIKELY = 1.4, -2.2
"""The log-odds over which a detection is a positive, and under which it is a negative."""
OBJECT_VARIANCES, SCENE_VARIANCES = (12.0, 0.0, 10.0, 0.0), (3.0, 0.0, 10.0, 0.0)
"""Those of `FeatureSpace`. A concept's own detections teach it no size."""
SCENE_POSITIVES = 1 / 8
"""What a scene's positives weigh together, as a share of its examples, so that a rare scene learns too."""
SCENE_STUDENT_WEIGHT = 1.5
LEAST_AGREEMENT = 0.3
"""A student whose scores correlate less than this with its teacher's has drifted, and is refused."""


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
        return Places(self.slot, self.box, self.corners)[self.scores(coefficients) > SURE]


class Result(NamedTuple):
    coefficients: Tensor
    positives: Places
    """What it takes for the concept, from which subcategories are formed."""
    quality: Quality | None = None
    drifted: bool = False
    trust: float = 1
    """How far its scores still follow the prior's, and so need the same shift."""


def self_train_object(examples: Unlabelled, space: FeatureSpace) -> Result:
    prior = space.prior_alone()
    positive = examples.scores(prior) > SURE
    # A negative must look unlikely too, and not just lie on a surer box.
    negative = examples.scores(prior).maximum(examples.features @ prior) < UNLIKELY
    if not (positive.any() and negative.any()):
        return Result(prior, examples.typical(prior))
    rows = Rows.of(examples.features, positive, positive | negative)
    student = fit(rows, prior, space.variances(*OBJECT_VARIANCES)[None])[0, 0]
    if has_drifted(student, prior, examples):
        return Result(prior, examples.typical(prior), drifted=True)
    return Result(matched(student, prior, examples), examples.typical(prior))


def self_train_scene(examples: Unlabelled, space: FeatureSpace) -> Result:
    """A scene's prior is too sure to leave anything to learn. So the student learns without it, and is added to it."""
    prior = space.prior_alone()
    scores = examples.scores(prior)
    if not ((scores > 0).any() and (scores < UNLIKELY).any()):
        return Result(prior, examples.typical(prior))
    as_positive = scores.sigmoid() * (SCENE_POSITIVES * len(scores) / scores.sigmoid().sum()).clamp(min=1)
    weight = as_positive + (-scores).sigmoid()
    rows = Rows.of(examples.features, as_positive / weight, weight)
    student = fit(rows, torch.zeros_like(prior), space.variances(*SCENE_VARIANCES)[None])[0, 0]
    if has_drifted(student, prior, examples):
        return Result(prior, examples.typical(prior), drifted=True)
    return Result(prior + SCENE_STUDENT_WEIGHT * student, examples.typical(prior))


def has_drifted(student: Tensor, teacher: Tensor, unlabelled: Unlabelled) -> bool:
    new, old = unlabelled.scores(student), unlabelled.scores(teacher)
    return float(torch.cosine_similarity(new - new.mean(), old - old.mean(), dim=0)) < LEAST_AGREEMENT


def matched(student: Tensor, teacher: Tensor, unlabelled: Unlabelled) -> Tensor:
    """The student, rescaled to give about as many labels as the teacher."""
    for _ in range(2):  # the surroundings are not rescaled, so once falls short
        student = rescaled(student, *matching_spread(unlabelled.scores(student), unlabelled.scores(teacher)))
    return student
