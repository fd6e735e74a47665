"""The steps of `KnowledgeBase.learn`: ingest names and photos, then iterate."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from neil.graph import Graph
from neil.graph.neo4j import Neo4jMirror
from neil.graph.store.locks import only_learner
from neil.graph.store.tables.web import WebRecord
from neil.learner.compute.ray_workers import connect
from neil.learner.compute.workers import THREADS, Workers
from neil.learner.ingest.files import PhotoFile, no_photos
from neil.learner.ingest.ingestion import Ingested, ingest
from neil.learner.loop import Loop
from neil.learner.perception.models import Models
from neil.learner.priors.web import make_web_priors
from neil.learner.schedule import has_news, start_run
from neil.learning.activity import working
from neil.learning.inputs import Inputs, Plan
from neil.ontology import Iteration, NeilError, NotFoundError, Provenance, Source
from neil.ontology.progress import Progress
from neil.reports import Fetched, Learnt
from neil.storage import Storage
from neil.vocabulary import Vocabulary

if TYPE_CHECKING:
    from neil.seeds.web.settings import WebSettings

log = logging.getLogger("neil")


def learn(storage: Storage, inputs: Inputs, plan: Plan, progress: Progress, *, only_for_news: bool = False) -> Learnt:
    vocabulary = Vocabulary(storage)
    with workers_of(plan) as workers, learning(graph := storage.create(), plan, progress) as (models, progress):
        ingested = _ingest_inputs(graph, models, inputs, progress, workers)
        encoded = ingested.encoded + _encode_downloads(graph, models, progress)  # those of an interrupted run
        promoted, fetched, done = vocabulary.promote(progress), None, []
        if plan.web:
            fetched = _seed_from_web(graph, models, plan.web, progress)
            encoded += _encode_downloads(graph, models, progress)
            promoted += vocabulary.promote(progress)
        if not only_for_news or has_news(graph, plan.iterations):
            done = _iterate(graph, models, plan, progress, workers)
    known = len(ingested.photo_ids) - ingested.encoded
    return Learnt(encoded, known, ingested.skipped, done, ingested.replaced, [c.name for c in promoted], fetched)


@contextmanager
def learning(graph: Graph, plan: Plan, progress: Progress) -> Iterator[tuple[Models, Progress]]:
    """Be the base's one learner, with its models, and with a progress that other processes can see."""
    with only_learner(graph), working(graph.folder, progress) as visible:
        models = Models.choose(graph, plan.region_model, plan.scene_model)
        models.store(graph)
        yield models, visible


def workers_of(plan: Plan) -> AbstractContextManager[Workers]:
    return connect(plan.ray) if plan.ray else nullcontext(THREADS)


def pull_from_neo4j(graph: Graph) -> None:
    mirror = Neo4jMirror(graph)
    _warn(mirror.pull().refused if mirror.configured else [])


def _ingest_inputs(graph: Graph, models: Models, inputs: Inputs, progress: Progress, workers: Workers) -> Ingested:
    def photos_in(files: Sequence[PhotoFile], places: Sequence[Path]) -> list[int]:
        paths = dict.fromkeys(file.path for file in files)
        ids = [ingested.photo_ids[path] for path in paths if path in ingested.photo_ids]
        if inputs.whole and not ids:
            raise no_photos(places, [file for file in ingested.skipped if file.path in paths])
        return ids

    # The user's names are stored first, so that an interrupted run keeps them. The starter is stored only on success.
    if inputs.provenance.source is not Source.STARTER:
        graph.concepts.add(inputs.terms, inputs.provenance)
    ingested = ingest(graph, models, inputs.every_file, progress, workers)
    if inputs.files:
        photos_in(inputs.files, inputs.places)
    with graph.db.transaction():
        graph.concepts.add(inputs.terms, inputs.provenance)
        for seeds in inputs.seeds:
            if photo_ids := photos_in(seeds.files, [seeds.folder]):
                [concept] = graph.concepts.add([seeds.term], Provenance(Source.SEEDS))
                graph.concepts.add_seeds(concept.id, photo_ids)
    return ingested


def _seed_from_web(graph: Graph, models: Models, settings: WebSettings, progress: Progress) -> Fetched:
    from neil.learning.web_seeding import WebSeeding

    seeding = WebSeeding(graph, settings, progress)
    if seeding.needy() and has_news(graph, iterations=0):
        Loop(graph, models, progress).update()  # a concept's need is judged by its labels
    return seeding.run()


def _encode_downloads(graph: Graph, models: Models, progress: Progress) -> int:
    files = [PhotoFile(photo.path, photo.name) for photo in WebRecord(graph.db).unread() if photo.path]
    return ingest(graph, models, files, progress).encoded if files else 0


def _iterate(graph: Graph, models: Models, plan: Plan, progress: Progress, workers: Workers) -> list[Iteration]:
    if not graph.photos.slots():
        raise NotFoundError("There are no photos to learn from, and the web has given none.")
    make_web_priors(graph, models, progress)
    if plan.as_needed:  # edits made there decide what is needed
        with _tolerating_neo4j_errors():
            pull_from_neo4j(graph)
    steps = start_run(graph, Loop(graph, models, progress, workers), plan.iterations, as_needed=plan.as_needed)
    return [_with_neo4j(graph, step) for step in steps]


def _with_neo4j(graph: Graph, step: Callable[[], Iteration]) -> Iteration:
    """Edits made in Neo4j come in before an iteration, and its results go out after it."""
    with _tolerating_neo4j_errors():
        pull_from_neo4j(graph)
    iteration = step()
    with _tolerating_neo4j_errors():
        mirror = Neo4jMirror(graph)
        _warn(mirror.sync().pulled.refused if mirror.configured else [])
    return iteration


@contextmanager
def _tolerating_neo4j_errors() -> Iterator[None]:
    try:
        yield
    except NeilError as error:
        log.warning("%s Learning goes on, and the next sync catches up.", error)


def _warn(refused: Sequence[str]) -> None:
    for reason in refused:
        log.warning("An edit in Neo4j was refused: %s", reason)
