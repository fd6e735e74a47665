"""Exports that may leave this machine: one file each, with no local path and no photo's metadata."""

import io
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple
from zipfile import ZipFile

from PIL import Image

from neil.graph import Graph
from neil.graph.exports import export
from neil.graph.exports.coco import write_coco
from neil.graph.exports.names import relative_names
from neil.graph.images.limits import allowing_large_photos
from neil.ontology import NotFoundError, Photo
from neil.ontology.errors import StorageError


class Download(NamedTuple):
    format: str
    media_type: str


DOWNLOADS = {
    "neil.ttl": Download("turtle", "text/turtle"),
    "neil.nt": Download("ntriples", "application/n-triples"),
    "neil.jsonld": Download("jsonld", "application/ld+json"),
    "neil.graphml": Download("graphml", "application/xml"),
    "relations.csv": Download("relations", "text/csv"),
    "coco.json": Download("coco", "application/json"),
    "coco.zip": Download("coco", "application/zip"),
    "yolo.zip": Download("yolo", "application/zip"),
}


def prepare_download(graph: Graph, name: str, *, instances: bool = True) -> tuple[BinaryIO, str]:
    """An open file, which is gone once it is closed, and its media type."""
    if name not in DOWNLOADS:
        raise NotFoundError(f"There is no such download. Choose from {', '.join(DOWNLOADS)}.")
    format, media_type = DOWNLOADS[name]
    try:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryDirectory(prefix="neil-") as staging:
            path = Path(staging, name)
            if path.suffix == ".zip":
                _export_dataset(graph, format, path, instances)
                _zip(path, file)
            else:
                _export_file(graph, format, path, instances)
                with path.open("rb") as content:
                    shutil.copyfileobj(content, file)
        file.seek(0)
    except OSError as error:
        raise StorageError(f"Cannot prepare {name} in the server's temporary folder: {error.strerror}.") from error
    return file, media_type


def _export_file(graph: Graph, format: str, path: Path, instances: bool) -> None:
    if format == "coco" and instances:
        with graph.db.snapshot():
            write_coco(graph, path, names=_names_without_folders)
    else:
        export(graph, format, path, instances=instances)


def _names_without_folders(photos: Sequence[Photo]) -> dict[int, str]:
    """A local export tells two photos of one name apart by the folders above them. Here their digests do."""
    return relative_names([replace(photo, path=None) for photo in photos])


def _export_dataset(graph: Graph, format: str, folder: Path, instances: bool) -> None:
    folder.mkdir()
    try:
        export(graph, format, folder, instances=instances)
    except NotFoundError:  # its message holds local paths
        raise NotFoundError("No photo's file can be read. `neil learn PHOTOS` tells NEIL where they are.") from None


def _zip(folder: Path, file: BinaryIO) -> None:
    with ZipFile(file, "w") as archive:
        for path in sorted(folder.rglob("[!.]*.*")):
            is_photo = path.parent.name == "images"
            content = allowing_large_photos(partial(_without_metadata, path)) if is_photo else path.read_bytes()
            archive.writestr(path.relative_to(folder).as_posix(), content)


def _without_metadata(path: Path) -> bytes:
    """Always saved again, because Pillow does not report all that a file can hold, such as a video after its end."""
    with Image.open(path) as image:
        image.load()  # a PNG may keep its text after its pixels
        profile, image.info = image.info.get("icc_profile"), {}
        content = io.BytesIO()
        image.save(content, image.format, quality="keep", icc_profile=profile)
        return content.getvalue()
