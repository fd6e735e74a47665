"""The loop: mine facts, retrain, label again, and commit all three together."""

import time
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.store.fingerprints import Product, Requests
from neil.graph.store.tables.doubts import Doubts
from neil.graph.store.tables.drafts import Draft, as_row
from neil.learner.compute.arrays import spread
from neil.learner.compute.workers import THREADS, Workers
from neil.learner.ingest.duplicates import find_originals
from neil.learner.knowledge import Knowledge
from neil.learner.mining import mine
from neil.learner.mining.corpus import Corpus
from neil.learner.mining.observations import Observations
from neil.learner.passes import CHUNKS_AT_ONCE, Chunk, Pass, Scorer, in_chunks
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.priors.seeding import seed_concepts
from neil.learner.relabelling import labels_fingerprint, needs_new_levels, stale_photos
from neil.learner.retraining import Retrained, prior_digests, retrain, teaching_digests, with_subcategories
from neil.learner.review.boxing import photos_to_box
from neil.learner.review.doubts import find_doubts
from neil.learner.scoring.attributes import Levels
from neil.learner.scoring.constraints import updated_constraints
from neil.learner.scoring.overruling import to_store
from neil.learner.staleness import Fingerprint, digest, has_hardly_grown
from neil.learner.store.records import Features
from neil.learner.training.context_weights import fit_weights
from neil.learner.training.examples import Examples, Quota
from neil.ontology import Finding, Iteration
from neil.ontology.doubts import Doubt
from neil.ontology.progress import Progress

LEVEL_SAMPLE = 500
READS = 3
_FULL_ITERATIONS = "full iterations"


