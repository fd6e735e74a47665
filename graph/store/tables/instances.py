"""The stored instances, and people's verdicts on them."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from neil.graph.store.columns import IN_IDS, id_list, read_box, read_verdict, write_box, write_verdict
from neil.graph.store.database import Database
from neil.graph.store.fingerprints import request_relabelling
from neil.graph.store.teaching.unjudged import delete_in_complete_pairs
from neil.ontology import Box, Instance, NotFoundError, Provenance, ScoreTerm, Verdict

STANDING = "verdict IS NOT 'rejected'"
"""The instances that count as labels. A rejected one is kept only to train on."""


class Instances:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM instances WHERE {STANDING}"))

    def photo_count(self, concept_id: int) -> int:
        """How many photos show the concept."""
        return int(
            self._db.value(
                f"SELECT count(DISTINCT photo_id) FROM instances WHERE concept_id = ? AND {STANDING}",
                concept_id,
            )
        )

    def photos_of(self, concept_ids: Iterable[int]) -> set[int]:
        """The ids of the photos with an instance of these concepts, rejected ones included."""
        rows = self._db.execute(
            f"SELECT DISTINCT photo_id FROM instances WHERE concept_id {IN_IDS}", id_list(concept_ids)
        )
        return {id for (id,) in rows}

    def count_with_verdicts(self, photo_ids: Iterable[int]) -> tuple[int, int]:
        """The number of instances in these photos, rejected ones included, and how many of them have a verdict."""
        instances, verdicts = self._db.execute(
            f"SELECT count(*), count(verdict) FROM instances WHERE photo_id {IN_IDS}", id_list(photo_ids)
        ).fetchone()
        return instances, verdicts

    def all(self) -> Iterator[Instance]:
        """Every standing instance, photo by photo."""
        return self.select(f"{STANDING} ORDER BY photo_id")

    def by_ids(self, ids: Iterable[int]) -> dict[int, Instance]:
        return {instance.id: instance for instance in self.select(f"id {IN_IDS}", id_list(ids))}

    def of_concept(self, concept_id: int, limit: int) -> list[Instance]:
        """The best first."""
        return list(self.select(f"concept_id = ? AND {STANDING} ORDER BY score DESC, id LIMIT ?", concept_id, limit))

    def in_photos(self, photo_ids: Iterable[int]) -> list[Instance]:
        """The best first."""
        return list(self.select(f"photo_id {IN_IDS} AND {STANDING} ORDER BY score DESC, id", id_list(photo_ids)))

    def judged_by_photo(self) -> dict[int, list[Instance]]:
        """The instances that have a verdict."""
        judged = self.select("verdict IS NOT NULL ORDER BY photo_id")
        return {photo_id: list(group) for photo_id, group in groupby(judged, lambda instance: instance.photo_id)}

    def select(self, where: str, *parameters: object) -> Iterator[Instance]:
        """`where` is SQL of our own; anything from a user goes in `parameters`."""
        for row in self._db.execute(f"SELECT * FROM instances WHERE {where}", *parameters):
            yield Instance(
                row["id"],
                row["photo_id"],
                row["concept_id"],
                read_box(row["box"]),
                row["score"],
                tuple(ScoreTerm(*term) for term in json.loads(row["terms"])),
                row["verdict"] == Verdict.CONFIRMED if row["verdict"] else bool(row["trains"]),
                row["subcategory"],
                row["iteration"],
                *read_verdict(row),
            )

    def judge(self, id: int, verdict: Verdict | None, provenance: Provenance) -> Instance:
        """Record a verdict, or withdraw it with None."""
        with self._db.transaction():
            self._db.execute(
                "UPDATE instances SET verdict = ?, verdict_provenance = ? WHERE id = ?",
                *write_verdict(verdict, provenance),
                id,
            )
            instance = self.by_ids([id]).get(id)
            if instance is None:
                raise NotFoundError(f"There is no instance {id}.")
            if verdict is None:
                # A box that only a person supplied goes, and so does a label in a photo that is complete for it.
                delete_in_complete_pairs(self._db, [instance.photo_id])
                if self._db.execute("DELETE FROM instances WHERE id = ? AND last_iteration IS NULL", id).rowcount:
                    request_relabelling(self._db, instance.photo_id)
        return instance

    def supply(self, photo_id: int, concept_id: int, box: Box | None, verdict: Verdict, provenance: Provenance) -> int:
        """Record a verdict on a box that the learner may never have proposed. Returns the instance's id."""
        with self._db.transaction():
            return int(
                self._db.value(
                    """INSERT INTO instances (photo_id, concept_id, box, score, verdict, verdict_provenance)
                       VALUES (?1, ?2, ?3, 1, ?4, ?5)
                       ON CONFLICT (photo_id, concept_id, box) DO UPDATE SET verdict = ?4, verdict_provenance = ?5
                       RETURNING id""",
                    *(photo_id, concept_id, write_box(box), *write_verdict(verdict, provenance)),
                )
            )
