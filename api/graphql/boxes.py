"""Editing boxes, and marking photos complete."""

# mypy: allow-untyped-decorators

import strawberry

from neil import ontology
from neil.api.graphql.context import Info, as_number
from neil.api.graphql.nodes import Instance, Photo
from neil.ontology import Kind


@strawberry.input(description="Left, top, width and height in pixels of the upright photo. It is cut to the edges.")
class BoxInput:
    x: float
    y: float
    width: float
    height: float

    def numbers(self) -> ontology.Box:
        return ontology.Box(self.x, self.y, self.width, self.height)


@strawberry.type
class BoxMutation:
    @strawberry.mutation(
        description="Confirms a box, in place of the learner's label of the same thing. "
        "A scene takes no box, and an attribute takes none or that of an object."
    )
    def add_box(
        self,
        info: Info,
        photo: strawberry.ID,
        concept: str,
        box: BoxInput | None = None,
        kind: Kind | None = None,
        by: str = "",
    ) -> Instance:
        numbers = box.numbers() if box else None
        return Instance.of(info.context.kb.boxes.add(as_number(photo), _concept(info, concept, kind), numbers, by))

    @strawberry.mutation(description="Gives an object another box, and confirms it. The reply has a new id.")
    def move_box(self, info: Info, id: strawberry.ID, box: BoxInput, by: str = "") -> Instance:
        return Instance.of(info.context.kb.boxes.move(as_number(id), box.numbers(), by))

    @strawberry.mutation(description="Gives a box another concept, and confirms it. The reply has a new id.")
    def rename_box(self, info: Info, id: strawberry.ID, concept: str, by: str = "") -> Instance:
        return Instance.of(info.context.kb.boxes.rename(as_number(id), concept, by))

    @strawberry.mutation(description="Rejects a learnt or imported box. One that a person added is deleted: null.")
    def remove_box(self, info: Info, id: strawberry.ID, by: str = "") -> Instance | None:
        rejected = info.context.kb.boxes.remove(as_number(id), by)
        return Instance.of(rejected) if rejected else None

    @strawberry.mutation(
        description="Says that whatever is not confirmed in a photo is none of these concepts, by default the "
        "objects. The learner's unjudged labels of them go."
    )
    def mark_complete(
        self,
        info: Info,
        photo: strawberry.ID,
        concepts: list[str] | None = None,
        kind: Kind | None = None,
        by: str = "",
    ) -> Photo:
        info.context.kb.boxes.mark_complete(as_number(photo), _concepts(info, concepts, kind), by)
        return _photo(info, photo)

    @strawberry.mutation(description="Undoes `markComplete`. The photo is labelled again at the next iteration.")
    def mark_partial(
        self, info: Info, photo: strawberry.ID, concepts: list[str] | None = None, kind: Kind | None = None
    ) -> Photo:
        info.context.kb.boxes.mark_partial(as_number(photo), _concepts(info, concepts, kind))
        return _photo(info, photo)


def _concept(info: Info, name: str, kind: Kind | None) -> ontology.Concept | str:
    return info.context.kb.browse.concept(name, kind) if kind else name


def _concepts(info: Info, names: list[str] | None, kind: Kind | None) -> list[ontology.Concept | str]:
    if names is None:
        return list(info.context.kb.concepts(kind or Kind.OBJECT))
    return [_concept(info, name, kind) for name in dict.fromkeys(names)]


def _photo(info: Info, id: strawberry.ID) -> Photo:
    return Photo.of(info.context.kb.browse.photos_by_id([as_number(id)])[as_number(id)])
