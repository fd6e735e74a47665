"""Fits a detector once for each fold of a cross-validation, and last on all the rows."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from neil.learner.compute.arrays import Columns
from neil.learner.training.logistic import fit_logistic
from neil.learner.training.space import BIAS

FOLDS = 4
NEVER_HELD_OUT = -1
BLENDING = 30.0
"""A setting whose held-out loss is a thirtieth above the best has 1/e of its share."""


@dataclass(frozen=True, slots=True)
class Rows(Columns):
    features: Tensor
    target: Tensor
    weight: Tensor
    """(rows, fits)."""
    fold: Tensor

    @classmethod
    def of(cls, features: Tensor, target: Tensor, weight: Tensor, fits: int = 1, fold: Tensor | None = None) -> Self:
        """No fit sees its own fold, and the last sees every row."""
        fold = torch.full((len(features),), NEVER_HELD_OUT) if fold is None else fold
        seen = fold[:, None] != torch.arange(fits)
        seen[:, -1] = True
        rows = cls(features, target.float(), weight[:, None] * seen.float(), fold)
        return rows[weight > 0]


def fit(rows: Rows, prior: Tensor, variances: Tensor) -> Tensor:
    """(settings, fits, features), for `variances` (settings, features) round the coefficients `prior`."""
    fits, offsets = rows.weight.shape[1], rows.features @ prior
    # Centred on the likely positives, so that the bias alone moves them all, and the rest tells them apart.
    likely = rows.weight[:, -1] * (rows.target + offsets.sigmoid()) + 1e-12
    centre = (likely @ rows.features / likely.sum()).index_fill_(0, torch.tensor(BIAS % len(prior)), 0)
    weights = rows.weight.T.repeat(len(variances), 1)
    changes = fit_logistic(rows.features - centre, offsets, rows.target, weights, variances.repeat_interleave(fits, 0))
    changes[:, BIAS] -= changes @ centre
    return (prior + changes).view(len(variances), fits, -1)


def setting_shares(rows: Rows, coefficients: Tensor) -> Tensor:
    """Each setting's share, by its held-out loss. With a dozen photos, a blend is steadier than the best alone."""
    rows = rows[rows.fold != NEVER_HELD_OUT]
    scores = (coefficients @ rows.features.T).gather(1, rows.fold.expand(len(coefficients), 1, -1))[:, 0]
    losses = binary_cross_entropy_with_logits(scores, rows.target.expand_as(scores), reduction="none")
    totals = losses @ rows.weight[:, -1] + 1e-6
    return (-BLENDING * totals / totals.min()).softmax(0)


def rescaled(coefficients: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """The detectors whose log-odds are these ones', times `scale`, plus `shift`."""
    scaled = coefficients * scale
    scaled[..., BIAS] += shift
    return scaled


def with_prior(described: Tensor, prior: Tensor) -> Tensor:
    """Features from `FeatureSpace.describe` and one concept's prior scores."""
    return torch.cat([described, prior[..., None]], -1)
