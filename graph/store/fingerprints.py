"""The record of what each of the learner's products was made from, and of the photos to label again."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from neil.graph.store.database import Database


class Product(StrEnum):
    SEED_PRIORS = "seed priors"
    """With the imaginary priors that are combined with them."""
    WEB_PRIORS = "web priors"
    DETECTORS = "detectors"
    LABELS = "labels"
    ITERATION = "iteration"
    """The last one that retrained every concept."""
    RUN = "run"
    """The iterations of one `learn`."""


class Requests(NamedTuple):
    last: int
    photo_ids: set[int | None]
    """None is every photo."""


class Fingerprints:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, product: Product) -> dict[str, str]:
        """A digest of each input, by its name. Empty if the product has not been made."""
        inputs: dict[str, str] = json.loads(
            self._db.value("SELECT inputs FROM fingerprints WHERE product = ?", product) or "{}"
        )
        return inputs

    def set(self, product: Product, inputs: Mapping[str, str]) -> None:
        with self._db.transaction():
            self._db.execute("REPLACE INTO fingerprints VALUES (?, ?)", product, json.dumps(inputs))

    def relabelling_requests(self) -> Requests:
        rows = self._db.execute("SELECT id, photo_id FROM relabelling").fetchall()
        return Requests(max((id for id, _ in rows), default=0), {photo_id for _, photo_id in rows})

    def clear_requests(self, served: Requests) -> None:
        """Those that have come in since stay."""
        with self._db.transaction():
            self._db.execute("DELETE FROM relabelling WHERE id <= ?", served.last)


def request_relabelling(db: Database, photo_id: int | None) -> None:
    """After undoing an edit that deleted labels, in one photo or in any. The inputs may be as before."""
    db.execute("INSERT INTO relabelling (photo_id) VALUES (?)", photo_id)
