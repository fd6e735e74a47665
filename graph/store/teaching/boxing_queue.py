"""The photos that are most worth boxing next."""

from collections.abc import Iterable

from neil.graph.store.database import Database
from neil.graph.store.teaching.completeness import IN_FORCE


class BoxingQueue:
    def __init__(self, db: Database) -> None:
        self._db = db

    def replace(self, worths: Iterable[tuple[int, float]]) -> None:
        """Make these (photo id, worth) pairs the queue. A photo that was removed meanwhile is left out."""
        with self._db.transaction():
            self._db.execute("DELETE FROM boxing_queue")
            self._db.execute_many("REPLACE INTO boxing_queue SELECT id, ?2 FROM photos WHERE id = ?1", worths)

    def first(self, limit: int) -> list[tuple[int, float]]:
        """(photo id, worth), the highest worth first, without the photos that are complete for any concept."""
        rows = self._db.execute(
            f"""SELECT photo_id, worth FROM boxing_queue
                WHERE NOT EXISTS (SELECT * FROM completeness WHERE photo_id = boxing_queue.photo_id AND {IN_FORCE})
                ORDER BY worth DESC, photo_id LIMIT ?""",
            limit,
        )
        return [(photo_id, worth) for photo_id, worth in rows]
