"""Deletes the learner's unjudged labels where a person's boxes or a complete photo overrule them."""

from collections.abc import Iterable

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database

_UP_TO_DATE = ("labelled", "run")


def delete_in_complete_pairs(db: Database, photo_ids: Iterable[int] | None = None) -> int:
    """In these photos, or in all. Returns how many labels went, with the attributes that sat only on them."""
    where, parameters = ("true", ()) if photo_ids is None else (f"photo_id {IN_IDS}", (id_list(photo_ids),))
    with db.transaction():
        deleted = db.execute(
            f"""DELETE FROM instances WHERE id IN (
                    SELECT id FROM completeness CROSS JOIN instances USING (photo_id, concept_id)
                    WHERE {where} AND verdict IS NULL
                ) RETURNING photo_id, box""",
            *parameters,
        ).fetchall()
        return len(deleted) + sum(delete_orphaned_attributes(db, *place) for place in set(map(tuple, deleted)))


def delete_orphaned_attributes(db: Database, photo_id: int, box: str) -> int:
    """The unjudged attributes on a box where no object stands any more. Returns their number."""
    if not box or holds_object(db, photo_id, box):
        return 0
    return db.execute(
        "DELETE FROM instances WHERE photo_id = ? AND box = ? AND verdict IS NULL", photo_id, box
    ).rowcount


def holds_object(db: Database, photo_id: int, box: str) -> bool:
    return bool(
        db.value(
            """SELECT true FROM instances JOIN concepts ON concepts.id = concept_id
               WHERE photo_id = ? AND box = ? AND kind = 'object' AND verdict IS NOT 'rejected'""",
            *(photo_id, box),
        )
    )


def request_relabelling(db: Database) -> None:
    """After undoing an edit that deleted labels. The learner's inputs may be as before, so it would see no change."""
    db.execute_many("DELETE FROM settings WHERE key = ?", zip(_UP_TO_DATE))
