"""Counts the priors that search results of several sorts give, on the standard run's vectors.

python benchmarks/web_seeds.py DATA WORK [--trials 8]

Results are drawn from the pool by its truth, which the learner never sees. Only the first sort should give priors.
"""

import argparse
import csv
import json
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from workbench import Workbench

from neil import KnowledgeBase
from neil.graph.store.tables.web import WebRecord
from neil.learner.priors.web import make_web_priors
from neil.ontology import Kind, Source, Term
from neil.ontology.progress import silent

RIGHT, RESULTS = 14, 20
VISIBLE_PIXELS = 6000


class Sort(NamedTuple):
    real_name: bool
    right_results: bool
    known: bool = True
    """Whether the vocabulary holds the real name."""


SORTS = {
    "made-up name, 70% right results": Sort(real_name=False, right_results=True, known=False),
    "made-up name, random results": Sort(real_name=False, right_results=False, known=False),
    "made-up name, results that show another concept": Sort(real_name=False, right_results=True),
    "real name, 70% right results": Sort(real_name=True, right_results=True),
    "real name, random results": Sort(real_name=True, right_results=False),
}


def pool_truth(data: Path) -> dict[Kind, dict[str, set[str]]]:
    """The names of the photos that show each concept."""
    truth: dict[Kind, dict[str, set[str]]] = {Kind.OBJECT: defaultdict(set), Kind.SCENE: defaultdict(set)}
    coco = json.loads((data / "everyday" / "pool.truth.json").read_bytes())
    files = {image["id"]: image["file_name"] for image in coco["images"]}
    names = {category["id"]: category["name"] for category in coco["categories"]}
    for box in coco["annotations"]:
        if box["area"] > VISIBLE_PIXELS:
            truth[Kind.OBJECT][names[box["category_id"]]].add(files[box["image_id"]])
    with (data / "scenes" / "pool.truth.csv").open() as file:
        for row in csv.DictReader(file):
            truth[Kind.SCENE][row["scene"]].add(row["file"])
    return truth


def search(kb: KnowledgeBase, shown: dict[Term, set[str]], sort: Sort, chance: random.Random) -> None:
    real_name, right_results, known = sort
    graph = kb.graph
    ids = {photo.name: photo.id for photo in graph.photos.all()}
    for term, photos in shown.items():
        concept = graph.concepts.find(term.name, term.kind)
        if not known:
            graph.db.execute("DELETE FROM concepts WHERE id = ?", concept.id)
        if not real_name:
            made_up = "".join(chance.choice("bdfgklmptvz") + chance.choice("aeiou") for _ in range(3))
            [concept] = kb.add_concepts([Term(made_up, term.kind)])
        right = chance.sample(sorted(photos), RIGHT) if right_results else []
        for name in right + chance.sample(sorted(ids), RESULTS - len(right)):
            WebRecord(graph.db).add_seed(concept.id, ids[name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--trials", type=int, default=8, help="objects, and as many scenes")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    bench, chance = Workbench(options.data, options.work), random.Random(options.seed)
    shown = {
        Term(name, kind): photos[name]
        for kind, photos in pool_truth(options.data).items()
        for name in chance.sample(sorted(name for name in photos if len(photos[name]) >= RIGHT), options.trials)
    }
    for title, sort in SORTS.items():
        kb = bench.fresh("web seeds")
        search(kb, shown, sort, chance)
        make_web_priors(kb.graph, bench.models, silent)
        priors = kb.graph.concepts.priors(concept.id for concept in kb.concepts())
        primed = {prior.concept_id for prior in priors if prior.provenance.source is Source.WEB}
        print(f"{len(primed):3} of {len(shown)} got a prior: {title}", flush=True)
        kb.graph.db.close()


if __name__ == "__main__":
    main()
