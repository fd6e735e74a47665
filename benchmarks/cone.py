"""`OrientationSVC`'s default solver beside the conic program, solved by cvxpy with Clarabel.

python benchmarks/cone.py [--points 4000] [--features 512] [--cases N]

Each case is timed for both solvers in this run. The default's time is the median of three fits.
"""

import argparse
import statistics
import time
from typing import NamedTuple

import cvxpy  # noqa: F401  (so that its import is not timed)
import numpy as np

from neil.learner import OrientationSVC
from neil.learner.priors.cone_solver import Array


class Case(NamedTuple):
    name: str
    gap: float
    """Between the classes' means, in standard deviations."""
    angle: float
    cost: float


CASES = (
    Case("overlapping", 2, 30, 1),
    Case("separable", 8, 30, 1),
    Case("overlapping, low C", 2, 30, 0.01),
    Case("overlapping, high C", 2, 30, 100),
    Case("overlapping, narrow cone", 2, 10, 1),
    Case("overlapping, slack cone", 2, 85, 1),
)


def make_data(count: int, size: int, gap: float) -> tuple[Array, Array, Array]:
    """Two Gaussian classes, and a prior that is about 45 degrees off the direction that parts them."""
    random = np.random.default_rng(0)
    truth, error = random.normal(size=(2, size)) / size**0.5
    signs = np.where(random.random(count) < 0.3, 1.0, -1.0)
    return random.normal(size=(count, size)) + gap / 2 * signs[:, None] * truth, signs, truth + error


def measure(model: OrientationSVC, points: Array, signs: Array, repeats: int) -> tuple[float, float]:
    """The seconds that a fit takes, and the objective that it reaches."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        model.fit(points, signs)
        seconds.append(time.perf_counter() - started)
    hinge = (1 - signs * model.decision_function(points)).clip(0).sum()
    return statistics.median(seconds), float((model.coef_**2).sum() / 2 + model.C * hinge)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=4000)
    parser.add_argument("--features", type=int, default=512)
    parser.add_argument("--cases", type=int, default=len(CASES), help="run only the first N")
    arguments = parser.parse_args()
    print(f"{'':<26}{'Angle':>6}{'C':>6}{'Clarabel':>11}{'Default':>10}{'Ratio':>7}  Objective")
    for case in CASES[: arguments.cases]:
        points, signs, prior = make_data(arguments.points, arguments.features, case.gap)
        fast, ours = measure(OrientationSVC(prior, case.angle, case.cost), points, signs, 3)
        slow, theirs = measure(OrientationSVC(prior, case.angle, case.cost, solver="cvxpy"), points, signs, 1)
        print(
            f"{case.name:<26}{case.angle:>6g}{case.cost:>6g}{slow:>9.2f} s{fast:>8.3f} s{slow / fast:>6.0f}x",
            f" {ours / theirs - 1:+.4%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
