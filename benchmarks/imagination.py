"""Imaginary classifiers from the model observer, as in the paper's figures 3 and 8 to 10. All is model-labelled.

python benchmarks/imagination.py DATA WORK [--spaces region hog] [--trials 2000] [--draws 10] [--plot FILE]

DATA and WORK are those of learning.py. WORK also keeps the inverters and what the observer saw.
"""

import argparse
from functools import cached_property
from pathlib import Path

import numpy as np
import numpy.typing as npt
from boxes import Boxes
from matplotlib.figure import Figure
from workbench import Workbench

from neil import KnowledgeBase
from neil.api.cli.options import progress_bars
from neil.learner import OrientationSVC
from neil.learner.compute.arrays import pack, unpack
from neil.learner.imagination.estimation import Answers, Trial, permutation_test, reliability, template
from neil.learner.imagination.inverter import Floats, Inverter
from neil.learner.imagination.observer import ModelObserver
from neil.learner.imagination.training import SPACES, train_inverter
from neil.learner.ingest.files import find_files
from neil.learner.ingest.ingestion import ingest

CONCEPTS = ("car", "person", "bottle", "tv", "fire hydrant")
SEARCHES = {"formula 1": "car", "motogp": "motorcycle"}
POSITIVES, NEGATIVES = (1, 5), 1000
COST, ANGLE = 0.3, 30
"""The best of those tried on the pool's boxes at one positive. The plain SVM does best at this cost too."""
PLAIN = 180
SWEEP = (15, 30, 45, 60, 75)
RESAMPLES = 1000


def average_precision(scores: Floats, right: npt.NDArray[np.bool_], counts: npt.NDArray[np.int64]) -> Floats:
    """In percent, for each row of `counts`, which says how often each box counts. NaN where no right one does."""
    order = np.argsort(-scores, kind="stable")
    hits = right[order]
    found, seen = counts[:, order[hits]], counts[:, order].cumsum(1)[:, hits]
    with np.errstate(invalid="ignore"):
        return 100 * (found * found.cumsum(1) / seen.clip(1)).sum(1) / found.sum(1)


class Data:
    def __init__(self, bench: Workbench) -> None:
        self.bench, self.graph = bench, bench.fresh("imagination").graph
        unseen = KnowledgeBase(bench.work / "vectors of test photos").create()
        with progress_bars() as progress:
            ingest(unseen, bench.models, find_files([bench.data / "everyday/test"], bench.work), progress)
        self.test = Boxes.true(unseen, bench.models, bench.data / "everyday/test")
        self.pool = Boxes.true(self.graph, bench.models, bench.data / "everyday/pool")
        self.web = Boxes.searched(self.graph, bench.models, bench.data / "web", SEARCHES)

    @cached_property
    def observer(self) -> ModelObserver:
        return ModelObserver(self.bench.models)

    def inverter(self, space: str) -> Inverter:
        """Its frame is square, so that one set of stimuli serves every concept."""
        file = self.bench.work / f"{space}.inverter"
        if not file.exists():
            with progress_bars() as progress:
                file.write_bytes(train_inverter(self.graph, space, 1, progress).pack())
        return Inverter.unpack(file.read_bytes())

    def answers(self, inverter: Inverter, concept: str, trials: int) -> Answers:
        file = self.bench.work / f"{trials} stimuli of {inverter.version}.npz"
        if not file.exists():
            file.write_bytes(pack({"seen": self.observer.see(map(inverter.render, range(trials)))}))
        said = self.observer.judge(concept, unpack(file.read_bytes())["seen"])
        return Answers.of(inverter, map(Trial, range(trials), said))


