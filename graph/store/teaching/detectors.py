"""What training adds to each concept's prior."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from neil.graph.store.database import Database

if TYPE_CHECKING:  # every command loads this module, and most need no NumPy
    import numpy as np
    import numpy.typing as npt


class StoredDetectors:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[int, npt.NDArray[np.float32]]:
        """The coefficients, by concept id."""
        import numpy as np

        rows = self._db.execute("SELECT concept_id, coefficients FROM detectors ORDER BY concept_id")
        return {id: np.frombuffer(coefficients, "<f4").astype(np.float32) for id, coefficients in rows}

    def set(self, concept_id: int, coefficients: npt.NDArray[np.float32], slots: npt.NDArray[np.int64]) -> None:
        """`slots` are the photos that it was trained on."""
        with self._db.transaction():
            self._db.execute(
                "REPLACE INTO detectors SELECT id, ?2, ?3 FROM concepts WHERE id = ?1",
                *(concept_id, coefficients.astype("<f4").tobytes(), slots.astype("<i8").tobytes()),
            )

    def remove(self, concept_ids: Collection[int]) -> None:
        with self._db.transaction():
            self._db.execute_many("DELETE FROM detectors WHERE concept_id = ?", zip(concept_ids))

    def remove_trained_on(self, slots: Collection[int]) -> None:
        import numpy as np

        gone, rows = list(slots), self._db.execute("SELECT concept_id, slots FROM detectors")
        self.remove([id for id, own in rows if np.isin(np.frombuffer(own, "<i8"), gone).any()])
