"""Writes concepts, photos and what each photo shows. Neo4j is asked what it lacks, so any gap is refilled."""

from __future__ import annotations

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from neil.graph.neo4j.keys import keys_of
from neil.graph.store.columns import read_box
from neil.graph.store.graph import Graph
from neil.graph.store.tables.credits import Credits
from neil.graph.store.tables.instances import STANDING
from neil.ontology import Kind, Photo, Relation
from neil.ontology.credits import Credit
from neil.ontology.progress import Progress

if TYPE_CHECKING:
    from neo4j import Session, Transaction

PHOTOS_A_BATCH = 1000
LABELS = ("KnowledgeBase", "Concept", "Photo", "Prior")

_InstanceRow = tuple[Any, ...]

_STALE_PHOTOS = """
UNWIND $photos AS row
OPTIONAL MATCH (photo:Photo {neil_id: row[0]})
WITH row, photo
WHERE photo IS NULL OR coalesce(photo.neil_version, '') <> row[1]
   OR COUNT { (photo)-[shows:SHOWS]->() WHERE shows.neil_id IS NOT NULL } <> row[2]
RETURN collect(row[0])
"""

_WRITE_PHOTOS = """
UNWIND $photos AS row
MERGE (photo:Photo {neil_id: row.neil_id})
SET photo += row.properties
WITH photo, row
CALL (photo, row) {
    MATCH (photo)-[old:SHOWS]->() WHERE old.neil_id IS NOT NULL AND NOT old.neil_id IN [i IN row.instances | i[0]]
    DELETE old
}
UNWIND row.instances AS i
MATCH (concept:Concept {neil_id: i[1]})
MERGE (photo)-[shows:SHOWS {neil_id: i[0]}]->(concept)
SET shows.iri = i[2], shows.score = i[3], shows.confirmed = i[4], shows.iteration = i[5], shows.subcategory = i[6],
    shows.x = i[7], shows.y = i[8], shows.width = i[9], shows.height = i[10]
"""


def create_constraints(session: Session) -> None:
    """They bind only nodes that have a `neil_id`, so other people's nodes may share the labels."""
    for label in LABELS:
        session.run(
            f"CREATE CONSTRAINT neil_{label.lower()} IF NOT EXISTS FOR (node:{label}) REQUIRE node.neil_id IS UNIQUE"
        ).consume()


def push_concepts(graph: Graph, transaction: Transaction) -> int:
    """Returns how many were written."""
    base, keys, iris = graph.id, keys_of(graph), graph.iris
    written = 0
    for kind in Kind:
        concepts = [
            {
                "neil_id": keys.concept(concept),
                "base": base,
                "iri": iris.concept(concept),
                "name": concept.name,
                "kind": kind.value,
                "synonyms": list(concept.synonyms),
                "source": concept.provenance.source.value,
                "source_detail": concept.provenance.detail,
            }
            for concept in graph.concepts.all(kind)
        ]
        written += transaction.run(
            f"""UNWIND $concepts AS row
                MERGE (concept:Concept {{neil_id: row.neil_id}})
                WITH concept, row
                WHERE NOT concept:{kind.title()}
                   OR any(key IN keys(row) WHERE concept[key] IS NULL OR concept[key] <> row[key])
                SET concept += row, concept:{kind.title()}
                RETURN count(*)""",
            concepts=concepts,
        ).value()[0]
    return written


def push_photos(graph: Graph, session: Session, progress: Progress) -> int:
    """Returns how many were written. Each batch commits alone, so an interrupted sync resumes."""
    writer = _PhotoWriter(graph, session)
    written, done, total = 0, 0, graph.photos.count()
    for photos in _batches(graph.photos.all()):
        written += writer.push(photos)
        done += len(photos)
        progress("Syncing Neo4j", done, total)
    return written


def _batches(photos: Iterator[Photo]) -> Iterator[list[Photo]]:
    while batch := list(itertools.islice(photos, PHOTOS_A_BATCH)):
        yield batch


