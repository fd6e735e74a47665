import pytest
import torch
from hypothesis import given

from neil.learner.scoring.labels import ACCEPTED
from neil.learner.scoring.trained import SIZE_FEATURES
from neil.learner.store.views import SEMANTIC
from neil.learner.training import self_training
from neil.learner.training.self_training import SURE, UNLIKELY, Unlabelled, matched, self_train_object, self_train_scene
from neil.learner.training.space import FeatureSpace
from tests.support.tensors import random, seeds

ROWS = 600
REAL = torch.arange(ROWS) < ROWS // 3
SPACE = FeatureSpace({SEMANTIC: torch.zeros(2)}, {SEMANTIC: torch.eye(2)})
"""With two features of looks."""
PRIOR = SPACE.prior_alone()
BY_FIRST_LOOK, BY_SECOND_LOOK = torch.eye(len(PRIOR))[:2]

each_kind = pytest.mark.parametrize("self_train", [self_train_object, self_train_scene], ids=["objects", "scenes"])


@pytest.fixture
def fitted(monkeypatch):
    """The rows of each fit."""
    seen, fit = [], self_training.fit
    monkeypatch.setattr(self_training, "fit", lambda rows, *rest: seen.append(rows) or fit(rows, *rest))
    return seen


def unlabelled(prior, looks=None, surroundings=0.0):
    rows, ones = torch.arange(len(prior)), torch.ones(len(prior))
    looks = torch.zeros(len(prior), 2) if looks is None else looks
    features = torch.cat([looks, torch.zeros(len(prior), SIZE_FEATURES), ones[:, None], prior[:, None]], 1)
    return Unlabelled(rows, rows, torch.zeros(len(prior), 4), features, ones * surroundings)


def noisy_name(seed):
    """The first look tells the real things better than their prior does, and the second is noise."""
    looks, noise = 0.3 * torch.randn(ROWS, 2, generator=random(seed)), torch.randn(ROWS, generator=random(seed + 1))
    looks[:, 0] += REAL
    return unlabelled(3.5 * REAL - 2.5 + 2 * noise, looks)


def labels(scores):
    return int((scores > ACCEPTED).sum())


def hits(scores):
    return int(REAL[scores.topk(ROWS // 3).indices].sum())


def test_sure_detections_are_positives_unlikely_ones_negatives_and_the_rest_left_out(fitted):
    scores = torch.tensor([SURE + 0.1, SURE - 0.1, UNLIKELY + 0.1, UNLIKELY - 0.1])
    self_train_object(unlabelled(scores), SPACE)
    [rows] = fitted
    assert torch.equal(rows.features[:, -1], scores[::3]) and rows.target.tolist() == [1, 0]


def test_a_box_that_only_lies_on_a_surer_one_is_no_negative(fitted):
    scores = torch.tensor([SURE + 1, SURE + 2, UNLIKELY - 1])
    self_train_object(unlabelled(scores, surroundings=torch.tensor([0, -20, 0])), SPACE)
    [rows] = fitted
    assert torch.equal(rows.features[:, -1], scores[::2])


@each_kind
@pytest.mark.parametrize("score", [9.0, -9.0], ids=["positives", "negatives"])
def test_examples_of_one_sort_leave_the_prior_as_it_is(self_train, score):
    result = self_train(unlabelled(torch.full((9,), score)), SPACE)
    assert torch.equal(result.coefficients, PRIOR) and not result.drifted


@each_kind
@given(seed=seeds)
def test_a_student_ranks_better_than_its_teacher(self_train, seed):
    found = noisy_name(seed)
    assert hits(found.scores(self_train(found, SPACE).coefficients)) > hits(found.scores(PRIOR))


@given(seeds)
def test_an_objects_student_gives_about_as_many_labels_as_its_teacher(seed):
    found = noisy_name(seed)
    new = found.scores(self_train_object(found, SPACE).coefficients)
    assert labels(new) == pytest.approx(labels(found.scores(PRIOR)), rel=0.15)


def test_a_scenes_student_learns_the_looks_even_where_its_prior_is_certain():
    found = unlabelled(30.0 * REAL - 15, noisy_name(0).features[:, :2])
    by_objects, by_scenes = (
        self_train(found, SPACE).coefficients[0] for self_train in (self_train_object, self_train_scene)
    )
    assert abs(by_objects) < 0.1 and by_scenes > 1


def test_a_matched_student_keeps_its_ranking_and_gives_the_teachers_number_of_labels():
    found = noisy_name(0)
    new = found.scores(matched(BY_FIRST_LOOK, PRIOR, found))
    assert hits(new) == hits(found.scores(BY_FIRST_LOOK))
    assert labels(new) == pytest.approx(labels(found.scores(PRIOR)), rel=0.15)


@each_kind
def test_a_student_that_drifts_from_its_teacher_is_refused(self_train, monkeypatch):
    monkeypatch.setattr(self_training, "fit", lambda *_: BY_SECOND_LOOK[None, None])
    result = self_train(noisy_name(0), SPACE)
    assert result.drifted and torch.equal(result.coefficients, PRIOR)
