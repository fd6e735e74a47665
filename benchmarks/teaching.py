"""How well NEIL learns users' own subjects, with default settings.

python benchmarks/teaching.py DATA WORK [--parts unaided taught whole alone partial queue waits] [--draws 5]

Each folder of DATA/subjects has pool/ and test/ with their truth, words.txt and taught.json. The teacher is simulated
from the pool's truth, and every score is on test/. WORK keeps the vectors, so only the first run encodes. The part
`waits` needs the base WORK/standard, from the part `table` of learning.py.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import bootstrap
import numpy as np
from regression import label_by_regression
from server import ask, learn, serving
from workbench import Workbench

from neil import KnowledgeBase
from neil.evaluation import BoxMatches, match_boxes, summarise
from neil.reports import Labelling
from neil.truth import read_box_truth

ROUNDS, PHOTOS_A_ROUND = 4, 5
CANDIDATES = 80
"""Each draw of the queue may choose among so many of the pool's photos."""


class Subject:
    def __init__(self, folder: Path, work: Path) -> None:
        self.name, self.bench = folder.name, Workbench(folder, work / "subjects" / folder.name, ["pool"], "words.txt")
        self.taught_file, self.pool_file = folder / "taught.json", folder / "pool.truth.json"
        self._truth = read_box_truth(folder / "test.truth.json")

    def learnt(self, name: str = "trial") -> KnowledgeBase:
        kb = self.bench.fresh(name)
        kb.learn()
        return kb

    def taught(self, file: Path, *, partial: bool = False, kb: KnowledgeBase | None = None) -> KnowledgeBase:
        kb = kb or self.learnt()
        kb.import_boxes(file, partial)
        kb.learn()
        return kb

    def test(self, kb: KnowledgeBase) -> BoxMatches:
        return match_boxes(self.bench.label(kb, "test"), self._truth)

    def regression(self, file: Path) -> BoxMatches:
        concepts, bench = self.bench.fresh("trial").concepts(), self.bench
        photos = label_by_regression(bench.pool(), read_box_truth(file), concepts, bench.encoded("test"))
        return match_boxes(Labelling(photos, {concept.id: concept for concept in concepts}, []), self._truth)

    def alone(self) -> KnowledgeBase:
        """A base of nothing but the taught photos."""
        kb, taught = self.bench.fresh("trial"), read_box_truth(self.taught_file).photos
        others = [(photo.id,) for photo in kb.graph.photos.all() if photo.name not in taught]
        kb.graph.db.execute_many("DELETE FROM photos WHERE id = ?", others)
        kb.learn()
        return self.taught(self.taught_file, kb=kb)

    def few_boxes(self, count: int, draw: int) -> KnowledgeBase:
        """So many of the taught boxes of each class. A larger count keeps those of a smaller."""
        coco = json.loads(self.taught_file.read_text())
        boxes = random.Random(draw).sample(coco["annotations"], len(coco["annotations"]))
        by_class = ([box for box in boxes if box["category_id"] == category["id"]] for category in coco["categories"])
        return self.taught(
            self._write(coco | {"annotations": [b for own in by_class for b in own[:count]]}), partial=True
        )

    def by_queue(self, draw: int) -> KnowledgeBase:
        kb, candidates = self.learnt(), self._candidates(draw)
        for _ in range(ROUNDS):
            queue = [photo.name for photo, _ in kb.review.photos(50) if photo.name in candidates]
            self.taught(self._boxes_of(queue[:PHOTOS_A_ROUND]), kb=kb)
        return kb

    def at_random(self, draw: int) -> KnowledgeBase:
        return self.taught(self._boxes_of(self._candidates(draw)[: ROUNDS * PHOTOS_A_ROUND]))

    def _candidates(self, draw: int) -> list[str]:
        return random.Random(draw).sample(sorted(read_box_truth(self.pool_file).photos), CANDIDATES)

    def _boxes_of(self, names: Collection[str]) -> Path:
        coco = json.loads(self.pool_file.read_text())
        images = {image["id"]: image for image in coco["images"] if image["file_name"] in names}
        boxes = [box for box in coco["annotations"] if box["image_id"] in images]
        return self._write(coco | {"images": list(images.values()), "annotations": boxes})

    def _write(self, coco: object) -> Path:
        (path := self.bench.work / "boxes.json").write_text(json.dumps(coco))
        return path


