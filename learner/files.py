"""Finds the files that may be photos."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from neil.ontology import InvalidInputError, SkippedFile

_NOT_THE_USERS = (".", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")


class PhotoFile(NamedTuple):
    path: Path
    name: str
    """Its path below the folder that was given."""


def find_files(places: Iterable[Path], leave_out: Path) -> list[PhotoFile]:
    """Every visible file in these files and folders, once. Content decides what is a photo, not the extension."""
    found: dict[Path, PhotoFile] = {}
    for given in places:
        if not given.exists():
            raise InvalidInputError(f"There is no file or folder {given}.")
        place = Path(os.path.abspath(given))  # noqa: PTH100 (resolve() would rename links)
        top = place if place.is_dir() else place.parent
        for path in _walk(place, visited={leave_out.resolve()}):
            found.setdefault(path, PhotoFile(path, _name(path, top)))
    return list(found.values())


def told_apart(files: list[PhotoFile]) -> list[PhotoFile]:
    """If the folders given hold equal names, every name starts from the folder that they share."""
    if len({file.name for file in files}) == len(files):
        return files
    top = Path(os.path.commonpath([file.path for file in files]))
    return [PhotoFile(file.path, _name(file.path, top)) for file in files]


def no_photos(places: Sequence[Path], skipped: Sequence[SkippedFile]) -> InvalidInputError:
    reasons = "".join(f"\n  {file.path}: {file.reason}" for file in skipped[:5])
    return InvalidInputError(f"There is no readable photo in {', '.join(map(str, places))}.{reasons}")


def _name(path: Path, top: Path) -> str:
    return os.fsencode(path.relative_to(top).as_posix()).decode(errors="backslashreplace")


def _walk(place: Path, visited: set[Path]) -> Iterator[Path]:
    if not os.path.isdir(place):  # noqa: PTH112 (is_dir() raises where it may not look)
        yield place
    elif place.resolve() not in visited:  # links can loop
        visited.add(place.resolve())
        try:
            entries = sorted(place.iterdir())
        except OSError:
            yield place  # reading it fails too, and then it is listed with the reason
            return
        for entry in entries:
            if not entry.name.startswith(_NOT_THE_USERS):
                yield from _walk(entry, visited)
