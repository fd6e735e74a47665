"""The types that lead to each other: concepts, photos, instances and facts."""

# mypy: allow-untyped-decorators

from __future__ import annotations

from typing import Self

import strawberry

from neil import ontology
from neil.api.graphql.connections import Connection, connect
from neil.api.graphql.context import Info
from neil.api.graphql.limits import PAGE_SIZE
from neil.api.graphql.priors import Prior, priors_of
from neil.api.graphql.values import Box, Credit, FactEvent, Provenance, Quality, Spread
from neil.api.links import picture_link
from neil.browsing import PICTURE_SIZE, Direction
from neil.ontology import Kind, Relation, Status, Verdict


@strawberry.type(description="An object, scene or attribute that the base looks for.")
class Concept:
    id: strawberry.ID
    kind: Kind
    name: str
    synonyms: list[str]
    provenance: Provenance
    record: strawberry.Private[ontology.Concept]

    @strawberry.field(description="Its name in RDF.")
    def iri(self, info: Info) -> str:
        return info.context.iris.concept(self.record)

    @strawberry.field(description="Whether it has been retired, or merged into another concept.")
    async def retired(self, info: Info) -> bool:
        return await info.context.load(info.context.kb.browse.retired, self.record.id)

    @strawberry.field(description="The surest first. OUTGOING facts have this concept as their subject.")
    async def facts(
        self,
        info: Info,
        direction: Direction = Direction.BOTH,
        relation: Relation | None = None,
        status: Status | None = Status.BELIEVED,
        min_confidence: float = 0,
        max_confidence: float = 1,
        first: int = PAGE_SIZE,
        after: str | None = None,
    ) -> Connection[Fact]:
        listing = info.context.kb.browse.facts_by_concept(direction, relation, status)
        return await connect(
            info, listing.between(min_confidence, max_confidence), Fact.of, first, after, self.record.id
        )

    @strawberry.field(description="The best first. Rejected ones are listed only when that verdict is asked for.")
    async def instances(
        self,
        info: Info,
        verdict: Verdict | None = None,
        min_score: float = 0,
        max_score: float = 1,
        first: int = PAGE_SIZE,
        after: str | None = None,
    ) -> Connection[Instance]:
        listing = info.context.kb.browse.instances_by_concept(verdict).between(min_score, max_score)
        return await connect(info, listing, Instance.of, first, after, self.record.id)

    @strawberry.field
    async def subcategories(self, info: Info) -> list[Subcategory]:
        records = await info.context.of_concept(info.context.kb.browse.subcategories, self.record.id)
        return [Subcategory(number=record.number, size=record.size, record=record) for record in records]

    @strawberry.field(description="A sure instance that is large enough to make out. Null if it has none.")
    async def icon(self, info: Info) -> Crop | None:
        instance = await info.context.load(info.context.kb.browse.icons, self.record.id)
        return Crop(photo_id=instance.photo_id, region=instance.box) if instance else None

    @strawberry.field
    async def priors(self, info: Info) -> list[Prior]:
        return await priors_of(info, self.record.id)

    @strawberry.field(description="Null unless it has been taught.")
    async def quality(self, info: Info) -> Quality | None:
        return Quality.of(await info.context.load(info.context.kb.browse.quality, self.record.id))

    @classmethod
    def of(cls, concept: ontology.Concept) -> Self:
        return cls(
            id=strawberry.ID(str(concept.id)),
            kind=concept.kind,
            name=concept.name,
            synonyms=list(concept.synonyms),
            provenance=Provenance.of(concept.provenance),
            record=concept,
        )

    @classmethod
    async def load(cls, info: Info, id: int) -> Self:
        return cls.of(await info.context.load(info.context.kb.browse.concepts_by_id, id))


@strawberry.type(description="One look of a concept.")
class Subcategory:
    number: int
    size: int
    record: strawberry.Private[ontology.Subcategory]

    @strawberry.field(description="Its most typical example.")
    def icon(self) -> Crop:
        return Crop(photo_id=self.record.icon_photo_id, region=self.record.icon_box)

    @strawberry.field(description="The best first.")
    async def instances(
        self, info: Info, min_score: float = 0, max_score: float = 1, first: int = PAGE_SIZE, after: str | None = None
    ) -> Connection[Instance]:
        listing = info.context.kb.browse.instances_by_concept(subcategory=self.number).between(min_score, max_score)
        return await connect(info, listing, Instance.of, first, after, self.record.concept_id)


