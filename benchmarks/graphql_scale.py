"""Times GraphQL on a generated base, and on one with ten times the instances. Neither may be much slower."""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from generated import INSTANCES, generated_base

from neil.api.graphql import Service
from neil.ontology import Relation

GROWTH = 10
ALLOWED_RATIO = 1.5
CONCEPTS_ASKED = 20
ANSWERS_A_SCENE = 4

FOUND_IN = "query ($name: String!) { foundIn(scene: $name) { concept { name } confidence support } }"
PAGE = """instances(first: $first, after: $after) {
    nodes { id score box { x y width height } concept { name } photo { name } crop { url } }
    pageInfo { hasNextPage endCursor }
}"""
OF_CONCEPT = f"query ($name: String!, $first: Int!, $after: String) {{ concept(name: $name) {{ {PAGE} }} }}"
OF_BASE = f"query ($first: Int!, $after: String) {{ {PAGE} }}"

Request = tuple[str, dict[str, Any]]


def requests_for(service: Service, page_size: int) -> dict[str, list[Request]]:
    """Each case asks about several concepts, and its replies are as long in either base."""
    kb = service.kb
    objects = [kb.graph.concepts.find(f"object {number}") for number in range(CONCEPTS_ASKED)]
    by_concept = kb.browse.instances_by_concept()
    counts = by_concept.counts(concept.id for concept in objects)
    if min(counts.values()) < 2 * page_size:
        sys.exit(f"A concept has only {min(counts.values())} instances. Raise --instances or lower --page-size.")
    middles = {c.name: by_concept.page(counts[c.id] // 2, owner=c.id).cursors[-1] for c in objects}

    # The two bases draw their facts apart, so take scenes with equally many answers.
    answers = Counter(fact.object.name for fact in kb.facts() if fact.relation is Relation.FOUND_IN)
    scenes = [name for name, count in answers.items() if count == ANSWERS_A_SCENE]
    return {
        "foundIn": [(FOUND_IN, {"name": name}) for name in scenes],
        "a concept's first page": [(OF_CONCEPT, {"name": name, "first": page_size}) for name in middles],
        "a concept's middle page": [
            (OF_CONCEPT, {"name": name, "first": page_size, "after": cursor}) for name, cursor in middles.items()
        ],
        "a page of all instances": [
            (OF_BASE, {"first": page_size, "after": cursor}) for cursor in kb.browse.instances().page(20).cursors
        ],
    }


def seconds_for(service: Service, request: Request) -> float:
    start = time.perf_counter()
    reply = service.run(*request)
    seconds = time.perf_counter() - start
    if "errors" in reply:
        sys.exit(f"The request failed: {reply['errors']}")
    return seconds


def compare(folder: Path, instances: int, page_size: int, rounds: int) -> bool:
    sizes = (instances, GROWTH * instances)
    print(f"Generating bases of {sizes[0]:,} and {sizes[1]:,} instances in {folder}", file=sys.stderr)
    services = [Service(generated_base(folder / str(size), size)) for size in sizes]
    cases = [requests_for(service, page_size) for service in services]

    print(f"{'median of ' + str(rounds):<26}{sizes[0]:>12,}{sizes[1]:>12,}{'ratio':>8}")
    ratios = []
    for case in cases[0]:
        # The bases take turns, so that a busy moment slows both.
        timings = [
            [
                seconds_for(service, requests[case][number % len(requests[case])])
                for service, requests in zip(services, cases, strict=True)
            ]
            for number in range(rounds)
        ]
        small, large = map(statistics.median, zip(*timings, strict=True))
        ratios.append(large / small)
        print(f"{case:<26}{small * 1000:>9.2f} ms{large * 1000:>9.2f} ms{large / small:>8.2f}")
    return max(ratios) <= ALLOWED_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=INSTANCES, help="of the smaller base")
    parser.add_argument("--page-size", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--folder", type=Path, help="where to keep the generated bases for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not compare(options.folder or Path(scratch), options.instances, options.page_size, options.rounds):
            sys.exit(f"A request was more than {ALLOWED_RATIO} times slower on the larger base.")


if __name__ == "__main__":
    main()
