"""The loop: mine facts, retrain, label again, and commit all three together."""

import time
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.store.tables.doubts import Doubts
from neil.graph.store.tables.drafts import Draft, as_row
from neil.learner.compute.arrays import spread
from neil.learner.compute.geometry import to_pixels
from neil.learner.compute.workers import THREADS, Workers
from neil.learner.growth import has_hardly_grown
from neil.learner.ingest.duplicates import find_originals
from neil.learner.mining import mine
from neil.learner.mining.corpus import Corpus
from neil.learner.mining.observations import Observations
from neil.learner.passes import CHUNKS_AT_ONCE, Chunk, Scorer, in_chunks
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.priors.seeding import seed_concepts
from neil.learner.scoring.attributes import Levels
from neil.learner.scoring.constraints import updated_constraints
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.knowledge import Knowledge
from neil.learner.scoring.overruling import to_store
from neil.learner.staleness import Basis, Screen
from neil.learner.store.records import Features
from neil.learner.training.context_weights import fit_weights
from neil.learner.training.doubts import find_doubts
from neil.learner.training.examples import Examples, Quota
from neil.learner.training.retraining import Icon, Retrained, retrain
from neil.ontology import Finding, Iteration, Kind, Subcategory
from neil.ontology.progress import Progress

LEVEL_SAMPLE = 500
ROUNDS = 3


@dataclass(frozen=True, slots=True)
class Pass:
    """The merged reports on some photos."""

    rows: Tensor
    """The photos, by their places in the loop's lists."""
    observations: Observations
    examples: Examples | None
    moments: Tensor