@strawberry.type(description="One picture, however many files hold it.")
class Photo:
    id: strawberry.ID
    name: str = strawberry.field(description="The file's path below the folder that it was found in.")
    digest: str = strawberry.field(description="SHA-256 of the file.")
    width: int
    height: int
    record: strawberry.Private[ontology.Photo]

    @strawberry.field(description="Its name in RDF.")
    def iri(self, info: Info) -> str:
        return info.context.iris.photo(self.record)

    @strawberry.field(description="Where the server has it as an upright JPEG of at most `size` pixels a side.")
    def url(self, size: int = PICTURE_SIZE) -> str:
        return picture_link(self.record, None, size)

    @strawberry.field(description="The best first. Rejected ones are listed only when that verdict is asked for.")
    async def instances(
        self, info: Info, verdict: Verdict | None = None, first: int = PAGE_SIZE, after: str | None = None
    ) -> Connection[Instance]:
        listing = info.context.kb.browse.instances_by_photo(verdict)
        return await connect(info, listing, Instance.of, first, after, self.record.id)

    @strawberry.field(description="The concepts that it shows only where they are confirmed.")
    async def complete_for(self, info: Info) -> list[Concept]:
        return list(map(Concept.of, await info.context.load(info.context.kb.browse.complete_for, self.record.id)))

    @strawberry.field(description="Null unless the photo came from the web.")
    async def credit(self, info: Info) -> Credit | None:
        return Credit.of(await info.context.load(info.context.kb.browse.credits, self.record.id))

    @strawberry.field(description="The believed facts that cite it as evidence, the surest first.")
    async def facts(self, info: Info, first: int = PAGE_SIZE, after: str | None = None) -> Connection[Fact]:
        return await connect(info, info.context.kb.browse.facts_by_photo(), Fact.of, first, after, self.record.id)

    @classmethod
    def of(cls, photo: ontology.Photo) -> Self:
        id = strawberry.ID(str(photo.id))
        return cls(id=id, name=photo.name, digest=photo.digest, width=photo.width, height=photo.height, record=photo)

    @classmethod
    async def load(cls, info: Info, id: int) -> Self:
        return cls.of(await info.context.load(info.context.kb.browse.photos_by_id, id))


@strawberry.type(description="A box of a photo, or the whole photo.")
class Crop:
    photo_id: strawberry.Private[int]
    region: strawberry.Private[ontology.Box | None]

    @strawberry.field
    async def photo(self, info: Info) -> Photo:
        return await Photo.load(info, self.photo_id)

    @strawberry.field(description="Null for the whole photo.")
    def box(self) -> Box | None:
        return Box.of(self.region)

    @strawberry.field(description="Where the server has it as an upright JPEG of at most `size` pixels a side.")
    async def url(self, info: Info, size: int = PICTURE_SIZE) -> str:
        return picture_link((await Photo.load(info, self.photo_id)).record, self.region, size)


@strawberry.type(description="One summand of a score, in log-odds.")
class ScoreTerm:
    name: str = strawberry.field(description="Such as appearance, competition, object, attribute or scene.")
    value: float
    concept_id: strawberry.Private[int | None]

    @strawberry.field(description="For a term that comes from a fact, the concept at the fact's other end.")
    async def concept(self, info: Info) -> Concept | None:
        return None if self.concept_id is None else await Concept.load(info, self.concept_id)


@strawberry.interface(description="A concept seen in a photo. An attribute of an object has that object's box.")
class Sighting:
    seen: strawberry.Private[ontology.Label | ontology.Instance]

    @strawberry.field
    async def concept(self, info: Info) -> Concept:
        return await Concept.load(info, self.seen.concept_id)

    @strawberry.field(description="Null for the whole photo.")
    def box(self) -> Box | None:
        return Box.of(self.seen.box)

    @strawberry.field(description="A probability: the logistic function of the sum of `terms`.")
    def score(self) -> float:
        return self.seen.score

    @strawberry.field(description="The score's breakdown. Empty for a box that a person supplied.")
    def terms(self) -> list[ScoreTerm]:
        return [ScoreTerm(**term._asdict()) for term in self.seen.terms]

    @strawberry.field(description="The number of the concept's subcategory that it belongs to.")
    def subcategory(self) -> int | None:
        return self.seen.subcategory


