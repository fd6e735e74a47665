"""The SVM whose weights lie in a cone (equation 3 of the imaginary classifiers paper), solved fast.

An augmented Lagrangian smooths both the hinges and the cone. Newton's method minimises it, and needs only the
points near the margin for its Hessian. The multipliers are the dual's variables, so each round proves how near the
optimum it is.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import brentq

Array = npt.NDArray[np.float64]

TOLERANCE = 1e-3
MOST_ROUNDS, MOST_STEPS_A_ROUND = 60, 50
FIRST_STIFFNESS, STIFFENING, STIFFEST = 10.0, 4.0, 1e11
"""The weight of the squared violations, for points of unit length."""


@dataclass(frozen=True, slots=True)
class Cone:
    """The vectors within an angle of a unit axis. With no axis it is the whole space."""

    axis: Array | None = None
    cosine: float = 0
    sine: float = 1

    @classmethod
    def around(cls, prior: Array, degrees: float) -> Self:
        """`degrees` is at most 90."""
        prior = prior / np.abs(prior).max()  # its square may not fit a float
        return cls(prior / np.linalg.norm(prior), math.sin(math.radians(90 - degrees)), math.sin(math.radians(degrees)))

    def excess(self, vector: Array) -> Array:
        """What lies between a vector and its nearest point in the cone."""
        if self.axis is None:
            return np.zeros_like(vector)
        edge, normal, _ = self._nearest_side(vector, self.axis)
        return vector if vector @ edge <= 0 <= vector @ normal else max(float(vector @ normal), 0) * normal

    def project(self, vector: Array) -> Array:
        return vector - self.excess(vector)

    def excess_slope(self, vector: Array) -> tuple[float, Array, Array]:
        """The Jacobian of `excess`: `level` times the identity, plus `rows.T @ diag(weights) @ rows`."""
        flat = np.empty(0), np.empty((0, len(vector)))
        if self.axis is None:
            return 0, *flat
        edge, normal, distance = self._nearest_side(vector, self.axis)
        if vector @ edge <= 0 <= vector @ normal:
            return 1, *flat
        if vector @ normal <= 0:
            return 0, *flat
        level = float(vector @ normal) * self.cosine / distance
        return level, np.array([1 - level, -level]), np.stack([normal, edge])

    def _nearest_side(self, vector: Array, axis: Array) -> tuple[Array, Array, float]:
        """The cone's edge and outward normal on the vector's side of the axis, and its distance from the axis."""
        across = vector - (vector @ axis) * axis
        across -= (across @ axis) * axis  # what rounding leaves of a vector on the axis lies along it
        distance = float(np.linalg.norm(across))
        across = across / distance if distance > 1e-14 * np.linalg.norm(vector) else 0 * across
        return self.cosine * axis + self.sine * across, self.cosine * across - self.sine * axis, distance


class Solution(NamedTuple):
    weights: Array
    intercept: float
    steps: int
    converged: bool


def solve(points: Array, signs: Array, costs: Array, cone: Cone, tolerance: float = TOLERANCE) -> Solution:
    """Minimise ½‖w‖² + Σ costs · hinge(signs · (points @ w + b)) over w in the cone and a free b.

    The objective is within `tolerance` of the least, as a share of it and of what w gains over w = 0.
    """
    if points.shape[1] > len(points) + 1:
        return _solve_in_span(points, signs, costs, cone, tolerance)
    # The intercept is free and the cone has no scale, so the points can be centred and brought to unit length.
    centre = points.mean(0)
    rows = np.empty((len(points), points.shape[1] + 1))
    np.subtract(points, centre, out=rows[:, :-1])
    rows[:, -1] = 0
    scale = float(np.linalg.norm(rows)) / math.sqrt(len(rows)) or 1
    rows[:, -1] = scale
    rows *= signs[:, None] / scale
    found = _Lagrangian(rows, costs * scale**2, cone).minimise(tolerance)
    weights = found.weights / scale
    return found._replace(weights=weights, intercept=found.intercept - float(centre @ weights))


def _solve_in_span(points: Array, signs: Array, costs: Array, cone: Cone, tolerance: float) -> Solution:
    """The weights are a mix of the points and the axis, which span fewer dimensions than there are features."""
    basis = np.linalg.qr((points if cone.axis is None else np.vstack([points, cone.axis])).T).Q
    cone = cone if cone.axis is None else Cone(cone.axis @ basis, cone.cosine, cone.sine)
    found = solve(points @ basis, signs, costs, cone, tolerance)
    return found._replace(weights=basis @ found.weights)


class _Lagrangian:
    """`rows` are the points followed by 1, times their signs. `plane` is the weights followed by the intercept."""

    def __init__(self, rows: Array, costs: Array, cone: Cone) -> None:
        self.rows, self.costs, self.cone = rows, costs, cone
        self.positive = rows[:, -1] > 0
        self.plane, self.shortfall = np.zeros(rows.shape[1]), np.ones(len(rows))
        self.pulls, self.push = np.zeros(len(rows)), np.zeros(rows.shape[1] - 1)
        """The multipliers of the margins and of the cone."""
        self.stiffness = min(FIRST_STIFFNESS, float(costs.min()))
        self.cone_stiffness = 1.0
        self.near, self.gram = np.zeros(len(rows), bool), np.zeros((rows.shape[1],) * 2)
        """The points where the smoothed hinge bends, and the sum of their outer products."""
        self.steps = 0

    def minimise(self, tolerance: float) -> Solution:
        masses = self.costs[self.positive].sum(), self.costs[~self.positive].sum()
        best = np.append(0 * self.push, np.sign(masses[0] - masses[1]))
        upper = without_weights = 2 * min(masses)
        lower = 0.0
        for _ in range(MOST_ROUNDS):
            self._descend(accuracy=0.03 * (upper - lower))
            self.pulls, self.push = self._multipliers(self.plane, self.shortfall)
            plane = np.append(self.cone.project(self.plane[:-1]), self.plane[-1])
            if (objective := self._objective(plane)) < upper:
                best, upper = plane, objective
            lower = max(lower, self._dual_objective())
            if upper - lower <= tolerance * min(lower, max(without_weights - upper, 1e-5 * upper)):
                return Solution(best[:-1], float(best[-1]), self.steps, True)
            self.stiffness = min(self.stiffness * STIFFENING, STIFFEST / len(self.rows))
        return Solution(best[:-1], float(best[-1]), self.steps, False)

    def _descend(self, accuracy: float) -> None:
        """Newton's method, with the multipliers held."""
        self.cone_stiffness = 1 + self.stiffness * len(self.rows) / len(self.plane)
        for step in range(MOST_STEPS_A_ROUND):
            pulls, push = self._multipliers(self.plane, self.shortfall)
            gradient = np.append(self.plane[:-1] + push, 0) - pulls @ self.rows
            if step and gradient[:-1] @ gradient[:-1] / 2 + abs(gradient[-1]) <= accuracy:
                return
            self._move(-cho_solve(self._hessian(pulls), gradient, check_finite=False))
            self.steps += 1

    def _multipliers(self, plane: Array, shortfall: Array) -> tuple[Array, Array]:
        pulls = (self.pulls + self.stiffness * shortfall).clip(0, self.costs)
        return pulls, self.cone.excess(self.push + self.cone_stiffness * plane[:-1])

    def _hessian(self, pulls: Array) -> tuple[Array, bool]:
        """Its Cholesky factor."""
        near = (pulls > 0) & (pulls < self.costs)
        if (near ^ self.near).sum() > near.sum():
            self.near[:], self.gram[:] = False, 0
        come, gone = self.rows[near & ~self.near], self.rows[self.near & ~near]
        self.gram += come.T @ come
        self.gram -= gone.T @ gone
        self.near = near
        level, weights, rows = self.cone.excess_slope(self.push + self.cone_stiffness * self.plane[:-1])
        hessian = self.stiffness * self.gram
        hessian[:-1, :-1] += (self.cone_stiffness * weights * rows.T) @ rows
        hessian.flat[:: len(hessian) + 1] += np.append(
            np.full(len(self.push), 1 + self.cone_stiffness * level), 1e-3 * self.stiffness
        )
        factor: tuple[Array, bool] = cho_factor(hessian.T, lower=True, overwrite_a=True, check_finite=False)
        return factor

    def _move(self, direction: Array) -> None:
        """To the lowest point on the way."""
        gain = self.rows @ direction

        def slope(length: float) -> float:
            plane = self.plane + length * direction
            pulls, push = self._multipliers(plane, self.shortfall - length * gain)
            return float((plane[:-1] + push) @ direction[:-1] - pulls @ gain)

        length = brentq(slope, 0, 1, rtol=1e-3, disp=False) if slope(0) < 0 < slope(1) else 1
        self.plane, self.shortfall = self.plane + length * direction, self.shortfall - length * gain

    def _objective(self, plane: Array) -> float:
        return float(plane[:-1] @ plane[:-1] / 2 + self.costs @ (1 - self.rows @ plane).clip(0))

    def _dual_objective(self) -> float:
        """No objective is lower. The dual asks that both classes pull equally."""
        sums = np.array([self.pulls[~self.positive].sum(), self.pulls[self.positive].sum()])
        if not sums.all():
            return 0
        pulls = self.pulls * (sums.min() / sums)[self.positive.astype(int)]
        weights = self.cone.project((pulls @ self.rows)[:-1])
        return float(pulls.sum() - weights @ weights / 2)