class Benchmark:
    def __init__(self, data: Path, work: Path, draws: int) -> None:
        self.subjects = [Subject(folder, work) for folder in sorted((data / "subjects").iterdir())]
        self.work, self.draws = work, range(draws)
        print(f"{'AP50 / AP / F1':<32}", *(f"{name:>20}" for name in [*(s.name for s in self.subjects), "mean"]))

    def unaided(self) -> None:
        names = self._row("Names alone", lambda s: [s.test(s.bench.fresh("trial"))])
        self._gain(names, self._row("Unaided", lambda s: [s.test(s.learnt())]))

    def taught(self) -> None:
        regression = self._row("Taught, plain regression", lambda s: [s.regression(s.taught_file)])
        self._gain(regression, self._row("Taught", lambda s: [s.test(s.taught(s.taught_file))]))

    def whole(self) -> None:
        regression = self._row("Whole pool, plain regression", lambda s: [s.regression(s.pool_file)])
        self._gain(regression, self._row("Whole pool", lambda s: [s.test(s.taught(s.pool_file))]))

    def alone(self) -> None:
        alone = self._row("The taught photos alone", lambda s: [s.test(s.alone())])
        self._gain(alone, self._row("With the rest of the pool", lambda s: [s.test(s.taught(s.taught_file))]))

    def partial(self) -> None:
        for count in (1, 2, 5):
            self._row(f"{count} a class, partial", lambda s, n=count: [s.test(s.few_boxes(n, d)) for d in self.draws])

    def queue(self) -> None:
        self._row("20 random photos", lambda s: [s.test(s.at_random(draw)) for draw in self.draws])
        self._row("20 photos from the queue", lambda s: [s.test(s.by_queue(draw)) for draw in self.draws])

    def waits(self) -> None:
        folders = [s.taught(s.taught_file, kb=s.learnt("taught")).folder for s in self.subjects]
        for title, folder in zip(
            [*(s.name for s in self.subjects), "standard"], [*folders, self.work / "standard"], strict=True
        ):
            with tempfile.TemporaryDirectory(dir=self.work) as scratch:
                time_corrections(title, shutil.copytree(folder, Path(scratch, "base"), symlinks=True))

    def _row(self, title: str, trials: Callable[[Subject], Sequence[BoxMatches]]) -> list[BoxMatches]:
        """Prints the means over the trials, and gives each subject's first."""
        matches = [trials(subject) for subject in self.subjects]
        scores = np.array([np.mean([(e.ap50, e.ap, e.f1) for e in map(summarise, own)], 0) for own in matches]) * 100
        cells = ("{:.1f} / {:.1f} / {:.1f}".format(*row) for row in [*scores, scores.mean(0)])
        print(f"{title:<32}", *(f"{cell:>20}" for cell in cells), flush=True)
        return [own[0] for own in matches]

    def _gain(self, before: Sequence[BoxMatches], after: Sequence[BoxMatches]) -> None:
        gains = (str(bootstrap.ap50_gain(*pair)) for pair in zip(before, after, strict=True))
        print(f"{'  gain in AP50':<32}", *(f"{gain:>20}" for gain in gains), flush=True)


def time_corrections(title: str, folder: Path) -> None:
    """From a rejection to the new labels, for the most common object and then for ever rarer ones."""
    kb = KnowledgeBase(folder)
    concepts = sorted(kb.concepts("object"), key=lambda concept: -kb.graph.instances.photo_count(concept.id))
    chosen = [concepts[len(concepts) // 3], concepts[0], concepts[len(concepts) // 10], concepts[len(concepts) // 2]]
    waits = []
    with serving(folder) as client:
        for concept in chosen:
            label = next(i for i in kb.graph.instances.of_concept(concept.id, 10**6)[::-1] if i.verdict is None)
            started = time.perf_counter()
            ask(client, f'mutation {{ judgeInstance(id: "{label.id}", verdict: REJECTED) {{ id }} }}')
            learn(client)
            waits.append(f"{concept.name} {time.perf_counter() - started:.1f} s")
    print(
        f"{title}, {kb.status().photos} photos: the server's first, {waits[0]}; then {', '.join(waits[1:])}", flush=True
    )


def main() -> None:
    parts = ["unaided", "taught", "whole", "alone", "partial", "queue", "waits"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--draws", type=int, default=5, help="of partial boxes, and of photos to choose from")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data, arguments.work, arguments.draws)
    for part in arguments.parts:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
