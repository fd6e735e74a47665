"""The imaginary priors that are attached to concepts."""

import math
import struct
from collections.abc import Iterable
from dataclasses import asdict, fields

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database, Row
from neil.ontology import InvalidInputError, NotFoundError
from neil.ontology.studies import ImaginaryPrior, Imagined, Observer, Origin, Space

_OWN = [field.name for field in fields(Imagined) if field.name != "origin"]
_ORIGIN = [field.name for field in fields(Origin)]
_FLOAT = struct.Struct("<f")


class ImaginaryPriors:
    """A concept has at most one prior for each study, kind of observer and cohort."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[ImaginaryPrior]:
        """In the order of their ids, as in every list here."""
        return self._select("true")

    def of_concepts(self, concept_ids: Iterable[int]) -> list[ImaginaryPrior]:
        return self._select(f"concept_id {IN_IDS}", id_list(concept_ids))

    def of_study(self, study_key: str) -> list[ImaginaryPrior]:
        return self._select("study_key = ?", study_key)

    def get(self, id: int) -> ImaginaryPrior:
        for prior in self._select("id = ?", id):
            return prior
        raise NotFoundError(f"There is no imaginary prior {id}. `neil imagine priors` lists them.")

    def attach(self, concept_id: int, imagined: Imagined) -> ImaginaryPrior:
        """It takes the place, and the id, of an earlier prior from the same answers."""
        self._check_vector(imagined)
        columns = {name: getattr(imagined, name) for name in _OWN} | asdict(imagined.origin)
        with self._db.transaction():
            id = self._db.value(
                f"""INSERT INTO imaginary_priors (concept_id, {", ".join(columns)}) VALUES (?{", ?" * len(columns)})
                    ON CONFLICT DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in columns)}
                    RETURNING id""",
                *(concept_id, *columns.values()),
            )
            return self.get(id)

    def ingest(self, concept_id: int, imagined: Imagined) -> ImaginaryPrior:
        """Attach a prior from a file, unless the concept has it already, or a later one from the same answers."""
        origin = imagined.origin
        with self._db.transaction():
            for prior in self._select(
                "concept_id = ? AND study_key = ? AND observer = ? AND cohort IS ? AND made_at >= ?",
                *(concept_id, origin.study_key, origin.observer, origin.cohort, origin.made_at),
            ):
                self._check_vector(imagined)
                return prior
            if origin.observer is Observer.PEOPLE and self._db.value(
                "SELECT 1 FROM withdrawals JOIN studies ON id = study_id WHERE key = ? AND at >= ?",
                *(origin.study_key, origin.made_at),
            ):
                raise InvalidInputError(
                    f'A participant has withdrawn from the study "{origin.study}" since this prior was made. '
                    "Attach a new one from the study."
                )
            return self.attach(concept_id, imagined)

    def detach(self, id: int) -> ImaginaryPrior:
        with self._db.transaction():
            prior = self.get(id)
            self._db.execute("DELETE FROM imaginary_priors WHERE id = ?", id)
        return prior

    def check_space(self, space: str) -> None:
        """Refuse a feature space that the base's detectors do not work in."""
        ours, _ = self._detector_space()
        if not space.startswith(f"{Space.REGION}:") or ours not in (None, space):
            raise InvalidInputError(
                f"This prior is a direction in the feature space {space}, and the base's detectors work in "
                f"{ours or 'the space of its region encoder'}. A direction means nothing in another space."
            )

    def _check_vector(self, imagined: Imagined) -> None:
        self.check_space(imagined.space)
        _, size = self._detector_space()
        length = len(imagined.vector)
        if length % _FLOAT.size or size not in (None, length):
            wanted = f"{size // _FLOAT.size} numbers" if size else "32-bit numbers"
            raise InvalidInputError(f"This prior does not have the {wanted} of a detector in {imagined.space}.")
        numbers = [number for (number,) in _FLOAT.iter_unpack(imagined.vector)]
        if not (all(map(math.isfinite, numbers)) and any(numbers[:-1])):
            raise InvalidInputError("This prior is no direction: its numbers must be finite, and not all zero.")

    def _detector_space(self) -> tuple[str, int] | tuple[None, None]:
        """The region space and the bytes of one detector in it, as the priors of names show once a base has learnt."""
        row = self._db.execute(
            "SELECT space, length(vector) FROM priors WHERE source = 'name' AND space LIKE ? LIMIT 1",
            f"{Space.REGION}:%",
        ).fetchone()
        return (row[0], row[1]) if row else (None, None)

    def _select(self, where: str, *parameters: object) -> list[ImaginaryPrior]:
        rows = self._db.execute(f"SELECT * FROM imaginary_priors WHERE {where} ORDER BY id", *parameters)
        return list(map(_prior, rows))


def _prior(row: Row) -> ImaginaryPrior:
    columns = dict(row)
    columns["observer"] = Observer(row["observer"])
    origin = {name: columns.pop(name) for name in _ORIGIN}
    return ImaginaryPrior(**columns, origin=Origin(**origin))
