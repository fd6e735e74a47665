"""Encodes photo files and stores them in a base."""

import logging
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from neil.graph import Graph
from neil.graph.editing.removal import drop_from_arrays
from neil.graph.store.tables.forgotten import REASON, Forgotten
from neil.graph.store.tables.slots import Slots
from neil.learner.compute.workers import THREADS, Workers
from neil.learner.ingest.files import PhotoFile
from neil.learner.ingest.reading import ReadPhoto, read_photos
from neil.learner.ingest.replacing import replace_changed
from neil.learner.perception.models import Models
from neil.learner.store.forgetting import sweep
from neil.learner.store.integrity import VerifiedShards, compact, find_damage
from neil.learner.store.shards import SHARD_RECORDS
from neil.ontology import SkippedFile
from neil.ontology.errors import StorageError
from neil.ontology.progress import Progress

log = logging.getLogger("neil")


@dataclass(slots=True)
class Ingested:
    """What became of some files."""

    photo_ids: dict[Path, int] = field(default_factory=dict)
    encoded: int = 0
    """Photos that are new to the base's vectors."""
    skipped: list[SkippedFile] = field(default_factory=list)
    replaced: int = 0
    """Photos that were removed, because their files now hold others."""
    repaired: int = 0
    """Photos whose damaged record was encoded again."""


def ingest(
    graph: Graph, models: Models, files: Sequence[PhotoFile], progress: Progress, workers: Workers = THREADS
) -> Ingested:
    """Encode and store the photos that the base lacks, and those whose records are damaged. Needs the learner's lock.

    Each batch commits, so an interrupted run resumes. Files that are not given stay as they are on record.
    """
    store = models.vectors(graph)
    graph.photos.follow_base()
    sweep(graph, store)  # in case the last `forget` was interrupted
    find_damage(graph, store, progress)

    ingester, repairer = _Ingester(graph, models), _Ingester(graph, models)
    ingester.ingest(files, progress, workers)
    repairer.ingest(list(_files_of_lost(graph)), progress, workers)
    ingested = ingester.ingested
    ingested.repaired += repairer.ingested.repaired
    # A forgotten file's path must not be stored. One that vanished after the walk may be on an unplugged disk.
    graph.photos.record_skipped(
        file for file in ingested.skipped if file.reason != REASON and os.path.lexists(file.path)
    )
    ingested.replaced = replace_changed(graph, store)
    if ingested.replaced:
        compact(graph, store)
    _exclude_lost(graph, ingested.repaired)
    return ingested


class _Ingester:
    def __init__(self, graph: Graph, models: Models) -> None:
        self._graph, self._models, self._store = graph, models, models.vectors(graph)
        self._slots, self._forgotten = Slots(graph.db), Forgotten(graph.db)
        self._written: set[int] = set()
        self.ingested = Ingested()

    def ingest(self, files: Sequence[PhotoFile], progress: Progress, workers: Workers) -> None:
        with self._graph.db.snapshot():
            unread = [file for file in files if not self._recognise(file.path)]
        lost = self._slots.lost()
        for batch in read_photos(self._graph, self._models, unread, self.ingested.skipped, progress, workers):
            self._store_batch(batch, lost)
        VerifiedShards(self._store).add(map(self._store.shard, self._written))

    def _recognise(self, path: Path) -> bool:
        """Whether the file is as it was when it was last read."""
        try:
            stat = path.stat()
        except OSError:
            return False  # reading it fails too, and then it is listed with the reason
        if photo_id := self._graph.photos.id_at(path, stat):
            self.ingested.photo_ids[path] = photo_id
        elif self._forgotten.is_at(path, stat):
            self.ingested.skipped.append(SkippedFile(path, REASON))
        else:
            return False
        return True

    def _store_batch(self, batch: list[ReadPhoto], lost: dict[str, int]) -> None:
        photos = self._graph.photos
        forgotten = {photo.digest for photo in batch if photos.is_forgotten(photo.digest)}
        records = {
            photo.digest: photo.record.tobytes()
            for photo in batch
            if photo.record is not None and photo.digest not in forgotten and photos.slot_of(photo.digest) is None
        }
        placed = self._write(records, lost)
        with self._graph.db.transaction():
            for photo in batch:
                path, name = photo.file.path, photo.file.name
                if photo.digest in forgotten:
                    self._forgotten.add_file(path, photo.stat, photo.digest)
                    self.ingested.skipped.append(SkippedFile(path, REASON))
                else:
                    id = photos.add(photo.digest, photo.width, photo.height, name, *placed.get(photo.digest, ()))
                    photos.record_file(path, photo.stat, id, name)
                    self.ingested.photo_ids[path] = id

    def _write(self, records: dict[str, bytes], lost: dict[str, int]) -> dict[str, tuple[int, int]]:
        """The slot and checksum of each record. A damaged one keeps its slot, which examples refer to."""
        first, new = self._slots.next(), [digest for digest in records if digest not in lost]
        slots = {digest: slot for slot, digest in enumerate(new, first)}
        self._store.write(first, np.frombuffer(b"".join(records[digest] for digest in new), self._store.record_type))
        for digest in records.keys() - new:
            slots[digest] = lost[digest]
            self._store.write(lost[digest], np.frombuffer(records[digest], self._store.record_type))
        self._written |= {slot // SHARD_RECORDS for slot in slots.values()}
        self.ingested.encoded += len(new)
        self.ingested.repaired += len(records) - len(new)
        return {digest: (slot, zlib.crc32(records[digest])) for digest, slot in slots.items()}


def _files_of_lost(graph: Graph) -> Iterator[PhotoFile]:
    for photo in graph.photos.with_damaged_vectors():
        yield from (PhotoFile(path, photo.name) for path in graph.photos.paths(photo.id) if os.path.isfile(path))  # noqa: PTH113 (never raises)


def _exclude_lost(graph: Graph, repaired: int) -> None:
    if repaired:
        log.warning("The vectors of %d photos were damaged or missing, and have been encoded again.", repaired)
    if lost := Slots(graph.db).lost():
        problem = (
            f"The vectors of {len(lost)} photos are damaged or missing, and their files cannot be read. "
            "They keep their labels, and `neil learn PHOTOS` encodes them again from where they now lie."
        )
        if not graph.photos.slots():
            raise StorageError(problem)
        drop_from_arrays(graph, lost.values())
        log.warning(problem)
