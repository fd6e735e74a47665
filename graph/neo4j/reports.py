"""The results of `Neo4jMirror`'s methods."""

from dataclasses import dataclass

from neil.graph.neo4j.server import Server
from neil.ontology import Fact


@dataclass(frozen=True, slots=True)
class Pulled:
    """What became of the edits that people made in Cypher."""

    facts: list[Fact]
    """The facts whose verdict they changed."""
    refused: list[str]
    """Why each of the other edits was not taken."""


@dataclass(frozen=True, slots=True)
class Synced:
    """The outcome of one sync. Each count is of things written or removed, so all are 0 if nothing changed."""

    pulled: Pulled
    concepts: int
    facts: int
    photos: int


@dataclass(frozen=True, slots=True)
class MirrorStatus:
    server: Server
    synced_at: str | None
    """When the last complete sync ended, unless Neo4j knows of none."""
    current: bool
    """The base has not changed since."""
    waiting_edits: int
