"""Checking, backing up and forgetting."""

import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from neil.graph import Graph
from neil.graph.editing.replacement import Replacements
from neil.graph.store.backups import back_up
from neil.graph.store.locks import only_learner
from neil.graph.store.tables.forgotten import Forgotten
from neil.learner.ingest.files import absolute, find_files
from neil.learning.jobs import Learn
from neil.ontology import BusyError, InvalidInputError, NeilError, NotFoundError, Photo
from neil.ontology.progress import Progress, silent
from neil.storage import Storage, StrPath

log = logging.getLogger("neil")


@dataclass(frozen=True, slots=True)
class Checkup:
    problems: list[str]
    """Damage, each with its remedy. Empty for a sound base."""
    photos: int
    photos_away: int
    """Photos whose files are not where they were read. They keep their labels."""
    shelved_verdicts: int
    """Verdicts on content that a changed file no longer holds."""


@dataclass(frozen=True, slots=True)
class Forgetting:
    """What goes with some photos."""

    photos: list[Photo]
    instances: int
    verdicts: int


class Upkeep:
    def __init__(self, storage: Storage, learn: Learn) -> None:
        self._storage, self._learn = storage, learn

    def check(self, *, progress: Progress = silent) -> Checkup:
        """Read the whole base for damage. A learner may be at work meanwhile."""
        return _check(self._storage.graph, progress)

    def backup(self, target: StrPath, *, progress: Progress = silent) -> Checkup:
        """Copy one committed state of the base to a new or empty folder, and check the copy, which is a base itself."""
        back_up(self._storage.graph, Path(target), progress)
        copy = Graph(Path(target).absolute())
        try:
            return _check(copy, progress)
        finally:
            copy.db.close()

    def forget(self, *photos: StrPath | Photo, dry_run: bool = False, progress: Progress = silent) -> Forgetting:
        """Remove photos with all that was derived from them, keep them out from now on, and learn again without them.

        A path means the photos that were read from it or from below it, and the photo that it holds now.
        The user's own files are never touched.
        """
        graph = self._storage.graph
        if dry_run:
            return self._preview(photos)
        with only_learner(graph):
            from neil.graph.editing.removal import slots_in_arrays
            from neil.learner.perception.models import Models
            from neil.learner.store.forgetting import forget, sweep

            graph.photos.follow_base()
            models, has_learnt = Models.stored(graph), bool(slots_in_arrays(graph))
            try:
                forgetting = self._preview(photos)
                if forgetting.photos:
                    forget(graph, [photo.id for photo in forgetting.photos])
            finally:  # an interrupted call may have removed the photos already
                sweep(graph, models.vectors(graph) if models else None)
        iterations = graph.iterations.all()
        if forgetting.photos or (iterations and iterations[-1].photos != len(graph.photos.slots())):
            self._relearn(has_learnt, progress)
        return forgetting

    def unforget(self, *places: StrPath) -> int:
        """Let forgotten photos be learnt again: those in files and folders, or of digests. Returns how many."""
        graph, names = self._storage.graph, [os.fspath(place) for place in places]
        if not all(names):  # an unset shell variable, which would mean the working folder
            raise InvalidInputError("A path is empty. Nothing was changed.")
        digests = [name for name in names if name.isascii() and graph.photos.is_forgotten(name)]
        files = find_files((Path(name) for name in names if name not in digests), graph.folder)
        return Forgotten(graph.db).remove([*digests, *(_digest(file.path) for file in files)])

    def _preview(self, photos: Sequence[StrPath | Photo]) -> Forgetting:
        graph = self._storage.graph
        with graph.db.snapshot():
            found = graph.photos.by_ids(id for photo in photos for id in self._ids(photo))
            instances, verdicts = graph.instances.count_with_verdicts(found)
        return Forgetting(list(found.values()), instances, verdicts)

    def _ids(self, given: StrPath | Photo) -> list[int]:
        photos = self._storage.graph.photos
        if isinstance(given, Photo):
            ids, digests = [], [given.digest]
        elif not os.fspath(given):  # an unset shell variable, which would mean the working folder
            raise InvalidInputError("A path is empty. Nothing was forgotten.")
        else:
            path = absolute(Path(given))
            ids = [*photos.ids_under(path), *photos.ids_under(path.resolve())]
            files = find_files([path], self._storage.folder) if path.exists() else []
            # Whatever was moved or copied here since it was read is known by its content.
            digests = [os.fspath(given), *(_digest(file.path) for file in files if not self._is_on_record(file.path))]
        ids += [photo.id for digest in digests if digest.isascii() and (photo := photos.by_digest(digest))]
        if not ids and not any(photos.is_forgotten(digest) for digest in digests if digest.isascii()):
            name = given.name if isinstance(given, Photo) else given
            raise NotFoundError(f"The base holds no photo from {name}. Nothing was forgotten.")
        return ids

    def _is_on_record(self, path: Path) -> bool:
        return path.is_file() and self._storage.graph.photos.id_at(path, path.stat()) is not None

    def _relearn(self, has_learnt: bool, progress: Progress) -> None:
        """The remaining labels, the facts and the seed priors were computed with the forgotten photos."""
        from neil.graph.neo4j import Neo4jMirror

        graph = self._storage.graph
        try:
            if graph.photos.slots() and graph.iterations.all():
                self._learn(iterations=int(has_learnt), progress=progress)
            elif (mirror := Neo4jMirror(graph)).configured:
                mirror.sync()
        except BusyError:
            pass  # another learner has started, and does the same
        except NeilError as error:
            log.warning("The photos are forgotten, and the next `neil learn` brings the rest up to date. %s", error)


def _check(graph: Graph, progress: Progress) -> Checkup:
    from neil.learner.problems import find_problems

    problems, photos, away, set_aside = find_problems(graph, progress), 0, 0, 0
    with suppress(NeilError), graph.db.snapshot():  # a damaged record is among the problems
        photos, set_aside = graph.photos.count(), Replacements(graph).count_set_aside()
        away = sum(
            not any(map(os.path.exists, graph.photos.paths(photo.id)))
            for photo in graph.photos.all()
            if photo.path and not os.path.exists(photo.path)  # noqa: PTH110 (never raises)
        )
    return Checkup(problems, photos, away, set_aside)


def _digest(path: Path) -> str:
    """Empty for what cannot be read, which no photo matches."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
