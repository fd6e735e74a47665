import torch
from hypothesis import given
from hypothesis import strategies as st

from neil.learner.scoring import scenes
from tests.support.tensors import random, seeds


@given(seeds, st.floats(0.1, 30))
def test_scenes_and_no_scene_share_one_probability(seed, scale):
    scores = torch.randn(3, 5, generator=random(seed)) * scale
    softmax = torch.nn.functional.pad(scores, (0, 1)).softmax(1)[:, :-1]
    assert torch.allclose(
        scenes.with_competition(scores, torch.zeros(5, dtype=torch.bool)).sigmoid(), softmax, atol=1e-4
    )


@given(seeds)
def test_a_scene_from_a_feed_takes_nothing_from_the_others(seed):
    scores, from_feed = 9 * torch.randn(4, 6, generator=random(seed)), torch.arange(6) >= 4
    log_odds = scenes.with_competition(scores, from_feed)
    assert torch.allclose(log_odds[:, :4], scenes.with_competition(scores[:, :4], from_feed[:4]))
    assert torch.allclose(log_odds[:, 4:], scenes.with_competition(scores, torch.zeros_like(from_feed))[:, 4:])
