"""The phrases that feeds have offered, and what is known of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from neil.graph.store.columns import IN_IDS, id_list, read_provenance, write_provenance
from neil.graph.store.database import Database
from neil.graph.store.paging import Listing
from neil.ontology import Kind, Provenance, name_key
from neil.ontology.candidates import Belief, Candidate, Look, Offer

_WAITING = "concept_id IS NULL"
"""The phrases that are candidates."""
UNSEEN = "It has not been looked for yet."


class Candidates:
    def __init__(self, db: Database) -> None:
        self._db = db

    def by_ids(self, ids: Iterable[int]) -> dict[int, Candidate]:
        return {candidate.id: candidate for candidate in self._select(f"id {IN_IDS}", id_list(ids))}

    def all(self, kind: Kind | None = None) -> list[Candidate]:
        """The best supported first."""
        return self._select(f"{_WAITING} AND kind = coalesce(?, kind) ORDER BY support DESC, id", kind)

    def listing(self, kind: Kind | None, containing: str) -> Listing[Candidate]:
        """The best supported first, a page at a time."""
        where = f"{_WAITING} AND kind = coalesce(?, kind) AND instr(name, ?)"
        return Listing(self._db, "phrases", self.by_ids, where, (kind, name_key(containing)), "ifnull(support, -1)")

    def get(self, name: str, kind: str) -> Candidate:
        """A phrase that is known to be stored."""
        [candidate] = self._select("name = ? AND kind = ?", name, kind)
        return candidate

    def waiting(self, ids: Iterable[int]) -> list[Candidate]:
        """Those of these that are still candidates."""
        return self._select(f"{_WAITING} AND id {IN_IDS} ORDER BY id", id_list(ids))

    def newest_id(self) -> int:
        return self._db.value("SELECT max(id) FROM phrases") or 0

    def count(self, after_id: int) -> int:
        return int(self._db.value(f"SELECT count(*) FROM phrases WHERE {_WAITING} AND id > ?", after_id))

    def _select(self, where: str, *parameters: object) -> list[Candidate]:
        rows = self._db.execute(f"SELECT * FROM phrases WHERE {where}", *parameters).fetchall()
        beliefs = defaultdict(list)
        for id, category, *fields in self._db.execute(
            f"""SELECT id, category, entity, iteration, probability FROM phrases JOIN beliefs USING (name, kind)
                WHERE id {IN_IDS} ORDER BY probability DESC, entity IS NULL, category""",
            id_list(row["id"] for row in rows),
        ):
            beliefs[id].append(Belief(category or None, *fields))
        return [
            Candidate(
                *(row["id"], Kind(row["kind"]), row["name"], read_provenance(row["provenance"])),
                *(tuple(beliefs[row["id"]]), row["support"], row["reason"] or UNSEEN),
            )
            for row in rows
        ]

    def concept_id(self, name: str, kind: str) -> int | None:
        """The concept that a phrase has turned out to mean."""
        id: int | None = self._db.value("SELECT concept_id FROM phrases WHERE name = ? AND kind = ?", name, kind)
        return id

    def beliefs(self, concept_ids: Iterable[int]) -> list[tuple[int, Belief]]:
        """NELL's beliefs about these concepts under any of their names, the most probable first."""
        rows = self._db.execute(
            f"""SELECT concept_id, category, entity, iteration, probability FROM phrases JOIN beliefs USING (name, kind)
                WHERE concept_id {IN_IDS} ORDER BY concept_id, probability DESC, category""",
            id_list(concept_ids),
        )
        return [(id, Belief(category or None, *fields)) for id, category, *fields in rows]

    @contextmanager
    def receiving(self, offers: Iterable[Offer], provenance: Provenance) -> Iterator[None]:
        """Store offers in one transaction with the block. Of two beliefs in one category, NELL's later one stays.

        They gather in a temporary table first, so that a slow source keeps no other writer waiting.
        """
        self._db.execute("CREATE TEMP TABLE offers (name, kind, category, entity, iteration, probability)")
        try:
            with self._db.snapshot():
                self._db.execute_many("INSERT INTO offers VALUES (?, ?, ?, ?, ?, ?)", offers)
            with self._db.transaction():
                self._db.execute(
                    """INSERT INTO beliefs SELECT * FROM offers WHERE true ORDER BY name
                       ON CONFLICT DO UPDATE
                       SET entity = excluded.entity, iteration = excluded.iteration, probability = excluded.probability
                       WHERE (ifnull(excluded.iteration, -1), ifnull(excluded.probability, -1))
                           > (ifnull(iteration, -1), ifnull(probability, -1))"""
                )
                self._db.execute(
                    "INSERT OR IGNORE INTO phrases (name, kind, provenance) "
                    "SELECT name, kind, ? FROM offers ORDER BY name",
                    write_provenance(provenance),
                )
                yield
        finally:
            self._db.execute("DROP TABLE offers")

    def due(self, before: int, most: int) -> list[Candidate]:
        """Those last checked before this photo id: the longest waiting first, then the names of fewest words."""
        order = "last_photo_id, length(name) - length(replace(name, ' ', '')), id"
        return self._select(f"{_WAITING} AND last_photo_id < ? ORDER BY {order} LIMIT ?", before, most)

    def any_due(self, before: int) -> bool:
        where = f"{_WAITING} AND last_photo_id < ?"
        return bool(self._db.value(f"SELECT EXISTS (SELECT * FROM phrases WHERE {where})", before))

    def record_looks(self, looks: Mapping[int, Look], last_photo_id: int) -> None:
        with self._db.transaction():
            self._db.execute_many(
                "UPDATE phrases SET support = ?, reason = ?, last_photo_id = ? WHERE id = ?",
                ((*look, last_photo_id, id) for id, look in looks.items()),
            )
            self._db.execute(f"DELETE FROM readings WHERE phrase_id IN (SELECT id FROM phrases WHERE NOT {_WAITING})")

    def readings(self, ids: Iterable[int], depth: str) -> dict[int, bytes]:
        where = f"phrase_id {IN_IDS} AND depth = ?"
        return dict(self._db.execute(f"SELECT phrase_id, vector FROM readings WHERE {where}", id_list(ids), depth))

    def store_readings(self, readings: Mapping[int, bytes], depth: str) -> None:
        with self._db.transaction():
            self._db.execute_many(
                "REPLACE INTO readings VALUES (?, ?, ?)", ((i, depth, v) for i, v in readings.items())
            )
