"""`OrientationSVC`: the cone-constrained SVM as a scikit-learn classifier."""

import warnings
from importlib import import_module
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import numpy.typing as npt
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_scalar, compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from neil.learner.priors.cone_solver import TOLERANCE, Array, Cone, Solution, solve


class OrientationSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear SVM whose weights stay within an angle of a prior (Vondrick et al., equations 3 and 4).

    It minimises ½‖w‖² + C Σ hinge over the weights w in the cone, with a free intercept. If every direction in the cone
    does harm, the weights are zero and it predicts the larger class.

    Parameters
    ----------
    prior : array of shape (n_features,), or None for the plain SVM
        Points towards `classes_[1]`. Its length does not matter.
    max_angle : float
        Degrees, from 0 to 90: a wider cone is not convex. 180 leaves the weights free.
    C : float
        The cost of a unit of hinge loss.
    class_weight : dict, "balanced" or None
        Multiplies `C` for each class.
    solver : "newton" or "cvxpy"
        The second is the paper's conic program, solved by Clarabel: a slow reference, which needs cvxpy.
    tol : float
        The Newton solver stops once it has proved that the objective is within this share of the least.

    Attributes
    ----------
    coef_ : array of shape (1, n_features)
    intercept_ : array of shape (1,)
    classes_ : array of shape (2,)
    n_iter_ : int
    """

    _SOLVERS: ClassVar = ("newton", "cvxpy")

    def __init__(
        self,
        prior: npt.ArrayLike | None = None,
        max_angle: float = 30.0,
        C: float = 1.0,  # noqa: N803
        *,
        class_weight: dict[Any, float] | str | None = None,
        solver: str = "newton",
        tol: float = TOLERANCE,
    ) -> None:
        self.prior = prior
        self.max_angle = max_angle
        self.C = C
        self.class_weight = class_weight
        self.solver = solver
        self.tol = tol

    def fit(self, X: npt.ArrayLike, y: npt.ArrayLike) -> Self:  # noqa: N803
        points, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        if (target := type_of_target(labels)) != "binary":
            raise ValueError(f"Only binary classification is supported. The type of the target is {target}.")
        classes, index = np.unique(labels, return_inverse=True)
        if len(classes) == 1:
            raise ValueError("y holds one class, and needs two.")
        for name in ("C", "tol"):
            if not 0 < check_scalar(getattr(self, name), name, Real) < np.inf:
                raise ValueError(f"{name} must be positive and finite, not {getattr(self, name)}.")
        if self.solver not in self._SOLVERS:
            raise ValueError(f"solver must be one of {self._SOLVERS}, not {self.solver!r}.")
        costs = self.C * compute_sample_weight(self.class_weight, labels)
        if not (np.isfinite(costs) & (costs > 0)).all():
            raise ValueError("class_weight must be positive and finite for both classes.")

        problem = points, 2.0 * index - 1, costs, self._cone()
        found = solve(*problem, self.tol) if self.solver == "newton" else _solve_conic_program(*problem)
        if not found.converged:
            warnings.warn("The solver stopped short of the optimum. Scale X, or lower C.", ConvergenceWarning, 2)
        self.classes_, self.n_iter_ = classes, found.steps
        self.coef_, self.intercept_ = found.weights[None], np.array([found.intercept])
        return self

    def decision_function(self, X: npt.ArrayLike) -> Array:  # noqa: N803
        """Positive for `classes_[1]`."""
        check_is_fitted(self)
        scores: Array = validate_data(self, X, reset=False) @ self.coef_[0] + self.intercept_[0]
        return scores

    def predict(self, X: npt.ArrayLike) -> npt.NDArray[Any]:  # noqa: N803
        positive = self.decision_function(X) > 0
        return np.take(self.classes_, positive)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _cone(self) -> Cone:
        if not (0 <= check_scalar(self.max_angle, "max_angle", Real) <= 90 or self.max_angle == 180):
            raise ValueError(f"max_angle must be from 0 to 90 degrees, or 180 for no cone, not {self.max_angle}.")
        if self.prior is None:
            return Cone()
        prior = check_array(np.ravel(self.prior), ensure_2d=False, dtype=np.float64, input_name="prior")
        if len(prior) != self.n_features_in_:
            raise ValueError(f"The prior has {len(prior)} features, and X has {self.n_features_in_}.")
        if not prior.any():
            raise ValueError("The prior is zero, which has no direction.")
        return Cone() if self.max_angle == 180 else Cone.around(prior, self.max_angle)


def _solve_conic_program(points: Array, signs: Array, costs: Array, cone: Cone) -> Solution:
    """Equation 4."""
    try:
        cp = import_module("cvxpy")
    except ImportError as error:
        raise ImportError('solver="cvxpy" needs cvxpy: pip install "neil-kb[cvxpy]"') from error

    weights, intercept, length = cp.Variable(points.shape[1]), cp.Variable(), cp.Variable()
    slack = cp.Variable(len(points), nonneg=True)
    constraints = [cp.multiply(signs, points @ weights + intercept) >= 1 - slack, cp.norm(weights) <= length]
    if cone.axis is not None:
        # At angle 0 the cone has no inside, which an interior-point method needs.
        constraints += [cone.cosine * length <= cone.axis @ weights if cone.sine else weights == length * cone.axis]
    program = cp.Problem(cp.Minimize(cp.square(length) / 2 + costs @ slack), constraints)
    program.solve(cp.CLARABEL)
    return Solution(
        np.asarray(weights.value), float(intercept.value), program.solver_stats.num_iters, program.status == cp.OPTIMAL
    )
