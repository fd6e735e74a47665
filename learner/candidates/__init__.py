"""Promotes the candidates that stored photos show. No photo is encoded, and no word is read twice.

Reading words is the cost. So each candidate is screened with one prompt in the region view, and only those
with hits in enough photos are read in full and tested in both views.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.store.tables.candidates import Candidates
from neil.learner.candidates.embeddings import Embeddings
from neil.learner.candidates.screening import redundant_phrases, screen
from neil.learner.candidates.verification import Verifier, choose
from neil.learner.candidates.words import Words
from neil.learner.compute.arrays import spread
from neil.learner.ingest.duplicates import find_originals
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.priors.senses import Senses
from neil.learner.staleness import candidates_due_before
from neil.ontology import Concept, Kind, Provenance, Source, Term
from neil.ontology.candidates import Candidate, Look
from neil.ontology.facts import MIN_SUPPORT
from neil.ontology.progress import Progress

CANDIDATES_A_LOOK = 20_000
PHOTOS_A_LOOK = 10_000


def promote(graph: Graph, progress: Progress) -> list[Concept]:
    """Look for the candidates that are due. Each kind commits by itself."""
    models, candidates = Models.required(graph), Candidates(graph.db)
    due, slots = candidates.due(candidates_due_before(graph), CANDIDATES_A_LOOK), graph.photos.slots()
    Priors(graph, models).store_names(progress)
    sample = torch.tensor(list(slots.values()))[spread(len(slots), PHOTOS_A_LOOK)]
    sample = sample[find_originals(models.vectors(graph).gather("scene", sample))]

    promoted = []
    for kind in Kind:
        # A name that has just become an object is no candidate for a scene.
        if of_kind := candidates.waiting([candidate.id for candidate in due if candidate.kind is kind]):
            looks, senses = look_for(graph, models, of_kind, sample, progress)
            with graph.db.transaction():
                passed = candidates.waiting([id for id, look in looks.items() if look.reason is None])
                promoted += [_make_concept(graph, models, candidate, senses[candidate.id]) for candidate in passed]
                candidates.record_looks(looks, max(slots))
    return promoted


def look_for(
    graph: Graph, models: Models, candidates: Sequence[Candidate], slots: Tensor, progress: Progress
) -> tuple[dict[int, Look], dict[int, Senses]]:
    """The outcome for each candidate of one kind in these photos, and the senses of those that were read in full."""
    kind, store = candidates[0].kind, models.vectors(graph)
    priors, embeddings = Priors(graph, models), Embeddings(graph, models, progress)
    known = {kind: Words.of_concepts(graph.concepts.all(kind), priors) for kind in Kind}

    quick = embeddings.quick(candidates)
    reasons = redundant_phrases(quick, known)
    looks = {candidates[row].id: Look(0, reason) for row, reason in reasons.items()}
    plain = [row for row in range(len(candidates)) if row not in reasons]
    hits = screen(kind, quick.senses[torch.tensor(plain).long()], known[kind], store, slots, progress)

    survivors, places = [], []
    for row, seen in zip(plain, hits, strict=True):
        if len(seen.slot.unique()) < MIN_SUPPORT:
            looks[candidates[row].id] = Look(0, f"Fewer than {MIN_SUPPORT} photos hold anything like it.")
        else:
            survivors.append(candidates[row])
            places.append(seen)
    read = embeddings.full(survivors)
    verifier = Verifier(kind, read, known, priors.background(), store)
    looks.update(zip((candidate.id for candidate in survivors), choose(verifier, places, progress), strict=True))
    return looks, {candidate.id: read.senses[row : row + 1] for row, candidate in enumerate(survivors)}


def _make_concept(graph: Graph, models: Models, candidate: Candidate, senses: Senses) -> Concept:
    belief = candidate.beliefs[0]
    details = {"": belief.entity, "iteration ": belief.iteration, "probability ": belief.probability}
    detail = ", ".join(f"{label}{value}" for label, value in details.items() if value is not None)
    provenance = Provenance(Source.NELL, detail or candidate.provenance.detail)
    [concept] = graph.concepts.add([Term(candidate.name, candidate.kind)], provenance)
    Priors(graph, models).store(concept, senses, Provenance(Source.NAME, concept.name))
    return concept
