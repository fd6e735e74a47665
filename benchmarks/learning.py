"""How much learning gains on the standard run, as in the NEIL paper's tables 1 and 2.

python benchmarks/learning.py DATA WORK [--parts table truth stock seeds starter long small]

DATA holds everyday/, scenes/, web/ and vocabulary.csv. WORK keeps the vectors, so only the first run encodes.
"""

import argparse
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import bootstrap
import numpy as np
import torch
from stock import Stock
from workbench import Workbench

from neil import KnowledgeBase
from neil.evaluation import BoxMatches, match_boxes, score_scenes, summarise
from neil.learner.compute.geometry import iou, to_corners
from neil.learner.loop import Loop
from neil.learner.schedule import ITERATIONS
from neil.learner.scoring.labels import TRAINS
from neil.ontology import Kind
from neil.ontology.progress import silent
from neil.reports import Labelling
from neil.seeds import starter_vocabulary
from neil.truth import read_box_truth, read_scene_truth

Row = tuple[BoxMatches, Labelling]
"""A system's matched boxes on everyday/test, and its labels of scenes/test."""
SMALL = 50


class Benchmark:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.box_truth = read_box_truth(bench.data / "everyday/test.truth.json")
        self.scene_truth = read_scene_truth(bench.data / "scenes/test.truth.csv")

    @cached_property
    def standard(self) -> KnowledgeBase:
        kb = self.bench.fresh("standard")
        kb.learn()
        return kb

    @cached_property
    def best(self) -> Row:
        return self._row(self.standard)

    def table(self) -> None:
        seed = self._row(self.bench.fresh("seed"))
        bootstrapped = self.bench.fresh("bootstrapped")
        loop = Loop(bootstrapped.graph, self.bench.models, silent)
        for _ in range(ITERATIONS):
            loop.iterate(use_facts=False)
        detectors = self._row(self.standard, context=False)
        self._print("Seed (iteration 0)", seed)
        without_relations = self._row(bootstrapped)
        self._print("Bootstrapping, no relations", without_relations)
        self._print("NEIL detectors", detectors)
        self._print("NEIL with relations", self.best)
        self._gain("Detectors over iteration 0", seed, detectors)
        self._gain("Relations over none", without_relations, self.best)
        print("Facts:", self.standard.status().facts)
        self._accepted()

    def truth(self) -> None:
        kb = self.bench.fresh("truth")
        kb.learn()
        kb.import_boxes(self.bench.data / "everyday/pool.truth.json")
        kb.learn()
        row = self._row(kb)
        self._print("With the pool's truth", row)
        self._gain("The pool's truth over none", self.best, row)

    def stock(self) -> None:
        stock, kb = Stock(), self.standard
        concepts = {concept.id: concept for concept in kb.concepts()}
        objects = [concept for concept in kb.concepts(Kind.OBJECT) if concept.name in self.box_truth.names]
        boxes = list(stock.boxes(sorted((self.bench.data / "everyday/test").iterdir()), objects))
        scenes = list(stock.scenes(sorted((self.bench.data / "scenes/test").iterdir()), kb.concepts(Kind.SCENE)))
        row = match_boxes(Labelling(boxes, concepts, []), self.box_truth), Labelling(scenes, concepts, [])
        self._print("Stock", row)
        self._gain("NEIL over stock", row, self.best)

    def seeds(self) -> None:
        kb, meanings = self.bench.seeded("everyday", "object")
        seeded = match_boxes(_unmasked(self.bench.label(kb, "everyday/test"), meanings), self.box_truth)
        ours, by_name = (np.mean([m.ap_by_iou[name][0] for name in meanings.values()]) for m in (seeded, self.best[0]))
        print(f"Objects from seeds: AP50 {100 * ours:.1f}, {ours / by_name:.1%} of {100 * by_name:.1f} by name")
        kb, meanings = self.bench.seeded("scenes", "scene")
        scenes = score_scenes(_unmasked(self.bench.label(kb, "scenes/test"), meanings), self.scene_truth)
        print(f"Scenes from seeds: accuracy {100 * scenes.accuracy:.1f}")

    def starter(self) -> None:
        kb = self.bench.fresh("starter")
        kb.add_concepts(starter_vocabulary())
        kb.learn()
        self._print("With the starter vocabulary", self._row(kb))

    def long(self) -> None:
        kb, done = self.bench.fresh("long"), 0
        for iterations in (1, 2, 4, 8, 16):
            kb.learn(iterations=iterations - done)
            done = iterations
            self._print(f"Iteration {done}, {len(kb.facts())} facts", self._row(kb))

    def small(self) -> None:
        kb = self.bench.fresh("small")
        kb.graph.db.execute("DELETE FROM photos WHERE slot >= ?", SMALL)
        kb.learn(iterations=0)
        self._print(f"{SMALL} photos, iteration 0", self._row(kb))
        kb.learn()
        self._print(f"{SMALL} photos, learnt", self._row(kb))
        print("Facts:", *(f"{fact.sentence} ({fact.support});" for fact in kb.facts()))

    def _row(self, kb: KnowledgeBase, *, context: bool = True) -> Row:
        boxes, scenes = (self.bench.label(kb, part, context=context) for part in ("everyday/test", "scenes/test"))
        return match_boxes(boxes, self.box_truth), scenes

    def _print(self, title: str, row: Row) -> None:
        scores = summarise(row[0]).headlines | score_scenes(row[1], self.scene_truth).headlines
        print(f"{title:<30}", *(f" {name} {100 * score:.1f}" for name, score in scores.items()), flush=True)

    def _gain(self, title: str, before: Row, after: Row) -> None:
        boxes, scenes = (
            bootstrap.ap50_gain(before[0], after[0]),
            bootstrap.accuracy_gain(before[1], after[1], self.scene_truth),
        )
        print(f"{title:<30}  AP50 {boxes}  Accuracy {scenes}", flush=True)

    def _accepted(self) -> None:
        """Instances accepted for training in everyday/pool, against its truth. Those in crowds are left out."""
        truth = read_box_truth(self.bench.data / "everyday/pool.truth.json")
        graph, overlaps = self.standard.graph, []
        photos = {photo.id: photo.name for photo in graph.photos.all()}
        names = {concept.id: concept.name for concept in self.standard.concepts(Kind.OBJECT)}
        for instance in graph.instances.select("score >= ?", TRAINS):
            name, true = names.get(instance.concept_id), truth.photos.get(photos[instance.photo_id])
            if instance.box and true is not None and name in truth.names:
                same = [(box, crowd) for true_name, box, crowd in true if true_name == name]
                best = max((float(iou(to_corners(instance.box), to_corners(b))) for b, c in same if not c), default=0)
                if best >= 0.5 or not any(crowd for _, crowd in same):
                    overlaps.append(best)
        right = torch.tensor([overlap for overlap in overlaps if overlap >= 0.5])
        print(f"Accepted for training: {len(overlaps)}, {len(right) / len(overlaps):.1%} right, IoU {right.mean():.3f}")


def _unmasked(labelling: Labelling, meanings: dict[str, str]) -> Labelling:
    """Only now, for scoring, do the seeded concepts get their real names."""
    concepts = {id: replace(c, name=meanings.get(c.name, c.name)) for id, c in labelling.concepts.items()}
    return replace(labelling, concepts=concepts)


def main() -> None:
    parts = ["table", "truth", "stock", "seeds", "starter", "long", "small"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    benchmark = Benchmark(Workbench(arguments.data, arguments.work))
    for part in arguments.parts:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
