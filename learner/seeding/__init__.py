"""Makes priors from seed photos and confirmed boxes, for concepts whose names are not enough."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.arrays import spread
from neil.learner.models import Models
from neil.learner.priors import Priors, Senses
from neil.learner.records import Percepts
from neil.learner.seeding.discovery import MOST_SEEDS, agreed_windows, grow, senses
from neil.learner.seeding.training import Trainer
from neil.learner.seeding.windows import Whitening, boxes_of, read_windows
from neil.learner.verdicts import Judged, Verdicts
from neil.ontology import Concept, Kind, Provenance, Source
from neil.ontology.progress import Progress

COLLECTION = 3000
"""Photos in which senses look for more of their kind."""
BACKGROUND = 400
OBJECT_LIKE, NAME_LIKE = 0.3, 1.0
"""How much a window gains by being a whole object, and by answering to a name that means something."""
FAINTLY_RECOGNISED = -3.0
"""People confirm doubtful things, so a name need only stir at those."""
_SETTING = "seeded"


class Seeded(NamedTuple):
    concept: Concept
    name: Senses
    known_by_name: bool
    """Whether the name alone sees the concept in its examples."""
    from_photos: bool
    windows: list[Percepts]
    """Those of each sense."""


def seed_concepts(graph: Graph, models: Models, progress: Progress) -> None:
    """Does nothing unless the seeds, the confirmed instances or the photos have changed."""
    seeds, slots = graph.concepts.seeds(), graph.photos.slots()
    confirmed = Verdicts(graph, models.vectors(graph)).judged
    confirmed = confirmed[confirmed.confirmed & confirmed.matched]
    concepts = graph.concepts.by_ids({*seeds, *confirmed.concept.tolist()}).values()
    state = repr(
        [seeds, confirmed.concept.tolist(), confirmed.slot.tolist(), confirmed.box.tolist(), len(slots), [*concepts]]
    )
    fingerprint = hashlib.sha256(state.encode()).hexdigest() if concepts else None
    if fingerprint == graph.db.setting(_SETTING):
        return

    priors, most_seeds = Priors(graph, models), max(map(len, seeds.values()), default=0)
    trained: list[tuple[Concept, Senses, int]] = []
    for kind in Kind:
        if of_kind := [concept for concept in concepts if concept.kind is kind]:
            seeder, seeded = _Seeder(graph, models, kind, torch.tensor(list(slots.values())), most_seeds), []
            for done, (concept, name) in enumerate(zip(of_kind, priors.names(of_kind), strict=True), 1):
                photos = torch.tensor([slots[id] for id in seeds.get(concept.id, ())], dtype=torch.int64)
                seeded.append(seeder.find(concept, name, photos, confirmed[confirmed.concept == concept.id]))
                progress(f"Seeding {kind}s", done, len(of_kind))
            trained += seeder.train([found for found in seeded if found.windows])
    with graph.db.transaction():
        graph.concepts.remove_priors(Source.SEEDS)
        for concept, prior, examples in trained:
            priors.store(concept, prior, Provenance(Source.SEEDS, f"{examples} examples in {len(prior)} senses"))
        graph.db.set_setting(_SETTING, fingerprint)


class _Seeder:
    """Seeds the concepts of one kind."""

    def __init__(self, graph: Graph, models: Models, kind: Kind, slots: Tensor, most_seeds: int) -> None:
        self._kind, self._store = kind, models.vectors(graph)
        self._slots = slots[spread(len(slots), COLLECTION)]
        self._collection = read_windows(self._store, self._slots, kind)
        words = Priors(graph, models).background()
        self._anything = words[:-1]
        self._background = spread(len(self._slots), BACKGROUND)
        background = self._collection[self._background] if kind is Kind.OBJECT else self._collection
        whitenings = [Whitening.of(view, len(slots) - most_seeds) for view in (background.region, background.semantic)]
        self._trainer = Trainer(
            kind, background, whitenings[0], whitenings[1], words[-1:] if kind is Kind.ATTRIBUTE else words[:-1]
        )
        self._whitened = self._whiten(self._collection)

    def find(self, concept: Concept, name: Senses, photos: Tensor, confirmed: Judged) -> Seeded:
        """A concept's windows, in its seed photos and among its confirmed instances."""
        windows, known_by_name = [], False
        if len(confirmed):
            windows.append(self._confirmed_windows(confirmed[spread(len(confirmed), MOST_SEEDS)]))
            known_by_name = bool(self._trainer.recognition(name, windows[0]).quantile(0.75) > FAINTLY_RECOGNISED)
        if len(photos):
            seeds = read_windows(self._store, photos[spread(len(photos), MOST_SEEDS)], self._kind)
            recognition = self._trainer.recognition(name, seeds)
            known_by_name = bool(recognition.amax(1).median() > 0)
            hint = OBJECT_LIKE * self._anything.in_regions(seeds).logsumexp(-1)
            others = self._background[~torch.isin(self._slots[self._background], photos)]
            kept, window = agreed_windows(
                self._whiten(seeds), self._whitened[others], hint + NAME_LIKE * known_by_name * recognition
            )
            windows.append(boxes_of(seeds[kept], window[:, None]))
        elif known_by_name:  # its verdicts teach it as exemplars
            return Seeded(concept, name, known_by_name, False, [])
        found = Percepts.join(windows)
        by_sense = [found[rows] for rows in senses(self._whiten(found)[:, 0])]
        return Seeded(concept, name, known_by_name, len(photos) > 0, by_sense)

    def train(self, seeded: list[Seeded]) -> Iterator[tuple[Concept, Senses, int]]:
        """Each concept's prior, and the number of examples behind it."""
        if not seeded:
            return
        seeds = [self._whiten(own)[:, 0] for found in seeded for own in found.windows]
        # With many windows to choose from, a second round lets an object wander to its neighbours.
        grown = iter(grow(seeds, self._whitened, rounds=1 if self._kind is Kind.OBJECT else 3))
        for concept, name, known_by_name, from_photos, windows in seeded:
            rows = [
                self._trainer.train(Percepts.join([own, boxes_of(self._collection[photo], window[:, None])]))
                for own, (photo, window) in zip(windows, grown, strict=False)
            ]
            if known_by_name:
                rows = [Senses((row.region + name.region) / 2, (row.semantic + name.semantic) / 2) for row in rows]
            # Only seed photos can show that a name means nothing. A confirmed box may just be a hard one.
            if known_by_name or not from_photos:
                rows.append(name)
            yield concept, Senses.join(rows), sum(map(len, windows))

    def _confirmed_windows(self, confirmed: Judged) -> Percepts:
        whole = read_windows(self._store, confirmed.slot, Kind.SCENE)
        boxed = boxes_of(
            Percepts.from_records(self._store.records(confirmed.slot)), confirmed.box[:, None].clamp(min=0)
        )
        return Percepts.join([whole[confirmed.box < 0], boxed[confirmed.box >= 0]])

    def _whiten(self, windows: Percepts) -> Tensor:
        """In the view that knows this kind best."""
        if self._kind is Kind.OBJECT:
            return self._trainer.region(windows.region)
        return self._trainer.semantic(windows.semantic)