class Experiment:
    """In one feature space."""

    def __init__(self, data: Data, space: str, trials: int, draws: int) -> None:
        self.data, self.space, self.draws, self.inverter = data, space, draws, data.inverter(space)
        self.answers = {name: data.answers(self.inverter, name, trials) for name in {*CONCEPTS, *SEARCHES.values()}}
        self._weights: dict[tuple[int, str, int, int], list[Floats]] = {}

    def alone(self) -> None:
        counts = [len(self.answers["car"]) // share for share in (8, 4, 2)]
        print(f"\n{self.space}: the template alone (figure 3), then on test after {counts} trials (figure 5)")
        _row("", "Yes", "p", "Reliab.", "Chance", "Test AP", "Ratio", "Chance", "Pool AP", "Ratio")
        for name in CONCEPTS:
            answers, cells = self.answers[name], list[float]()
            for boxes in (self.data.test, self.data.pool):
                chance, reached = 100 * (boxes.name == name).mean(), self._ap([self._prior(name)], name, boxes)
                cells += [chance, reached, reached / chance]
            early = (answers[:count] for count in counts)
            cells += [self._ap([self._direction(some)], name) if some.yes.any() else np.nan for some in early]
            _row(
                name, str(answers.yes.sum()), f"{permutation_test(answers):.3f}", f"{reliability(answers):.2f}", *cells
            )

    def few_positives(self, title: str, source: Boxes, names: tuple[str, ...]) -> None:
        print(f"\n{self.space}: {title}")
        _row("", "Chance", "Prior", *(f"{kind} {count}" for count in POSITIVES for kind in ("SVM", "+prior")))
        table = [
            [100 * (self.data.test.name == name).mean(), self._ap([self._prior(name)], name)]
            + [self._ap(self._svms(source, name, n, angle), name) for n in POSITIVES for angle in (PLAIN, ANGLE)]
            for name in names
        ]
        for name, cells in zip((*names, "mean"), (*table, np.mean(table, 0)), strict=True):
            _row(name, *cells)
        for count in POSITIVES:
            print(f"Gain at {count}: {self._gain(source, names, count)}", flush=True)

    def sweep(self, plot: Path | None) -> None:
        print(f"\n{self.space}: mean AP by angle (figure 8)")
        labels = ["0\n(prior alone)", *map(str, SWEEP), "no cone"]
        _row("Positives", "0", *labels[1:])
        figure = Figure((6, 3.2), layout="constrained")
        axes = figure.subplots()
        for count in POSITIVES:
            curve = [np.mean([self._ap([self._prior(name)], name) for name in CONCEPTS])] + [
                np.mean([self._ap(self._svms(self.data.pool, name, count, angle), name) for name in CONCEPTS])
                for angle in (*SWEEP, PLAIN)
            ]
            _row(str(count), *curve)
            axes.plot(labels, curve, marker="o", label=f"{count} positive{'s' * (count > 1)}")
        axes.set(xlabel="Angle of the cone, in degrees", ylabel="Mean AP", title="Model-labelled priors")
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
        if plot:
            figure.savefig(plot, dpi=110)

    def _prior(self, name: str) -> Floats:
        return self._direction(self.answers[name])

    def _direction(self, answers: Answers) -> Floats:
        return self.inverter.detector(template(answers))[:-1]

    def _svms(self, source: Boxes, name: str, positives: int, angle: int) -> list[Floats]:
        """The weights from each draw. Every angle gets the same draws."""
        key = id(source), name, positives, angle
        if key not in self._weights:
            model = OrientationSVC(self._prior(name), angle, COST, class_weight="balanced")
            random, right, self._weights[key] = np.random.default_rng(0), source.name == name, []
            for _ in range(self.draws):
                chosen, others = (random.permutation(np.flatnonzero(side)) for side in (right, ~right))
                rows = np.append(chosen[:positives], others[:NEGATIVES])
                self._weights[key].append(model.fit(getattr(source, self.space)[rows], right[rows]).coef_[0])
        return self._weights[key]

    def _ap(self, weights: list[Floats], name: str, boxes: Boxes | None = None) -> float:
        boxes = boxes or self.data.test
        return float(self._aps(weights, name, boxes, np.ones((1, len(boxes.name)), np.int64))[0])

    def _aps(self, weights: list[Floats], name: str, boxes: Boxes, counts: npt.NDArray[np.int64]) -> Floats:
        scores = np.array(weights, np.float32) @ getattr(boxes, self.space).T
        return np.mean([average_precision(row, boxes.name == name, counts) for row in scores], 0)

    def _gain(self, source: Boxes, names: tuple[str, ...], positives: int) -> str:
        """With a paired 95% interval, from resampling the test photos."""
        test = self.data.test
        photos, photo = np.unique(test.photo, return_inverse=True)
        times = np.random.default_rng(0).multinomial(len(photos), [1 / len(photos)] * len(photos), RESAMPLES)
        counts = np.vstack([np.ones_like(photos), times])[:, photo]
        plain, guided = (
            np.array([self._aps(self._svms(source, name, positives, angle), name, test, counts) for name in names])
            for angle in (PLAIN, ANGLE)
        )
        gains = np.nanmean(guided - plain, 0)
        low, high = np.percentile(gains[1:], [2.5, 97.5])
        return f"{gains[0]:+.1f} AP ({low:+.1f} to {high:+.1f})"


def _row(title: str, *cells: str | float) -> None:
    print(f"{title:<14}", *(f"{cell:>9}" if isinstance(cell, str) else f"{cell:>9.1f}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--spaces", nargs="+", choices=SPACES, default=SPACES)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--plot", type=Path, help="where to draw the sweep of the angle in the region space")
    arguments = parser.parse_args()
    data = Data(Workbench(arguments.data, arguments.work))
    for space in arguments.spaces:
        experiment = Experiment(data, space, arguments.trials, arguments.draws)
        experiment.alone()
        experiment.few_positives("trained on everyday/pool (figure 9)", data.pool, CONCEPTS)
        experiment.few_positives("trained on search results (figure 10)", data.web, tuple(SEARCHES.values()))
        if space == "region":
            experiment.sweep(arguments.plot)


if __name__ == "__main__":
    main()
