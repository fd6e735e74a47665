"""People's boxes, and the photos that they complete."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real

from neil.graph.editing.box_edits import BoxEdits
from neil.graph.store.graph import Graph
from neil.ontology import (
    AmbiguousNameError,
    Box,
    Concept,
    Instance,
    InvalidInputError,
    Kind,
    NotFoundError,
    Photo,
    Provenance,
    Source,
    Verdict,
)
from neil.ontology.instances import SAME_THING, clipped, overlap
from neil.storage import Storage

PhotoRef = Photo | int | str
"""A photo, its id or its name."""
ConceptRef = Concept | str
"""A concept or its name. A name that an object shares with another kind means the object."""


class Boxes:
    """Each edit is one transaction. A box is x, y, width and height in pixels. `by` names the author."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def add(self, photo: PhotoRef, concept: ConceptRef, box: Sequence[float] | None, by: str = "") -> Instance:
        """Confirm a box. A scene takes None, and an attribute takes None or the box of an object."""
        graph = self._storage.graph
        with graph.db.transaction():
            photo = _photo(graph, photo)
            concept = _concept(graph, concept, *((Kind.SCENE, Kind.ATTRIBUTE) if box is None else (Kind.OBJECT,)))
            id = _edits(graph, by).add(photo.id, concept.id, _place(graph, photo, concept, box))
            return _instance(graph, id)

    def move(self, id: int, box: Sequence[float], by: str = "") -> Instance:
        """Give an object another box, with its attributes. The instance that is returned has a new id."""
        graph = self._storage.graph
        with graph.db.transaction():
            instance = _standing(graph, id)
            concept = graph.concepts.by_ids([instance.concept_id])[instance.concept_id]
            if concept.kind is not Kind.OBJECT:
                raise InvalidInputError(f'Only objects can be moved, and {id} is the {concept.kind} "{concept.name}".')
            moved = _edits(graph, by).move(instance, _checked(box, _photo(graph, instance.photo_id)))
            return _instance(graph, moved)

    def rename(self, id: int, concept: ConceptRef, by: str = "") -> Instance:
        """Give a box another concept of the same kind. The instance that is returned has a new id."""
        graph = self._storage.graph
        with graph.db.transaction():
            instance = _standing(graph, id)
            old = graph.concepts.by_ids([instance.concept_id])[instance.concept_id]
            new = _concept(graph, concept, old.kind)
            if new.kind is not old.kind:
                raise InvalidInputError(f'The {old.kind} "{old.name}" cannot become the {new.kind} "{new.name}".')
            return _instance(graph, _edits(graph, by).rename(instance, new.id))

    def remove(self, id: int, by: str = "") -> Instance | None:
        """Reject a box from the learner or an import, and return it. One that a person added is deleted: None."""
        graph = self._storage.graph
        with graph.db.transaction():
            instance = _instance(graph, id)
            if instance.verdict is not Verdict.REJECTED:
                _edits(graph, by).remove(instance)
            return graph.instances.by_ids([id]).get(id)

    def mark_complete(
        self, photo: PhotoRef, concepts: ConceptRef | Iterable[ConceptRef] | None = None, by: str = ""
    ) -> int:
        """Say that all of these concepts, by default the objects, are confirmed wherever the photo shows them.

        Returns how many of the learner's unjudged labels that removed.
        """
        graph = self._storage.graph
        with graph.db.transaction():
            provenance = Provenance(Source.PERSON, by)
            return graph.completeness.mark(_photo(graph, photo).id, _concept_ids(graph, concepts), provenance)

    def mark_partial(self, photo: PhotoRef, concepts: ConceptRef | Iterable[ConceptRef] | None = None) -> None:
        """Undo `mark_complete`. The learner labels the photo again at its next iteration."""
        graph = self._storage.graph
        with graph.db.transaction():
            graph.completeness.unmark(_photo(graph, photo).id, _concept_ids(graph, concepts))

    def complete_for(self, photo: PhotoRef) -> list[Concept]:
        """The concepts for which the photo is complete, the oldest first."""
        graph = self._storage.graph
        with graph.db.snapshot():
            id = _photo(graph, photo).id
            return list(graph.concepts.by_ids(graph.completeness.of_photos([id]).get(id, ())).values())


