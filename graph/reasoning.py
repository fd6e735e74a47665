"""What follows from the stored facts, and how two concepts connect.

Two rules give every inference, and repeat as often as they apply:

- What holds of a concept holds of its kinds: its broader concepts, parts, places and attributes.
- A part of a part is a part of the whole.

Nothing passes upwards, from a kind to the broader concept, and nothing passes along look-alikes. A place or
attribute that the learner found is true of many, not of all: vehicles are found in raceways, and airplanes are not.
It passes down only if a person has confirmed it, or the kind-of.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from neil.graph.store.graph import Graph
from neil.ontology import Concept, Fact, Relation, Status


@dataclass(frozen=True, slots=True)
class Statement:
    """A stored fact, or one that follows from several."""

    subject: Concept
    relation: Relation
    object: Concept
    chain: tuple[Fact, ...]
    """The stored facts behind it, in order from the subject to the object."""

    @classmethod
    def of(cls, fact: Fact) -> Self:
        return cls(fact.subject, fact.relation, fact.object, (fact,))

    @property
    def inferred(self) -> bool:
        return len(self.chain) > 1

    @property
    def confidence(self) -> float:
        """Every fact of the chain has to hold."""
        return math.prod(fact.confidence for fact in self.chain)

    @property
    def support(self) -> int:
        """That of the chain's least supported fact."""
        return min(fact.support for fact in self.chain)

    @property
    def sentence(self) -> str:
        return self.relation.sentence(self.subject, self.object)