class Loop:
    """Iterations over the photos that the base held when this was made. The caller holds the learner's lock."""

    def __init__(self, graph: Graph, models: Models, progress: Progress, workers: Workers = THREADS) -> None:
        self._graph, self._models, self._progress, self._workers = graph, models, progress, workers
        slots = graph.photos.slots()
        photos = graph.photos.by_ids(slots)
        self._photos = {slot: photos[id] for id, slot in slots.items()}
        self._slots = torch.tensor(list(slots.values()))
        self._last: tuple[Fingerprint, Pass] | None = None
        """The pass that the last iteration ended with, and what it was made from."""

    def iterate(self, *, use_facts: bool = True) -> Iteration:
        """Retrain every concept. Without `use_facts` this is plain bootstrapping, which the benchmark compares."""
        graph, started = self._graph, time.perf_counter()
        number, requests = max(1, graph.iterations.next_number()), graph.fingerprints.relabelling_requests()
        known, last, self._last = retrain(self._with_levels(self._read()), self._progress).known, self._last, None
        if last and last[0] == labels_fingerprint(known):
            first = last[1]
        else:
            first = self._pass(known, self._slots, f"Iteration {number}: looking")
        del last

        findings = self._mine(first.observations, known) if use_facts else []
        known = replace(known, constraints=updated_constraints(graph, findings), weights=fit_weights(first.moments))
        retrained = with_subcategories(retrain(known, self._progress, first.examples), self._photos)
        del first
        known, draft = retrained.known, Draft(graph.db)
        labels, second = labels_fingerprint(known), self._pass(known, self._slots, f"Iteration {number}", draft)
        retrained = replace(retrained, known=replace(known, examples=second.examples))
        doubts, to_box = self._queues(retrained.known, second.observations)
        with graph.db.transaction():
            graph.facts.replace_findings(findings, number)
            Doubts(graph.db).replace(doubts)
            graph.boxing_queue.replace(to_box)
            self._store(number, retrained, labels, requests, draft, second)
            self._iteration_fingerprint(known).store(graph)
            graph.db.set_setting(_FULL_ITERATIONS, self.full_iterations() + 1)
            iteration = self._record(number, retrained, started)
        self._last = labels, second
        return iteration

    def update(self, *, mining: bool = False) -> Iteration:
        """Train only what people have taught since, and label only what that or new photos and concepts change."""
        graph, started = self._graph, time.perf_counter()
        number, requests = graph.iterations.next_number(), graph.fingerprints.relabelling_requests()
        known, observations, draft = self._read(), Observations.stored(graph), Draft(graph.db)
        if needs_new_levels(graph, known):
            known = self._with_levels(known)
        retrained = with_subcategories(retrain(known, self._progress), self._photos)
        known, labels = retrained.known, labels_fingerprint(retrained.known)
        slots = stale_photos(graph, labels, known, observations, requests, self._workers)
        done = self._pass(known, slots, f"Labelling {number}", draft)
        done = replace(done, observations=observations.with_newer(done.observations))
        examples = known.examples.with_newer(
            done.examples, slots, known.trained, Quota.of(len(self._slots), known.detectors)
        )
        retrained = replace(retrained, known=replace(known, examples=examples))
        findings = self._mine(done.observations, known) if mining else None
        doubts, to_box = self._queues(retrained.known, done.observations)
        with graph.db.transaction():
            if findings is not None:
                graph.facts.replace_findings(findings, number)
            Doubts(graph.db).replace(doubts)
            graph.boxing_queue.replace(to_box)
            self._store(number, retrained, labels, requests, draft, done)
            return self._record(number, retrained, started)

    def full_iterations(self) -> int:
        return int(self._graph.db.setting(_FULL_ITERATIONS, 0))

    def needs_only_an_update(self) -> bool:
        """Whether nothing is new since the last full iteration but corrections, or in a large base a few additions."""
        before = self._graph.fingerprints.get(Product.ITERATION)
        changes = self._iteration_fingerprint(self._read()).changes(self._graph)
        if before and has_hardly_grown(int(before["photos"]), len(self._slots)):
            return not any(name.startswith("prior") and name in before for name in changes)
        return changes == {"corrections"}

    def _iteration_fingerprint(self, known: Knowledge) -> Fingerprint:
        others = {
            "photos": str(len(self._slots)),
            "complete concepts": digest(known.verdicts.complete.concept.unique().tolist()),
            "corrections": digest(teaching_digests(known.verdicts), known.judged_facts),
        }
        return Fingerprint(Product.ITERATION, prior_digests(known) | others)

    def _read(self) -> Knowledge:
        """What is known now. People may edit the graph at any time."""
        graph = self._graph
        for _ in range(READS):  # until no edit has come in while priors were made
            revision = graph.db.revision
            Priors(graph, self._models).store_names(self._progress)
            seed_concepts(graph, self._models, self._progress)
            if revision == graph.db.revision:
                break
        return Knowledge.read(graph, self._models)

    def _with_levels(self, known: Knowledge) -> Knowledge:
        sample = known.store.records(self._slots[spread(len(self._slots), LEVEL_SAMPLE)])
        return replace(known, levels=Levels.measure(Features.from_records(sample), known.detectors))

    def _pass(self, known: Knowledge, slots: Tensor, stage: str, draft: Draft | None = None) -> Pass:
        """The labels go into the draft, if there is one."""
        scorer = Scorer.of(known, labelling=draft is not None)
        chunks = [self._chunk(some) for some in in_chunks(slots)]
        observations, examples, moments, done = [Observations.none()], Examples.none(), torch.tensor(0.0), 0
        for report, chunk in zip(self._workers.map(scorer, chunks, CHUNKS_AT_ONCE), chunks, strict=True):
            if draft:
                draft.add(report.labels)
            observations.append(report.observations)
            examples = Examples.join([examples, report.examples]).chosen(scorer.quota)
            moments, done = moments + report.moments, done + len(chunk.slots)
            self._progress(stage, done, len(slots))
        return Pass(slots, Observations.join(observations), examples, moments)

    def _chunk(self, slots: Tensor) -> Chunk:
        photos = [self._photos[slot] for slot in slots.tolist()]
        ids, sizes = [photo.id for photo in photos], [(photo.width, photo.height) for photo in photos]
        return Chunk(slots.tolist(), ids, sizes)

    @cached_property
    def _original(self) -> Tensor:
        return find_originals(self._models.vectors(self._graph).gather("scene", self._slots))

    def _mine(self, observations: Observations, known: Knowledge) -> list[Finding]:
        photos = list(self._photos.values())
        return mine(
            Corpus.from_observations(observations, known.detectors, photos, self._slots, self._original),
            known.detectors,
        )

    def _queues(self, known: Knowledge, observations: Observations) -> tuple[list[Doubt], list[tuple[int, float]]]:
        worths = photos_to_box(known, observations)
        return find_doubts(known, self._photos), [(self._photos[slot].id, worth) for slot, worth in worths]

    def _store(
        self, number: int, retrained: Retrained, labels: Fingerprint, served: Requests, draft: Draft, done: Pass
    ) -> None:
        graph = self._graph
        for id, judged in graph.instances.judged_by_photo().items():  # read now, as some may have come in meanwhile
            kept = to_store(draft.take_out(id), judged, retrained.known.detectors.attributes.columns)
            draft.add(as_row(id, label) for label in kept)
        draft.commit(number, (self._photos[slot].id for slot in done.slots.tolist()))
        done.observations.store(graph, done.slots)
        retrained.store(graph)
        labels.store(graph)
        graph.fingerprints.clear_requests(served)
        graph.concepts.clear_retired()

    def _record(self, number: int, retrained: Retrained, started: float) -> Iteration:
        counts = len(self._photos), self._graph.instances.count(), self._graph.facts.count()
        rolled_back = sum(outcome.drifted for outcome in retrained.outcomes)
        iteration = Iteration(number, *counts, rolled_back, round(time.perf_counter() - started, 2))
        self._graph.iterations.add(iteration)
        return iteration
