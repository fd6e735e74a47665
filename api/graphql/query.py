"""Where reading starts."""

# mypy: allow-untyped-decorators

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

import strawberry
from starlette.datastructures import UploadFile
from strawberry.file_uploads import Upload

from neil.api.graphql.connections import Connection, connect
from neil.api.graphql.context import Info, as_number
from neil.api.graphql.learning import LearningJob
from neil.api.graphql.limits import PAGE_SIZE
from neil.api.graphql.nodes import Concept, Fact, Instance, Photo
from neil.api.graphql.replies import Answer, BaseStatus, Found, Label, LabelledPhoto, SearchHit, Statement
from neil.api.graphql.values import Iteration
from neil.browsing import FactOrder
from neil.ontology import InvalidInputError, Kind, NeilError, NotFoundError, Relation, Status, Verdict

T = TypeVar("T")


@strawberry.type
class Query:
    # Questions

    @strawberry.field(description="The objects found in a scene: stored facts and then inferred, the surest first.")
    def found_in(self, info: Info, scene: str, inferred: bool = False) -> list[Found]:
        kb = info.context.kb
        place = kb.browse.concept(scene, Kind.SCENE)
        statements = kb.reasoning.statements(Relation.FOUND_IN, object=place, inferred=inferred)
        if not statements:
            with suppress(NeilError):  # a name may read as something else within a question
                if reason := kb.ask(f"what is found in {place.name}").reason:
                    info.context.notes.append(reason)
        return [Found(record=statement) for statement in statements]

    @strawberry.field(description="One relation, from either end. A name that is left out fits any concept.")
    def statements(
        self,
        info: Info,
        relation: Relation,
        subject: str | None = None,
        object: str | None = None,
        inferred: bool = False,
    ) -> list[Statement]:
        find = info.context.kb.browse.concept
        statements = info.context.kb.reasoning.statements(
            relation,
            subject=None if subject is None else find(subject, *relation.subject_kinds),
            object=None if object is None else find(object, relation.object_kind),
            inferred=inferred,
        )
        return [Statement(record=statement) for statement in statements]

    @strawberry.field(description='Answers a simple question, such as "what is found in Raceway".')
    def ask(self, info: Info, question: str, inferred: bool = True) -> Answer:
        answer = info.context.kb.ask(question, inferred=inferred)
        return Answer(statements=[Statement(record=statement) for statement in answer.statements], reason=answer.reason)

    @strawberry.field(description="The fewest facts that connect two concepts. Empty if none do.")
    def path(
        self, info: Info, start: str, end: str, start_kind: Kind | None = None, end_kind: Kind | None = None
    ) -> list[Fact]:
        ends = (_named(info, start, start_kind).record, _named(info, end, end_kind).record)
        return list(map(Fact.of, info.context.kb.reasoning.path(*ends)))

    # One thing

    @strawberry.field(description="By name or synonym, in any letter case, or else by id.")
    def concept(
        self, info: Info, name: str | None = None, kind: Kind | None = None, id: strawberry.ID | None = None
    ) -> Concept:
        if name is not None and id is None:
            return _named(info, name, kind)
        if id is not None and name is None:
            return Concept.of(_one("concept", info.context.kb.browse.concepts_by_id, id))
        raise InvalidInputError("Give a concept's `name` or its `id`, not both.")

    @strawberry.field
    def photo(self, info: Info, id: strawberry.ID) -> Photo:
        return Photo.of(_one("photo", info.context.kb.browse.photos_by_id, id))

    @strawberry.field
    def instance(self, info: Info, id: strawberry.ID) -> Instance:
        return Instance.of(_one("instance", info.context.kb.browse.instances_by_id, id))

    @strawberry.field
    def fact(self, info: Info, id: strawberry.ID) -> Fact:
        return Fact.of(_one("fact", info.context.kb.browse.facts_by_id, id))

    # Pages

    @strawberry.field(description="The oldest first. `containing` is a piece of a name or synonym.")
    async def concepts(
        self,
        info: Info,
        kind: Kind | None = None,
        containing: str = "",
        first: int = PAGE_SIZE,
        after: str | None = None,
    ) -> Connection[Concept]:
        return await connect(info, info.context.kb.browse.concepts(kind, containing), Concept.of, first, after)

    @strawberry.field(description="The oldest first.")
    async def photos(self, info: Info, first: int = PAGE_SIZE, after: str | None = None) -> Connection[Photo]:
        return await connect(info, info.context.kb.browse.photos(), Photo.of, first, after)

    @strawberry.field(description="The oldest first. Rejected ones are listed only when that verdict is asked for.")
    async def instances(
        self, info: Info, verdict: Verdict | None = None, first: int = PAGE_SIZE, after: str | None = None
    ) -> Connection[Instance]:
        return await connect(info, info.context.kb.browse.instances(verdict), Instance.of, first, after)

    @strawberry.field(description="A status of null gives retracted and vetoed facts too.")
    async def facts(
        self,
        info: Info,
        relation: Relation | None = None,
        status: Status | None = Status.BELIEVED,
        order: FactOrder = FactOrder.SUREST,
        first: int = PAGE_SIZE,
        after: str | None = None,
    ) -> Connection[Fact]:
        return await connect(info, info.context.kb.browse.facts(relation, status, order), Fact.of, first, after)

    @strawberry.field(description="The latest first.")
    async def iterations(self, info: Info, first: int = PAGE_SIZE, after: str | None = None) -> Connection[Iteration]:
        return await connect(info, info.context.kb.browse.iterations(), Iteration.of, first, after)

    # The learner

    @strawberry.field(description="The stored photos that fit a description best.")
    def search(self, info: Info, text: str, first: int = PAGE_SIZE) -> list[SearchHit]:
        hits = info.context.kb.search(text, first)
        return [SearchHit(photo=Photo.of(photo), similarity=similarity) for photo, similarity in hits]

    @strawberry.field(description="Labels an uploaded photo and keeps nothing. `all` gives unsure labels too.")
    def label_photo(self, info: Info, photo: Upload, all: bool = False, context: bool = True) -> LabelledPhoto:
        upload: object = photo
        if not isinstance(upload, UploadFile):
            raise InvalidInputError("`photo` must be a file, sent in a GraphQL multipart request.")
        upload.file.seek(0)  # another field may have read it
        labelled = info.context.kb.label_bytes(upload.file.read(), upload.filename or "", all=all, context=context)
        labels = [Label(seen=label) for label in labelled.labels]
        return LabelledPhoto(name=labelled.name, width=labelled.width, height=labelled.height, labels=labels)

    @strawberry.field
    def status(self, info: Info) -> BaseStatus:
        return BaseStatus.of(info.context.kb.status())

    @strawberry.field(description="With no id, the latest.")
    def learning_job(self, info: Info, id: strawberry.ID | None = None) -> LearningJob:
        return LearningJob.of(info.context.jobs.get(id), info)

    @strawberry.field(description="The jobs that this server has started, the latest first.")
    def learning_jobs(self, info: Info) -> list[LearningJob]:
        return [LearningJob.of(job, info) for job in info.context.jobs.all()]


def _named(info: Info, name: str, kind: Kind | None) -> Concept:
    return Concept.of(info.context.kb.browse.concept(name, *([kind] if kind else [])))


def _one(what: str, by_ids: Callable[[Iterable[int]], Mapping[int, T]], id: strawberry.ID) -> T:
    for found in by_ids([as_number(id)]).values():
        return found
    raise NotFoundError(f"There is no {what} {id}.")