@strawberry.type(description="A stored label. Its id lasts for as long as the same concept is seen in the same box.")
class Instance(Sighting):
    id: strawberry.ID
    crop: Crop
    trains: bool = strawberry.field(description="Whether detectors are trained on it.")
    iteration: int | None = strawberry.field(description="The iteration that first found it, if any did.")
    verdict: Verdict | None
    verdict_provenance: Provenance | None

    @strawberry.field
    async def photo(self, info: Info) -> Photo:
        return await Photo.load(info, self.crop.photo_id)

    @strawberry.field(description="Its name in RDF.")
    async def iri(self, info: Info) -> str:
        photo, concept = await Photo.load(info, self.crop.photo_id), await Concept.load(info, self.seen.concept_id)
        return info.context.iris.instance(photo.record, concept.record, self.seen.box)

    @classmethod
    def of(cls, instance: ontology.Instance) -> Self:
        return cls(
            id=strawberry.ID(str(instance.id)),
            crop=Crop(photo_id=instance.photo_id, region=instance.box),
            trains=instance.trains,
            iteration=instance.iteration,
            verdict=instance.verdict,
            verdict_provenance=Provenance.of(instance.verdict_provenance) if instance.verdict_provenance else None,
            seen=instance,
        )


@strawberry.type(description="A photo that shows a fact.")
class Evidence:
    subject: Crop
    object: Crop
    score: float

    @strawberry.field
    async def photo(self, info: Info) -> Photo:
        return await Photo.load(info, self.subject.photo_id)

    @classmethod
    def of(cls, evidence: ontology.Evidence) -> Self:
        return cls(
            subject=Crop(photo_id=evidence.photo_id, region=evidence.subject_box),
            object=Crop(photo_id=evidence.photo_id, region=evidence.object_box),
            score=evidence.score,
        )


@strawberry.type(description="A stored relation between two concepts.")
class Fact:
    id: strawberry.ID
    subject: Concept
    relation: Relation
    object: Concept
    sentence: str
    family: str = strawberry.field(description="object-object, object-attribute, scene-object or scene-attribute.")
    confidence: float = strawberry.field(description="From 0 to 1. Exactly 1 once a person has confirmed the fact.")
    support: int = strawberry.field(description="How many photos show it.")
    status: Status
    iteration: int | None = strawberry.field(description="The iteration that first found it, if any did.")
    geometry: list[Spread] | None = strawberry.field(description="Only for a fact between two boxes.")
    provenance: Provenance
    verdict: Verdict | None
    verdict_provenance: Provenance | None
    record: strawberry.Private[ontology.Fact]

    @strawberry.field(description="Its name in RDF.")
    def iri(self, info: Info) -> str:
        return info.context.iris.fact(self.record.subject, self.relation, self.record.object)

    @strawberry.field(description="The clearest first.")
    async def evidence(self, info: Info, first: int = PAGE_SIZE) -> list[Evidence]:
        evidence = await info.context.load(info.context.kb.browse.evidence, self.record.id)
        return list(map(Evidence.of, evidence[:first]))

    @strawberry.field(description="The oldest first.")
    async def history(self, info: Info) -> list[FactEvent]:
        return list(map(FactEvent.of, await info.context.load(info.context.kb.browse.history, self.record.id)))

    @classmethod
    def of(cls, fact: ontology.Fact) -> Self:
        return cls(
            id=strawberry.ID(str(fact.id)),
            subject=Concept.of(fact.subject),
            relation=fact.relation,
            object=Concept.of(fact.object),
            sentence=fact.sentence,
            family=fact.family,
            confidence=fact.confidence,
            support=fact.support,
            status=fact.status,
            iteration=fact.iteration,
            geometry=Spread.all_of(fact.geometry) if fact.geometry else None,
            provenance=Provenance.of(fact.provenance),
            verdict=fact.verdict,
            verdict_provenance=Provenance.of(fact.verdict_provenance) if fact.verdict_provenance else None,
            record=fact,
        )
