"""The vector store: records in append-only shards, read through memory maps."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from neil.learner.records import Records, decode, pick
from neil.ontology import NeilError

SHARD_RECORDS = 1024


class VectorStore:
    """A record counts once the graph names its slot. Whatever lies past the last such slot is written over."""

    def __init__(self, folder: Path, record_type: np.dtype[np.void]) -> None:
        self._folder = folder
        self._type = record_type

    def write(self, first_slot: int, records: Records) -> None:
        """On disk when it returns, so that the graph never names a record that a power cut could lose."""
        self._folder.mkdir(exist_ok=True)
        for slot, record in enumerate(records, first_slot):
            shard, row = divmod(slot, SHARD_RECORDS)
            with self._path(shard).open("ab") as file:
                if file.tell() < row * self._type.itemsize:
                    raise self._damaged(shard)
                file.truncate(row * self._type.itemsize)
                file.write(record.tobytes())
                file.flush()
                os.fsync(file.fileno())

    def records(self, slots: Tensor) -> Records:
        records = np.empty(len(slots), self._type)
        for shard, chosen, rows in self._by_shard(slots.numpy()):
            records[chosen] = shard[rows]
        return records

    def gather(self, field: str, slots: Tensor, boxes: Tensor | None = None) -> Tensor:
        """One field of some photos, or of one box of each, without reading the rest of their records."""
        stored = self._type[field]
        values = np.empty((len(slots), *stored.shape[boxes is not None :]), stored.base)
        for shard, chosen, rows in self._by_shard(slots.numpy()):
            values[chosen] = pick(shard, field, rows, None if boxes is None else boxes[torch.from_numpy(chosen)])
        return decode(field, values)

    def _by_shard(
        self, slots: npt.NDArray[np.int64]
    ) -> Iterator[tuple[Records, npt.NDArray[np.bool_], npt.NDArray[np.int64]]]:
        """Each shard is mapped only while it is read, which keeps memory flat."""
        shards, rows = np.divmod(slots, SHARD_RECORDS)
        for shard in np.unique(shards).tolist():
            chosen = shards == shard
            try:
                mapped = np.memmap(self._path(shard), self._type, "r", shape=(int(rows[chosen].max()) + 1,))
            except (FileNotFoundError, ValueError) as error:
                raise self._damaged(shard) from error
            yield mapped, chosen, rows[chosen]

    def _path(self, shard: int) -> Path:
        return self._folder / f"{shard:06}.shard"

    def _damaged(self, shard: int) -> NeilError:
        return NeilError(f"The vectors in {self._path(shard)} are missing or cut short. Restore that file.")
