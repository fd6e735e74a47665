import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from neil.learner.training.examples import BEST_KEPT, Examples, Quota
from tests.learner.training.tables import examples
from tests.support.tensors import random, seeds

QUOTA = Quota(depth=20 * BEST_KEPT, most=3 * BEST_KEPT)


@given(seeds, st.integers(1, 12), st.integers(1, 2 * QUOTA.depth))
def test_merged_examples_are_the_best_and_an_even_sample_of_the_rest(seed, chunks, count):
    scores, kept = torch.rand(count, generator=random(seed)), Examples.none()
    for some in torch.arange(count).tensor_split(chunks):
        kept = Examples.join([kept, examples(scores)[some].chosen(QUOTA)]).chosen(QUOTA)
    ranks = scores.argsort(descending=True, stable=True).argsort()[kept.slot]
    assert ranks[:BEST_KEPT].tolist() == list(range(min(count, BEST_KEPT)))
    assert 0.85 * min(count, QUOTA.most) <= len(kept) <= QUOTA.most + 1
    assert kept.stands_for.sum() == pytest.approx(min(count, QUOTA.depth), rel=0.15)
    if count > 2 * QUOTA.most:
        assert ranks[BEST_KEPT:].float().mean() == pytest.approx((min(count, QUOTA.depth) + BEST_KEPT) / 2, rel=0.15)


def test_a_common_concept_does_not_crowd_out_a_rare_one():
    kept = Examples.join([examples(torch.full((5000,), 3.0)), examples(torch.zeros(5), concept=2)]).chosen(QUOTA)
    assert int((kept.concept == 2).sum()) == 5


def test_a_new_pass_replaces_the_examples_of_its_photos_even_with_none():
    old = Examples.join([examples(torch.tensor([1.0, 2, 3])), examples(torch.ones(3), concept=2)])
    merged = old.with_newer(examples(torch.tensor([5.0])), torch.tensor([0, 1]), [1], QUOTA)
    assert (merged.slot.tolist(), merged.score.tolist()) == ([0, 2], [5, 3])
