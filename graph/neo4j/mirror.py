"""Keeps Neo4j and the base in step. The base stores the server's address, and Neo4j the state of the sync."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from neil.graph.neo4j import edges, edits, nodes, priors
from neil.graph.neo4j.keys import keys_of
from neil.graph.neo4j.reports import MirrorStatus, Pulled, Synced
from neil.graph.neo4j.server import Server
from neil.graph.store.graph import Graph
from neil.ontology import BusyError, NotFoundError
from neil.ontology.progress import Progress, silent
from neil.ontology.provenance import now

if TYPE_CHECKING:
    from neo4j import Session, Transaction

SETTING = "neo4j"
LOCK_FILE = "neo4j.lock"
LOCK_WAIT_SECONDS = 10


class Neo4jMirror:
    """Every method that needs the server raises `Neo4jError` if it is down."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @property
    def configured(self) -> bool:
        return self._graph.db.setting(SETTING) is not None

    @property
    def server(self) -> Server:
        if not self.configured:
            raise NotFoundError("This base has no Neo4j server. `neil neo4j connect URI` gives it one.")
        return Server(**self._graph.db.setting(SETTING))

    def connect(self, uri: str, user: str = "neo4j", database: str = "neo4j") -> None:
        """Remember a server, once it has answered. From then on the learner syncs at each iteration."""
        server = Server(uri, user, database)
        with server.session() as session:
            nodes.create_constraints(session)
        self._graph.db.set_setting(SETTING, asdict(server))

    def disconnect(self, *, remove: bool = False) -> None:
        """Forget the server. With `remove`, first take its last edits, and then delete the base from it."""
        if remove:
            self.pull()
            with self._session() as session:
                for label in reversed(nodes.LABELS):
                    nodes.remove_nodes(self._graph, session, label)
        self._graph.db.set_setting(SETTING, None)

    def pull(self) -> Pulled:
        """Record the facts that were added or vetoed in Cypher as verdicts."""
        with self._session() as session, session.begin_transaction() as transaction:
            found = edges.read_edges(self._graph, transaction)
            pulled, ours = self._take_edits(transaction, found)
            if any(edge.edited for edge in ours):  # otherwise the next pull would take them again
                self._push_concepts_and_facts(transaction, ours)
        return pulled

    def sync(self, progress: Progress = silent) -> Synced:
        """Pull, and then write what Neo4j lacks and remove what the base no longer holds."""
        graph = self._graph
        with self._session() as session:
            nodes.create_constraints(session)
            with session.begin_transaction() as transaction:
                pulled, ours = self._take_edits(transaction, edges.read_edges(graph, transaction))
                with graph.db.snapshot():
                    concepts, facts = self._push_concepts_and_facts(transaction, ours)
                    transaction.commit()
                    priors.push_priors(graph, session)
                    photos = nodes.push_photos(graph, session, progress)
                    photos += nodes.remove_strays(graph, session, "Photo")
                    concepts += nodes.remove_strays(graph, session, "Concept")
                    self._write_state(session, revision=graph.db.revision, synced_at=now())
        return Synced(pulled, concepts, facts, photos)

    def status(self) -> MirrorStatus:
        """Changes nothing."""
        with self.server.session() as session, session.begin_transaction() as transaction:
            state = self._read_state(transaction)
            waiting = sum(edge.edited for edge in edges.read_edges(self._graph, transaction))
        current = state.get("revision") == self._graph.db.revision
        return MirrorStatus(self.server, state.get("synced_at"), current, waiting)

    def _take_edits(self, transaction: Transaction, found: list[edges.Edge]) -> tuple[Pulled, list[edges.Edge]]:
        """The base commits first. If Neo4j then fails, the next pull finds these edits taken already."""
        return edits.take_edits(self._graph, found, self._read_state(transaction).get("last_event", 0))

    def _push_concepts_and_facts(self, transaction: Transaction, ours: list[edges.Edge]) -> tuple[int, int]:
        """Returns how many concepts and how many facts changed."""
        graph = self._graph
        with graph.db.snapshot():
            self._write_state(transaction, last_event=edits.last_event(graph))
            return nodes.push_concepts(graph, transaction), edges.push_facts(graph, transaction, ours)

    def _read_state(self, transaction: Transaction) -> dict[str, Any]:
        query = "MATCH (base:KnowledgeBase {neil_id: $key}) RETURN properties(base)"
        return next(iter(transaction.run(query, key=keys_of(self._graph).base).value()), {})

    def _write_state(self, runner: Session | Transaction, **state: object) -> None:
        runner.run(
            "MERGE (base:KnowledgeBase {neil_id: $key}) SET base += $state",
            key=keys_of(self._graph).base,
            state={"base": self._graph.id, "iri": self._graph.iris.base, **state},
        ).consume()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        """One writer at a time, or a learner and a command could each create the same fact."""
        from filelock import FileLock, Timeout

        try:
            lock = FileLock(self._graph.folder / LOCK_FILE).acquire(LOCK_WAIT_SECONDS)
        except Timeout:
            raise BusyError("Another process is syncing this base with Neo4j.") from None
        with lock, self.server.session() as session:
            yield session
