"""Times `neil ask`, from the start of the process to its end, beside `import torch`.

python benchmarks/ask_startup.py [--instances 400000] [--runs 9] [--base DIR]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from generated import INSTANCES, generated_base

from neil import KnowledgeBase
from neil.ontology import Relation

TORCH = "import torch"


def questions(kb: KnowledgeBase) -> list[str]:
    """One of each cost: stored and inferred facts, every relation at once, and a path, which loads networkx."""
    broader = next(fact.object for fact in kb.facts() if fact.relation is Relation.KIND_OF)
    kb.judge_fact(broader, Relation.FOUND_IN, "scene 0", "confirmed")  # kinds do not inherit a mined place
    place = kb.reasoning.inferences(Relation.FOUND_IN)[0]
    thing, scene = place.subject.name, place.object.name
    return [f"what is found in {scene}", thing, f"how is {thing} connected to {scene}"]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=INSTANCES)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--base", type=Path, help="keep the generated base here, to use it again")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        kb = generated_base(options.base or Path(scratch), options.instances)
        neil = str(Path(sys.executable).with_name("neil"))
        commands = {TORCH: [sys.executable, "-c", TORCH]}
        commands |= {f'neil ask "{q}"': [neil, "ask", q, "--kb", str(kb.folder)] for q in questions(kb)}
        # The commands take turns, so that a busy moment slows them all. The first round only warms the caches.
        rounds = [{name: seconds(command) for name, command in commands.items()} for _ in range(options.runs + 1)][1:]
        print(f"{kb.graph.instances.count():,} instances, {kb.graph.facts.count():,} facts, median of {options.runs}")

    medians = {name: statistics.median(times[name] for times in rounds) for name in commands}
    for name, median in medians.items():
        print(f"{median:6.3f} s  {median / medians[TORCH]:5.2f} of torch  {name}")


if __name__ == "__main__":
    main()
