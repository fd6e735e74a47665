"""Learning at the NEIL paper's 2,273 concepts: time and memory by the number of photos.

python benchmarks/scale.py WORK [--photos 10000 100000]

WORK needs 170 KB a photo. Each size runs in a process of its own, whose peak memory is reported.
"""

import argparse
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from generated_vectors import MODELS, World

from neil import KnowledgeBase
from neil.learner.loop import Loop
from neil.ontology import Iteration
from neil.ontology.progress import silent


def grow(folder: Path, photos: int) -> None:
    World(folder).grow_to(photos)


def iterate(folder: Path, iterations: int) -> None:
    loop = Loop(KnowledgeBase(folder).graph, MODELS, silent)
    for number in range(iterations):
        _report("next iteration" if number else "first iteration (two passes)", loop.iterate)


def catch_up(folder: Path) -> None:
    _report("1% more photos", lambda: Loop(KnowledgeBase(folder).graph, MODELS, silent).update(mining=True))


def _report(title: str, step: Callable[[], Iteration]) -> None:
    started, busy = time.perf_counter(), time.process_time()
    done = step()
    seconds, busy = time.perf_counter() - started, time.process_time() - busy
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{done.photos:>7} photos, {title:<29} {seconds:7.1f} s, {1000 * seconds / done.photos:5.2f} ms a photo",
        f"({1000 * busy / done.photos:.2f} of a core), peak {peak:.2f} GB, {done.instances} labels, {done.facts} facts",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--photos", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--iterations", type=int, default=2)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        for photos in arguments.photos:
            folder = arguments.work / str(photos)
            apart.submit(grow, folder, photos).result()
            apart.submit(iterate, folder, arguments.iterations).result()
            apart.submit(grow, folder, photos + photos // 100).result()
            apart.submit(catch_up, folder).result()


if __name__ == "__main__":
    main()
