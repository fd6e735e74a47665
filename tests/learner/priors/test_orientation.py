import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from neil.learner import OrientationSVC
from neil.learner.priors import cone_solver
from neil.learner.priors.cone_solver import Cone

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

seeds = st.integers(0, 10_000)
costs = st.sampled_from([1e-3, 0.1, 1, 10, 1e3])
angles = st.sampled_from([0, 90]) | st.floats(1, 89)


def problem(seed):
    """Separable or overlapping classes, in fewer or more dimensions than points, and the direction that parts them."""
    random = np.random.default_rng(seed)
    count, size = random.integers(6, 60), random.choice([1, 2, 5, 20, 80])
    signs = np.append([1, -1], np.where(random.random(count) < random.uniform(0.1, 0.6), 1, -1))
    truth = random.normal(size=size)
    truth /= np.linalg.norm(truth)
    points = random.normal(size=(len(signs), size)) + random.choice([0.3, 1, 4]) * signs[:, None] * truth
    return random.choice([0.1, 1, 10]) * (points + random.normal(size=size)), signs, truth


def any_prior(seed, size):
    return np.random.default_rng(seed + 1).normal(size=size)


def objective(model, points, signs):
    return (model.coef_**2).sum() / 2 + model.C * (1 - signs * model.decision_function(points)).clip(0).sum()


def assert_optimal(model, reference, points, signs):
    assert objective(model, points, signs) <= 1.001 * objective(reference, points, signs) + 1e-9


def assert_in_cone(model):
    weights, axis = model.coef_[0], model.prior / np.linalg.norm(model.prior)
    assert weights @ axis >= (np.cos(np.radians(model.max_angle)) - 1e-9) * np.linalg.norm(weights) - 1e-12


@parametrize_with_checks([OrientationSVC()])
def test_it_passes_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or the check of the array API skips itself
    check(estimator)


@given(seeds, costs, angles)
def test_it_reaches_the_objective_of_the_conic_program_inside_the_cone(seed, cost, angle):
    points, signs, truth = problem(seed)
    prior = truth + any_prior(seed, len(truth)) / len(truth) ** 0.5
    model = OrientationSVC(prior, angle, cost).fit(points, signs)
    reference = OrientationSVC(prior, angle, cost, solver="cvxpy").fit(points, signs)
    assert objective(model, points, signs) == pytest.approx(objective(reference, points, signs), rel=1e-3, abs=1e-4)
    assert_in_cone(model)


@given(seeds, st.sampled_from([0.01, 1]))
def test_a_slack_cone_gives_the_plain_svm(seed, cost):
    points, signs, _ = problem(seed)
    plain = SVC(kernel="linear", C=cost, tol=1e-6).fit(points, signs)
    for model in (OrientationSVC(plain.coef_ + 1e-12, 45, cost), OrientationSVC(-plain.coef_ + 1e-12, 180, cost)):
        assert_optimal(model.fit(points, signs), plain, points, signs)
        # The objective is strongly convex in the weights.
        assert ((model.coef_ - plain.coef_) ** 2).sum() <= 4e-3 * objective(plain, points, signs)


@given(seeds, costs)
def test_at_angle_zero_it_learns_only_a_length_and_an_intercept(seed, cost):
    points, signs, truth = problem(seed)
    model = OrientationSVC(3 * truth, 0, cost).fit(points, signs)
    assert model.coef_[0] == pytest.approx(np.linalg.norm(model.coef_) * truth, abs=1e-9)
    along = (points @ truth)[:, None]
    reference = OrientationSVC([1], 90, cost).fit(along, signs)
    assert objective(model, points, signs) == pytest.approx(objective(reference, along, signs), rel=2e-3)


@given(seeds, costs, angles)
def test_one_positive_is_enough(seed, cost, angle):
    points, signs, truth = problem(seed)
    points = np.vstack([points[signs < 0].mean(0) + 6 * points.std() * truth, points[signs < 0]])
    signs = np.append(1, -np.ones(len(points) - 1))
    model = OrientationSVC(truth, angle, cost).fit(points, signs)
    assert_in_cone(model)
    assert objective(model, points, signs) < 2 * cost
    assert model.decision_function(points)[0] > np.median(model.decision_function(points)[1:]) - 1e-12


@given(seeds, costs, st.floats(0, 30))
def test_a_prior_that_opposes_the_data_leaves_no_weights(seed, cost, angle):
    points, signs, truth = problem(seed)
    points += 20 * np.abs(points).max() * signs[:, None] * truth
    model = OrientationSVC(-truth, angle, cost).fit(points, signs)
    assert np.abs(model.coef_).max() < 1e-6
    assert model.score(points, signs) == max((signs > 0).mean(), (signs < 0).mean())


@given(seeds, angles)
def test_the_excess_is_what_projection_removes_and_its_slope_is_its_derivative(seed, angle):
    axis, vector, step = np.random.default_rng(seed).normal(size=(3, 4))
    cone = Cone.around(axis, angle)
    nearest = cone.project(vector)
    assert cone.excess(nearest) == pytest.approx(0, abs=1e-9)
    assert nearest @ cone.excess(vector) == pytest.approx(0, abs=1e-9)
    level, weights, rows = cone.excess_slope(vector)
    change = (cone.excess(vector + 1e-7 * step) - cone.excess(vector)) / 1e-7
    assert change == pytest.approx(level * step + (weights * (rows @ step)) @ rows, abs=1e-4)


def test_labels_may_be_any_two_values_and_classes_may_be_weighted():
    points, labels = [[0], [1], [2], [3], [2.5]], ["no", "no", "no", "no", "yes"]
    assert OrientationSVC([1]).fit(points, labels).predict([[2.6]]) == ["no"]
    assert OrientationSVC([1], class_weight="balanced").fit(points, labels).predict([[2.6]]) == ["yes"]


def test_identical_points_give_the_larger_class():
    assert OrientationSVC([1, 0]).fit(np.ones((3, 2)), [1, 0, 1]).predict([[1, 1]]) == [1]


def test_it_warns_when_it_cannot_prove_its_answer(monkeypatch):
    monkeypatch.setattr(cone_solver, "MOST_ROUNDS", 1)
    points, signs, _ = problem(0)
    with pytest.warns(ConvergenceWarning):
        OrientationSVC(C=100).fit(points, signs)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"prior": [1, 2, 3]}, "has 3 features, and X has 2"),
        ({"prior": [0, 0]}, "no direction"),
        ({"prior": [1, np.nan]}, "NaN"),
        ({"max_angle": 120}, "from 0 to 90"),
        ({"max_angle": np.nan}, "from 0 to 90"),
        ({"C": 0}, "C must be positive"),
        ({"solver": "mosek"}, "solver must be one of"),
        ({"class_weight": {0: 0, 1: 1}}, "class_weight must be positive"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        OrientationSVC(**settings).fit(np.eye(2), [0, 1])


def test_rendering_and_estimating_load_neither_torch_nor_scikit_learn():
    code = "import sys, neil.learner.imagination.estimation; assert not {'torch', 'sklearn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