class _PhotoWriter:
    def __init__(self, graph: Graph, session: Session) -> None:
        self._db, self._session = graph.db, session
        self._base, self._keys, self._iris = graph.id, keys_of(graph), graph.iris
        self._concepts = {concept.id: concept for concept in graph.concepts.all()}

    def push(self, photos: list[Photo]) -> int:
        """Write those of these photos, given in the order of their ids, that are missing or outdated in Neo4j."""
        instances = self._instances(photos)
        credits = Credits(self._db).by_photos(photo.id for photo in photos)
        versions = {photo.id: self._version(photo, credits.get(photo.id), instances[photo.id]) for photo in photos}
        summaries = [[self._keys.photo(photo), versions[photo.id], len(instances[photo.id])] for photo in photos]
        stale = set(self._session.run(_STALE_PHOTOS, photos=summaries).value()[0])
        rows = [
            self._row(p, credits.get(p.id), versions[p.id], instances[p.id])
            for p in photos
            if self._keys.photo(p) in stale
        ]
        if rows:
            self._session.run(_WRITE_PHOTOS, photos=rows).consume()
        return len(rows)

    def _instances(self, photos: list[Photo]) -> dict[int, list[_InstanceRow]]:
        """Plain rows, because a sync reads every instance and writes few of them."""
        instances = defaultdict(list)
        for row in self._db.execute(
            f"""SELECT photo_id, id, concept_id, box, score, verdict IS 'confirmed', iteration, subcategory
                FROM instances WHERE photo_id BETWEEN ? AND ? AND {STANDING} ORDER BY photo_id, concept_id, box""",
            *(photos[0].id, photos[-1].id),
        ):
            instances[row[0]].append(row[1:])
        return instances

    def _version(self, photo: Photo, credit: Credit | None, instances: list[_InstanceRow]) -> str:
        written = (self._iris.base, photo.name, instances, *([credit] if credit else []))
        return hashlib.blake2b(ascii(written).encode(), digest_size=12).hexdigest()

    def _row(
        self, photo: Photo, credit: Credit | None, version: str, instances: list[_InstanceRow]
    ) -> dict[str, object]:
        return {
            "neil_id": self._keys.photo(photo),
            "properties": {
                "neil_version": version,
                "base": self._base,
                "iri": self._iris.photo(photo),
                "name": photo.name,
                "digest": photo.digest,
                "width": photo.width,
                "height": photo.height,
                **(asdict(credit) if credit else {}),
            },
            "instances": [self._instance(photo, instance) for instance in instances],
        }

    def _instance(self, photo: Photo, row: _InstanceRow) -> list[object]:
        """A list, because a map would send its keys again with every instance."""
        id, concept_id, box_text, score, confirmed, iteration, subcategory = row
        concept = self._concepts[concept_id]
        box = read_box(box_text)
        iri = self._iris.instance(photo, concept, box)
        return [id, self._keys.concept(concept), iri, score, bool(confirmed), iteration, subcategory, *(box or ())]


def remove_strays(graph: Graph, session: Session, label: str) -> int:
    """Remove the concepts or photos that are no longer in the base, as when it is restored from a backup."""
    keys = keys_of(graph)
    in_base = graph.photos.count() if label == "Photo" else len(graph.concepts.all())
    count = f"MATCH (node:{label}) WHERE node.neil_id STARTS WITH $prefix RETURN count(node)"
    if session.run(count, prefix=keys.base).value()[0] == in_base:
        return 0
    wanted = map(keys.photo, graph.photos.all()) if label == "Photo" else map(keys.concept, graph.concepts.all())
    return remove_nodes(graph, session, label, keep=set(wanted))


def remove_nodes(graph: Graph, session: Session, label: str, keep: Collection[str] = ()) -> int:
    """Remove the base's nodes and relationships. A node with a user's relationship stays, without its `neil_id`."""
    find = f"MATCH (node:{label}) WHERE node.neil_id STARTS WITH $prefix RETURN collect(node.neil_id)"
    unwanted = [key for key in session.run(find, prefix=keys_of(graph).base).value()[0] if key not in keep]
    types = "|".join(["SHOWS", "PRIOR_OF", *(relation.name for relation in Relation)])
    for start in range(0, len(unwanted), PHOTOS_A_BATCH):
        session.run(
            f"""UNWIND $keys AS key
                MATCH (node:{label} {{neil_id: key}})
                CALL (node) {{ MATCH (node)-[ours:{types}]-() WHERE ours.neil_id IS NOT NULL DELETE ours }}
                REMOVE node.neil_id, node.neil_version, node.base
                WITH node WHERE NOT EXISTS {{ (node)--() }}
                DELETE node""",
            keys=unwanted[start : start + PHOTOS_A_BATCH],
        ).consume()
    return len(unwanted)
