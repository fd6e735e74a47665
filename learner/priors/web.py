"""Makes priors from search results, for concepts whose names mean nothing to the models.

Nobody has checked those photos. So a name that finds its concept is left as it is, and learns from them only as
it does from any photo. A prior is also dropped if its photos disagree, or if it would take another concept's labels.
"""

from collections.abc import Iterator, Mapping, Sequence

import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.store.fingerprints import Product
from neil.graph.store.tables.web import WebRecord
from neil.learner.compute.arrays import spread
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.priors.seeder import COLLECTION, Seeder
from neil.learner.priors.senses import Senses
from neil.learner.priors.windows import read_windows
from neil.learner.staleness import Fingerprint, rough_size
from neil.learner.store.records import Features
from neil.learner.tuning import COHERENT_RESULTS
from neil.ontology import Concept, Kind, Provenance, Source
from neil.ontology.progress import Progress

KINDS = (Kind.OBJECT, Kind.SCENE)
"""What a search for an adjective finds is too varied to learn from."""
RECOGNISED = {Kind.OBJECT: 0.0, Kind.SCENE: 2.0}
FEWEST_RECOGNISED, BY_CHANCE = 2, 0.002
"""A name means something if it reaches those log-odds in so many of its results, or as many and this share of all."""
FEWEST_PHOTOS = 5
MOST_TAKEN = 0.15
"""The share of another concept's windows on which a prior may outscore it."""


def make_web_priors(graph: Graph, models: Models, progress: Progress) -> None:
    """Does nothing unless the search results, the names or the photos have changed."""
    found, slots, concepts = WebRecord(graph.db).seeds(), graph.photos.slots(), graph.concepts.all()
    inputs = {"results": found, "size": rough_size(len(slots)), "concepts": concepts}
    fingerprint = Fingerprint.of(Product.WEB_PRIORS, inputs if found else {})
    if not fingerprint.changes(graph):
        return

    priors, made = Priors(graph, models), list[tuple[Concept, Senses, int]]()
    priors.store_names(progress)
    results = {id: torch.tensor([slots[photo] for photo in photos if photo in slots]) for id, photos in found.items()}
    for kind in KINDS:
        of_kind = [concept for concept in concepts if concept.kind is kind]
        made += _WebSeeder(graph, models, kind, torch.tensor(list(slots.values()))).priors(of_kind, results, progress)
    with graph.db.transaction():
        graph.concepts.remove_priors(Source.WEB)
        for concept, prior, examples in made:
            priors.store(concept, prior, Provenance(Source.WEB, f"{examples} search results"))
        fingerprint.store(graph)


class _WebSeeder:
    """For the concepts of one kind."""

    def __init__(self, graph: Graph, models: Models, kind: Kind, slots: Tensor) -> None:
        self._graph, self._models, self._kind, self._slots = graph, models, kind, slots
        self._priors, self._store = Priors(graph, models), models.vectors(graph)
        self._background = self._priors.background()

    def priors(
        self, concepts: Sequence[Concept], results: Mapping[int, Tensor], progress: Progress
    ) -> Iterator[tuple[Concept, Senses, int]]:
        """Each prior that passes, with the number of examples behind it."""
        names = self._priors.names(concepts)
        unrecognised = [
            (column, concept, results[concept.id])
            for column, concept in enumerate(concepts)
            if len(results.get(concept.id, ())) >= FEWEST_PHOTOS
            and self._recognised(names[column], self._windows(results[concept.id])) < FEWEST_RECOGNISED
        ]
        if not unrecognised:
            return
        seeder = Seeder(self._graph, self._models, self._kind, self._slots, max(len(own) for *_, own in unrecognised))
        sample = self._slots[spread(len(self._slots), COLLECTION)]
        collection, every_name = seeder.collection, Senses.join(names)
        best = [self._scores(every_name, collection[rows]).max(-1) for rows in torch.arange(len(sample)).split(64)]
        named, owner = torch.cat([part.values for part in best]), torch.cat([part.indices for part in best])

        for done, (column, concept, own) in enumerate(unrecognised):
            progress("Checking search results", done, len(unrecognised))
            name = names[column]
            if self._recognised(name, collection) >= max(FEWEST_RECOGNISED, BY_CHANCE * len(sample)):
                continue
            seeded = seeder.find(concept, name, own)
            if not _coherent(seeder.whiten(Features.join(seeded.windows))[:, 0]):
                continue
            [(_, prior, examples)] = seeder.train([seeded])
            # Its own results are left out, because for want of this prior they are taken for look-alikes.
            claimed = (named > 0) & (owner != column) & ~torch.isin(sample, own)[:, None]
            taken = claimed & (self._scores(prior, collection).amax(-1) > named)
            if _largest_share(owner[taken], owner[claimed], len(concepts)) <= MOST_TAKEN:
                yield concept, Senses.join([prior, name]), examples

    def _windows(self, slots: Tensor) -> Features:
        return read_windows(self._store, slots, self._kind)

    def _recognised(self, name: Senses, windows: Features) -> int:
        """The number of photos."""
        return int((self._scores(name, windows).amax((1, 2)) > RECOGNISED[self._kind]).sum())

    def _scores(self, senses: Senses, windows: Features) -> Tensor:
        """(photos, windows, senses): log-odds by appearance alone."""
        return self._background.appearance(self._kind, senses, windows)


def _coherent(windows: Tensor) -> bool:
    """They are unit vectors."""
    count = len(windows)
    return count >= FEWEST_PHOTOS and float(windows.sum(0).square().sum() - count) >= COHERENT_RESULTS * count * (
        count - 1
    )


def _largest_share(some: Tensor, of: Tensor, concepts: int) -> float:
    """Both list a concept's column for each window. A concept with hardly any windows has little to lose."""
    return float((some.bincount(minlength=concepts) / (of.bincount(minlength=concepts) + FEWEST_PHOTOS)).max())
