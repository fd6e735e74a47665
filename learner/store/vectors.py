"""The vector store: records in shards, read through memory maps."""

import mmap
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from neil.graph.store.database import cannot_write
from neil.learner.store.records import WHOLE_PHOTO, Features, Records, decode, largest_object, pick
from neil.learner.store.shards import LEFT_OUT, SHARD_RECORDS, Integers, Layout, Shard
from neil.ontology.errors import StorageError


class VectorStore:
    """A record counts once the graph names its slot. Whatever lies past the last such slot is written over.

    A photo may be forgotten while a reader is at work. From then on its record reads as zeros, which resemble nothing.
    """

    def __init__(self, folder: Path, record_type: np.dtype[np.void]) -> None:
        self.folder = folder
        self.record_type = record_type

    def shard(self, number: int) -> Shard:
        return Shard(self.folder, number, self.record_type.itemsize)

    def write(self, first_slot: int, records: Records) -> None:
        """On disk when it returns, so that the graph never names a record that a power cut could lose."""
        while len(records):
            number, place = divmod(first_slot, SHARD_RECORDS)
            some, records = records[: SHARD_RECORDS - place], records[SHARD_RECORDS - place :]
            try:
                self.shard(number).write(first_slot, np.ascontiguousarray(some).view(np.uint8).data)
            except OSError as error:
                raise cannot_write(self.folder.parent, str(error.strerror)) from error
            first_slot += len(some)

    def records(self, slots: Tensor) -> Records:
        records = np.zeros(len(slots), self.record_type)
        for shard, chosen, rows in self._by_shard(slots.numpy()):
            records[chosen] = shard[rows]
        return records

    def gather(self, field: str, slots: Tensor, boxes: Tensor | None = None) -> Tensor:
        """One field of some photos, or of one box of each, without reading the rest of their records."""
        stored = self.record_type[field]
        values = np.zeros((len(slots), *stored.shape[boxes is not None :]), stored.base)
        for shard, chosen, rows in self._by_shard(slots.numpy(), scattered=True):
            values[chosen] = pick(shard, field, rows, None if boxes is None else boxes[torch.from_numpy(chosen)])
        return decode(field, values)

    def windows(self, slots: Tensor, boxes: Tensor) -> Features:
        """One box of each of these photos, or `WHOLE_PHOTO`."""
        whole = boxes == WHOLE_PHOTO
        boxes = boxes.masked_scatter(whole, largest_object(self.gather("boxes", slots[whole])))
        return Features.read(
            lambda field: self.gather(field, slots) if field == "scene" else self.gather(field, slots, boxes)[:, None]
        ).as_whole(whole)

    def whole_photos(self, slots: Tensor) -> Features:
        return self.windows(slots, torch.full_like(slots, WHOLE_PHOTO))

    def _by_shard(self, slots: Integers, *, scattered: bool = False) -> Iterator[tuple[Records, Integers, Integers]]:
        """Each shard, the positions of the slots in it, and their rows. Mapped only while read, so memory is flat."""
        numbers, places = np.divmod(slots, SHARD_RECORDS)
        for number in np.unique(numbers).tolist():
            path, chosen = self.shard(number).path, (numbers == number).nonzero()[0]
            try:
                with path.open("rb") as file:  # once, so that the header and the records are of one file
                    layout = Layout(file)
                    rows = layout.rows[places[chosen]]
                    chosen, rows = chosen[rows != LEFT_OUT], rows[rows != LEFT_OUT]
                    if not len(rows):
                        continue
                    memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                    mapped = np.frombuffer(memory, self.record_type, int(rows.max()) + 1, layout.start)
            except (FileNotFoundError, ValueError) as error:
                raise StorageError(
                    f"The vectors in {path} are missing or cut short. `neil learn` encodes them again."
                ) from error
            if scattered and hasattr(mmap, "MADV_RANDOM"):  # reading ahead would fetch whole records for one vector
                memory.madvise(mmap.MADV_RANDOM)
            yield mapped, chosen, rows
