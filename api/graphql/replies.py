"""The types that answer a question, a search or an upload. Nothing in the base has their shape."""

# mypy: allow-untyped-decorators

from typing import Self

import strawberry

from neil import questions
from neil.api.graphql.nodes import Concept, Fact, Photo, Sighting
from neil.api.graphql.values import Iteration
from neil.ontology import Relation
from neil.reports import Overview


@strawberry.type(description="A stored fact, or one that follows from several.")
class Statement:
    record: strawberry.Private[questions.Statement]

    @strawberry.field
    def subject(self) -> Concept:
        return Concept.of(self.record.subject)

    @strawberry.field
    def relation(self) -> Relation:
        return self.record.relation

    @strawberry.field
    def object(self) -> Concept:
        return Concept.of(self.record.object)

    @strawberry.field
    def sentence(self) -> str:
        return self.record.sentence

    @strawberry.field(description="For an inferred statement, the product of its chain's confidences.")
    def confidence(self) -> float:
        return self.record.confidence

    @strawberry.field(description="How many photos show it, or show the least supported fact of its chain.")
    def support(self) -> int:
        return self.record.support

    @strawberry.field(description="Whether it is inherited or transitive, and not stored.")
    def inferred(self) -> bool:
        return self.record.inferred

    @strawberry.field(description="The stored fact, with its evidence. Null if the statement is inferred.")
    def fact(self) -> Fact | None:
        return None if self.record.inferred else Fact.of(self.record.chain[0])

    @strawberry.field(description="The stored facts behind it, from the subject to the object.")
    def chain(self) -> list[Fact]:
        return list(map(Fact.of, self.record.chain))


@strawberry.type(description="The statement that an object is found in a scene.")
class Found(Statement):
    @strawberry.field(description="What is found there.")
    def concept(self) -> Concept:
        return Concept.of(self.record.subject)


@strawberry.type
class Answer:
    statements: list[Statement]
    reason: str | None = strawberry.field(description="Why there are no statements, if there are none.")


@strawberry.type
class SearchHit:
    photo: Photo
    similarity: float = strawberry.field(description="The cosine between the photo and the text.")


@strawberry.type(description="A label of an uploaded photo. It is not stored.")
class Label(Sighting):
    pass


@strawberry.type
class LabelledPhoto:
    name: str
    width: int
    height: int
    labels: list[Label] = strawberry.field(description="The best first.")


@strawberry.type
class Count:
    name: str
    count: int


@strawberry.type(description="A file that could not be read as a photo.")
class SkippedFile:
    name: str = strawberry.field(description="Without its folder. `neil status` gives the whole path.")
    reason: str


@strawberry.type
class BaseStatus:
    photos: int
    instances: int
    concepts: list[Count] = strawberry.field(description="By kind.")
    facts: list[Count] = strawberry.field(description="Believed facts by family.")
    last_iteration: Iteration | None
    skipped: list[SkippedFile]

    @classmethod
    def of(cls, overview: Overview) -> Self:
        return cls(
            photos=overview.photos,
            instances=overview.instances,
            concepts=[Count(name=kind, count=count) for kind, count in overview.concepts.items()],
            facts=[Count(name=family, count=count) for family, count in overview.facts.items()],
            last_iteration=Iteration.of(overview.iterations[-1]) if overview.iterations else None,
            skipped=[
                SkippedFile(name=file.path.name, reason=file.reason.replace(str(file.path), file.path.name))
                for file in overview.skipped
            ],
        )
