"""The concepts for which a photo is complete: whatever is not confirmed there is not that concept."""

from collections import defaultdict
from collections.abc import Iterable

from neil.graph.store.columns import IN_IDS, id_list, write_provenance
from neil.graph.store.database import Database
from neil.graph.store.fingerprints import request_relabelling
from neil.graph.store.teaching.unjudged import delete_in_complete_pairs
from neil.ontology import Provenance, Source

IN_FORCE = "concept_id NOT IN (SELECT id FROM concepts WHERE retired IS NOT NULL)"
"""The rows of `completeness` that count. Those of a retired concept wait for it to be restored."""
_SOURCE = "json_extract(provenance, '$[0]')"


class Completeness:
    def __init__(self, db: Database) -> None:
        self._db = db

    def by_photo(self) -> dict[int, set[int]]:
        """The ids of the concepts, by photo id. Retired concepts and wholly partial photos are left out."""
        return self._select("true")

    def of_photos(self, photo_ids: Iterable[int]) -> dict[int, set[int]]:
        """As `by_photo`, for these photos."""
        return self._select(f"photo_id {IN_IDS}", id_list(photo_ids))

    def mark(self, photo_id: int, concept_ids: Iterable[int], provenance: Provenance) -> int:
        """Returns how many of the learner's unjudged labels that deleted.

        A complete pair keeps its provenance, unless a person repeats what an import said.
        """
        with self._db.transaction():
            self._db.execute(
                f"""INSERT INTO completeness SELECT ?, value, ? FROM json_each(?) WHERE true
                    ON CONFLICT DO UPDATE SET provenance = excluded.provenance WHERE ? AND {_SOURCE} = ?""",
                *(photo_id, write_provenance(provenance), id_list(concept_ids)),
                *(provenance.source is Source.PERSON, Source.IMPORT),
            )
            return delete_in_complete_pairs(self._db, [photo_id])

    def unmark(self, photo_id: int, concept_ids: Iterable[int], source: Source | None = None) -> int:
        """Returns how many pairs became partial. With `source`, only those that it marked do."""
        with self._db.transaction():
            unmarked = self._db.execute(
                f"""DELETE FROM completeness
                    WHERE photo_id = ?1 AND (?2 IS NULL OR {_SOURCE} = ?2) AND concept_id {IN_IDS}""",
                *(photo_id, source, id_list(concept_ids)),
            ).rowcount
            if unmarked:
                request_relabelling(self._db, photo_id)
            return unmarked

    def _select(self, where: str, *parameters: object) -> dict[int, set[int]]:
        concepts = defaultdict(set)
        for photo_id, concept_id in self._db.execute(
            f"SELECT photo_id, concept_id FROM completeness WHERE {where} AND {IN_FORCE} ORDER BY photo_id", *parameters
        ):
            concepts[photo_id].add(concept_id)
        return dict(concepts)
