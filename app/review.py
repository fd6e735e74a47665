"""The doubts on which a verdict would teach most, and the photos most worth boxing."""

from neil.graph.store.tables.doubts import Doubts
from neil.ontology import Concept, Instance, InvalidInputError, Kind, NotFoundError, Photo, Provenance, Source, Verdict
from neil.ontology.doubts import Doubt, parse_doubt_id
from neil.storage import Storage


class Review:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def doubts(
        self, concept: str | Concept | None = None, kind: Kind | str | None = None, limit: int = 20
    ) -> list[Doubt]:
        """What nobody has judged, the most informative first: of one concept, of one kind, or of all."""
        if limit < 0:
            raise InvalidInputError("The number of doubts cannot be negative.")
        graph = self._storage.graph
        with graph.db.snapshot():
            if isinstance(concept, str):
                concept = graph.concepts.find(concept, *([Kind(kind)] if kind else []))
            concepts = [concept] if concept else graph.concepts.all(Kind(kind) if kind else None)
            return Doubts(graph.db).first([concept.id for concept in concepts], limit)

    def photos(self, limit: int = 20) -> list[tuple[Photo, float]]:
        """The photos most worth boxing next, each with its worth. One that is complete for any concept is left out."""
        if limit < 0:
            raise InvalidInputError("The number of photos cannot be negative.")
        graph = self._storage.graph
        with graph.db.snapshot():
            queue = graph.boxing_queue.first(limit)
            photos = graph.photos.by_ids(id for id, _ in queue)
        return [(photos[id], worth) for id, worth in queue]

    def judge(self, doubt: Doubt | str, verdict: Verdict | str, by: str = "") -> Instance:
        """Confirm or reject a doubt, or the doubt of this id. Withdrawing the instance's verdict undoes it."""
        id = doubt if isinstance(doubt, str) else doubt.id
        photo_id, concept_id, box = parse_doubt_id(id)
        graph = self._storage.graph
        with graph.db.transaction():
            photo = graph.photos.by_ids([photo_id]).get(photo_id)
            kind = graph.concepts.kind_in_use(concept_id)
            fits = kind != Kind.OBJECT if box is None else kind != Kind.SCENE and min(box.width, box.height) > 0
            if not (photo and kind and fits):
                raise NotFoundError(f"There is no doubt {id}.")
            judged = graph.instances.supply(photo_id, concept_id, box, Verdict(verdict), Provenance(Source.PERSON, by))
            return graph.instances.by_ids([judged])[judged]
