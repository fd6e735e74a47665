"""How fast a NELL dump streams, and what feeding NELL's entities does to the standard run.

python benchmarks/nell.py DATA WORK [--parts stream promote cost] [--rows N]

`promote` draws each new concept's best crops in WORK/sheets, and prints a row to fill in for each that
model-labelled/nell.csv has not judged. A concept is right if most of those crops show what its name says.
"""

import argparse
import gzip
import shutil
import string
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cached_property
from itertools import cycle, islice, product
from pathlib import Path

import bootstrap
from judging import judge
from PIL import Image, ImageDraw, ImageOps
from workbench import Workbench

from neil import KnowledgeBase
from neil.api.cli.options import progress_bars
from neil.evaluation import match_boxes, score_scenes
from neil.graph.images.decoding import open_picture
from neil.ontology import Concept, Instance, Source
from neil.seeds.nell.categories import VISIBLE, category_key
from neil.truth import read_box_truth, read_scene_truth

ENTITIES, BELIEFS = "nell/nell995-entities.tsv", "nell/NELL.08m.1115.esv.head.csv"
SPLIT = "import gzip, sys\nfor row in gzip.open(sys.argv[1], 'rt', encoding='utf-8'): row.split('\\t')"
FEED = "import neil, sys; neil.KnowledgeBase(sys.argv[2]).vocabulary.feed(sys.argv[1])"
PEAK = "\nprint(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"
CROPS, CROP_SIDE, CONCEPTS_A_SHEET = 5, 150, 24


def dump_rows(data: Path, shape: str) -> Iterator[str]:
    """A header, and endless rows with real entities and real source fields. No two category beliefs are alike."""
    header, *samples = (row.split("\t") for row in (data / BELIEFS).read_text().splitlines())
    relation = next(row for row in samples if row[1] != "generalizations")
    entities = [row.split("\t") for row in (data / ENTITIES).read_text().splitlines() if row.startswith("concept:")]
    if shape == "visible":
        entities = [row for row in entities if category_key(row[2]) in VISIBLE]
    yield "\t".join(header)
    for letters in product(string.ascii_lowercase, repeat=4):
        for number, ((entity, _, value), sample) in enumerate(zip(entities, cycle(samples))):
            prefix, _, name = entity.rpartition(":")
            cells = [f"{prefix}:{''.join(letters)}{name}", "generalizations", value]
            yield "\t".join(relation if shape == "mixed" and number % 4 == 0 else cells + sample[3:])


def run(script: str, *arguments: Path) -> tuple[float, float]:
    """The seconds and peak megabytes of a fresh process."""
    started = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", script + PEAK, *arguments])
    return time.perf_counter() - started, int(kilobytes) / 1000


def stream(data: Path, work: Path, rows: int) -> None:
    shapes = {"mixed": "A quarter relations", "distinct": "All distinct beliefs", "visible": "All distinct and visible"}
    dump, base = work / "dump.csv.gz", work / "streamed"
    work.mkdir(exist_ok=True)
    for (shape, title), size in product(shapes.items(), (rows // 10, rows)):
        with gzip.open(dump, "wt", compresslevel=1, encoding="utf-8") as file:
            file.writelines(f"{row}\n" for row in islice(dump_rows(data, shape), size + 1))
        (floor, _), (seconds, megabytes) = run(SPLIT, dump), run(FEED, dump, base)
        print(f"{title:<25}{size:>10,} rows {seconds:6.1f} s, {seconds / floor:.2f}x {floor:.1f} s, {megabytes:.0f} MB")
        shutil.rmtree(base)
        dump.unlink()


class Promotion:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench

    @cached_property
    def fed(self) -> KnowledgeBase:
        kb = self.bench.fresh("nell")
        with progress_bars() as progress:
            print("Candidates:", kb.vocabulary.feed(self.bench.data / ENTITIES).new_candidates)
            started = time.perf_counter()
            promoted = kb.vocabulary.promote(progress)
            print(f"Promoted: {len(promoted)}, in {time.perf_counter() - started:.0f} s")
            kb.learn(progress=progress)
        return kb

    def promote(self) -> None:
        concepts = [concept for concept in self.fed.concepts() if concept.provenance.source is Source.NELL]
        draw_sheets(self.fed, concepts, self.bench.work / "sheets")
        judge("nell", [(concept.name, concept.kind) for concept in concepts], len(concepts))

    def cost(self) -> None:
        bench, unfed = self.bench, self.bench.fresh("without nell")
        unfed.learn()
        boxes = read_box_truth(bench.data / "everyday/test.truth.json")
        scenes = read_scene_truth(bench.data / "scenes/test.truth.csv")
        matches = (match_boxes(bench.label(kb, "everyday/test"), boxes) for kb in (unfed, self.fed))
        print("Change in AP50:", bootstrap.ap50_gain(*matches))
        before, after = (score_scenes(bench.label(kb, "scenes/test"), scenes).accuracy for kb in (unfed, self.fed))
        print(f"Scene accuracy: {100 * before:.1f} without, {100 * after:.1f} with")


def draw_sheets(kb: KnowledgeBase, concepts: list[Concept], folder: Path) -> None:
    """Two concepts a line, each with its best instance in each of its best photos."""
    folder.mkdir(exist_ok=True)
    width, height = CROPS * CROP_SIDE + 20, CROP_SIDE + 16
    for start in range(0, len(concepts), CONCEPTS_A_SHEET):
        sheet = Image.new("RGB", (2 * width, CONCEPTS_A_SHEET // 2 * height), "white")
        for place, concept in enumerate(concepts[start : start + CONCEPTS_A_SHEET]):
            left, top = place % 2 * width, place // 2 * height
            ImageDraw.Draw(sheet).text((left, top), f"{concept.name} ({concept.kind})", "black", font_size=14)
            best: dict[int, Instance] = {}
            for instance in kb.graph.instances.of_concept(concept.id, 200):
                best.setdefault(instance.photo_id, instance)
            for column, instance in enumerate(islice(best.values(), CROPS)):
                sheet.paste(_crop(kb, instance), (left + column * CROP_SIDE, top + 16))
        sheet.save(folder / f"{start // CONCEPTS_A_SHEET}.png")


def _crop(kb: KnowledgeBase, instance: Instance) -> Image.Image:
    """The box, outlined, with a margin."""
    picture = open_picture(kb.graph.photos.paths(instance.photo_id)[0]).image
    if instance.box:
        x, y, width, height = instance.box
        margin = max(width, height) / 6 + 8
        ImageDraw.Draw(picture).rectangle((x, y, x + width, y + height), outline="lime", width=1 + int(margin / 20))
        picture = picture.crop((x - margin, y - margin, x + width + margin, y + height + margin))
    return ImageOps.pad(picture, (CROP_SIDE - 2, CROP_SIDE - 2), color="white")


def main() -> None:
    parts = ["stream", "promote", "cost"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=3_000_000)
    arguments = parser.parse_args()
    if "stream" in arguments.parts:
        stream(arguments.data, arguments.work, arguments.rows)
    if learning := [part for part in arguments.parts if part != "stream"]:
        promotion = Promotion(Workbench(arguments.data, arguments.work))
        for part in learning:
            getattr(promotion, part)()


if __name__ == "__main__":
    main()
