"""Deletes the learner's unjudged labels where a photo is complete."""

from collections.abc import Iterable

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database
from neil.graph.store.teaching.attributes import delete_orphaned_attributes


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
