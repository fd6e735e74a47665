"""The licence, author and source page of each photo that came from the web."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database
from neil.ontology.credits import Credit


class Credits:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM credits"))

    def all(self) -> dict[int, Credit]:
        """By photo id."""
        return self._select("true")

    def by_photos(self, photo_ids: Iterable[int]) -> dict[int, Credit]:
        """By photo id. The user's own photos have none."""
        return self._select(f"photo_id {IN_IDS}", id_list(photo_ids))

    def by_digests(self, digests: Mapping[str, str]) -> dict[str, Credit]:
        """For file names with the SHA-256 of their content, the credits of those that hold a photo from the web."""
        credits = self.all()
        ids = dict(self._db.execute(f"SELECT digest, id FROM photos WHERE id {IN_IDS}", id_list(credits)))
        return {name: credits[ids[digest]] for name, digest in digests.items() if digest in ids}

    def add(self, photo_id: int, credit: Credit) -> None:
        """A photo keeps its first credit."""
        with self._db.transaction():
            self._db.execute("INSERT OR IGNORE INTO credits VALUES (?, ?, ?, ?, ?, ?, ?)", photo_id, *astuple(credit))

    def _select(self, where: str, *parameters: object) -> dict[int, Credit]:
        rows = self._db.execute(f"SELECT * FROM credits WHERE {where} ORDER BY photo_id", *parameters)
        return {photo_id: Credit(*fields) for photo_id, *fields in rows}
