"""Turns edits of facts in Cypher into verdicts."""

from collections import defaultdict

from neil.graph.neo4j.edges import Edge
from neil.graph.neo4j.reports import Pulled
from neil.graph.store.graph import Graph
from neil.ontology import InvalidInputError, Provenance, Source, Verdict
from neil.ontology.concepts import MAX_NAME_LENGTH


def last_event(graph: Graph) -> int:
    """The id of the latest fact event. Neo4j stores the one of the last push."""
    return int(graph.db.value("SELECT coalesce(max(id), 0) FROM fact_events"))


def take_edits(graph: Graph, edges: list[Edge], pushed_event: int) -> tuple[Pulled, list[Edge]]:
    """Record the verdicts on edited edges.

    Also returns the edges that a push may change: all but the hand-made ones that state no valid fact.
    """
    edits = defaultdict(list)
    for edge in edges:
        if edge.edited:
            edits[edge.key].append(edge)
    pulled = Pulled([], [])
    if not edits:  # the usual case, which need not wait for the base's write lock
        return pulled, edges

    foreign: set[str] = set()
    with graph.db.transaction():
        judged_since = _judged_since(graph, pushed_event)
        # Vetoes first: one may make room for a kind-of edge in the other direction.
        for group in sorted(edits.values(), key=lambda group: not any(map(_is_veto, group))):
            edge = max(group, key=_is_veto)
            try:
                _take(graph, edge, judged_since, pulled)
            except InvalidInputError as error:
                pulled.refused.append(str(error))
                foreign.update(member.id for member in group if not member.synced)
    return pulled, [edge for edge in edges if edge.id not in foreign]


def _judged_since(graph: Graph, event: int) -> set[int]:
    rows = graph.db.execute(
        "SELECT fact_id FROM fact_events WHERE id > ? AND event NOT IN ('found', 'retracted')", event
    )
    return {id for (id,) in rows}


def _take(graph: Graph, edge: Edge, judged_since: set[int], pulled: Pulled) -> None:
    verdict = _verdict(edge)
    known = graph.facts.between(edge.subject.id, edge.relation, edge.object.id)
    if (known and known.verdict) is verdict:
        return
    if known and known.id in judged_since:
        # Neo4j does not say when an edit was made, so it may be the older of the two.
        pulled.refused.append(
            f'"{known.sentence}" was also judged in NEIL since the last sync, and that verdict stands. '
            "Repeat the edit to overrule it."
        )
        return
    author = " ".join(str(edge.properties.get("by", "Cypher")).split())[:MAX_NAME_LENGTH]
    provenance = Provenance(Source.NEO4J, author)
    pulled.facts.append(graph.facts.judge(edge.subject, edge.relation, edge.object, verdict, provenance))


def _verdict(edge: Edge) -> Verdict | None:
    """Making an edge confirms its fact. Removing the property from a synced one withdraws the verdict."""
    if "verdict" not in edge.properties:
        return None if edge.synced else Verdict.CONFIRMED
    try:
        return Verdict(_verdict_text(edge))
    except ValueError:
        raise InvalidInputError(
            f'"{edge.relation.sentence(edge.subject, edge.object)}" has the verdict {_verdict_text(edge)[:40]!r}. '
            "Set 'confirmed' or 'rejected'."
        ) from None


def _is_veto(edge: Edge) -> bool:
    return _verdict_text(edge) == Verdict.REJECTED


def _verdict_text(edge: Edge) -> str:
    return str(edge.properties.get("verdict")).strip().lower()