class Loop:
    """Iterations over the photos that the base held when this was made. The caller holds the learner's lock."""

    def __init__(self, graph: Graph, models: Models, progress: Progress, workers: Workers = THREADS) -> None:
        self._graph, self._models, self._progress, self._workers = graph, models, progress, workers
        slots = graph.photos.slots()
        photos = graph.photos.by_ids(slots)
        self._photos = [photos[id] for id in slots]
        self._slots = torch.tensor(list(slots.values()))
        self._last: tuple[Basis, Pass] | None = None
        """The pass that the last iteration ended with, and what it rests on."""

    def iterate(self, *, use_facts: bool = True) -> Iteration:
        """Without `use_facts` this is plain bootstrapping, which the benchmark compares."""
        graph, everyone = self._graph, torch.arange(len(self._photos))
        started, number = time.perf_counter(), max(1, graph.iterations.next_number())
        known, basis = self._read()
        known, last, self._last = self._with_levels(known), self._last, None
        seen = last[1] if last and last[0] == basis else self._pass(known, everyone, f"Iteration {number}: looking")
        del last

        findings = self._mine(seen.observations, known) if use_facts else []
        assert seen.examples is not None
        retrained = retrain(seen.examples, known.exemplars, known.store)
        constraints, weights = updated_constraints(graph, findings), fit_weights(seen.moments)
        known = replace(known, constraints=constraints, exemplars=retrained.exemplars, weights=weights)
        basis = basis.with_exemplars(known.exemplars)

        del seen
        draft = Draft(graph.db)
        seen = self._pass(known, everyone, f"Iteration {number}", draft)
        doubts = find_doubts(graph, known.exemplars, known.store)
        with graph.db.transaction():
            graph.facts.replace_findings(findings, number)
            Doubts(graph.db).replace(doubts)
            self._store_subcategories(retrained)
            basis.store(graph, "retrained")
            self._commit(number, known, basis, draft, seen.rows, seen.observations)
            iteration = self._record(number, len(retrained.rolled_back), started)
        self._last = basis, seen
        return iteration

    def label(self, *, mining: bool = False) -> Iteration:
        """Bring the labels up to date with what is known, and retrain nothing. `mining` brings the facts too."""
        graph, before = self._graph, Basis.stored(self._graph, "labelled")
        started, number = time.perf_counter(), graph.iterations.next_number()
        known, basis = self._read()
        observations, draft = Observations.stored(graph), Draft(graph.db)
        # The usual levels of attributes are measured again each time that the collection has doubled.
        alike = before and before.photos.bit_length() == basis.photos.bit_length()
        rows = self._stale(known, before.additions(basis) if before and alike else None, observations)
        if rows is None:
            known, rows = self._with_levels(known), torch.arange(len(self._photos))
        observations = observations.with_newer(self._pass(known, rows, f"Labelling {number}", draft).observations)
        findings = self._mine(observations, known) if mining else None
        with graph.db.transaction():
            if findings is not None:
                graph.facts.replace_findings(findings, number)
            self._commit(number, known, basis, draft, rows, observations)
            return self._record(number, 0, started)

    def is_settled(self) -> bool:
        """Whether a large base has gained nothing since its last retraining but a few photos."""
        before = Basis.stored(self._graph, "retrained")
        if not before or not has_hardly_grown(before.photos, len(self._photos)):
            return False
        return before.additions(self._read()[1]) == set()

    def _read(self) -> tuple[Knowledge, Basis]:
        """What is known now. People may edit the graph at any time."""
        graph = self._graph
        for _ in range(ROUNDS):  # until no edit has come in while priors were made
            revision = graph.db.revision
            Priors(graph, self._models).store_names(self._progress)
            seed_concepts(graph, self._models, self._progress)
            if revision == graph.db.revision:
                break
        with graph.db.snapshot():
            known = Knowledge.read(graph, self._models)
            return known, Basis.of(graph, known, len(self._photos))

    def _with_levels(self, known: Knowledge) -> Knowledge:
        sample = known.store.records(self._slots[spread(len(self._slots), LEVEL_SAMPLE)])
        return replace(known, levels=Levels.measure(Features.from_records(sample), known.detectors))

    def _stale(self, known: Knowledge, added: set[int] | None, observations: Observations) -> Tensor | None:
        """The new photos, and those in which an added concept may show. None if any label may have changed."""
        concepts = [concept for concept in known.concepts.values() if concept.id in (added or ())]
        if added is None or any(concept.kind is Kind.ATTRIBUTE for concept in concepts):
            return None
        stale = ~torch.isin(self._slots, observations.slot.unique_consecutive())
        if concepts:
            screen = Screen(Detectors(concepts, Priors(self._graph, self._models)), known.store)
            chunks = [slots.tolist() for slots in in_chunks(self._slots)]
            stale |= torch.tensor([s for shown in self._workers.map(screen, chunks, CHUNKS_AT_ONCE) for s in shown])
        return stale.nonzero()[:, 0]

    def _pass(self, known: Knowledge, rows: Tensor, stage: str, draft: Draft | None = None) -> Pass:
        """The labels go into the draft, if there is one."""
        quota, predictor = Quota.of(len(self._photos), known.detectors), known.predictor()
        chunks = [self._chunk(some) for some in in_chunks(rows)]
        if len(chunks) > 1:
            predictor.index_exemplars()  # once, rather than by every worker
        reports = self._workers.map(Scorer(known, predictor, quota, draft is not None), chunks, CHUNKS_AT_ONCE)
        observations, examples, moments, done = [Observations.none()], list[Examples](), torch.tensor(0.0), 0
        for report, chunk in zip(reports, chunks, strict=True):
            if draft:
                draft.add(report.labels)
            observations.append(report.observations)
            examples = [Examples.join([*examples, report.examples]).chosen(quota)]
            moments, done = moments + report.moments, done + len(chunk.slots)
            self._progress(stage, done, len(rows))
        return Pass(rows, Observations.join(observations), examples[0] if examples else None, moments)

    def _chunk(self, rows: Tensor) -> Chunk:
        photos = [self._photos[row] for row in rows.tolist()]
        ids, sizes = [photo.id for photo in photos], [(photo.width, photo.height) for photo in photos]
        return Chunk(self._slots[rows].tolist(), ids, sizes, self._original[rows].tolist())

    @cached_property
    def _original(self) -> Tensor:
        return find_originals(self._models.vectors(self._graph).gather("scene", self._slots))

    def _mine(self, observations: Observations, known: Knowledge) -> list[Finding]:
        corpus = Corpus.call(observations, known.detectors, self._photos, self._slots, self._original)
        return mine(corpus, known.detectors)

    def _commit(
        self, number: int, known: Knowledge, basis: Basis, draft: Draft, rows: Tensor, observations: Observations
    ) -> None:
        graph = self._graph
        for id, judged in graph.instances.judged_by_photo().items():  # read now, as some may have come in meanwhile
            labels = to_store(draft.take_out(id), judged, known.detectors.attributes.columns)
            draft.add(as_row(id, label) for label in labels)
        draft.commit(number, (self._photos[row].id for row in rows.tolist()))
        observations.store(graph, self._slots[rows])
        known.store_learnt(graph)
        basis.store(graph, "labelled")
        graph.concepts.clear_retired()

    def _record(self, number: int, rolled_back: int, started: float) -> Iteration:
        counts = len(self._photos), self._graph.instances.count(), self._graph.facts.count()
        iteration = Iteration(number, *counts, rolled_back, round(time.perf_counter() - started, 2))
        self._graph.iterations.add(iteration)
        return iteration

    def _store_subcategories(self, retrained: Retrained) -> None:
        """A concept that was rolled back keeps its old ones."""
        kept = self._graph.concepts.subcategories(retrained.rolled_back)
        self._graph.concepts.replace_subcategories([*kept, *map(self._subcategory, retrained.icons)])

    def _subcategory(self, icon: Icon) -> Subcategory:
        photo = self._photos[int(torch.searchsorted(self._slots, icon.slot))]
        box = None if icon.corners is None else to_pixels(icon.corners.tolist(), photo.width, photo.height)
        return Subcategory(icon.concept, icon.number, icon.size, photo.id, box)
