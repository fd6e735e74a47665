"""One file of vectors: the records of 1,024 slots, in order.

A shard that has been compacted starts with a header, which says which slots it leaves out.
"""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import numpy.typing as npt

SHARD_RECORDS = 1024
LEFT_OUT = -1
# No record starts like this: read as a box, its left edge would lie past its right one.
_MAGIC = b"\xff\xff\xff\xff\x00\x00\x00\x00NEIL shard 2".ljust(128, b"\0")
_HEADER_BYTES = len(_MAGIC) + SHARD_RECORDS // 8

Integers = npt.NDArray[np.int64]


class Layout:
    """Where the records of an open shard lie. A place is a slot's number within its shard."""

    def __init__(self, file: BinaryIO) -> None:
        file.seek(0)
        header = file.read(_HEADER_BYTES)
        self.start, self.left_out = 0, np.zeros(SHARD_RECORDS, np.bool_)
        if len(header) == _HEADER_BYTES and header.startswith(_MAGIC):
            self.start = _HEADER_BYTES
            self.left_out = np.unpackbits(np.frombuffer(header, np.uint8, offset=len(_MAGIC))).astype(np.bool_)
        self.rows: Integers = np.where(self.left_out, LEFT_OUT, np.cumsum(~self.left_out) - 1)
        """The row of each place."""


class Shard:
    def __init__(self, folder: Path, number: int, record_bytes: int) -> None:
        self.path = folder / f"{number:06}.shard"
        self.first_slot = number * SHARD_RECORDS
        self._size = record_bytes

    def file_state(self) -> list[int] | None:
        """Changes whenever the file is written or replaced."""
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    def write(self, first_slot: int, content: memoryview) -> None:
        """The records of slots that follow each other, in one write. On disk when it returns."""
        if not self.path.exists():
            self.path.parent.mkdir(exist_ok=True)
            self.path.touch()
            sync_folder(self.path.parent)
        with self.path.open("r+b") as file:
            layout = Layout(file)
            file.seek(layout.start + int(layout.rows[first_slot - self.first_slot]) * self._size)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def checksums(self, slots: Iterable[int]) -> dict[int, int]:
        """The CRC-32 of each of these records that is there: whole, readable and not blank."""
        checksums, blank = {}, bytes(self._size)
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            layout = Layout(file)
            for slot in slots:
                with suppress(OSError):  # a bad sector costs one record
                    if (record := self._read(file, layout, slot - self.first_slot)) and record != blank:
                        checksums[slot] = zlib.crc32(record)
        return checksums

    def leaves_out(self) -> set[int]:
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            return set((Layout(file).left_out.nonzero()[0] + self.first_slot).tolist())
        return set()

    def compact(self, retired: set[int], end: int) -> None:
        """Write the shard again without the retired slots or any from `end` on. Readers see one file or the other."""
        slots = range(self.first_slot, self.first_slot + SHARD_RECORDS)
        draft = self.path.with_name("draft")
        self.path.parent.mkdir(exist_ok=True)
        self.path.touch()
        try:
            with self.path.open("rb") as old, draft.open("wb") as new:
                layout = Layout(old)
                new.write(_MAGIC + np.packbits([slot in retired for slot in slots]).tobytes())
                for place, slot in enumerate(slots):
                    if slot < end and slot not in retired:
                        new.write(self._read(old, layout, place) or bytes(self._size))
                new.flush()
                os.fsync(new.fileno())
            draft.replace(self.path)
            sync_folder(self.path.parent)
        finally:
            draft.unlink(missing_ok=True)

    def cut(self, end: int) -> None:
        """Drop whatever an interrupted run left from this slot on."""
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            layout = Layout(file)
            length = layout.start + int((~layout.left_out[: max(0, end - self.first_slot)]).sum()) * self._size
            if file.seek(0, os.SEEK_END) > length:
                file.truncate(length)

    def _read(self, file: BinaryIO, layout: Layout, place: int) -> bytes | None:
        if layout.left_out[place]:
            return None
        file.seek(layout.start + int(layout.rows[place]) * self._size)
        record = file.read(self._size)
        return record if len(record) == self._size else None


def sync_folder(folder: Path) -> None:
    """Makes a file's new name outlast a power cut."""
    with suppress(PermissionError):  # Windows cannot open a folder, and needs no such step
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
