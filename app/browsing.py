"""Read-only access to a base for the interfaces: paged lists, look-ups and pictures."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from neil.graph.store.listings import Direction, FactOrder, Listings
from neil.graph.store.paging import NO_OWNER, Listing, Page
from neil.graph.store.tables.credits import Credits
from neil.ontology import Box, Concept, Evidence, Fact, FactEvent, Instance, Kind, Photo, Prior, Quality, Subcategory
from neil.ontology.credits import Credit
from neil.ontology.iris import Iris

__all__ = ["NO_OWNER", "PICTURE_SIZE", "Browsing", "Direction", "FactOrder", "Listing", "Page"]

PICTURE_SIZE = 1024
ICON_CHOICES = 12
ICON_SIDE = 120
"""A box of this many pixels a side is as good an icon as any larger one."""


class Browsing(Listings):
    """Look-ups take many ids at once, so that a caller can batch its reads."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Every read of the base inside sees one state of it."""
        return self._db.snapshot()

    def revision(self) -> int:
        """Grows with each committed change."""
        return self._db.revision

    def iris(self) -> Iris:
        return self._graph.iris

    def concept(self, name: str, *kinds: Kind) -> Concept:
        """The one concept with this name or synonym. An unknown or ambiguous name is refused."""
        return self._graph.concepts.find(name, *kinds)

    def concepts_named(self, name: str) -> list[Concept]:
        """The concepts of every kind with this name or synonym. An unknown name is refused with the nearest ones."""
        return self._graph.concepts.named(name) or [self.concept(name)]

    def all_facts(self) -> list[Fact]:
        """The surest first, retracted and vetoed ones included."""
        return self._graph.facts.all(None)

    def concepts_by_id(self, ids: Iterable[int]) -> dict[int, Concept]:
        return self._graph.concepts.by_ids(ids)

    def photos_by_id(self, ids: Iterable[int]) -> dict[int, Photo]:
        return self._graph.photos.by_ids(ids)

    def instances_by_id(self, ids: Iterable[int]) -> dict[int, Instance]:
        return self._graph.instances.by_ids(ids)

    def facts_by_id(self, ids: Iterable[int]) -> dict[int, Fact]:
        return self._graph.facts.by_ids(ids)

    def evidence(self, fact_ids: Iterable[int]) -> dict[int, list[Evidence]]:
        """By fact id, the clearest first."""
        return self._graph.facts.evidence(fact_ids)

    def history(self, fact_ids: Iterable[int]) -> dict[int, list[FactEvent]]:
        """By fact id, the oldest first."""
        return self._graph.facts.history(fact_ids)

    def priors(self, concept_ids: Iterable[int]) -> list[Prior]:
        return self._graph.concepts.priors(concept_ids)

    def subcategories(self, concept_ids: Iterable[int]) -> list[Subcategory]:
        return self._graph.concepts.subcategories(concept_ids)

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

    def quality(self, concept_ids: Iterable[int]) -> dict[int, Quality | None]:
        """By concept id. Only a taught concept has one."""
        wanted: dict[int, Quality | None] = dict.fromkeys(concept_ids)
        return wanted | self._graph.quality.of(wanted)

    def complete_for(self, photo_ids: Iterable[int]) -> dict[int, list[Concept]]:
        """By photo id, the concepts for which it is complete, the oldest first."""
        wanted = list(photo_ids)
        complete = self._graph.completeness.of_photos(wanted)
        concepts = self._graph.concepts.by_ids(set[int]().union(*complete.values()))
        return {id: [concepts[concept_id] for concept_id in sorted(complete.get(id, ()))] for id in wanted}

    def picture(self, digest: str, box: Box | None = None, size: int = PICTURE_SIZE) -> bytes:
        """A photo, or a box of it, as an upright JPEG of at most `size` pixels a side, with no metadata."""
        from neil.graph.images.thumbnails import thumbnail  # Pillow is slow to import

        return thumbnail(self._graph, digest, box, size)
