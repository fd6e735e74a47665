"""What users wait for, through each interface, on a base of 50 photos and on the standard run.

python benchmarks/waits.py DATA WORK

DATA and WORK are as for learning.py, whose parts `table` and `small` must have run. The bases are copied first.
"""

import argparse
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx2
from server import NEIL, ask, learn, serving
from stock import Stock

from neil import KnowledgeBase
from neil.learner.perception.models import Models
from neil.learner.perception.prompts import PROMPTS
from neil.learner.priors.names import Priors
from neil.learner.store.views import REGION, SEMANTIC
from neil.seeds import starter_vocabulary

STOCK_COMMAND = "import sys, pathlib, stock; stock.Stock().read([pathlib.Path(sys.argv[1])])"
LABEL = "query($photo: Upload!) { labelPhoto(photo: $photo) { labels { score } } }"
NEW_CONCEPTS = ("lamp post", "guitar")
SAMPLE = 10
"""Stock reads one name in so many, and its time is scaled."""


def seconds(job: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - started


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True, cwd=Path(__file__).parent)


def report(title: str, ours: float, peer: float | None = None) -> None:
    print(f"  {title:<42}{ours:8.2f} s" + (f"   stock {peer:8.2f} s, {peer / ours:.1f}x" if peer else ""), flush=True)


def upload(client: httpx2.Client, photo: Path) -> None:
    form = {
        "operations": json.dumps({"query": LABEL, "variables": {"photo": None}}),
        "map": '{"file": ["variables.photo"]}',
    }
    assert client.post("/graphql", data=form, files={"file": photo.read_bytes()}).json()["data"]["labelPhoto"]


def add_concept(client: httpx2.Client, name: str) -> None:
    ask(client, f'mutation {{ pushVocabulary(phrases: [{{name: "{name}"}}]) {{ added }} }}')
    learn(client, iterations=0)


def time_base(folder: Path, new_photos: Iterator[Path], stock: Stock) -> None:
    kb, out = KnowledgeBase(folder), folder.parent / "out"
    photos, one = kb.status().photos, next(new_photos)
    print(f"{photos} photos")
    report("neil status", seconds(run, NEIL, "status", "--kb", folder))
    command = seconds(run, NEIL, "label", one, "--out", out.with_suffix(".json"), "--kb", folder)
    report("neil label, one photo", command, seconds(run, sys.executable, "-c", STOCK_COMMAND, one))
    kb.label(one)
    peer = min(seconds(stock.read, [one]) for _ in range(3))
    report("one photo in Python, once warm", min(seconds(kb.label, one) for _ in range(3)), peer)
    for format, suffix in (("coco", ".json"), ("turtle", ".ttl")):
        report(f"neil export {format}", seconds(run, NEIL, "export", format, out.with_suffix(suffix), "--kb", folder))
    report("neil learn, nothing new", seconds(run, NEIL, "learn", "--kb", folder))
    more = list(itertools.islice(new_photos, max(1, photos // 100)))
    report(f"neil learn, {len(more)} more photos", seconds(run, NEIL, "learn", *more, "--kb", folder))

    detecting = seconds(lambda: list(stock.boxes(more[:1] * 8, kb.concepts("object")[:1]))) / 8 * photos
    with serving(folder) as client:
        report("one photo through GraphQL, the first", seconds(upload, client, one))
        report("one photo through GraphQL, once warm", min(seconds(upload, client, one) for _ in range(3)), peer)
        for name in NEW_CONCEPTS:
            report(f'"{name}" labelled in all, through GraphQL', seconds(add_concept, client, name), detecting)


def time_names(folder: Path, stock: Stock) -> None:
    graph, terms = KnowledgeBase(folder).create(), starter_vocabulary()
    KnowledgeBase(folder).add_concepts(terms)
    ours = seconds(Priors(graph, Models.choose(graph, None, None)).store_names)
    for_owl, for_siglip = (
        [
            prompt.format(name)
            for term in terms[::SAMPLE]
            for name in (term.name, *term.synonyms)
            for prompt in PROMPTS[view][term.kind]
        ]
        for view in (REGION, SEMANTIC)
    )
    print("A first run")
    report(f"reading the starter's {len(terms)} names", ours, SAMPLE * seconds(stock.read_texts, for_owl, for_siglip))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments, stock = parser.parse_args(), Stock()
    new_photos = iter(sorted((arguments.data / "everyday/test").absolute().iterdir()))
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("small", "standard"):
            time_base(shutil.copytree(arguments.work / name, Path(scratch, name)), new_photos, stock)
        time_names(Path(scratch, "new"), stock)


if __name__ == "__main__":
    main()
