"""Reading photos in, from files to stored vectors, beside the careful stock pipeline.

python benchmarks/reading.py PHOTOS [--count N] [--megapixels M] [--without-stock]

With `--megapixels`, both read copies of the photos that are enlarged to that size. Stock stays on the processor.
"""

import argparse
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageChops
from stock import Stock

from neil import KnowledgeBase
from neil.learner.ingest.files import PhotoFile, find_files
from neil.learner.ingest.ingestion import ingest
from neil.learner.perception.models import Models
from neil.ontology.progress import silent


def _enlarged(file: PhotoFile, megapixels: float, folder: Path) -> PhotoFile:
    """With a sensor's grain, without which the file would be far smaller than a camera's, and quicker to decode."""
    image, path = Image.open(file.path).convert("RGB"), folder / f"{file.path.stem}.jpg"
    scale = math.sqrt(1e6 * megapixels / (image.width * image.height))
    size = round(scale * image.width), round(scale * image.height)
    grain = Image.effect_noise(size, 5).convert("RGB")
    ImageChops.add(image.resize(size), grain, offset=-128).save(path, quality=92)
    return PhotoFile(path, path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--megapixels", type=float)
    parser.add_argument("--without-stock", action="store_true", help="time NEIL alone, as on a GPU")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        graph = KnowledgeBase(folder).create()
        models, stock = Models.choose(graph, None, None), Stock()
        files = find_files([arguments.photos], graph.folder)[: 4 + arguments.count]
        if arguments.megapixels:
            files = [_enlarged(file, arguments.megapixels, Path(folder)) for file in files]
        readers: dict[str, Callable[[list[PhotoFile]], object]] = {
            "stock": lambda some: stock.read([file.path for file in some]),
            "NEIL": lambda some: ingest(graph, models, some, silent),
        }
        if arguments.without_stock:
            del readers["stock"]
        seconds = dict.fromkeys(readers, 0.0)
        warm_up, timed = files[:4], files[4:]
        # They take turns, so that a change in the machine's mood hits both.
        for turn, some in enumerate([warm_up, timed[: len(timed) // 2], timed[len(timed) // 2 :]]):
            for name, read in readers.items():
                started = time.perf_counter()
                read(some)
                seconds[name] += (time.perf_counter() - started) * (turn > 0)
    for name, spent in seconds.items():
        print(f"{name:<6} {spent / len(timed):.3f} s a photo")
    print(f"NEIL reads {len(timed) / seconds['NEIL']:.1f} photos a second, in {models.encoder.precision}")
    if "stock" in seconds:
        print(f"That is {seconds['stock'] / seconds['NEIL']:.2f}x as fast")


if __name__ == "__main__":
    main()
