"""Makes the priors of concepts that have more than a name: seed photos, or imaginary classifiers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from neil.graph import Graph
from neil.graph.store.fingerprints import Product
from neil.graph.store.tables.imaginary_priors import ImaginaryPriors
from neil.graph.store.tables.prior_shares import PriorShare, PriorShares
from neil.learner.perception.models import Models
from neil.learner.priors.imaginary import combine
from neil.learner.priors.names import Priors
from neil.learner.priors.seeder import Seeded, Seeder
from neil.learner.priors.senses import Senses
from neil.learner.staleness import Fingerprint, rough_size
from neil.learner.store.views import REGION
from neil.ontology import Concept, Kind, Provenance, Source
from neil.ontology.progress import Progress
from neil.ontology.studies import ImaginaryPrior


class _Combined(NamedTuple):
    concept: Concept
    by_source: list[PriorShare]
    priors: list[tuple[Senses, Provenance]]


def seed_concepts(graph: Graph, models: Models, progress: Progress) -> None:
    """Does nothing unless the seeds, the imaginary priors or the photos have changed."""
    slots = graph.photos.slots()
    seeds = {concept: [slots[id] for id in ids if id in slots] for concept, ids in graph.concepts.seeds().items()}
    imaginary = _imaginary_priors(graph, models)
    wanted = {*seeds, *(prior.concept_id for prior in imaginary)}
    concepts = [concept for concept in graph.concepts.all() if concept.id in wanted] if wanted and slots else []
    inputs = {"seeds": seeds, "imaginary priors": imaginary, "size": rough_size(len(slots)), "concepts": concepts}
    fingerprint = Fingerprint.of(Product.SEED_PRIORS, inputs if concepts else {})
    if not fingerprint.changes(graph):
        return

    priors, most_seeds = Priors(graph, models), max(map(len, seeds.values()), default=0)
    combined: list[_Combined] = []
    for kind in Kind:
        if of_kind := [concept for concept in concepts if concept.kind is kind]:
            seeder, seeded = Seeder(graph, models, kind, torch.tensor(list(slots.values())), most_seeds), []
            for done, (concept, name) in enumerate(zip(of_kind, priors.names(of_kind), strict=True), 1):
                photos = torch.tensor(seeds.get(concept.id, ()), dtype=torch.int64)
                seeded.append(seeder.find(concept, name, photos))
                progress(f"Seeding {kind}s", done, len(of_kind))
            combined += _combined(seeder, seeded, imaginary)
    with graph.db.transaction():
        if imaginary != _imaginary_priors(graph, models):
            return  # whoever changed them meanwhile makes the priors again
        for source in (Source.SEEDS, Source.IMAGINATION):
            graph.concepts.remove_priors(source)
        for one in combined:
            for senses, provenance in one.priors:
                priors.store(one.concept, senses, provenance)
        PriorShares(graph.db).replace({one.concept.id: one.by_source for one in combined if one.priors})
        fingerprint.store(graph)


def _imaginary_priors(graph: Graph, models: Models) -> list[ImaginaryPrior]:
    """One of another space can have been imported before the base chose its models."""
    fitting = models.spaces[REGION], 4 * (models.region_size + 1)
    return [prior for prior in ImaginaryPriors(graph.db).all() if (prior.space, len(prior.vector)) == fitting]


def _combined(seeder: Seeder, seeded: Sequence[Seeded], imaginary: Sequence[ImaginaryPrior]) -> Iterator[_Combined]:
    trained = {concept.id: senses for concept, senses, _ in seeder.train([found for found in seeded if found.windows])}
    for found in seeded:
        known, priors = trained.get(found.concept.id, found.name), []
        if found.windows:
            priors.append((known, Provenance(Source.SEEDS, f"{found.examples} examples in {len(known)} senses")))
        own = [prior for prior in imaginary if prior.concept_id == found.concept.id]
        senses, shares = combine(seeder, found, known, own) if own else (known, {})
        if any(shares.values()):
            priors.append((senses, Provenance(Source.IMAGINATION, "; ".join(prior.origin.summary for prior in own))))
        rest, name_share = 1 - sum(shares.values()), found.name_share if found.windows else 1
        by_source = [
            PriorShare(Source.NAME, None, rest * name_share),
            PriorShare(Source.SEEDS, None, rest * (1 - name_share)),
            *(PriorShare(Source.IMAGINATION, id, share) for id, share in shares.items()),
        ]
        yield _Combined(found.concept, by_source, priors)
