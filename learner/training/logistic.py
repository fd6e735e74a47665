"""Penalised logistic regression, for many targets and weightings of the same examples at once."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

STEPS = 40
CONVERGED = 1e-3
"""The squared, preconditioned gradient at which a fit is done."""
_CUTS, _ROUNDING, _TINY = 20, 1e-4, 1e-12


def fit_logistic(features: Tensor, offsets: Tensor, targets: Tensor, weights: Tensor, variances: Tensor) -> Tensor:
    """The coefficients (fits, features) of the model `sigmoid(offsets + coefficients @ features.T)`.

    `features` is (examples, features). `offsets`, `targets` and `weights` broadcast to (fits, examples). `variances`
    is (fits, features): each coefficient's prior is a Gaussian round zero, and a variance of 0 leaves it out.

    It is solved by conjugate gradients, because then all the folds of a cross-validation share two matrix products a
    step. The libraries' solvers take one fit at a time, and no offsets or soft targets.
    """
    deviations = variances.sqrt()
    scaled, scores = torch.zeros_like(variances), offsets.expand(len(variances), len(features))
    squares, loss = features.square(), _loss(scores, targets, weights, scaled)
    direction, last_gradient, last_size = torch.zeros_like(scaled), torch.zeros_like(scaled), torch.tensor(1.0)
    for _ in range(STEPS):
        probabilities = scores.sigmoid()
        gradient = (weights * (probabilities - targets)) @ features * deviations + scaled
        curvatures = weights * probabilities * (1 - probabilities)
        step = gradient / (1 + variances * (curvatures @ squares))  # Jacobi's preconditioner
        conjugacy = (_dot(step, gradient - last_gradient) / last_size).clamp(min=0)  # Polak and Ribière's
        direction, last_gradient, last_size = conjugacy * direction - step, gradient, _dot(step, gradient) + _TINY
        if float(last_size.max()) < CONVERGED:
            break

        # Newton's step along the direction, damped by how fast the curvature can change.
        change = (direction * deviations) @ features.T
        bends = curvatures * change.square()
        curvature = bends.sum(1, keepdim=True) + _dot(direction, direction) + _TINY
        length = -_dot(gradient, direction) / curvature
        reach = (length.abs() * _dot(bends, change.abs()) / curvature).clamp(min=1e-3)
        length *= reach.log1p() / reach

        # Scores far from even odds have no curvature, so the step may overshoot. It is cut until the loss falls.
        limit = loss * (1 + _ROUNDING)
        for _ in range(_CUTS):
            loss = _loss(scores + length * change, targets, weights, scaled + length * direction)
            if (loss <= limit).all():
                break
            length = torch.where(loss <= limit, length, length / 4)
        scaled, scores = scaled + length * direction, scores + length * change
    return scaled * deviations


def _loss(scores: Tensor, targets: Tensor, weights: Tensor, scaled: Tensor) -> Tensor:
    return _dot(weights, softplus(scores) - targets * scores) + _dot(scaled, scaled) / 2


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(-1, keepdim=True)
