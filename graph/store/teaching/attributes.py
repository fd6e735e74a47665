"""Keeps attributes with their objects. An attribute is tied to an object only by having the same box."""

from neil.graph.store.database import Database

_COLUMNS = "photo_id, concept_id, score, terms, trains, iteration, last_iteration, verdict, verdict_provenance"
_ON_BOX = "photo_id = ?1 AND box = ?2 AND (SELECT kind FROM concepts WHERE id = concept_id) = 'attribute'"


def carry_attributes(db: Database, photo_id: int, old: str, new: str) -> None:
    """After an object has left the old box for the new one. They stay on the old one too if another object does."""
    if not old or old == new:
        return
    db.execute(
        f"""INSERT INTO instances (box, {_COLUMNS}) SELECT ?3, {_COLUMNS} FROM instances WHERE {_ON_BOX}
            ON CONFLICT DO UPDATE SET verdict = excluded.verdict, verdict_provenance = excluded.verdict_provenance
            WHERE instances.verdict IS NULL""",
        *(photo_id, old, new),
    )
    if not _holds_object(db, photo_id, old):
        # A verdict that the new box contradicts stays where it is.
        db.execute(
            f"""DELETE FROM instances WHERE {_ON_BOX} AND (verdict IS NULL OR verdict = (
                    SELECT verdict FROM instances AS new
                    WHERE photo_id = ?1 AND concept_id = instances.concept_id AND box = ?3
                ))""",
            *(photo_id, old, new),
        )
        db.execute(f"UPDATE shelved_instances SET box = ?3 WHERE {_ON_BOX}", photo_id, old, new)


def delete_orphaned_attributes(db: Database, photo_id: int, box: str) -> int:
    """The unjudged attributes on a box where no object stands any more. Returns their number."""
    if not box or _holds_object(db, photo_id, box):
        return 0
    return db.execute(f"DELETE FROM instances WHERE {_ON_BOX} AND verdict IS NULL", photo_id, box).rowcount


def _holds_object(db: Database, photo_id: int, box: str) -> bool:
    return bool(
        db.value(
            """SELECT true FROM instances CROSS JOIN concepts ON concepts.id = concept_id
               WHERE photo_id = ? AND box = ? AND kind = 'object' AND verdict IS NOT 'rejected'""",
            *(photo_id, box),
        )
    )
