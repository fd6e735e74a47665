"""Which photos to label again, so that a correction, or a few new photos or concepts, cost less than a full pass."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.store.fingerprints import Product, Requests
from neil.learner.compute.workers import Workers
from neil.learner.knowledge import Knowledge
from neil.learner.mining.observations import Observations
from neil.learner.passes import CHUNKS_AT_ONCE, in_chunks
from neil.learner.scoring.detectors import Bank
from neil.learner.scoring.objects import PriorScores
from neil.learner.scoring.predictions import Predictor
from neil.learner.scoring.scenes import score_scenes, with_competition
from neil.learner.staleness import Fingerprint, digest
from neil.learner.store.records import Features
from neil.ontology import Kind

NOTICED = -2.0
"""A concept that scores under this everywhere in a photo neither labels it nor takes another's label."""
_PHOTOS_AT_ONCE = 8


def labels_fingerprint(known: Knowledge) -> Fingerprint:
    """Mined facts and the weights of context are left out. They move labels too little to be worth a pass."""
    regressor = known.detectors.box_regressor
    corrected = dict.fromkeys(regressor.concepts.tolist(), digest(regressor.coefficients.tolist())) if regressor else {}
    detectors = {
        f"detector {id}": digest(own.numpy().tobytes(), corrected.get(id)) for id, own in known.trained.items()
    }
    general = {
        "verdicts on facts": digest(known.judged_facts),
        "size": _size(known),
    }
    return Fingerprint(Product.LABELS, known.trained_from | detectors | general)


def needs_new_levels(graph: Graph, known: Knowledge) -> bool:
    """The usual levels of attributes are measured again when the collection has doubled, or an attribute is new."""
    before, attributes = graph.fingerprints.get(Product.LABELS), known.detectors.attributes.checksums()
    return before.get("size") != _size(known) or any(
        before.get(f"prior {id}") != str(c) for id, c in attributes.items()
    )


def stale_photos(
    graph: Graph,
    labels: Fingerprint,
    known: Knowledge,
    observations: Observations,
    requests: Requests,
    workers: Workers,
) -> Tensor:
    """The slots of new photos, of requested ones, and of those in which a changed concept did or may show."""
    concepts, slots = _changed_concepts(graph, labels, known), graph.photos.slots()
    if concepts is None or None in requests.photo_ids:
        return known.slots
    photos = requests.photo_ids | graph.instances.photos_of(concepts)
    did_show = observations.slot[torch.isin(observations.concept, torch.tensor(list(concepts)))]
    named = torch.tensor([slot for id, slot in slots.items() if id in photos], dtype=torch.int64)
    stale = ~torch.isin(known.slots, observations.slot.unique_consecutive())
    stale |= torch.isin(known.slots, torch.cat([did_show.unique_consecutive(), named]))
    if concepts:
        chunks = [chunk.tolist() for chunk in in_chunks(known.slots[~stale])]
        shown = [shows for chunk in workers.map(Screen.of(concepts, known), chunks, CHUNKS_AT_ONCE) for shows in chunk]
        stale[~stale] = torch.tensor(shown, dtype=torch.bool)
    return known.slots[stale]


def _size(known: Knowledge) -> str:
    return str(len(known.slots).bit_length())


def _changed_concepts(graph: Graph, labels: Fingerprint, known: Knowledge) -> set[int] | None:
    """The objects and scenes that are new or retrained, or None if any label may have changed."""
    before, concepts = graph.fingerprints.get(Product.LABELS), set()
    for name in labels.changes(graph):
        part, _, id = name.partition(" ")
        if part not in ("prior", "teaching", "detector") or (part == "prior" and name in before):
            return None
        concepts.add(int(id))
    concepts &= known.concepts.keys()
    return None if any(known.concepts[id].kind is Kind.ATTRIBUTE for id in concepts) else concepts


@dataclass(frozen=True, slots=True)
class Screen:
    """The job that tells in which photos some objects and scenes may show."""

    predictor: Predictor
    objects: Bank
    scenes: Bank

    @classmethod
    def of(cls, concepts: Collection[int], known: Knowledge) -> Self:
        return cls(known.predictor(), known.detectors.objects.only(concepts), known.detectors.scenes.only(concepts))

    def __call__(self, slots: list[int]) -> list[bool]:
        shows, store = torch.zeros(len(slots), dtype=torch.bool), self.predictor.store
        if self.objects:
            batches = torch.tensor(slots).split(_PHOTOS_AT_ONCE)
            shows |= torch.cat([self._shows_objects(Features.from_records(store.records(some))) for some in batches])
        if self.scenes:
            shows |= self._shows_scenes(store.whole_photos(torch.tensor(slots)))
        return shows.tolist()

    def _shows_objects(self, features: Features) -> Tensor:
        """Competition needs every object's score, and only lowers a prior. So it is worked out for few boxes."""
        detectors, trained = self.predictor.detectors, self.objects.trained

        def noticed(boxes: Features, prior: Tensor) -> Tensor:
            return (prior + trained.term(boxes, prior) + trained.shift > NOTICED).any(-1)

        appearance = detectors.background.appearance(Kind.OBJECT, self.objects, features)
        photo, box = noticed(features, appearance).nonzero(as_tuple=True)
        if trained.coefficients.any(1).all():  # a new concept may also lower the labels that it loses to
            boxes, columns = features.pick(photo, box), [detectors.objects.columns[id] for id in self.objects.columns]
            priors = PriorScores.of(boxes, detectors, self.predictor.competition)
            photo = photo[noticed(boxes, (priors.without_facts + priors.relief)[..., columns])[:, 0]]
        return torch.zeros(len(features), dtype=torch.bool).index_fill_(0, photo, True)

    def _shows_scenes(self, photos: Features) -> Tensor:
        detectors = self.predictor.detectors
        alone, columns = score_scenes(photos, detectors), [detectors.scenes.columns[id] for id in self.scenes.columns]
        training = self.scenes.trained.term(
            photos, with_competition(alone, detectors.scenes.from_feed)[:, None, columns]
        )
        return (alone[:, columns] + training[:, 0] > NOTICED).any(1)
