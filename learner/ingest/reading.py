"""Reads photo files: several batches at a time, each from its files to its records."""

import errno
import hashlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from neil.graph import Graph
from neil.graph.images.decoding import open_picture
from neil.graph.images.limits import pillow_silenced
from neil.learner.compute.workers import THREADS, Workers
from neil.learner.ingest.files import PhotoFile
from neil.learner.perception import jpegs
from neil.learner.perception.encoder import Resized
from neil.learner.perception.hardware import LARGEST_BATCH, best_device, uses_gpu
from neil.learner.perception.models import Models
from neil.learner.store.records import Records
from neil.ontology import InvalidInputError, SkippedFile
from neil.ontology.progress import Progress

GPU_FEEDERS = 8
"""Threads that keep a GPU busy. Without one, each core encodes a photo of its own."""
JPEGS_AT_ONCE = 16
KNOWN_AT_ONCE = 256
"""Photos that need no encoding are passed on in lists this long, because each list is a commit."""
WORTH_COMPILING = 10_000
"""With fewer photos, compiling the encoder takes longer than it saves."""
_SHORT_FILE = 32 * 2**20

Size = tuple[int, int]


@dataclass(slots=True)
class ReadPhoto:
    file: PhotoFile
    stat: os.stat_result
    digest: str
    width: int = 0
    height: int = 0
    record: Records | None = None
    """None if the base has it already."""


Opened = tuple[ReadPhoto | SkippedFile, Resized | jpegs.Jpeg | None]
"""What a file is, and its picture if that is still to be encoded."""


def read_photos(
    graph: Graph,
    models: Models,
    files: Sequence[PhotoFile],
    skipped: list[SkippedFile],
    progress: Progress,
    workers: Workers = THREADS,
) -> Iterator[list[ReadPhoto]]:
    """Lists of photos, in the order of their files. Files that fail are added to `skipped`."""

    def stored_size(digest: str) -> Size | None:
        photo = None if graph.photos.slot_of(digest) is None else graph.photos.by_digest(digest)
        return (photo.width, photo.height) if photo else None

    step = LARGEST_BATCH if workers.remote or uses_gpu() else 1
    reader = Reader(models, None if workers.remote else stored_size, long_job=len(files) >= WORTH_COMPILING)
    batches, done, ready = [files[at : at + step] for at in range(0, len(files), step)], 0, list[ReadPhoto]()
    for batch in workers.map(reader, batches, GPU_FEEDERS if uses_gpu() else len(batches)):
        for photo in batch:
            if isinstance(photo, ReadPhoto):
                ready.append(photo)
            else:
                skipped.append(_unless_unshared(photo) if workers.remote else photo)
        done += len(batch)
        if done == len(files) or len(ready) >= KNOWN_AT_ONCE or any(photo.record is not None for photo in ready):
            yield ready
            ready = []
        progress("Reading photos", done, len(files))


@dataclass(frozen=True, slots=True)
class Reader:
    """The job that turns a batch of files into records."""

    models: Models
    stored_size: Callable[[str], Size | None] | None
    """By the digest, for a photo that needs no encoding."""
    long_job: bool = False

    def __call__(self, files: Sequence[PhotoFile]) -> list[ReadPhoto | SkippedFile]:
        opened = [
            each for at in range(0, len(files), JPEGS_AT_ONCE) for each in self._decode(files[at : at + JPEGS_AT_ONCE])
        ]
        if new := [(p, pixels) for p, pixels in opened if isinstance(p, ReadPhoto) and isinstance(pixels, Resized)]:
            if self.long_job and uses_gpu():
                self.models.encoder.compile()
            records = self.models.encoder.encode([pixels for _, pixels in new])
            for row, (encoded, _) in enumerate(new):
                encoded.record = records[row : row + 1]
        return [photo for photo, _ in opened]

    def _decode(self, files: Sequence[PhotoFile]) -> list[Opened]:
        """A GPU decodes the plain JPEG files together. Those that it fails on are opened again without it."""
        opened = [self._open(file, leave_jpegs=uses_gpu()) for file in files]
        waiting = {row: (photo, jpeg) for row, (photo, jpeg) in enumerate(opened) if isinstance(jpeg, jpegs.Jpeg)}
        decoded = jpegs.decode_jpegs([jpeg for _, jpeg in waiting.values()], best_device())
        for (row, (photo, _)), pixels in zip(waiting.items(), decoded, strict=True):
            if pixels is not None and isinstance(photo, ReadPhoto):
                photo.height, photo.width, _ = pixels.shape
                opened[row] = photo, self.models.encoder.resize(pixels)
            else:
                opened[row] = self._open(files[row], leave_jpegs=False)
        return opened

    def _open(self, file: PhotoFile, leave_jpegs: bool) -> Opened:
        try:
            status = file.path.stat()
            if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
                return SkippedFile(file.path, "not a file that can be read"), None
            with file.path.open("rb") as content, pillow_silenced():
                # A long file may be a video, which is refused before it is hashed.
                picture = open_picture(content, self.models.side) if status.st_size > _SHORT_FILE else None
                content.seek(0)
                photo = ReadPhoto(file, status, hashlib.file_digest(content, "sha256").hexdigest())
                if size := self.stored_size and self.stored_size(photo.digest):
                    photo.width, photo.height = size
                    return photo, None
                content.seek(0)
                if leave_jpegs and not picture and (jpeg := jpegs.plain_jpeg(content.read())):
                    return photo, jpeg
                picture = picture or open_picture(content, self.models.side)
        except OSError as error:
            return SkippedFile(file.path, error.strerror or str(error)), None
        except InvalidInputError as error:
            return SkippedFile(file.path, str(error)), None
        photo.width, photo.height = picture.width, picture.height
        return photo, self.models.encoder.resize(picture.image)


def _unless_unshared(file: SkippedFile) -> SkippedFile:
    """Raise if this machine can read the file: then the cluster's set-up is at fault, not the file."""
    if file.reason in (os.strerror(errno.ENOENT), os.strerror(errno.EACCES)) and os.access(file.path, os.R_OK):
        raise InvalidInputError(
            f"A node of the Ray cluster cannot read {file.path}: {file.reason}. "
            "Every node needs the photos and the base at the same paths."
        )
    return file