def _edits(graph: Graph, by: str) -> BoxEdits:
    return BoxEdits(graph, Provenance(Source.PERSON, by))


def _photo(graph: Graph, photo: PhotoRef) -> Photo:
    if isinstance(photo, Photo):
        found, name = list(filter(None, [graph.photos.by_digest(photo.digest)])), f'"{photo.name}"'
    elif isinstance(photo, str):
        found, name = graph.photos.named(photo), f'called "{photo}"'
    else:
        found, name = list(graph.photos.by_ids([photo]).values()), str(photo)
    if not found:
        raise NotFoundError(f"There is no photo {name}.")
    if len(found) > 1:
        ids = ", ".join(str(each.id) for each in found[:5])
        raise AmbiguousNameError(f"{len(found)} photos are {name}. Give an id instead, such as {ids}.")
    return found[0]


def _concept(graph: Graph, concept: ConceptRef, *preferred: Kind) -> Concept:
    """A name is looked up among the preferred kinds first."""
    if isinstance(concept, str):
        return graph.concepts.find(concept, *(preferred if graph.concepts.named(concept, *preferred) else ()))
    if graph.concepts.kind_in_use(concept.id) is not concept.kind:
        raise NotFoundError(f'The {concept.kind} "{concept.name}" is retired, or is not in this base.')
    return concept


def _concept_ids(graph: Graph, concepts: ConceptRef | Iterable[ConceptRef] | None) -> list[int]:
    if concepts is None:
        return [concept.id for concept in graph.concepts.all(Kind.OBJECT)]
    several = [concepts] if isinstance(concepts, Concept | str) else concepts
    return [_concept(graph, concept, Kind.OBJECT).id for concept in dict.fromkeys(several)]


def _instance(graph: Graph, id: int) -> Instance:
    if (instance := graph.instances.by_ids([id]).get(id)) is None:
        raise NotFoundError(f"There is no instance {id}.")
    return instance


def _standing(graph: Graph, id: int) -> Instance:
    if (instance := _instance(graph, id)).verdict is Verdict.REJECTED:
        raise InvalidInputError(f"Instance {id} is rejected. Withdraw that verdict, or add a new box.")
    return instance


def _place(graph: Graph, photo: Photo, concept: Concept, box: Sequence[float] | None) -> Box | None:
    """The box to store. An attribute takes that of the object which it fits best."""
    if box is None:
        if concept.kind is Kind.OBJECT:
            raise InvalidInputError(f'The object "{concept.name}" needs a box.')
        return None
    if concept.kind is Kind.SCENE:
        raise InvalidInputError(f'The scene "{concept.name}" is a whole photo, so it takes no box.')
    given = _checked(box, photo)
    if concept.kind is Kind.OBJECT:
        return given
    objects = {each.id for each in graph.concepts.all(Kind.OBJECT)}
    boxes = [instance.box for instance in graph.instances.in_photos([photo.id]) if instance.concept_id in objects]
    nearest = max(boxes, key=lambda other: overlap(other, given), default=None)
    if overlap(nearest, given) < SAME_THING:
        raise InvalidInputError(f'The attribute "{concept.name}" needs an object at {given}. Add the object first.')
    return nearest


def _checked(numbers: Sequence[float], photo: Photo) -> Box:
    try:
        values = [float(number) if isinstance(number, Real) else math.nan for number in numbers]
    except (TypeError, OverflowError):
        values = []
    if len(values) != 4 or not all(map(math.isfinite, values)):
        raise InvalidInputError("A box is four finite numbers: x, y, width and height.")
    box = Box(*values)
    if not box.has_area:
        raise InvalidInputError(f"A box needs a positive width and height, not {box.width:g} x {box.height:g}.")
    if min(box) >= 0 and max(box) <= 1:
        raise InvalidInputError(f"The box {box} lies between 0 and 1, but boxes are in pixels.")
    if (inside := clipped(box, photo)) is None:
        size = f"{photo.width} x {photo.height} pixels"
        raise InvalidInputError(f"The box {box} lies outside {photo.name}, which has {size}.")
    return inside
