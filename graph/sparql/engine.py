"""Answers a query from the current store, or says why not."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from neil.graph import Graph
from neil.graph.sparql.processes import Workers
from neil.graph.sparql.stores import Stores
from neil.ontology import InvalidInputError, NeilError
from neil.ontology.queries import (
    GRAPH_FORMATS,
    MAX_QUERY_LENGTH,
    TABLE_FORMATS,
    Limits,
    QueryFormatError,
    QueryLimitError,
    QueryResult,
)

FEW_INSTANCES = 10_000
"""Loading this many takes about as long as checking whether a query needs them."""
ANALYSIS_LIMITS = Limits(seconds=5)

# Only to word the refusal. An update cannot run, because it is parsed as a query and the store is read-only.
_UPDATE = re.compile(r"(?im)(^|>)[ \t]*(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD|WITH)\b(?!:)")


class Engine:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._whole, self._without_instances = Stores(graph, instances=True), Stores(graph, instances=False)
        self._workers = Workers()

    def query(self, query: str, formats: Sequence[str], limits: Limits) -> QueryResult:
        """The result in the first of the formats that can hold it."""
        if len(query) > MAX_QUERY_LENGTH:
            raise InvalidInputError(f"The query is longer than {MAX_QUERY_LENGTH:,} characters.")
        known = TABLE_FORMATS | GRAPH_FORMATS
        if unknown := [format for format in formats if format not in known]:
            raise InvalidInputError(f'"{unknown[0]}" is not a result format. Choose from {", ".join(known)}.')
        while True:
            iris = self._graph.iris
            request: dict[str, Any] = {"query": query, "base_iri": iris.base, "prefixes": iris.prefixes}
            store = self._quickest_for(request).current()
            request |= {
                "store": str(store),
                "table_type": next(filter(None, map(TABLE_FORMATS.get, formats)), None),
                "graph_type": next(filter(None, map(GRAPH_FORMATS.get, formats)), None),
            }
            reply, content = self._workers.ask(request, limits)
            if "problem" not in reply:
                return QueryResult(reply["media_type"], content)
            # Retry if a newer store replaced this one before the query opened it.
            if reply["problem"] != "store" or store.exists():
                raise _refusal(query, reply["problem"], reply["detail"])

    def _quickest_for(self, request: dict[str, Any]) -> Stores:
        """Instances are most of a large base, and many queries can do without them."""
        if not self._whole.is_current and self._graph.db.value("SELECT 1 FROM instances LIMIT ?, 1", FEW_INSTANCES):
            with suppress(QueryLimitError):
                reply, needs_instances = self._workers.ask(request, ANALYSIS_LIMITS)
                if "problem" not in reply and not json.loads(needs_instances):
                    return self._without_instances
        return self._whole


def _refusal(query: str, problem: str, detail: str) -> NeilError:
    match problem:
        case "service":
            return InvalidInputError("SERVICE is not allowed: a query can read this base only.")
        case "syntax" if _UPDATE.search(query):
            return InvalidInputError("SPARQL is read-only here: updates and LOAD are not allowed. Use `neil import`.")
        case "syntax":
            return InvalidInputError(f"The query is not valid SPARQL: {detail[:300]}{_pointer(query, detail)}")
        case "format" if detail == "graph":
            return QueryFormatError(f"This query gives triples. Ask for one of {', '.join(GRAPH_FORMATS)}.")
        case "format":
            return QueryFormatError(
                f"This query gives a table or a yes or no. Ask for one of {', '.join(TABLE_FORMATS)}."
            )
        case "store":
            return NeilError("The SPARQL store cannot be read. Delete the base's cache folder to have it rebuilt.")
        case _:
            return InvalidInputError(f"The query cannot be answered: {detail}")


def _pointer(query: str, detail: str) -> str:
    """The text around the place where the parser stopped, with a caret under it."""
    if not (place := re.match(r"error at (\d+):(\d+)", detail)):
        return ""
    line, column = query.split("\n")[int(place[1]) - 1].expandtabs(1).rstrip(), int(place[2]) - 1
    start = max(0, column - 60)
    return f"\n  {line[start : column + 40]}\n  {' ' * (column - start)}^"
