from types import SimpleNamespace

import pytest
import torch

from neil.learner.scoring.context import Family, Support
from neil.learner.training.context_weights import (
    CAUTION,
    IN_DOUBT,
    LEAST,
    MOST,
    fit_weights,
    moments_of,
    unfitted_weights,
)
from tests.support.tensors import random

ROWS = 4000
STRENGTH = torch.rand(ROWS, generator=random(0))
NOISE = 0.3 * torch.randn(ROWS, generator=random(1))
ONE_CONCEPT = torch.zeros(ROWS, dtype=torch.int64)


def moments(scores, strength=STRENGTH, column=ONE_CONCEPT, *, of_scenes=False):
    """Of detections with support from a part, or of one scene's photos with support from an object."""
    rows, family = torch.arange(len(scores)), Family.SCENE_OBJECT if of_scenes else Family.PART
    support = Support(rows, torch.full_like(rows, family), rows, strength[rows], rows < 0)
    objects, photos = SimpleNamespace(untrained=scores, column=column[rows]), SimpleNamespace(scenes=scores[:, None])
    return moments_of(
        SimpleNamespace(
            predictions=SimpleNamespace(objects=objects, photos=photos),
            object_support=support[:0] if of_scenes else support,
            scene_support=support if of_scenes else support[:0],
        )
    )


@pytest.mark.parametrize("family", [Family.PART, Family.SCENE_OBJECT])
def test_only_a_family_that_predicts_scores_earns_weight(family):
    weights, expected = (
        fit_weights(moments(2 * STRENGTH - 1 + NOISE, of_scenes=family > Family.SCENE)),
        unfitted_weights(),
    )
    expected[family] = min(MOST, 2 * CAUTION)
    assert weights.tolist() == pytest.approx(expected.tolist(), rel=0.15)


@pytest.mark.parametrize("scores", [NOISE, NOISE - 2 * STRENGTH], ids=["unrelated", "opposed"])
def test_support_that_does_not_raise_scores_keeps_the_least_weight(scores):
    assert torch.equal(fit_weights(moments(scores)), unfitted_weights())


def test_a_few_detections_earn_little_weight():
    few, many = (fit_weights(moments((2 * STRENGTH - 1)[:count]))[Family.PART] for count in (20, ROWS))
    assert LEAST * 0.99 <= few < many / 3


def test_a_concept_with_both_high_scores_and_much_support_is_no_evidence():
    second = torch.arange(ROWS) % 2
    assert torch.equal(fit_weights(moments(NOISE + second, (STRENGTH + second) / 2, second)), unfitted_weights())


def test_scores_that_are_not_in_doubt_are_not_fitted():
    assert torch.equal(fit_weights(moments(IN_DOUBT + 1 + 2 * STRENGTH)), unfitted_weights())


def test_no_weight_passes_the_limit():
    assert fit_weights(1e6 * moments(2 * STRENGTH - 1, STRENGTH / 100))[Family.PART] == MOST


def test_the_moments_of_two_chunks_add_up_to_about_those_of_both():
    scores, half = 2 * STRENGTH - 1 + NOISE, ROWS // 2
    chunks = moments(scores[:half]) + moments(scores[half:], STRENGTH[half:])
    assert torch.allclose(fit_weights(chunks), fit_weights(moments(scores)), rtol=0.02)
