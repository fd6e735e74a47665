"""The base as RDF: SPARQL, imports and the base IRI."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from neil.ontology.queries import DEFAULT_LIMITS, Limits, QueryResult
from neil.storage import Storage, StrPath

if TYPE_CHECKING:
    from neil.graph.rdf.restore import Imported
    from neil.graph.sparql.engine import Engine

ONTOLOGY_FILE = files("neil.ontology") / "ontology.ttl"
SHAPES_FILE = files("neil.ontology") / "shapes.ttl"


class Rdf:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def sparql(
        self, query: str, formats: str | Sequence[str] = ("json", "turtle"), *, limits: Limits = DEFAULT_LIMITS
    ) -> QueryResult:
        """Answer a read-only query on the base as it is now, in the first of the formats that suits the result.

        Tables come as json, xml, csv or tsv, and triples as turtle, ntriples, jsonld or rdfxml.
        """
        return self._engine.query(query, [formats] if isinstance(formats, str) else formats, limits)

    def import_file(self, path: StrPath) -> Imported:
        """Import a dump or a hand-written file of Turtle, N-Triples or JSON-LD. All or nothing."""
        from neil.graph.rdf.restore import import_file

        return import_file(Path(path), self._storage.folder)

    @property
    def base_iri(self) -> str:
        """What the IRI of every concept, fact, photo and instance starts with."""
        return self._storage.graph.iris.base

    @base_iri.setter
    def base_iri(self, iri: str) -> None:
        from neil.graph.rdf.base import checked_base

        iri = checked_base(iri)
        self._storage.create().db.set_setting("base_iri", iri)

    @cached_property
    def _engine(self) -> Engine:
        from neil.graph.sparql.engine import Engine

        return Engine(self._storage.graph)


def is_plain_json(path: Path) -> bool:
    """Whether this is a .json file that is not JSON-LD, whose keywords would show near its start."""
    if path.suffix.lower() != ".json":
        return False
    with path.open("rb") as file:
        return not re.search(rb'"@(context|graph|id)"\s*:', file.read(2**16))
