"""Which places in the vector shards are in use, damaged or retired."""

from collections.abc import Iterable
from typing import NamedTuple

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database


class Slot(NamedTuple):
    number: int
    checksum: int | None
    """None in a base from before checksums, until its record has been read."""
    lost: bool
    """Whether its record is known to be damaged."""


class Slots:
    def __init__(self, db: Database) -> None:
        self._db = db

    def next(self) -> int:
        """Past every slot that was ever given out."""
        return int(
            self._db.value(
                """SELECT 1 + max(coalesce((SELECT max(slot) FROM photos), -1),
                                  coalesce((SELECT max(lost_slot) FROM photos WHERE lost_slot IS NOT NULL), -1),
                                  coalesce((SELECT max(slot) FROM retired_slots), -1))"""
            )
        )

    def held(self) -> list[Slot]:
        """Those that belong to a photo, in order."""
        rows = self._db.execute(
            """SELECT coalesce(slot, lost_slot) AS number, checksum, slot IS NULL FROM photos
               WHERE number IS NOT NULL ORDER BY number"""
        )
        return [Slot(number, checksum, bool(lost)) for number, checksum, lost in rows]

    def lost(self) -> dict[str, int]:
        """The slots that wait for a new record, by the digests of their photos."""
        return dict(self._db.execute("SELECT digest, lost_slot FROM photos WHERE lost_slot IS NOT NULL"))

    def retired(self) -> list[int]:
        return [slot for (slot,) in self._db.execute("SELECT slot FROM retired_slots")]

    def mark_lost(self, slots: Iterable[int]) -> None:
        with self._db.transaction():
            self._db.execute(f"UPDATE photos SET lost_slot = slot, slot = NULL WHERE slot {IN_IDS}", id_list(slots))

    def mark_sound(self, checksums: dict[int, int]) -> None:
        """These records have been read whole."""
        with self._db.transaction():
            self._db.execute_many(
                """UPDATE photos SET slot = ?1, lost_slot = NULL, checksum = ?2
                   WHERE lost_slot = ?1 OR (slot = ?1 AND checksum IS NULL)""",
                checksums.items(),
            )

    def retire(self, photo_ids: Iterable[int]) -> list[int]:
        """The slots of photos that are about to be removed."""
        with self._db.transaction():
            rows = self._db.execute(
                f"""INSERT INTO retired_slots SELECT coalesce(slot, lost_slot) AS number FROM photos
                    WHERE id {IN_IDS} AND number IS NOT NULL RETURNING slot""",
                id_list(photo_ids),
            )
            return [slot for (slot,) in rows]
