import pytest
import torch
from hypothesis import given

from neil.learner.scoring.labels import ACCEPTED
from neil.learner.training.fitting import Rows
from neil.learner.training.self_training import SURE, UNLIKELY, Unlabelled, pseudo_labels, self_train
from tests.support.tensors import random, seeds

ROWS = 600
REAL = torch.arange(ROWS) < ROWS // 3
PRIOR = torch.tensor([0.0, 0, 0, 1])
"""Over two features of looks, a constant and the prior's score."""
VARIANCES = torch.tensor([4.0, 4, 10, 0])


def unlabelled(looks, prior, surroundings=0.0):
    rows, ones = torch.arange(len(prior)), torch.ones(len(prior))
    features = torch.cat([looks, ones[:, None], prior[:, None]], 1)
    return Unlabelled(rows, rows, torch.zeros(len(prior), 4), features, ones * surroundings)


def noisy_name(seed):
    """The first feature tells the real things better than their prior does."""
    looks, noise = 0.3 * torch.randn(ROWS, 2, generator=random(seed)), torch.randn(ROWS, generator=random(seed + 1))
    looks[:, 0] += REAL
    return unlabelled(looks, 3.5 * REAL - 2.5 + 2 * noise)


def student_of(found, own=None):
    own = pseudo_labels(found, PRIOR[None], SURE) if own is None else own
    return self_train(None, own, found, PRIOR[None], PRIOR, VARIANCES)


def test_sure_detections_are_positives_unlikely_ones_negatives_and_the_rest_left_out():
    scores = torch.tensor([SURE + 1, (SURE + UNLIKELY) / 2, UNLIKELY - 1])
    rows = pseudo_labels(unlabelled(torch.zeros(3, 2), scores), PRIOR[None], SURE)
    assert torch.equal(rows.features[:, -1], scores[::2]) and rows.target.tolist() == [[1], [0]]


def test_a_box_that_only_lies_on_a_surer_one_is_no_negative():
    scores = torch.tensor([SURE + 1, SURE + 2, UNLIKELY - 1])
    rows = pseudo_labels(unlabelled(torch.zeros(3, 2), scores, torch.tensor([0, -20, 0])), PRIOR[None], SURE)
    assert torch.equal(rows.features[:, -1], scores[::2])


@pytest.mark.parametrize("score", [SURE + 1, UNLIKELY - 1], ids=["positives", "negatives"])
def test_examples_of_one_sort_leave_the_teacher_as_it_is(score):
    assert torch.equal(student_of(unlabelled(torch.zeros(9, 2), torch.full((9,), score))), PRIOR[None])


@given(seeds)
def test_a_student_ranks_better_than_its_teacher_and_gives_about_as_many_labels(seed):
    found = noisy_name(seed)
    old, new = found.scores(PRIOR), found.scores(student_of(found)[-1])
    assert int((new > ACCEPTED).sum()) == pytest.approx(int((old > ACCEPTED).sum()), rel=0.15)
    assert REAL[new.topk(ROWS // 3).indices].sum() > REAL[old.topk(ROWS // 3).indices].sum()


def test_a_student_that_drifts_from_its_teacher_is_refused():
    found = noisy_name(0)
    another_concept = Rows.of(found.features, found.features[:, 1] > 0, torch.full((ROWS,), 20), 1)
    assert student_of(found, another_concept) is None
