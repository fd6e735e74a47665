import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from neil.learner.training.logistic import fit_logistic
from tests.support.tensors import random, seeds

ROWS, SIZE = 200, 6
NO_OFFSETS, ONES = torch.zeros(ROWS), torch.ones(1, ROWS)


def problem(seed):
    """Features, targets that depend on them, and weights."""
    generator = random(seed)
    features, truth = torch.randn(ROWS, SIZE, generator=generator), torch.randn(SIZE, generator=generator)
    targets = torch.bernoulli((features @ truth).sigmoid(), generator=generator)
    return features, targets, 2 * torch.rand(1, ROWS, generator=generator)


@given(seeds, st.sampled_from([0.01, 1.0, 30.0]))
def test_the_fit_is_scikit_learns(seed, variance):
    features, targets, weights = problem(seed)
    theirs = LogisticRegression(C=variance, fit_intercept=False, tol=1e-8).fit(features, targets, weights[0].numpy())
    ours = fit_logistic(features, NO_OFFSETS, targets, weights, torch.full((1, SIZE), variance))
    assert ours.numpy() == pytest.approx(theirs.coef_, abs=0.03, rel=0.03)


@given(seeds)
def test_a_zero_variance_leaves_a_coefficient_out(seed):
    (features, targets, weights), variances = problem(seed), torch.tensor([[0.0, 1, 1, 1, 1, 1]])
    ours = fit_logistic(features, NO_OFFSETS, targets, weights, variances)
    without = fit_logistic(features[:, 1:], NO_OFFSETS, targets, weights, variances[:, 1:])
    assert ours[0, 0] == 0 and torch.allclose(ours[:, 1:], without, atol=0.01)


@given(seeds)
def test_fits_that_are_made_together_are_those_made_alone(seed):
    features, targets, weights = problem(seed)
    fits = torch.stack([targets, 1 - targets]), torch.cat([weights, ONES]), torch.tensor([[0.1] * SIZE, [9.0] * SIZE])
    alone = [fit_logistic(features, NO_OFFSETS, *(rows[n : n + 1] for rows in fits)) for n in range(2)]
    assert torch.allclose(fit_logistic(features, NO_OFFSETS, *fits), torch.cat(alone), atol=0.03, rtol=0.03)


def test_soft_targets_teach_what_the_offsets_lack():
    features, truth = problem(0)[0], torch.linspace(-1, 1, SIZE)
    found = fit_logistic(features, 2 * features[:, 0], (features @ truth).sigmoid(), ONES, torch.full((1, SIZE), 1e3))
    assert torch.allclose(found[0], truth - 2 * torch.eye(SIZE)[0], atol=0.05)


@pytest.mark.parametrize("offset", [-40.0, -15.0, 0.0, 40.0])
def test_separable_examples_are_separated_however_wrong_the_offsets(offset):
    targets = (torch.arange(ROWS) % 2).float()
    features = torch.stack([2 * targets - 1, torch.ones(ROWS)], 1)
    found = fit_logistic(features, torch.tensor(offset), targets, ONES, torch.full((1, 2), 100.0))
    assert torch.equal(offset + features @ found[0] > 0, targets > 0)


@given(seeds, st.sampled_from([-25, -15, -5]))
def test_examples_that_the_offsets_rule_out_are_still_learnt(seed, level):
    """As when people box what a name does not find at all."""
    generator = random(seed)
    features, targets = torch.randn(30, 100, generator=generator) / 10, (torch.arange(30) < 6).float()
    features[:, 0], features[:, 1] = 1, targets
    offsets = level + 2 * torch.randn(30, generator=generator)
    found = fit_logistic(features, offsets, targets, torch.full((1, 30), 4), torch.full((1, 100), 50.0))
    assert ((offsets + features @ found[0]).sigmoid() - targets).abs().max() < 0.2


def test_without_examples_nothing_moves():
    found = fit_logistic(torch.empty(0, 3), torch.empty(0), torch.empty(0), torch.empty(1, 0), torch.ones(1, 3))
    assert found.tolist() == [[0, 0, 0]]
