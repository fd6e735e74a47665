"""Finds what is new in watched files and folders.

It polls, because no system reports changes on a network share or on a disk that comes and goes.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from neil.learner.ingest.files import PhotoFile, find_files
from neil.learning.inputs import Inputs, Seeds, Sources, known_names, read_terms, seeded_term
from neil.ontology import NeilError, Provenance, Source, Term
from neil.seeds import SeedFolder, read_seed_folders
from neil.storage import Storage

log = logging.getLogger("neil")


class SourceErrors:
    """Catches the errors of sources. It warns when one begins to fail, not at every try."""

    def __init__(self) -> None:
        self._current: dict[object, str] = {}

    def __contains__(self, source: object) -> bool:
        return source in self._current

    @contextmanager
    def tolerating(self, source: object) -> Iterator[None]:
        try:
            yield
        except (NeilError, OSError) as error:
            if self._current.get(source) != str(error):
                log.warning("%s NEIL keeps running, and will try again.", str(error).rstrip(".") + ".")
            self._current[source] = str(error)
        else:
            self._current.pop(source, None)


class _FileState(NamedTuple):
    size: int
    modified: int
    changed: int
    """Also moves when a file is made readable, or is replaced by one with the same date."""


class Changes:
    """Tells which files are new or changed, and have stayed the same between two polls."""

    def __init__(self) -> None:
        self._seen: dict[str, _FileState] = {}
        self._done: dict[str, _FileState] = {}
        self._ready: dict[str, _FileState] = {}

    def poll(self, paths: list[Path]) -> set[Path]:
        """The files that are ready. They are returned again until `mark_done`."""
        before, self._seen, self._ready = self._seen, {}, {}
        for path in map(str, paths):
            with suppress(OSError):
                status = os.stat(path)  # noqa: PTH116 (strings take a third of the memory)
                self._seen[path] = state = _FileState(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                if state == before.get(path) != self._done.get(path):
                    self._ready[path] = state
        self._done = {path: state for path, state in self._done.items() if path in self._seen}
        return set(map(Path, self._ready))

    def mark_done(self) -> None:
        self._done |= self._ready


class Watcher:
    def __init__(self, storage: Storage, sources: Sources, errors: SourceErrors) -> None:
        self._storage, self._sources, self._errors = storage, sources, errors
        self._changes = Changes()

    def poll(self) -> Inputs:
        """What is new since the last `mark_done`."""
        files, folders, vocabulary = self._photo_files(), self._seed_files(), self._sources.vocabulary
        paths = [file.path for group in (files, *folders.values()) for file in group]
        ready = self._changes.poll([*paths, vocabulary] if vocabulary else paths)
        if not ready:
            return Inputs([], [], [], Provenance(Source.STARTER), [], whole=False)

        known, seeds = known_names(self._storage), []
        terms, provenance = list[Term](), Provenance(Source.STARTER)
        if vocabulary is None or vocabulary in ready:
            with self._errors.tolerating(vocabulary):
                terms, provenance = read_terms(vocabulary, known)
        for seed, of_seed in folders.items():
            if new := [file for file in of_seed if file.path in ready]:
                with self._errors.tolerating(seed.folder):
                    seeds.append(Seeds(seeded_term(seed, [*known, *terms]), seed.folder, new))
        return Inputs([], [file for file in files if file.path in ready], terms, provenance, seeds, whole=False)

    def mark_done(self) -> None:
        """The inputs of the last poll have been learnt."""
        self._changes.mark_done()

    def _photo_files(self) -> list[PhotoFile]:
        files = []
        for place in self._sources.photos:
            with self._errors.tolerating(place):
                files += find_files([place], self._storage.folder)
        return files

    def _seed_files(self) -> dict[SeedFolder, list[PhotoFile]]:
        if self._sources.seeds:
            with self._errors.tolerating(self._sources.seeds):
                folders = read_seed_folders(self._sources.seeds, filling=True)
                return {seed: find_files([seed.folder], self._storage.folder) for seed in folders}
        return {}
