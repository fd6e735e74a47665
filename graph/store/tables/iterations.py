"""The learner's own record: finished iterations, and the arrays that the last one left."""

from collections.abc import Iterator
from dataclasses import astuple

from neil.graph.store.database import Database
from neil.ontology import Iteration


class Iterations:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Iteration]:
        return [Iteration(*row) for row in self._db.execute("SELECT * FROM iterations ORDER BY number")]

    def next_number(self) -> int:
        return int(self._db.value("SELECT coalesce(max(number) + 1, 0) FROM iterations"))

    def add(self, iteration: Iteration) -> None:
        with self._db.transaction():
            self._db.execute("INSERT INTO iterations VALUES (?, ?, ?, ?, ?, ?, ?)", *astuple(iteration))

    def arrays(self, name: str) -> bytes | None:
        content: bytes | None = self._db.value("SELECT content FROM arrays WHERE name = ?", name)
        return content

    def all_arrays(self, prefix: str) -> Iterator[bytes]:
        """Those whose names start so, in the order of their names."""
        rows = self._db.execute("SELECT content FROM arrays WHERE name GLOB ? ORDER BY name", f"{prefix}*")
        return (content for (content,) in rows)

    def set_arrays(self, name: str, content: bytes) -> None:
        with self._db.transaction():
            self._db.execute("REPLACE INTO arrays VALUES (?, ?)", name, content)
