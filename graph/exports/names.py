"""File names for exported photos. No two photos get the same one."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from neil.ontology import Photo, name_key

_MAX_STEM_BYTES = 200


def relative_names(photos: Sequence[Photo]) -> dict[int, str]:
    """By photo id, its path below the folder that it was found in.

    If that leaves two files with one name, every name starts as many folders higher as it takes.
    """
    located = [photo for photo in photos if photo.path]
    folders = 0
    while len({_with_folders(photo, folders) for photo in located}) < len(located):
        folders += 1
    names = {photo.id: _with_folders(photo, folders) for photo in photos}
    uses = Counter(names.values())
    for photo in photos:
        if photo.path is None and uses[names[photo.id]] > 1:
            path = PurePosixPath(photo.name)
            names[photo.id] = str(path.parent / f"{_with_digest(path.stem, photo)}{path.suffix}")
    return names


def flat_stems(photos: Sequence[Photo]) -> dict[int, str]:
    """By photo id, a name without a suffix that is unique within one folder, whatever the letter case."""
    stems = {photo.id: _stem(photo) for photo in photos}
    uses = Counter(map(name_key, stems.values()))
    return {
        photo.id: stems[photo.id] if uses[name_key(stems[photo.id])] == 1 else _with_digest(stems[photo.id], photo)
        for photo in photos
    }


def _with_folders(photo: Photo, folders: int) -> str:
    if photo.path is None or folders == 0:
        return photo.name
    parts = photo.path.relative_to(photo.path.anchor).parts
    if folders > len(parts):  # the same path on another drive
        parts = photo.path.parts
    return "/".join(parts[-(len(PurePosixPath(photo.name).parts) + folders) :])


def _stem(photo: Photo) -> str:
    # Loaders skip hidden files, and file systems limit a name's length.
    stem = PurePosixPath(photo.name.replace("\\", "/")).stem.lstrip(".")
    return os.fsencode(stem)[:_MAX_STEM_BYTES].decode(errors="ignore") or "photo"


def _with_digest(stem: str, photo: Photo) -> str:
    return f"{stem}-{photo.digest[:12]}"
