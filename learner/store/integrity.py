"""Keeps the shards consistent with the graph. Functions that write need the learner's lock."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from neil.graph import Graph
from neil.graph.store.database import cannot_write
from neil.graph.store.locks import files_kept
from neil.graph.store.tables.slots import Slot, Slots
from neil.learner.store.shards import SHARD_RECORDS, Shard
from neil.learner.store.vectors import VectorStore
from neil.ontology.progress import Progress


class VerifiedShards:
    """The size and times of each shard's file when it was last verified, so that an unchanged one is not read again."""

    def __init__(self, store: VectorStore) -> None:
        self._path = store.folder / "verified.json"
        self._states: dict[str, list[int] | None] = {}
        with suppress(OSError, ValueError):
            self._states = json.loads(self._path.read_bytes())

    def __contains__(self, shard: Shard) -> bool:
        return self._states.get(shard.path.name, []) == shard.file_state()

    def add(self, shards: Iterable[Shard]) -> None:
        if states := {shard.path.name: shard.file_state() for shard in shards}:
            self._states |= states
            with suppress(OSError):  # the file is only a cache
                self._path.write_text(json.dumps(self._states))

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def by_shard(store: VectorStore, slots: Iterable[Slot]) -> Iterator[tuple[Shard, list[Slot]]]:
    """`slots` are in order."""
    for number, own in groupby(slots, lambda slot: slot.number // SHARD_RECORDS):
        yield store.shard(number), list(own)


def sound_records(shard: Shard, slots: list[Slot]) -> dict[int, int]:
    """The checksum of each record that is as it was written. Without a stored checksum, being there is enough."""
    found = shard.checksums(slot.number for slot in slots)
    return {
        number: found[number]
        for number, checksum, lost in slots
        if number in found and (found[number] == checksum or (checksum is None and not lost))
    }


def find_damage(graph: Graph, store: VectorStore, progress: Progress) -> None:
    """Mark the damaged records as lost, in the shards that have changed since they were last read."""
    slots, verified = Slots(graph.db), VerifiedShards(store)
    unverified = [
        (shard, own)
        for shard, own in by_shard(store, slots.held())
        if shard not in verified or any(slot.checksum is None and not slot.lost for slot in own)
    ]
    for done, (shard, own) in enumerate(unverified, 1):
        sound = sound_records(shard, own)
        with graph.db.transaction():
            slots.mark_sound(sound)
            slots.mark_lost(slot.number for slot in own if slot.number not in sound)
        verified.add([shard])
        progress("Checking vectors", done, len(unverified))


def compact(graph: Graph, store: VectorStore) -> None:
    """Make each shard leave out just the retired slots. A kill loses nothing, and the next call finishes the work."""
    slots = Slots(graph.db)
    end = slots.next()
    shards = [store.shard(number) for number in range(-(-end // SHARD_RECORDS))]
    retired = [set[int]() for _ in shards]
    for slot in slots.retired():
        retired[slot // SHARD_RECORDS].add(slot)
    try:
        for shard, own in zip(shards, retired, strict=True):
            if shard.leaves_out() != own:
                with files_kept(graph):
                    shard.compact(own, end)
    except OSError as error:
        raise cannot_write(graph.folder, str(error.strerror)) from error
