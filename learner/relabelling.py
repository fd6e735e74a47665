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
from neil.learner.priors.appearance import Background
from neil.learner.scoring.detectors import Bank
from neil.learner.staleness import Fingerprint, digest
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.ontology import Kind

NOTICED = -2.0
"""A concept that scores under this everywhere in a photo neither labels it nor takes another's label."""
_PHOTOS_AT_ONCE = 16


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
    """The job that tells in which photos some objects and scenes may show.

    It leaves out competition, which only lowers a prior's score. That spares the scores of all other concepts.
    """

    background: Background
    objects: Bank
    scenes: Bank
    store: VectorStore

    @classmethod
    def of(cls, concepts: Collection[int], known: Knowledge) -> Self:
        detectors = known.detectors
        return cls(detectors.background, detectors.objects.only(concepts), detectors.scenes.only(concepts), known.store)

    def __call__(self, slots: list[int]) -> list[bool]:
        batches = torch.tensor(slots).split(_PHOTOS_AT_ONCE)
        return torch.cat([self._shows(some) for some in batches]).tolist()

    def _shows(self, slots: Tensor) -> Tensor:
        shows = torch.zeros(len(slots), dtype=torch.bool)
        if self.objects:
            shows |= self._noticed(Kind.OBJECT, self.objects, Features.from_records(self.store.records(slots)))
        if self.scenes:
            shows |= self._noticed(Kind.SCENE, self.scenes, self.store.whole_photos(slots))
        return shows

    def _noticed(self, kind: Kind, bank: Bank, windows: Features) -> Tensor:
        appearance = self.background.appearance(kind, bank, windows)
        return (appearance + bank.trained.term(windows, appearance) > NOTICED).flatten(1).any(1)
