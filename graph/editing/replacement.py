"""Replaces the photos whose files now hold other content, without losing a verdict.

Verdicts on content that the base no longer holds are set aside in `shelved_verdicts`, under that content's digest.
Its completeness goes with them, in `shelved_completeness`.
"""

from neil.graph.store.graph import Graph
from neil.graph.store.teaching.unjudged import delete_in_complete_pairs
from neil.ontology import Photo


class Replacements:
    """The methods that write run inside the caller's transaction."""

    def __init__(self, graph: Graph) -> None:
        self._db, self._concepts = graph.db, graph.concepts

    def find(self) -> dict[int, int]:
        """By the id of each photo that no file holds any more, the id of the photo that its file holds now."""
        self._db.execute(
            "DELETE FROM former_files WHERE photo_id IN (SELECT photo_id FROM files WHERE photo_id NOT NULL)"
        )
        return dict(
            self._db.execute(
                """SELECT former_files.photo_id, files.photo_id FROM former_files JOIN files USING (path)
                   WHERE files.photo_id NOT NULL"""
            )
        )

    def set_aside_verdicts(self, old: Photo, new: Photo, *, same_picture: bool) -> int:
        """Returns their number. For the same picture they go under the new digest, so they are restored at once."""
        digest = new.digest if same_picture else old.digest
        for table in ("shelved_verdicts", "shelved_completeness"):
            self._db.execute(f"UPDATE {table} SET photo_id = ? WHERE photo_id = ?", new.id, old.id)
        self._db.execute(
            """REPLACE INTO shelved_completeness
               SELECT ?, ?, concept_id, provenance FROM completeness WHERE photo_id = ?""",
            *(digest, new.id, old.id),
        )
        return self._db.execute(
            """REPLACE INTO shelved_verdicts
               SELECT ?1, ?2, concept_id, box, verdict, verdict_provenance FROM instances
               WHERE photo_id = ?3 AND verdict NOT NULL
               UNION SELECT ?1, ?2, concept_id, box, verdict, verdict_provenance FROM shelved_instances
               WHERE photo_id = ?3""",
            *(digest, new.id, old.id),
        ).rowcount

    def move_seeds(self, old: Photo, new: Photo) -> None:
        self._db.execute("UPDATE OR IGNORE seeds SET photo_id = ? WHERE photo_id = ?", new.id, old.id)

    def restore_verdicts(self) -> None:
        """Put back the verdicts on content that the base holds. A newer verdict on the same box stays."""
        self._db.execute(
            """INSERT INTO instances (photo_id, concept_id, box, score, verdict, verdict_provenance)
               SELECT photos.id, concept_id, box, 1, verdict, verdict_provenance
               FROM shelved_verdicts JOIN photos USING (digest) WHERE true
               ON CONFLICT DO UPDATE SET verdict = excluded.verdict, verdict_provenance = excluded.verdict_provenance
               WHERE instances.verdict IS NULL"""
        )
        if self._db.execute("DELETE FROM shelved_verdicts WHERE digest IN (SELECT digest FROM photos)").rowcount:
            self._concepts.clear_retired()
        self._db.execute(
            """INSERT OR IGNORE INTO completeness
               SELECT photos.id, concept_id, provenance FROM shelved_completeness JOIN photos USING (digest)"""
        )
        if self._db.execute("DELETE FROM shelved_completeness WHERE digest IN (SELECT digest FROM photos)").rowcount:
            delete_in_complete_pairs(self._db)

    def count_set_aside(self) -> int:
        return int(self._db.value("SELECT count(*) FROM shelved_verdicts"))
