"""The photos that a person has had forgotten. Only hashes are kept, which is enough to keep them out."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database

REASON = "forgotten; `neil forget --undo` lets it in again"


class Forgotten:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, photo_ids: Iterable[int]) -> None:
        """Before the photos are removed."""
        ids = id_list(photo_ids)
        with self._db.transaction():
            self._db.execute(f"INSERT OR IGNORE INTO forgotten SELECT digest FROM photos WHERE id {IN_IDS}", ids)
            # One that was approved before its file was learnt does not refer to the photo.
            self._db.execute(
                f"""DELETE FROM study_pictures
                    WHERE role = 'catch' AND digest IN (SELECT digest FROM photos WHERE id {IN_IDS})""",
                ids,
            )
            files = self._db.execute(
                f"SELECT path, size, modified_ns, digest FROM files JOIN photos ON id = photo_id WHERE id {IN_IDS}", ids
            )
            self._add_files([(_mark(*file), digest) for *file, digest in files])

    def add_file(self, path: Path, stat: os.stat_result, digest: str) -> None:
        """Another file that turned out to hold a forgotten photo."""
        self._add_files([(_mark(os.fsencode(path), stat.st_size, stat.st_mtime_ns), digest)])

    def is_at(self, path: Path, stat: os.stat_result) -> bool:
        mark = _mark(os.fsencode(path), stat.st_size, stat.st_mtime_ns)
        return bool(self._db.value("SELECT true FROM forgotten_files WHERE mark = ?", mark))

    def remove(self, digests: Iterable[str]) -> int:
        """Let these photos in again. Returns how many of them were forgotten."""
        with self._db.transaction():
            return sum(self._db.execute("DELETE FROM forgotten WHERE digest = ?", each).rowcount for each in digests)

    def _add_files(self, marks: list[tuple[str, str]]) -> None:
        with self._db.transaction():
            self._db.execute_many("INSERT OR IGNORE INTO forgotten_files VALUES (?, ?)", marks)


def _mark(path: bytes, size: int, modified_ns: int) -> str:
    return hashlib.sha256(b"%d %d %b" % (size, modified_ns, path)).hexdigest()
