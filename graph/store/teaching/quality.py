"""The learner's estimates of how good each taught concept is."""

from collections.abc import Iterable
from dataclasses import astuple

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database
from neil.ontology import Quality


class QualityEstimates:
    def __init__(self, db: Database) -> None:
        self._db = db

    def replace(self, estimates: Iterable[Quality]) -> None:
        """Make these the only estimates. One of a concept that was retired meanwhile is left out."""
        with self._db.transaction():
            self._db.execute("DELETE FROM quality")
            self._db.execute_many(
                "REPLACE INTO quality SELECT id, ?2, ?3, ?4, ?5 FROM concepts WHERE id = ?1 AND retired IS NULL",
                map(astuple, estimates),
            )

    def all(self) -> list[Quality]:
        """In the order of the concepts' ids."""
        return [Quality(*row) for row in self._db.execute("SELECT * FROM quality ORDER BY concept_id")]

    def of(self, concept_ids: Iterable[int]) -> dict[int, Quality]:
        """By concept id. A concept without an estimate is left out."""
        rows = self._db.execute(f"SELECT * FROM quality WHERE concept_id {IN_IDS} ORDER BY 1", id_list(concept_ids))
        return {row["concept_id"]: Quality(*row) for row in rows}
