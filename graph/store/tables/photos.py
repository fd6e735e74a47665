"""The stored photos, and the files that they were read from."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database
from neil.ontology import Photo, SkippedFile

_HOME = "home"
"""The setting that holds the base's folder as it was when the paths were stored."""


class Photos:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.home = Path(os.path.abspath(db.path.parent))  # noqa: PTH100 (as the paths of photos are made)

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM photos"))

    def all(self) -> Iterator[Photo]:
        """In the order of their ids."""
        return self.select("true ORDER BY id")

    def by_ids(self, ids: Iterable[int]) -> dict[int, Photo]:
        return {photo.id: photo for photo in self.select(f"id {IN_IDS}", id_list(ids))}

    def by_digest(self, digest: str) -> Photo | None:
        return next(self.select("digest = ?", digest), None)

    def named(self, name: str) -> list[Photo]:
        """Photos from different folders can share a name."""
        return list(self.select("name = ? ORDER BY id", name))

    def select(self, where: str, *parameters: object) -> Iterator[Photo]:
        """`where` is SQL of our own; anything from a user goes in `parameters`."""
        old_home = self._old_home()
        rows = self._db.execute(
            f"""SELECT id, digest, width, height, name,
                       (SELECT path FROM files WHERE photo_id = photos.id ORDER BY rowid DESC LIMIT 1)
                FROM photos WHERE {where}""",
            *parameters,
        )
        for id, digest, width, height, name, path in rows:
            yield Photo(id, digest, width, height, name, self._now(path, old_home) if path else None)

    def add(
        self, digest: str, width: int, height: int, name: str, slot: int | None = None, checksum: int | None = None
    ) -> int:
        """The photo's id. `slot` is where its vectors lie, if it has any, and `checksum` is their CRC-32."""
        with self._db.transaction():
            id: int | None = self._db.value("SELECT id FROM photos WHERE digest = ?", digest)
            if id is None:
                id = self._db.value(
                    """INSERT INTO photos (digest, width, height, name, slot, checksum) VALUES (?, ?, ?, ?, ?, ?)
                       RETURNING id""",
                    *(digest, width, height, name, slot, checksum),
                )
            elif slot is not None:
                self._db.execute(
                    "UPDATE photos SET slot = ?, checksum = ?, lost_slot = NULL WHERE id = ? AND slot IS NULL",
                    *(slot, checksum, id),
                )
            return id

    def slots(self) -> dict[int, int]:
        """Where each encoded photo's vectors lie, by photo id, in the order of the slots."""
        return dict(self._db.execute("SELECT id, slot FROM photos WHERE slot IS NOT NULL ORDER BY slot"))

    def any_encoded(self) -> bool:
        """Whether there is anything to learn from. A damaged record counts, because learning repairs it."""
        return bool(self._db.value("SELECT true FROM photos WHERE slot IS NOT NULL OR lost_slot IS NOT NULL"))

    def count_with_vectors(self) -> int:
        """Unlike `any_encoded`, this does not count damaged records."""
        return int(self._db.value("SELECT count(slot) FROM photos"))

    def nth_newest(self, place: int) -> int:
        """The id of a photo with vectors, where 1 is the newest. 0 if there are too few."""
        newest_first = "SELECT id FROM photos WHERE slot IS NOT NULL ORDER BY id DESC"
        return self._db.value(f"{newest_first} LIMIT 1 OFFSET ?", place - 1) or 0

    def with_damaged_vectors(self) -> list[Photo]:
        """In the order of their slots."""
        return list(self.select("lost_slot NOT NULL ORDER BY lost_slot"))

    def slot_of(self, digest: str) -> int | None:
        slot: int | None = self._db.value("SELECT slot FROM photos WHERE digest = ?", digest)
        return slot

    def is_forgotten(self, digest: str) -> bool:
        return bool(self._db.value("SELECT true FROM forgotten WHERE digest = ?", digest))

    # Their files

    def paths(self, photo_id: int) -> list[Path]:
        """Every file that held the photo when it was last read, the latest first."""
        rows = self._db.execute("SELECT path FROM files WHERE photo_id = ? ORDER BY rowid DESC", photo_id).fetchall()
        return [self._now(path, self._old_home()) for (path,) in rows]

    def id_at(self, path: Path, stat: os.stat_result) -> int | None:
        """The encoded photo that was read from this file, unless the file has changed since."""
        id: int | None = self._db.value(
            """SELECT photo_id FROM files JOIN photos ON id = photo_id
               WHERE path = ? AND size = ? AND modified_ns = ? AND slot IS NOT NULL""",
            *(os.fsencode(path), stat.st_size, stat.st_mtime_ns),
        )
        return id

    def ids_under(self, place: Path) -> list[int]:
        """The photos that were read from this file, or from files below this folder, whether or not it still exists."""
        path, separator = os.fsencode(place).rstrip(os.sep.encode()), ord(os.sep)
        where = "photo_id IS NOT NULL AND (path = ?1 OR (path > ?2 AND path < ?3))"
        rows = self._db.execute(
            f"SELECT photo_id FROM files WHERE {where} UNION SELECT photo_id FROM former_files WHERE {where}",
            *(path, path + bytes([separator]), path + bytes([separator + 1])),
        )
        return [id for (id,) in rows]

    def record_file(self, path: Path, stat: os.stat_result, photo_id: int, name: str | None = None) -> None:
        """With `name`, a photo that has left its other files counts as moved, and takes that name."""
        with self._db.transaction():
            if name is not None:
                self._follow_photo(photo_id, os.fsencode(path), name)
            self._record(path, stat.st_size, stat.st_mtime_ns, photo_id, None)

    def record_skipped(self, files: Iterable[SkippedFile]) -> None:
        """Note why these files could not be read, and forget skipped files that are gone."""
        with self._db.transaction():
            known = set(self.skipped())
            gone = [(os.fsencode(file.path),) for file in known if not os.path.lexists(file.path)]
            self._db.execute_many("DELETE FROM files WHERE path = ?", gone)
            for file in files:
                if file not in known:
                    self._record(file.path, 0, 0, None, file.reason)

    def skipped(self) -> list[SkippedFile]:
        rows = self._db.execute("SELECT path, problem FROM files WHERE photo_id IS NULL ORDER BY path")
        return [SkippedFile(Path(os.fsdecode(path)), problem) for path, problem in rows]

    def follow_base(self) -> None:
        """If the base has moved, store the new paths of the files that moved with it."""
        if self._db.setting(_HOME) == str(self.home):
            return
        with self._db.transaction():
            if old_home := self._old_home():
                for table in ("files", "former_files"):
                    paths = [path for (path,) in self._db.execute(f"SELECT path FROM {table}")]
                    self._db.execute_many(
                        f"UPDATE OR REPLACE {table} SET path = ?1 WHERE path = ?2 AND ?1 != ?2",
                        ((os.fsencode(self._now(path, old_home)), path) for path in paths),
                    )
            self._db.set_setting(_HOME, str(self.home))

    def _old_home(self) -> Path | None:
        home = self._db.setting(_HOME)
        return None if home in (None, str(self.home)) else Path(home)

    def _now(self, stored: bytes, old_home: Path | None) -> Path:
        """A file moved with the base if it lay inside it, or if it is gone and one lies as near to the new place."""
        path = Path(os.fsdecode(stored))
        if old_home and path.anchor == old_home.anchor:
            moved = os.path.normpath(self.home / os.path.relpath(path, old_home))
            if (path.is_relative_to(old_home) or not os.path.lexists(path)) and os.path.lexists(moved):
                return Path(moved)
        return path

    def _follow_photo(self, photo_id: int, path: bytes, name: str) -> None:
        files = self._db.execute("SELECT path, size, modified_ns FROM files WHERE photo_id = ?", photo_id).fetchall()
        left = [(other,) for other, *seen in files if other != path and not _unchanged(other, *seen)]
        self._db.execute_many("DELETE FROM files WHERE path = ?", left)
        formerly = self._db.value("SELECT true FROM former_files WHERE photo_id = ? AND path != ?", photo_id, path)
        if len(left) == len(files) and (left or formerly):
            self._db.execute("UPDATE photos SET name = ? WHERE id = ?", name, photo_id)

    def _record(self, path: Path, size: int, modified_ns: int, photo_id: int | None, problem: str | None) -> None:
        self._db.execute(
            """INSERT OR IGNORE INTO former_files SELECT path, photo_id FROM files
               WHERE path = ? AND photo_id IS NOT NULL AND photo_id IS NOT ?""",
            *(os.fsencode(path), photo_id),
        )
        self._db.execute(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?)", os.fsencode(path), size, modified_ns, photo_id, problem
        )


def _unchanged(path: bytes, size: int, modified_ns: int) -> bool:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 (the path is bytes)
        return (status.st_size, status.st_mtime_ns) == (size, modified_ns)
    return False
