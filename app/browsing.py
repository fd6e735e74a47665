"""Pages of what a base holds, and pictures of it."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum

from neil.graph import Graph
from neil.graph.store.paging import Listing
from neil.graph.store.tables.concepts import IN_USE
from neil.graph.store.tables.credits import Credits
from neil.graph.store.tables.instances import STANDING
from neil.ontology import (
    Box,
    Concept,
    Fact,
    Instance,
    Iteration,
    Kind,
    Photo,
    Relation,
    Status,
    Verdict,
    name_key,
)
from neil.ontology.credits import Credit

PICTURE_SIZE = 1024
MAX_PICTURE_SIZE = 4096
ICON_CHOICES = 12
ICON_SIDE = 120
"""A box of this many pixels a side is as good an icon as any larger one."""


class Direction(StrEnum):
    """Which end of its facts a concept stands at."""

    OUTGOING = "outgoing"
    INCOMING = "incoming"
    BOTH = "both"


class FactOrder(StrEnum):
    SUREST = "surest"
    NEWEST = "newest"
    """By the iteration that first found them. Facts that no iteration has found come last."""


class Browsing:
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

    def icons(self, concept_ids: Iterable[int]) -> dict[int, Instance | None]:
        """By concept id, the best instance that is large enough, or else the largest of the best few."""

        def side(instance: Instance) -> float:
            return min(instance.box.width, instance.box.height, ICON_SIDE) if instance.box else ICON_SIDE

        pages = self.instances_by_concept().pages(concept_ids, ICON_CHOICES)
        return {id: max(page.items, key=side, default=None) for id, page in pages.items()}

    def retired(self, concept_ids: Iterable[int]) -> dict[int, bool]:
        """By concept id, whether it has been retired or merged into another."""
        retired = {concept.id for concept in self._graph.concepts.retired()}
        return {id: id in retired for id in concept_ids}

    def credits(self, photo_ids: Iterable[int]) -> dict[int, Credit | None]:
        """By photo id. Only a photo from the web has one."""
        wanted: dict[int, Credit | None] = dict.fromkeys(photo_ids)
        return wanted | Credits(self._db).by_photos(wanted)

    def picture(self, digest: str, box: Box | None = None, size: int = PICTURE_SIZE) -> bytes:
        """A photo, or a box of it, as an upright JPEG of at most `size` pixels a side, with no metadata."""
        from neil.graph.images.thumbnails import thumbnail  # Pillow is slow to import

        return thumbnail(self._graph, digest, box, size)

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
