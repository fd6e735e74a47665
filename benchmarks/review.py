"""What verdicts chosen by the review queue gain over verdicts on random instances, on the standard run.

python benchmarks/review.py DATA WORK [--verdicts 300] [--draws 5]

The reviewer is simulated from the truth of everyday/pool, and passes over whatever that does not cover. Verdicts
act at once, so no iteration follows them. DATA and WORK are as for learning.py.
"""

import argparse
import random
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import bootstrap
import numpy as np
from workbench import Workbench

from neil import KnowledgeBase
from neil.evaluation import BoxMatches, match_boxes, summarise
from neil.learner.compute.geometry import inside, iou, to_corners
from neil.ontology import Kind, Verdict
from neil.ontology.doubts import Doubt
from neil.truth import read_box_truth


class Reviewer:
    def __init__(self, kb: KnowledgeBase, truth: Path) -> None:
        self._truth = read_box_truth(truth)
        self._names = {c.id: c.name for c in kb.concepts(Kind.OBJECT) if c.name in self._truth.names}
        self._files = {photo.id: photo.name for photo in kb.graph.photos.all() if photo.name in self._truth.photos}

    def verdict(self, doubt: Doubt) -> Verdict | None:
        """None where the truth is silent: on other photos and concepts, and inside a crowd."""
        if not (doubt.box and doubt.concept_id in self._names and doubt.photo_id in self._files):
            return None
        box, name = to_corners(doubt.box), self._names[doubt.concept_id]
        same = [true for true in self._truth.photos[self._files[doubt.photo_id]] if true.name == name]
        if any(not true.crowd and iou(box, to_corners(true.box)) >= 0.5 for true in same):
            return Verdict.CONFIRMED
        if any(true.crowd and inside(box, to_corners(true.box)) >= 0.5 for true in same):
            return None
        return Verdict.REJECTED


class Trial:
    def __init__(self, bench: Workbench, kb: KnowledgeBase, verdicts: int) -> None:
        self._bench, self._kb, self._verdicts = bench, kb, verdicts
        self._reviewer = Reviewer(kb, bench.data / "everyday/pool.truth.json")
        self._truth = read_box_truth(bench.data / "everyday/test.truth.json")
        self._before = self._test()

    def gain(self, title: str, doubts: Iterable[Doubt]) -> float:
        """Judge the first doubts, measure, and withdraw the verdicts."""
        answered = ((doubt, verdict) for doubt in doubts if (verdict := self._reviewer.verdict(doubt)))
        judged = [self._kb.review.judge(doubt, verdict) for doubt, verdict in islice(answered, self._verdicts)]
        after = self._test()
        for instance in judged:
            self._kb.judge_instance(instance.id, None)
        gain = bootstrap.ap50_gain(self._before, after)
        print(
            f"{title:<10} {len(judged)} verdicts on {len({instance.concept_id for instance in judged})} concepts,",
            f"{sum(instance.verdict is Verdict.CONFIRMED for instance in judged)} confirmed:",
            "AP50 {:+.2f} ({:+.2f} to {:+.2f}),".format(*(100 * value for value in gain)),
            f"F1 {100 * (summarise(after).f1 - summarise(self._before).f1):+.2f}",
            flush=True,
        )
        return gain.value

    def _test(self) -> BoxMatches:
        return match_boxes(self._bench.label(self._kb, "everyday/test"), self._truth)


def compare(bench: Workbench, kb: KnowledgeBase, verdicts: int, draws: int) -> None:
    trial = Trial(bench, kb, verdicts)
    by_queue = trial.gain("Queue", kb.review.doubts(kind=Kind.OBJECT, limit=20 * verdicts))
    instances = [Doubt(i.photo_id, i.concept_id, i.box, i.score) for i in kb.graph.instances.all()]
    at_random = [
        trial.gain(f"Random {draw}", random.Random(draw).sample(instances, len(instances))) for draw in range(draws)
    ]
    print(f"AP50: {100 * by_queue:+.2f} by the queue, {100 * np.mean(at_random):+.2f} at random")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--verdicts", type=int, default=300)
    parser.add_argument("--draws", type=int, default=5, help="of random instances")
    arguments = parser.parse_args()
    bench = Workbench(arguments.data, arguments.work)
    kb = bench.fresh("reviewed")
    kb.learn()
    compare(bench, kb, arguments.verdicts, arguments.draws)


if __name__ == "__main__":
    main()
