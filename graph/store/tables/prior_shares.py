"""Which priors shaped each concept's detector."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database
from neil.ontology import Source

PRECEDENCE = (Source.IMAGINATION, Source.SEEDS, Source.WEB, Source.NAME)
"""A detector is the first of these priors that its concept has. An earlier one may already include later ones."""


class PriorShare(NamedTuple):
    source: Source
    imaginary_id: int | None
    share: float
    """Its mean weight in the detector's senses. A detector's shares add up to 1."""


class PriorShares:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, concept_ids: Iterable[int]) -> dict[int, list[PriorShare]]:
        """The largest share first."""
        ids, sources, recorded = list(concept_ids), defaultdict(set), defaultdict(list)
        with self._db.snapshot():
            for id, source in self._db.execute(
                f"SELECT concept_id, source FROM priors WHERE concept_id {IN_IDS}", id_list(ids)
            ):
                sources[id].add(source)
            for id, source, imaginary_id, share in self._db.execute(
                f"SELECT * FROM detector_priors WHERE concept_id {IN_IDS} ORDER BY share DESC, rowid", id_list(ids)
            ):
                recorded[id].append(PriorShare(Source(source), imaginary_id, share))

        def shares_of(id: int) -> list[PriorShare]:
            source = next((source for source in PRECEDENCE if source in sources[id]), Source.NAME)
            if source in (Source.IMAGINATION, Source.SEEDS) and recorded[id]:
                return recorded[id]
            return [PriorShare(source, None, 1.0)]

        return {id: shares_of(id) for id in ids}

    def replace(self, shares: Mapping[int, Iterable[PriorShare]]) -> None:
        """By concept id, for every detector that was made from seeds or imaginary priors."""
        with self._db.transaction():
            self._db.execute("DELETE FROM detector_priors")
            self._db.execute_many(
                "INSERT INTO detector_priors VALUES (?, ?, ?, ?)",
                ((id, *one) for id, several in shares.items() for one in several if one.share > 0),
            )
