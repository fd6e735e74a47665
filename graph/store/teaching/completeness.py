"""The concepts for which a photo is complete: whatever is not confirmed there is not that concept."""

from collections import defaultdict
from collections.abc import Iterable

from neil.graph.store.columns import IN_IDS, id_list, read_provenance, write_provenance
from neil.graph.store.database import Database
from neil.graph.store.teaching.unjudged import delete_in_complete_pairs, request_relabelling
from neil.ontology import Provenance

IN_FORCE = "concept_id NOT IN (SELECT id FROM concepts WHERE retired IS NOT NULL)"
"""The rows of `completeness` that count. Those of a retired concept wait for it to be restored."""


class Completeness:
    def __init__(self, db: Database) -> None:
        self._db = db

    def by_photo(self) -> dict[int, set[int]]:
        """The ids of the concepts, by photo id. Retired concepts and wholly partial photos are left out."""
        return self._select("true")

    def of_photos(self, photo_ids: Iterable[int]) -> dict[int, set[int]]:
        """As `by_photo`, for these photos."""
        return self._select(f"photo_id {IN_IDS}", id_list(photo_ids))

    def provenances(self, photo_id: int) -> dict[int, Provenance]:
        """Who marked the photo complete, by concept id."""
        rows = self._db.execute(
            f"SELECT concept_id, provenance FROM completeness WHERE photo_id = ? AND {IN_FORCE}", photo_id
        )
        return {concept_id: read_provenance(provenance) for concept_id, provenance in rows}

    def mark(self, photo_id: int, concept_ids: Iterable[int], provenance: Provenance) -> int:
        """Returns how many of the learner's unjudged labels that deleted. A complete pair keeps its provenance."""
        with self._db.transaction():
            self._db.execute(
                "INSERT OR IGNORE INTO completeness SELECT ?, value, ? FROM json_each(?)",
                *(photo_id, write_provenance(provenance), id_list(concept_ids)),
            )
            return delete_in_complete_pairs(self._db, [photo_id])

    def unmark(self, photo_id: int, concept_ids: Iterable[int]) -> int:
        """Returns how many of the pairs were complete. Their labels come back at the next iteration."""
        with self._db.transaction():
            unmarked = self._db.execute(
                f"DELETE FROM completeness WHERE photo_id = ? AND concept_id {IN_IDS}", photo_id, id_list(concept_ids)
            ).rowcount
            if unmarked:
                request_relabelling(self._db)
            return unmarked

    def _select(self, where: str, *parameters: object) -> dict[int, set[int]]:
        concepts = defaultdict(set)
        for photo_id, concept_id in self._db.execute(
            f"SELECT photo_id, concept_id FROM completeness WHERE {where} AND {IN_FORCE} ORDER BY photo_id", *parameters
        ):
            concepts[photo_id].add(concept_id)
        return dict(concepts)
