"""What a SPARQL query may use, the forms of its result, and the ways in which it is refused."""

import json
from dataclasses import dataclass
from typing import Any

from neil.ontology.errors import InvalidInputError, NeilError
from neil.ontology.iris import VOCABULARIES

MAX_QUERY_LENGTH = 1_000_000
MAX_SECONDS = 7 * 24 * 3600

TABLE_FORMATS = {
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
"""For SELECT and ASK. The first is the default."""
GRAPH_FORMATS = {
    "turtle": "text/turtle",
    "ntriples": "application/n-triples",
    "jsonld": "application/ld+json",
    "rdfxml": "application/rdf+xml",
}
"""For CONSTRUCT and DESCRIBE. The first is the default."""


class QueryLimitError(NeilError):
    """A query was stopped for the time or memory that it took."""


class QueryFormatError(InvalidInputError):
    """None of the formats asked for can hold the query's result."""


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 30
    megabytes: int = 1024
    """For the query's process, the result included."""

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= MAX_SECONDS or self.megabytes <= 0:
            raise InvalidInputError(f"A query's limits must be above zero, and its time at most {MAX_SECONDS} s.")


DEFAULT_LIMITS = Limits()


@dataclass(frozen=True, slots=True)
class QueryResult:
    media_type: str
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode()

    def json(self) -> Any:
        """The standard SPARQL results, or JSON-LD."""
        return json.loads(self.content)

    def rows(self) -> list[dict[str, str | int | float | bool]]:
        """The solutions of a SELECT query as Python values. An unbound variable is left out."""
        if self.media_type != TABLE_FORMATS["json"] or "results" not in (reply := self.json()):
            raise QueryFormatError("Only the JSON result of a SELECT query has rows.")
        return [{name: _value(term) for name, term in row.items()} for row in reply["results"]["bindings"]]


def _value(term: dict[str, Any]) -> str | int | float | bool:
    text: str = term["value"]
    try:
        match term.get("datatype", "").removeprefix(VOCABULARIES["xsd"]):
            case "integer":
                return int(text)
            case "decimal" | "double" | "float":
                return float(text)
            case "boolean":
                return text == "true"
    except ValueError:
        pass  # RDF allows a literal that its datatype cannot read
    return text
