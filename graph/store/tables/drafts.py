"""New labels, staged in a temporary table, where they take no memory and block no writer."""

import json
from collections.abc import Iterable

from neil.graph.store.columns import IN_IDS, id_list, read_box, write_box
from neil.graph.store.database import Database
from neil.graph.store.teaching.unjudged import delete_in_complete_pairs
from neil.ontology import Label, ScoreTerm

LabelRow = tuple[int, int, str, float, str, bool, int | None]
_COLUMNS = "photo_id, concept_id, box, score, terms, trains, subcategory"


def as_row(photo_id: int, label: Label) -> LabelRow:
    terms = json.dumps(label.terms, separators=(",", ":"))
    return photo_id, label.concept_id, write_box(label.box), label.score, terms, label.trains, label.subcategory


class Draft:
    """One at a time in a thread."""

    def __init__(self, db: Database) -> None:
        self._db = db
        db.execute("DROP TABLE IF EXISTS temp.draft")
        db.execute(f"CREATE TEMP TABLE draft ({_COLUMNS})")
        db.execute("CREATE INDEX temp.draft_by_photo ON draft (photo_id)")

    def add(self, rows: Iterable[LabelRow]) -> None:
        with self._db.snapshot():  # one transaction, which takes no write lock on the base
            self._db.execute_many("INSERT INTO draft VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def take_out(self, photo_id: int) -> list[Label]:
        rows = self._db.execute(f"DELETE FROM draft WHERE photo_id = ? RETURNING {_COLUMNS}", photo_id)
        labels = [
            Label(concept, read_box(box), score, tuple(ScoreTerm(*t) for t in json.loads(terms)), bool(trains), number)
            for _, concept, box, score, terms, trains, number in rows
        ]
        return sorted(labels, key=lambda label: -label.score)

    def commit(self, iteration: int, photo_ids: Iterable[int]) -> None:
        """Make these the learner's labels of these photos. Judged instances stay, and complete pairs get none."""
        with self._db.transaction():
            self._db.execute(
                f"""INSERT INTO instances ({_COLUMNS}, iteration, last_iteration)
                    SELECT *, ?1, ?1 FROM draft WHERE true ORDER BY rowid
                    ON CONFLICT (photo_id, concept_id, box) DO UPDATE
                    SET (score, terms, trains, subcategory, last_iteration)
                        = (excluded.score, excluded.terms, excluded.trains, excluded.subcategory, ?1)""",
                iteration,
            )
            self._db.execute(
                f"DELETE FROM instances WHERE last_iteration != ? AND verdict IS NULL AND photo_id {IN_IDS}",
                *(iteration, id_list(photo_ids)),
            )
            delete_in_complete_pairs(self._db)  # a photo may have been marked while the learner ran
            self._db.execute("DELETE FROM draft")
