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
    found: dict[str, str] = {}
    for given in places:
        if not given.exists():
            raise InvalidInputError(f"There is no file or folder {given}.")
        place = absolute(given)
        top = os.path.join(place if place.is_dir() else place.parent, "")  # noqa: PTH118 (ends in a separator)
        for path in _walk(str(place), {os.path.realpath(leave_out)}) if place.is_dir() else [str(place)]:
            found.setdefault(path, path.removeprefix(top))
    return [PhotoFile(Path(path), _as_text(name.replace(os.sep, "/"))) for path, name in found.items()]


def absolute(path: Path) -> Path:
    """As the base stores it. `resolve` would rename links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def told_apart(files: list[PhotoFile]) -> list[PhotoFile]:
    """If the folders given hold equal names, every name starts from the folder that they share."""
    if len({file.name for file in files}) == len(files):
        return files
    top = Path(os.path.commonpath([file.path for file in files]))
    return [PhotoFile(file.path, _as_text(file.path.relative_to(top).as_posix())) for file in files]


def no_photos(places: Sequence[Path], skipped: Sequence[SkippedFile]) -> InvalidInputError:
    reasons = "".join(f"\n  {file.path}: {file.reason}" for file in skipped[:5])
    return InvalidInputError(f"There is no readable photo in {', '.join(map(str, places))}.{reasons}")


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    """With plain strings and no call to the system for a plain file, because a watched folder is walked often."""
    if (real := os.path.realpath(folder)) in visited:  # links can loop
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # reading it fails too, and then it is listed with the reason
        return
    for entry in entries:
        if entry.name.startswith(_NOT_THE_USERS):
            continue
        # A link may lead to itself, or to where we may not look.
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
            yield from _walk(entry.path, visited)
        else:
            yield entry.path
