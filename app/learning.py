"""The steps of `KnowledgeBase.learn`: check the input, take in words and photos, iterate."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from neil.graph import Graph
from neil.learner.files import PhotoFile, find_files
from neil.learner.loop import Loop
from neil.learner.models import Models
from neil.learner.reading import Intake, take_in
from neil.ontology import (
    AmbiguousNameError,
    BusyError,
    Concept,
    InvalidInputError,
    Iteration,
    Kind,
    NeilError,
    Provenance,
    SkippedFile,
    Source,
    Term,
    name_key,
)
from neil.ontology.progress import Progress
from neil.reports import Learnt
from neil.seeds import SeedFolder, read_seed_folders, read_vocabulary, starter_vocabulary

if TYPE_CHECKING:
    from neil.knowledge_base import KnowledgeBase

ITERATIONS = 3
log = logging.getLogger("neil")


@dataclass(frozen=True, slots=True)
class Lesson:
    photos: Sequence[Path]
    vocabulary: Path | None
    seeds: Path | None
    iterations: int | None
    region_model: str | None
    scene_model: str | None


def learn(kb: KnowledgeBase, lesson: Lesson, progress: Progress) -> Learnt:
    # All that can be refused is read before anything is written.
    if lesson.iterations is not None and lesson.iterations < 0:
        raise InvalidInputError("The number of iterations cannot be negative.")
    terms = read_vocabulary(lesson.vocabulary) if lesson.vocabulary else []
    seeds = (
        {seed: find_files([seed.folder], kb.folder) for seed in read_seed_folders(lesson.seeds)} if lesson.seeds else {}
    )
    files = find_files(lesson.photos, kb.folder)
    if lesson.photos and not files:
        raise no_photos(lesson.photos, [])
    if not (files or seeds or (kb.exists and kb.graph.photos.slots())):
        raise InvalidInputError("There are no photos to learn from. Name a folder of them: `neil learn PHOTOS`.")

    graph = kb.create()
    with _only_learner(graph):
        models = Models.choose(graph, lesson.region_model, lesson.scene_model)
        models.store(graph)
        # Stored first, so that a run that is interrupted and resumed without it does not take the starter.
        if lesson.vocabulary:
            graph.concepts.add(terms, Provenance(Source.VOCABULARY, lesson.vocabulary.name))
        known = graph.concepts.all()
        starter = [] if known else starter_vocabulary()
        seeded = {seed: _seeded_term(seed, [*known, *starter]) for seed in seeds}
        intake = take_in(graph, models, list({f.path: f for f in chain(files, *seeds.values())}.values()), progress)
        if files:
            _photo_ids(intake, files, lesson.photos)
        examples = {seed: _photo_ids(intake, found, [seed.folder]) for seed, found in seeds.items()}
        with graph.db.transaction():
            graph.concepts.add(starter, Provenance(Source.STARTER))
            for seed, photo_ids in examples.items():
                [concept] = graph.concepts.add([seeded[seed]], Provenance(Source.SEEDS))
                graph.concepts.add_seeds(concept.id, photo_ids)
        if unread := graph.photos.count() - len(graph.photos.slots()):
            log.warning("%d imported photos have no vectors, so their labels go. Learn from their files.", unread)

        iterations = ITERATIONS if lesson.iterations is None else lesson.iterations
        loop = Loop(graph, models, progress)
        done = [_with_neo4j(kb, loop, iterations > 0) for _ in range(max(1, iterations))]
    return Learnt(intake.encoded, len(intake.photo_ids) - intake.encoded, intake.skipped, done)


def no_photos(places: Sequence[Path], skipped: Sequence[SkippedFile]) -> InvalidInputError:
    reasons = "".join(f"\n  {file.path}: {file.reason}" for file in skipped[:5])
    return InvalidInputError(f"There is no readable photo in {', '.join(map(str, places))}.{reasons}")


def _photo_ids(intake: Intake, files: Sequence[PhotoFile], places: Sequence[Path]) -> list[int]:
    """The photos in the files of these places. There must be some."""
    paths = dict.fromkeys(file.path for file in files)
    if ids := [intake.photo_ids[path] for path in paths if path in intake.photo_ids]:
        return ids
    raise no_photos(places, [file for file in intake.skipped if file.path in paths])


@contextmanager
def _only_learner(graph: Graph) -> Iterator[None]:
    try:
        lock = FileLock(graph.folder / "learner.lock").acquire(blocking=False)
    except Timeout:
        raise BusyError("Another learner is at work on this base. Wait for it, or stop it.") from None
    with lock:
        yield


def _seeded_term(seed: SeedFolder, known: Sequence[Concept | Term]) -> Term:
    """A folder that states no kind means the concept of its name, or else a new object."""
    kinds = {seed.kind} if seed.kind else {entry.kind for entry in known if name_key(entry.name) == name_key(seed.name)}
    if len(kinds) > 1:
        choices = " or ".join(f'"{seed.name}.{kind}"' for kind in sorted(kinds))
        raise AmbiguousNameError(f'"{seed.name}" names several concepts. Rename {seed.folder} to {choices}.')
    return Term(seed.name, kinds.pop() if kinds else Kind.OBJECT)


def _with_neo4j(kb: KnowledgeBase, loop: Loop, learning: bool) -> Iteration:
    """Edits made in Neo4j come in before an iteration, and its results go out after it."""
    with _surviving_neo4j():
        _warn(kb.neo4j.pull().refused if kb.neo4j.configured else [])
    iteration = loop.iterate() if learning else loop.label()
    with _surviving_neo4j():
        _warn(kb.neo4j.sync().pulled.refused if kb.neo4j.configured else [])
    return iteration


@contextmanager
def _surviving_neo4j() -> Iterator[None]:
    try:
        yield
    except NeilError as error:
        log.warning("%s Learning goes on, and the next sync catches up.", error)


def _warn(refused: Sequence[str]) -> None:
    for reason in refused:
        log.warning("An edit in Neo4j was refused: %s", reason)
