import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from neil.learner.compute.arrays import best_of_each, matches, spread, weighted_sample
from tests.support.tensors import random, seeds

keys = st.lists(st.integers(0, 5), max_size=20)


@given(keys, keys)
def test_matches_finds_every_pair_of_equal_keys(first, second):
    second = sorted(second)
    found = matches(torch.tensor(first).long(), torch.tensor(second).long())
    expected = [(i, j) for i, a in enumerate(first) for j, b in enumerate(second) if a == b]
    assert list(zip(*(side.tolist() for side in found), strict=True)) == expected


@given(keys, seeds)
def test_best_of_each_picks_each_keys_maximum(keys, seed):
    scores, keys = torch.rand(len(keys), generator=random(seed)), torch.tensor(keys).long()
    assert scores[best_of_each(keys, scores)].tolist() == [float(scores[keys == key].max()) for key in keys.unique()]


@given(st.integers(0, 50), st.integers(1, 50))
def test_spread_gives_distinct_positions(count, most):
    positions = spread(count, most).tolist()
    assert len(set(positions)) == min(count, most) and set(positions) <= set(range(count))


def test_a_weighted_sample_of_few_cells_is_all_that_matter():
    assert weighted_sample(torch.tensor([[0.1, 0], [5, 2]]), 3).tolist() == [[1, 0], [1, 1]]


@given(seeds)
def test_a_weighted_sample_keeps_its_size_and_the_important_cells_and_draws_no_cell_without_importance(seed):
    importance = (torch.rand(40, 50, generator=random(seed)) - 0.2).clamp(min=0)
    importance[3, 4] = 20
    factors = weighted_sample(importance, 100)
    assert 90 <= (factors > 0).sum() <= 101 and factors[3, 4] == 1 and not factors[importance == 0].any()


def test_a_weighted_sample_estimates_a_sum_without_bias():
    """The values fall as importance rises, so a sample that ignored the chances would be far too low."""
    estimates = []
    for seed in range(300):
        importance = 0.1 + torch.rand(1000, generator=random(seed))
        values = 1.2 - importance
        estimates.append(float(weighted_sample(importance, 100) @ values / values.sum()))
    assert sum(estimates) / len(estimates) == pytest.approx(1, abs=0.03)
