"""The queues of doubts and of photos to box."""

# mypy: allow-untyped-decorators

import strawberry

from neil.api.graphql.context import Info
from neil.api.graphql.limits import PAGE_SIZE
from neil.api.graphql.nodes import Concept, Crop, Instance, Photo
from neil.api.graphql.values import Box
from neil.ontology import Kind, Verdict, doubts


@strawberry.type(description="A concept that a photo may show. It need not be probable enough to be an instance.")
class Doubt:
    record: strawberry.Private[doubts.Doubt]

    @strawberry.field(description="For `judgeDoubt`. It outlasts the queue.")
    def id(self) -> strawberry.ID:
        return strawberry.ID(self.record.id)

    @strawberry.field
    async def concept(self, info: Info) -> Concept:
        return await Concept.load(info, self.record.concept_id)

    @strawberry.field
    async def photo(self, info: Info) -> Photo:
        return await Photo.load(info, self.record.photo_id)

    @strawberry.field(description="Null for the whole photo.")
    def box(self) -> Box | None:
        return Box.of(self.record.box)

    @strawberry.field
    def crop(self) -> Crop:
        return Crop(photo_id=self.record.photo_id, region=self.record.box)

    @strawberry.field(description="How probable the learner finds it.")
    def score(self) -> float:
        return self.record.score


@strawberry.type
class PhotoToBox:
    photo: Photo
    worth: float = strawberry.field(description="How much boxing it would teach. It only ranks the photos.")


@strawberry.type
class ReviewQuery:
    @strawberry.field(description="What nobody has judged, the most informative first: of a concept, a kind or all.")
    def doubts(
        self, info: Info, concept: str | None = None, kind: Kind | None = None, first: int = PAGE_SIZE
    ) -> list[Doubt]:
        return [Doubt(record=doubt) for doubt in info.context.kb.review.doubts(concept, kind, first)]

    @strawberry.field(description="The photos most worth boxing next. None is complete for any concept.")
    def photos_to_box(self, info: Info, first: int = PAGE_SIZE) -> list[PhotoToBox]:
        return [PhotoToBox(photo=Photo.of(photo), worth=worth) for photo, worth in info.context.kb.review.photos(first)]


@strawberry.type
class ReviewMutation:
    @strawberry.mutation(description="Confirms or rejects a doubt. `withdrawInstanceVerdict` on the reply undoes it.")
    def judge_doubt(self, info: Info, id: strawberry.ID, verdict: Verdict, by: str = "") -> Instance:
        return Instance.of(info.context.kb.review.judge(id, verdict, by))
