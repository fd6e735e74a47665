"""The queue of doubts: those that the learner has chosen, and then the least sure instances."""

from collections.abc import Iterable, Iterator, Sequence

from neil.graph.store.columns import IN_IDS, id_list, read_box, write_box
from neil.graph.store.database import Database
from neil.ontology.doubts import Doubt
from neil.ontology.instances import SAME_THING, overlap


class Doubts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def replace(self, doubts: Iterable[Doubt]) -> None:
        """Make these the queue, in this order. Of one concept's doubts in one photo, only the first is kept."""
        rows = ((d.concept_id, d.photo_id, write_box(d.box), d.score, place) for place, d in enumerate(doubts))
        with self._db.transaction():
            self._db.execute("DELETE FROM doubts")
            self._db.execute_many("INSERT OR IGNORE INTO doubts VALUES (?, ?, ?, ?, ?)", rows)

    def first(self, concept_ids: Sequence[int], limit: int) -> list[Doubt]:
        """The head of the queue for these concepts. Use it inside one `db.snapshot()`."""
        concepts = id_list(concept_ids)
        queue = list(self._chosen(concepts, limit))
        if len(queue) < limit:
            queue += self._least_sure(concepts, limit)
        return list(dict.fromkeys(queue))[:limit]

    def _chosen(self, concepts: str, limit: int) -> Iterator[Doubt]:
        """One verdict or a complete photo settles a pair. The + makes SQLite read in order and stop early."""
        where = f"""+concept_id {IN_IDS} AND NOT EXISTS (
            SELECT 1 FROM instances
            WHERE photo_id = doubts.photo_id AND concept_id = doubts.concept_id AND verdict IS NOT NULL
        ) AND NOT EXISTS (
            SELECT 1 FROM completeness WHERE photo_id = doubts.photo_id AND concept_id = doubts.concept_id
        ) ORDER BY place LIMIT ?"""
        return map(self._as_labelled, self._select("doubts", where, concepts, limit))

    def _least_sure(self, concepts: str, limit: int) -> list[Doubt]:
        """Reads only the low end of the index, for the concepts whose least sure instance is lowest."""
        upwards = "FROM instances WHERE concept_id = value AND verdict IS NULL ORDER BY score, id DESC"
        where = f"""id IN (
            SELECT low.id FROM (
                SELECT value, (SELECT score {upwards} LIMIT 1) AS least FROM json_each(?1)
                ORDER BY least NULLS LAST, value LIMIT ?2
            ) CROSS JOIN instances AS low ON low.id IN (SELECT id {upwards} LIMIT ?2)
        ) ORDER BY score, concept_id, id DESC LIMIT ?2"""
        return self._select("instances", where, concepts, limit)

    def _as_labelled(self, doubt: Doubt) -> Doubt:
        """A doubt that is also an instance takes that instance's box, so that the verdict applies to that instance."""
        labels = self._select("instances", "photo_id = ? AND concept_id = ?", doubt.photo_id, doubt.concept_id)
        nearest = max(labels, key=lambda label: overlap(label.box, doubt.box), default=doubt)
        return nearest if overlap(nearest.box, doubt.box) >= SAME_THING else doubt

    def _select(self, table: str, where: str, *parameters: object) -> list[Doubt]:
        rows = self._db.execute(f"SELECT photo_id, concept_id, box, score FROM {table} WHERE {where}", *parameters)
        return [Doubt(photo_id, concept_id, read_box(box), score) for photo_id, concept_id, box, score in rows]
