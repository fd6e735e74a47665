import pytest
import torch

from neil.learner.training.fitting import FOLDS, NEVER_HELD_OUT, Rows, fit, rescaled, setting_shares
from tests.support.tensors import random

ROWS, SIZE = 120, 30
FOLD = torch.arange(ROWS) % FOLDS
PRIOR = torch.eye(SIZE)[-1]
"""The last feature is the prior's score, and the one before it a constant."""


def features_of(seed):
    features = torch.randn(ROWS, SIZE, generator=random(seed))
    features[:, -2] = 1
    return features


def rows_of(features, target):
    return Rows.of(features, target, torch.ones(ROWS), FOLDS + 1, FOLD)


def test_a_row_weighs_nothing_in_its_own_fold_and_fully_in_every_other_fit():
    fold = torch.tensor([*range(FOLDS), NEVER_HELD_OUT])
    rows = Rows.of(torch.ones(FOLDS + 1, 3), torch.ones(FOLDS + 1), torch.full((FOLDS + 1,), 2), FOLDS + 1, fold)
    assert torch.equal(rows.weight, 2 - torch.tensor([2.0] * FOLDS + [0]).diag())


def test_a_single_fit_sees_every_row_that_has_weight():
    rows = Rows.of(torch.eye(3), torch.ones(3), torch.tensor([1, 0, 1]), 1, torch.arange(3))
    assert rows.fold.tolist() == [0, 2] and rows.weight.tolist() == [[1], [1]]


@pytest.mark.parametrize("fold", range(FOLDS))
def test_no_folds_fit_sees_its_own_targets(fold):
    features, variances = features_of(0), torch.ones(1, SIZE)
    target = features[:, 0] > 0
    before, after = (fit(rows_of(features, t), PRIOR, variances)[0] for t in (target, target ^ (fold == FOLD)))
    moved = (before - after).norm(dim=1)
    assert moved[fold] < 0.1 * moved[torch.arange(FOLDS + 1) != fold].min()


def test_the_prior_holds_as_far_as_evidence_is_thin():
    features, variances = features_of(0), torch.ones(1, SIZE)
    rows = [Rows.of(features, features[:, -1] < 0, torch.full((ROWS,), weight), 1) for weight in (1e-4, 0.01, 1)]
    thin, some, ample = (fit(each, PRIOR, variances)[0, -1, -1] for each in rows)
    assert ample < 0 < some < thin == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("signal", "best"), [(0, 0), (1, 1)], ids=["noise", "signal"])
def test_cross_validation_favours_a_free_fit_only_where_there_is_something_to_learn(signal, best):
    features = features_of(0)
    chance = (features[:, -1] + 5 * signal * features[:, 0]).sigmoid()
    rows = rows_of(features, torch.bernoulli(chance, generator=random(1)))
    shares = setting_shares(rows, fit(rows, PRIOR, torch.tensor([[1e-4] * SIZE, [0.5] * SIZE])))
    assert shares[best] > 0.8 and shares.sum() == pytest.approx(1)


def test_a_rescaled_detector_gives_rescaled_scores():
    features, detectors = features_of(0), torch.randn(3, SIZE, generator=random(1))
    found = rescaled(detectors, torch.tensor(0.5), torch.tensor(-2.0)) @ features.T
    assert torch.allclose(found, 0.5 * detectors @ features.T - 2, atol=1e-4)
