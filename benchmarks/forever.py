"""Measures the memory and disk of `neil learn --forever` over many cycles, and the processor time that it idles on.

python benchmarks/forever.py DATA [--photos 300] [--cycles 50] [--idle 30] [OPTIONS OF neil learn]

Cycles take turns: one brings a new photo, and the next only a verdict.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from neil import KnowledgeBase
from neil.graph.store.database import FILE_NAME

INTERVAL = 1
MB = 1e6
SUREST_UNJUDGED = "SELECT id FROM instances WHERE verdict IS NULL ORDER BY score DESC"


class Usage(NamedTuple):
    memory: int
    disk: int
    log: int
    """SQLite's write-ahead log, which is written over again and again."""
    open_files: int


def usage(kb: KnowledgeBase, learner: psutil.Process) -> Usage:
    # The graph's size counts what still lies in the log, so that growth is seen in the cycle that caused it.
    graph = kb.graph.db.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    others = [path for path in kb.folder.rglob("*") if path.is_file() and not path.name.startswith(FILE_NAME)]
    log = (kb.folder / f"{FILE_NAME}-wal").stat().st_size
    return Usage(learner.memory_info().rss, graph + sum(p.stat().st_size for p in others), log, learner.num_fds())


def report(usages: list[Usage]) -> None:
    cycles = len(usages) - 1
    print("Cycle  Memory MB  Base MB  Log MB  Open files")
    for cycle in range(0, cycles + 1, max(1, cycles // 10)):
        memory, disk, log, files = usages[cycle]
        print(f"{cycle:5} {memory / MB:10.0f} {disk / MB:8.2f} {log / MB:7.1f} {files:11}")
    fifth = max(1, cycles // 5)
    early, late = (statistics.median(u.memory for u in part) for part in (usages[fifth : 2 * fifth], usages[-fifth:]))
    print(f"Memory in the last fifth of the cycles is {late / early:.3f} of that in the second fifth.")
    for title, first in (("a new photo", 1), ("a verdict", 2)):
        growth = statistics.mean(usages[n].disk - usages[n - 1].disk for n in range(first, cycles + 1, 2))
        print(f"A cycle with {title} adds {growth / 1000:.1f} kB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=300, help="before the first cycle")
    parser.add_argument("--cycles", type=int, default=50)
    parser.add_argument("--idle", type=float, default=30, help="seconds")
    options, passed_on = parser.parse_known_args()
    pool = iter(sorted((options.data / "everyday" / "pool").absolute().iterdir()))

    with tempfile.TemporaryDirectory() as scratch:
        kb, photos = KnowledgeBase(Path(scratch, "kb")), Path(scratch, "photos")
        photos.mkdir()

        def add_photo() -> None:
            photo = next(pool)
            (photos / photo.name).symlink_to(photo)

        for _ in range(options.photos):
            add_photo()
        command = [Path(sys.executable).with_name("neil"), "learn", photos, "--forever", "--json", "--kb", kb.folder]
        command += ["--vocabulary", options.data / "vocabulary.csv", "--iterations", 1, "--interval", INTERVAL]
        command += passed_on
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdout
            learner, usages = psutil.Process(process.pid), []
            try:
                for cycle in range(options.cycles + 1):
                    if cycle % 2:
                        add_photo()
                    elif cycle:
                        kb.judge_instance(kb.graph.db.value(SUREST_UNJUDGED), "confirmed")
                    assert json.loads(process.stdout.readline())["iterations"]
                    usages.append(usage(kb, learner))
                busy = sum(learner.cpu_times()[:2])
                time.sleep(options.idle)
                idle = (sum(learner.cpu_times()[:2]) - busy) / options.idle
            finally:
                process.terminate()
    report(usages)
    print(f"Idle, with a look every {INTERVAL} s, it takes {idle:.2%} of a core.")


if __name__ == "__main__":
    main()
