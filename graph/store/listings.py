"""The paged lists of concepts, photos, iterations, instances and facts."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum

from neil.graph.store.graph import Graph
from neil.graph.store.paging import Listing
from neil.graph.store.tables.concepts import IN_USE
from neil.graph.store.tables.instances import STANDING
from neil.ontology import Concept, Fact, Instance, Iteration, Kind, Photo, Relation, Status, Verdict, name_key


class Direction(StrEnum):
    """Which end of its facts a concept stands at."""

    OUTGOING = "outgoing"
    INCOMING = "incoming"
    BOTH = "both"


class FactOrder(StrEnum):
    SUREST = "surest"
    NEWEST = "newest"
    """By the iteration that first found them. Facts that no iteration has found come last."""


class Listings:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._db = graph.db

    def concepts(self, kind: Kind | None = None, containing: str = "") -> Listing[Concept]:
        """The oldest first. `containing` is a piece of a name or synonym."""
        where = f"""{IN_USE} AND kind = coalesce(?, kind) AND (
            instr(concepts.key, ?) OR concepts.id IN (SELECT concept_id FROM synonyms WHERE instr(synonyms.key, ?))
        )"""
        piece = name_key(containing)
        return Listing(self._db, "concepts", self._graph.concepts.by_ids, where, (kind, piece, piece))

    def photos(self) -> Listing[Photo]:
        """The oldest first."""
        return Listing(self._db, "photos", self._graph.photos.by_ids)

    def iterations(self) -> Listing[Iteration]:
        """The latest first."""
        return Listing(self._db, "iterations", self._iterations, rank="number")

    def instances(self, verdict: Verdict | None = None) -> Listing[Instance]:
        """The oldest first. Here and below, rejected instances are listed only when that verdict is asked for."""
        return self._instances("true", (), verdict, rank=None)

    def instances_by_concept(self, verdict: Verdict | None = None, subcategory: int | None = None) -> Listing[Instance]:
        """A list for each concept, the best first."""
        if subcategory is None:
            return self._instances("concept_id = owner.value", (), verdict, rank="score")
        return self._instances("concept_id = owner.value AND subcategory = ?", (subcategory,), verdict, rank="score")

    def instances_by_photo(self, verdict: Verdict | None = None) -> Listing[Instance]:
        """A list for each photo, the best first."""
        return self._instances("photo_id = owner.value", (), verdict, rank="score")

    def facts(
        self,
        relation: Relation | None = None,
        status: Status | None = Status.BELIEVED,
        order: FactOrder = FactOrder.SUREST,
    ) -> Listing[Fact]:
        """A status of None gives retracted and vetoed facts too."""
        listing = self._facts("true", relation, status)
        return replace(listing, rank="coalesce(iteration, -1)") if order is FactOrder.NEWEST else listing

    def facts_by_photo(self) -> Listing[Fact]:
        """For each photo, the believed facts that cite it as evidence, the surest first."""
        return self._facts("id IN (SELECT fact_id FROM evidence WHERE photo_id = owner.value)", None, Status.BELIEVED)

    def facts_by_concept(
        self,
        direction: Direction = Direction.BOTH,
        relation: Relation | None = None,
        status: Status | None = Status.BELIEVED,
    ) -> Listing[Fact]:
        """A list for each concept, the surest first. A symmetric fact counts in either direction."""
        symmetric = ", ".join(f"'{relation}'" for relation in Relation if relation.symmetric)
        ends = {
            Direction.OUTGOING: f"subject_id = owner.value OR (object_id = owner.value AND relation IN ({symmetric}))",
            Direction.INCOMING: f"object_id = owner.value OR (subject_id = owner.value AND relation IN ({symmetric}))",
            Direction.BOTH: "subject_id = owner.value OR object_id = owner.value",
        }
        return self._facts(ends[direction], relation, status)

    def _instances(
        self, where: str, parameters: tuple[object, ...], verdict: Verdict | None, rank: str | None
    ) -> Listing[Instance]:
        judged, verdicts = ("verdict = ?", (verdict,)) if verdict else (STANDING, ())
        fetch = self._graph.instances.by_ids
        return Listing(self._db, "instances", fetch, f"{where} AND {judged}", (*parameters, *verdicts), rank)

    def _facts(self, where: str, relation: Relation | None, status: Status | None) -> Listing[Fact]:
        where = f"({where}) AND relation = coalesce(?, relation) AND status = coalesce(?, status)"
        return Listing(self._db, "facts", self._graph.facts.by_ids, where, (relation, status), rank="confidence")

    def _iterations(self, numbers: Iterable[int]) -> dict[int, Iteration]:
        wanted = set(numbers)
        return {iteration.number: iteration for iteration in self._graph.iterations.all() if iteration.number in wanted}
