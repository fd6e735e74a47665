"""The detections that wait for a person's verdict."""

import re
from dataclasses import dataclass

from neil.ontology.errors import InvalidInputError
from neil.ontology.instances import Box

_NUMBER = r"-?[0-9]{1,9}(?:\.[0-9]{1,2})?"
_ID = re.compile(rf"([0-9]{{1,18}})/([0-9]{{1,18}})/(whole|{_NUMBER}(?:,{_NUMBER}){{3}})")


@dataclass(frozen=True, slots=True)
class Doubt:
    """A concept that a photo may show. It need not be probable enough to be an instance."""

    photo_id: int
    concept_id: int
    box: Box | None
    """None for the whole photo."""
    score: float

    @property
    def id(self) -> str:
        """Encodes the photo, concept and box, so it can still be judged after an iteration has renewed the queue."""
        return f"{self.photo_id}/{self.concept_id}/{self.box or 'whole'}"


def parse_doubt_id(id: str) -> tuple[int, int, Box | None]:
    """The photo's id, the concept's id and the box."""
    if not (parts := _ID.fullmatch(id)):
        raise InvalidInputError(f'"{id[:80]}" is not the id of a doubt.')
    return int(parts[1]), int(parts[2]), None if parts[3] == "whole" else Box.parse(parts[3])
