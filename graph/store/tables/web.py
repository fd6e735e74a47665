"""The searches, downloads and rate-limit pauses of web seeding, so that a later run can resume."""

import hashlib
import json
from collections import defaultdict
from typing import NamedTuple

from neil.graph.store.database import Database
from neil.graph.store.tables.credits import Credits
from neil.graph.store.tables.photos import Photos
from neil.ontology import Photo
from neil.ontology.credits import Credit


class Search(NamedTuple):
    """How far one service has been searched for one concept."""

    words: str
    cursor: dict[str, str | int] | None
    """The parameters of the page to read next. None after the last."""
    pages: int = 0


class Download(NamedTuple):
    photo_id: int | None
    """None if the photo has been forgotten."""


class WebRecord:
    def __init__(self, db: Database) -> None:
        self._db = db

    def seeds(self) -> dict[int, list[int]]:
        """By concept id, the ids of the photos that its searches found."""
        seeds = defaultdict(list)
        for concept_id, photo_id in self._db.execute("SELECT concept_id, photo_id FROM web_seeds"):
            seeds[concept_id].append(photo_id)
        return dict(seeds)

    def add_seed(self, concept_id: int, photo_id: int) -> bool:
        """False if the concept had it already."""
        with self._db.transaction():
            return self._db.execute("INSERT OR IGNORE INTO web_seeds VALUES (?, ?)", concept_id, photo_id).rowcount > 0

    def photos_showing(self) -> dict[int, int]:
        """By concept id, the number of photos that it is labelled in or seeded by."""
        return dict(
            self._db.execute(
                """SELECT concept_id, count(*) FROM (
                       SELECT concept_id, photo_id FROM instances WHERE verdict IS NOT 'rejected'
                       UNION SELECT concept_id, photo_id FROM seeds
                       UNION SELECT concept_id, photo_id FROM web_seeds
                   ) GROUP BY concept_id"""
            )
        )

    def unread(self) -> list[Photo]:
        """The downloads that have not been encoded yet."""
        return list(Photos(self._db).select("slot IS NULL AND id IN (SELECT photo_id FROM web_downloads) ORDER BY id"))

    def is_download(self, photo_id: int) -> bool:
        return bool(self._db.value("SELECT true FROM web_downloads WHERE photo_id = ?", photo_id))

    def from_page(self, page: str) -> Download | None:
        row = self._db.execute("SELECT photo_id FROM web_downloads WHERE digest = ?", _digest(page)).fetchone()
        return Download(*row) if row else None

    def add_download(self, photo_id: int | None, digest: str, credit: Credit) -> None:
        with self._db.transaction():
            rows = [(digest, photo_id), (_digest(credit.page), photo_id)]
            self._db.execute_many("REPLACE INTO web_downloads VALUES (?, ?)", rows)
            if photo_id is not None:
                Credits(self._db).add(photo_id, credit)

    def search(self, concept_id: int, service: str, words: str) -> Search:
        """A concept that has been renamed starts again."""
        row = self._db.execute(
            "SELECT cursor, pages FROM web_searches WHERE concept_id = ? AND service = ? AND words = ?",
            *(concept_id, service, words),
        ).fetchone()
        return Search(words, json.loads(row["cursor"] or "null"), row["pages"]) if row else Search(words, {})

    def set_search(self, concept_id: int, service: str, search: Search) -> None:
        cursor = None if search.cursor is None else json.dumps(search.cursor)
        with self._db.transaction():
            self._db.execute(
                "REPLACE INTO web_searches VALUES (?, ?, ?, ?, ?)",
                *(concept_id, service, search.words, cursor, search.pages),
            )

    def paused_until(self, host: str) -> float:
        return float(self._db.value("SELECT until FROM web_pauses WHERE host = ?", host) or 0)

    def pause(self, host: str, until: float) -> None:
        with self._db.transaction():
            self._db.execute("REPLACE INTO web_pauses VALUES (?, ?)", host, until)


def _digest(page: str) -> str:
    """A page's URL often names its author, and would outlive a forgotten photo."""
    return hashlib.sha256(page.encode()).hexdigest()
