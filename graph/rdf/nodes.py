"""One subject of an imported file, with checked access to its properties."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple, TypeVar

from neil.ontology import Box, Provenance, Source

MAX_COUNT = 2**31
"""Far above any size or count, and safe in SQLite and in arrays."""

T = TypeVar("T")
E = TypeVar("E", bound=StrEnum)


class Value(NamedTuple):
    """The object of one triple."""

    text: str
    """IRIs of the standard vocabularies are short, as in `neil:Scene`. A blank node starts with `_:`."""
    datatype: str | None
    """None unless it is a literal."""
    language: str | None
    position: int
    """The index of its triple in the file."""


class FaultError(Exception):
    """Something wrong at one triple. The document turns it into a refusal that names the line."""

    def __init__(self, position: int, message: str) -> None:
        super().__init__(message)
        self.position = position


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    position: int
    properties: dict[str, list[Value]]

    def fault(self, message: str, predicate: str = "") -> FaultError:
        values = self.all(predicate)
        return FaultError(values[-1].position if values else self.position, f"{display(self.id)} {message}")

    def all(self, predicate: str) -> list[Value]:
        return self.properties.get(predicate, [])

    def is_a(self, class_name: str) -> bool:
        return any(value.text == class_name for value in self.all("rdf:type"))

    def optional(self, predicate: str) -> str | None:
        values = self.all(predicate)
        if len(values) > 1 and len({value.text for value in values}) > 1:
            raise self.fault(f"has more than one {predicate}.", predicate)
        return values[0].text if values else None

    def one(self, predicate: str) -> str:
        text = self.optional(predicate)
        if text is None:
            raise self.fault(f"has no {predicate}.")
        return text

    def link(self, predicate: str, targets: Mapping[str, T], what: str) -> T:
        id = self.one(predicate)
        return self.links(predicate, targets, what)[id]

    def links(self, predicate: str, targets: Mapping[str, T], what: str) -> dict[str, T]:
        """By IRI. There has to be at least one."""
        ids = [value.text for value in self.all(predicate)] or [self.one(predicate)]
        for id in ids:
            if id not in targets:
                message = f"has {predicate} {display(id)}, which is not {what} of the file or the base."
                raise self.fault(message, predicate)
        return {id: targets[id] for id in ids}

    def count(self, predicate: str, least: int = 0) -> int:
        return self.read(predicate, f"a whole number from {least}", int, lambda count: least <= count < MAX_COUNT)

    def number(self, predicate: str) -> float:
        return self.read(predicate, "a number", float, math.isfinite)

    def probability(self, predicate: str) -> float:
        return self.read(predicate, "a number between 0 and 1", float, lambda number: 0 <= number <= 1)

    def box(self, predicate: str) -> Box | None:
        return self.read(predicate, "x,y,width,height", Box.parse, _is_box) if self.all(predicate) else None

    def time(self, predicate: str) -> str:
        return self.read(predicate, "a date and time", _utc)

    def choice(self, predicate: str, choices: type[E]) -> E:
        return self.read(predicate, f"one of {', '.join(choices)}", choices)

    def provenance(self, otherwise: Provenance) -> Provenance:
        if not self.all("neil:source"):
            return otherwise
        at = self.time("prov:generatedAtTime") if self.all("prov:generatedAtTime") else otherwise.at
        return Provenance(self.choice("neil:source", Source), self.optional("neil:sourceDetail") or "", at)

    def read(
        self, predicate: str, wanted: str, parse: Callable[[str], T], valid: Callable[[T], object] = lambda _: True
    ) -> T:
        text = self.one(predicate)
        try:
            if valid(value := parse(text)):
                return value
        except (ValueError, TypeError, OverflowError):
            pass
        raise self.fault(f"has {predicate} {text[:80]!r}, which is not {wanted}.", predicate)


def display(id: str) -> str:
    return "a blank node" if id.startswith("_:") else f"<{id[:300]}>"


def _is_box(box: Box) -> bool:
    return all(abs(value) < MAX_COUNT for value in box) and box.width >= 0 and box.height >= 0


def _utc(text: str) -> str:
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