class Reasoning:
    """Each call reads the graph as it is then. Inferences are never stored."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def statements(
        self,
        relation: Relation | str,
        *,
        subject: Concept | None = None,
        object: Concept | None = None,
        inferred: bool = True,
    ) -> list[Statement]:
        """The stored facts that fit, and then the inferred ones, each the surest first. None fits any concept."""
        relation = Relation(relation)
        with self._graph.db.snapshot():
            stored = self._stored(relation, subject, object)
            return stored + self.inferences(relation, subject=subject, object=object) if inferred else stored

    def about(self, concept: Concept, *, inferred: bool = True) -> list[Statement]:
        """Every statement with this concept at either end: the stored first, then the inferred."""
        with self._graph.db.snapshot():
            stored = [Statement.of(fact) for fact in self._graph.facts.touching([concept.id])]
            if not inferred:
                return stored
            links = _Links(self._graph)
            chains = [
                chain
                for relation in Relation
                for ends in ((concept.id, None), (None, concept.id))
                for chain in links.chains(relation, *ends)
            ]
            return stored + self._conclude(chains)

    def inferences(
        self, relation: Relation | str, *, subject: Concept | None = None, object: Concept | None = None
    ) -> list[Statement]:
        """What follows but is neither stored nor vetoed, the surest first, each by its surest chain."""
        with self._graph.db.snapshot():
            ends = (subject.id if subject else None, object.id if object else None)
            return self._conclude(list(_Links(self._graph).chains(Relation(relation), *ends)))

    def path(self, start: Concept | str, end: Concept | str) -> list[Fact]:
        """The fewest believed facts that lead from one concept to the other, whichever way each one points.

        Of equally short paths, the surest. Empty if there is none.
        """
        import networkx  # takes longer to import than any other question takes to answer

        with self._graph.db.snapshot():
            source, target = (self._graph.concepts.find(c) if isinstance(c, str) else c for c in (start, end))
            links = sorted(_Links(self._graph).believed, key=lambda link: link.confidence)
            network: networkx.Graph[int] = networkx.Graph()
            network.add_nodes_from((source.id, target.id))
            for link in links:  # the surest fact between two concepts comes last, and stays
                doubt = (1 - link.confidence) / len(links)  # all doubts together cost no more than one step
                network.add_edge(link.source, link.heir, id=link.fact_id, weight=1 + doubt)
            try:
                concept_ids = networkx.dijkstra_path(network, source.id, target.id)
            except networkx.NetworkXNoPath:
                return []
            ids = [network.edges[step]["id"] for step in networkx.utils.pairwise(concept_ids)]
            facts = self._graph.facts.by_ids(ids)
        return [facts[id] for id in ids]

    def _stored(self, relation: Relation, subject: Concept | None, object: Concept | None) -> list[Statement]:
        def select(subject: Concept | None, object: Concept | None) -> list[Fact]:
            return self._graph.facts.select(
                """relation = ? AND status = 'believed'
                   AND subject_id = coalesce(?, subject_id) AND object_id = coalesce(?, object_id)""",
                *(relation, subject and subject.id, object and object.id),
            )

        statements = [Statement.of(fact) for fact in select(subject, object)]
        if relation.symmetric and (subject or object):
            statements += [Statement(fact.object, relation, fact.subject, (fact,)) for fact in select(object, subject)]
        return _surest_first(statements)

    def _conclude(self, chains: Sequence["_Chain"]) -> list[Statement]:
        facts = self._graph.facts.by_ids({link.fact_id for chain in chains for link in chain})
        statements = []
        for chain in chains:
            relation, steps = chain[0].relation, tuple(facts[link.fact_id] for link in chain)
            if relation is Relation.PART_OF:
                whole = steps[-1].object if steps[-1].relation is relation else steps[-1].subject
                statements.append(Statement(steps[0].subject, relation, whole, steps))
            else:
                statements.append(Statement(steps[-1].subject, relation, steps[0].object, steps[::-1]))
        return _surest_first(statements)


def _surest_first(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda s: (-s.confidence, -s.support, s.subject.id, s.object.id))


class _Link(NamedTuple):
    """A fact, turned the way in which it is handed on.

    The `source` is a part, place, attribute or broader concept, and the `heir` is what has it.
    """

    fact_id: int
    relation: Relation
    source: int
    heir: int
    confidence: float
    confirmed: bool


_Chain = tuple[_Link, ...]
"""Each link's heir is the next one's source. It relates the first source to the last heir as the first link does."""


class _Links:
    """The facts as bare ids. Chains are walked here because a question cannot wait for networkx to load."""

    def __init__(self, graph: Graph) -> None:
        self.believed: list[_Link] = []
        self._vetoed: set[tuple[Relation, int, int]] = set()
        self._from: defaultdict[int, list[_Link]] = defaultdict(list)
        self._to: defaultdict[int, list[_Link]] = defaultdict(list)
        for id, name, subject, object, confidence, status, verdict in graph.db.execute(
            """SELECT id, relation, subject_id, object_id, confidence, status, verdict
               FROM facts WHERE status != 'retracted'"""
        ):
            relation = Relation(name)
            source, heir = (subject, object) if relation is Relation.PART_OF else (object, subject)
            if status == Status.VETOED:
                self._vetoed.add((relation, source, heir))
            else:
                link = _Link(id, relation, source, heir, confidence, confirmed=verdict is not None)
                self.believed.append(link)
                self._from[source].append(link)
                self._to[heir].append(link)

    def chains(self, relation: Relation, subject: int | None, object: int | None) -> Iterator[_Chain]:
        """The chain behind each inferred fact that fits."""
        if relation.symmetric:
            return
        source, heir = (subject, object) if relation is Relation.PART_OF else (object, subject)
        if source is not None:
            sources = {source}
        elif heir is not None:
            sources = self._reaching(heir, relation)
        else:
            sources = {link.source for link in self.believed if link.relation is relation}
        # Always walked from the source, so that a question and its reverse get the same answers.
        for start in sources:
            yield from (chain for chain in self._hand_on(start, relation) if heir in (None, chain[-1].heir))

    def _reaching(self, heir: int, relation: Relation) -> set[int]:
        """The sources that might hand something on to this heir."""
        sources, seen, waiting = set(), {heir}, [heir]
        while waiting:
            for link in self._to[waiting.pop()]:
                if link.relation is relation:
                    sources.add(link.source)
                if _continues(relation, link) and link.source not in seen:
                    seen.add(link.source)
                    waiting.append(link.source)
        return sources

    def _hand_on(self, source: int, relation: Relation) -> Iterator[_Chain]:
        """The surest chain to each heir that no stored fact gives this source to already."""
        first = [link for link in self._from[source] if link.relation is relation]
        stored, seen = {link.heir for link in first}, {source}
        waiting: list[tuple[float, int, _Chain]] = sorted((-link.confidence, 1, (link,)) for link in first)
        while waiting:
            rank, length, chain = heapq.heappop(waiting)
            heir = chain[-1].heir
            if heir in seen or self._ends_in_veto(chain):
                continue
            seen.add(heir)
            if heir not in stored:
                yield chain
            of_every_kind = chain[0].confirmed or relation in (Relation.KIND_OF, Relation.PART_OF)
            for link in self._from[heir]:
                if _continues(relation, link) and (of_every_kind or link.confirmed):
                    heapq.heappush(waiting, (rank * link.confidence, length + 1, (*chain, link)))

    def _ends_in_veto(self, chain: _Chain) -> bool:
        """Whether the chain or a tail of it says what a person denied: with no wheel, there is no hubcap."""
        heir, through_parts = chain[-1].heir, False
        for link in reversed(chain):
            through_parts |= link.relation is Relation.PART_OF
            says_something = link.relation is Relation.PART_OF or not through_parts
            if says_something and (link.relation, link.source, heir) in self._vetoed:
                return True
        return False


def _continues(relation: Relation, link: _Link) -> bool:
    """The two rules: whether a chain that began with this relation can go on along the link."""
    return link.relation is Relation.KIND_OF or link.relation is relation is Relation.PART_OF
