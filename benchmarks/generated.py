"""A generated base of the NEIL paper's size, for timing the graph. It has no vectors and no photo files."""

import hashlib
import random
from collections.abc import Iterator
from pathlib import Path

from neil import KnowledgeBase
from neil.graph.store.tables.drafts import Draft, as_row
from neil.ontology import (
    Box,
    Evidence,
    Finding,
    Iteration,
    Kind,
    Label,
    Provenance,
    Relation,
    ScoreTerm,
    Source,
    Term,
)

CONCEPTS = {Kind.OBJECT: 1152, Kind.SCENE: 1034, Kind.ATTRIBUTE: 87}
FACTS = 1700
INSTANCES = 400_000
INSTANCES_A_PHOTO = 4


def generated_base(folder: Path, instances: int = INSTANCES) -> KnowledgeBase:
    """Concepts are named "object 0", "scene 0" and so on. A folder that was filled before is reused."""
    kb = KnowledgeBase(folder)
    graph = kb.create()
    if graph.iterations.all():
        return kb
    rng = random.Random(0)
    with graph.db.transaction():
        ids = {
            kind: [
                concept.id
                for concept in graph.concepts.add(
                    (Term(f"{kind} {number}", kind) for number in range(count)), Provenance(Source.VOCABULARY)
                )
            ]
            for kind, count in CONCEPTS.items()
        }
        photo_ids = [
            graph.photos.add(hashlib.sha256(b"%d" % number).hexdigest(), 640, 480, f"{number}.jpg")
            for number in range(instances // INSTANCES_A_PHOTO)
        ]
        draft = Draft(graph.db)
        draft.add(as_row(photo_id, label) for photo_id, label in _labels(rng, ids, photo_ids))
        draft.commit(0, photo_ids)
        graph.facts.replace_findings(_findings(rng, ids, photo_ids), 0)
        graph.iterations.add(Iteration(0, len(photo_ids), instances, FACTS, 0, 0.0))
    return kb


def _box(rng: random.Random) -> Box:
    return Box(rng.randrange(320), rng.randrange(240), rng.randrange(20, 320), rng.randrange(20, 240))


def _labels(rng: random.Random, ids: dict[Kind, list[int]], photo_ids: list[int]) -> Iterator[tuple[int, Label]]:
    terms = (ScoreTerm("appearance", 1.0),)
    for photo_id in photo_ids:
        yield photo_id, Label(rng.choice(ids[Kind.SCENE]), None, round(rng.uniform(0.5, 1), 4), terms)
        for concept_id in rng.sample(ids[Kind.OBJECT], INSTANCES_A_PHOTO - 1):
            yield photo_id, Label(concept_id, _box(rng), round(rng.uniform(0.5, 1), 4), terms)


def _findings(rng: random.Random, ids: dict[Kind, list[int]], photo_ids: list[int]) -> list[Finding]:
    findings: dict[tuple[int, Relation, int], Finding] = {}
    while len(findings) < FACTS:
        relation = rng.choice(list(Relation))
        subject = rng.choice(ids[rng.choice(relation.subject_kinds)])
        object = rng.choice(
            ids[relation.object_kind][:100] if relation is Relation.FOUND_IN else ids[relation.object_kind]
        )
        if subject < object:  # which keeps kind-of acyclic
            evidence = tuple(Evidence(id, _box(rng), None, 0.9) for id in rng.sample(photo_ids, 10))
            findings[subject, relation, object] = Finding(
                subject, relation, object, round(rng.uniform(0.5, 1), 3), rng.randrange(10, 200), evidence
            )
    return list(findings.values())
