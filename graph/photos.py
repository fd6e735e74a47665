"""The stored photos, and the files that they were read from."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from neil.graph.columns import IN_IDS, id_list
from neil.graph.database import Database
from neil.ontology import Photo, SkippedFile


class Photos:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM photos"))

    def all(self) -> Iterator[Photo]:
        """In the order of their ids."""
        return self.select("true ORDER BY id")

    def by_ids(self, ids: Iterable[int]) -> dict[int, Photo]:
        return {photo.id: photo for photo in self.select(f"id {IN_IDS}", id_list(ids))}

    def by_digest(self, digest: str) -> Photo | None:
        return next(self.select("digest = ?", digest), None)

    def select(self, where: str, *parameters: object) -> Iterator[Photo]:
        """`where` is SQL of our own; anything from a user goes in `parameters`."""
        rows = self._db.execute(
            f"""SELECT id, digest, width, height, name,
                       (SELECT path FROM files WHERE photo_id = photos.id ORDER BY rowid DESC LIMIT 1)
                FROM photos WHERE {where}""",
            *parameters,
        )
        for id, digest, width, height, name, path in rows:
            yield Photo(id, digest, width, height, name, Path(os.fsdecode(path)) if path else None)

    def add(self, digest: str, width: int, height: int, name: str, slot: int | None = None) -> int:
        """The photo's id. `slot` is where its vectors lie, if it has any."""
        with self._db.transaction():
            return int(
                self._db.value(
                    """INSERT INTO photos (digest, width, height, name, slot) VALUES (?, ?, ?, ?, ?)
                       ON CONFLICT (digest) DO UPDATE SET slot = coalesce(slot, excluded.slot) RETURNING id""",
                    *(digest, width, height, name, slot),
                )
            )

    def slots(self) -> dict[int, int]:
        """Where each encoded photo's vectors lie, by photo id, in the order of the slots."""
        return dict(self._db.execute("SELECT id, slot FROM photos WHERE slot IS NOT NULL ORDER BY slot"))

    def without_vectors(self) -> list[int]:
        """The ids of the photos that are known only from an import."""
        return [id for (id,) in self._db.execute("SELECT id FROM photos WHERE slot IS NULL")]

    def slot_of(self, digest: str) -> int | None:
        slot: int | None = self._db.value("SELECT slot FROM photos WHERE digest = ?", digest)
        return slot

    def next_slot(self) -> int:
        return int(self._db.value("SELECT coalesce(max(slot) + 1, 0) FROM photos"))

    def id_at(self, path: Path, stat: os.stat_result) -> int | None:
        """The photo that was read from this file, unless the file has changed since."""
        id: int | None = self._db.value(
            "SELECT photo_id FROM files WHERE path = ? AND size = ? AND modified_ns = ?",
            *(os.fsencode(path), stat.st_size, stat.st_mtime_ns),
        )
        return id

    def record_file(self, path: Path, stat: os.stat_result, photo_id: int) -> None:
        self._record(path, stat.st_size, stat.st_mtime_ns, photo_id, None)

    def record_skipped(self, files: Iterable[SkippedFile]) -> None:
        """Note why these files could not be read, and forget skipped files that are gone."""
        with self._db.transaction():
            gone = [(os.fsencode(file.path),) for file in self.skipped() if not os.path.lexists(file.path)]
            self._db.execute_many("DELETE FROM files WHERE path = ?", gone)
            for file in files:
                self._record(file.path, 0, 0, None, file.reason)

    def skipped(self) -> list[SkippedFile]:
        rows = self._db.execute("SELECT path, problem FROM files WHERE photo_id IS NULL ORDER BY path")
        return [SkippedFile(Path(os.fsdecode(path)), problem) for path, problem in rows]

    def _record(self, path: Path, *columns: object) -> None:
        with self._db.transaction():
            self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", os.fsencode(path), *columns)
