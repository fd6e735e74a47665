"""Scores a base's facts and attributes against the model-labelled judgments beside this file.

    python benchmarks/judging.py DATA BASE

Each sample is drawn with a fixed seed. Whatever is drawn and has no judgment yet is printed as a row to fill in.
"""

import argparse
import csv
import random
from pathlib import Path

from neil import KnowledgeBase
from neil.ontology import Kind

JUDGMENTS = Path(__file__).parent / "model-labelled"
SEED = 2027

Item = tuple[str, ...]


def facts(kb: KnowledgeBase) -> list[Item]:
    return [(fact.subject.name, fact.relation, fact.object.name) for fact in kb.facts()]


def attributes(kb: KnowledgeBase, data: Path) -> list[Item]:
    names = {concept.id: concept.name for concept in kb.concepts(Kind.ATTRIBUTE)}
    files = {photo.id: photo.path.relative_to(data).as_posix() for photo in kb.graph.photos.all() if photo.path}
    given = (instance for instance in kb.graph.instances.all() if instance.concept_id in names)
    return [(files[i.photo_id], str(i.box or ""), names[i.concept_id]) for i in given]


def read_judgments(path: Path) -> dict[Item, bool]:
    with path.open(newline="") as file:
        return {tuple(item): answer == "yes" for *item, answer in list(csv.reader(file))[1:]}


def judge(title: str, items: list[Item], size: int) -> None:
    known = read_judgments(JUDGMENTS / f"{title}.csv")
    sample = random.Random(SEED).sample(sorted(items), min(size, len(items)))
    for item in sample:
        if item not in known:
            print(*(f'"{cell}"' for cell in item), "?", sep=",")
    answers = [known[item] for item in sample if item in known]
    print(f"{title}: {sum(answers)} right of {len(answers)} judged, drawn from {len(items)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("base", type=Path)
    arguments = parser.parse_args()
    kb = KnowledgeBase(arguments.base)
    judge("facts", facts(kb), 150)
    judge("attributes", attributes(kb, arguments.data.resolve()), 100)

    believed = {*facts(kb), *((o, r, s) for s, r, o in facts(kb) if r == "similar_to")}
    for true, title in ((True, "obvious facts found"), (False, "false facts claimed")):
        listed = {item for item, answer in read_judgments(arguments.data / "facts.csv").items() if answer is true}
        print(
            f"{title}: {len(listed & believed)} of {len(listed)}",
            *sorted(listed - believed if true else listed & believed),
        )


if __name__ == "__main__":
    main()
