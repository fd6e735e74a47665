"""A folder of seed photos, with one subfolder a concept."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from neil.ontology import InvalidInputError, Kind, name_key
from neil.ontology.concepts import tidy_name

_GROUPS = {f"{kind}s": kind for kind in Kind}
_SUFFIXES = {f".{kind}": kind for kind in Kind}


@dataclass(frozen=True, slots=True)
class SeedFolder:
    name: str
    kind: Kind | None
    """None if neither a suffix nor a group folder gives it."""
    folder: Path


def read_seed_folders(folder: Path | str, *, filling: bool = False) -> list[SeedFolder]:
    """The concepts of a seeds folder, in the order of their paths.

    A subfolder states its kind by a suffix, as in `raceway.scene`, or by lying in `objects`, `scenes` or `attributes`.
    Empty folders are refused, unless somebody may still be `filling` them.
    """
    seeds = list(_seed_folders(Path(folder)))
    if filling:
        return seeds
    if not seeds:
        raise InvalidInputError(f"{folder} has no subfolders. Put each concept's photos in a subfolder of its name.")
    for seed in seeds:
        if not _visible(seed.folder):
            raise InvalidInputError(f"{seed.folder} is empty. Put seed photos in it, or remove it.")
    return seeds


def _seed_folders(folder: Path) -> Iterator[SeedFolder]:
    for subfolder in _subfolders(folder):
        group = _GROUPS.get(name_key(subfolder.name))
        if group is None:
            yield _seed_folder(subfolder, None)
        elif members := _subfolders(subfolder):
            yield from (_seed_folder(member, group) for member in members)
        elif _visible(subfolder):
            raise InvalidInputError(f"{subfolder} holds files, but it is for one subfolder for each {group}.")


def _seed_folder(folder: Path, group: Kind | None) -> SeedFolder:
    stated = _SUFFIXES.get(name_key(folder.suffix))
    if group and stated and group is not stated:
        raise InvalidInputError(f"{folder} lies among the {group}s, but its name ends in .{stated}.")
    try:
        return SeedFolder(tidy_name(folder.stem if stated else folder.name), stated or group, folder)
    except InvalidInputError as error:
        raise InvalidInputError(f"A subfolder of {folder.parent} cannot name a concept. {error}") from error


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if path.is_dir()]


def _visible(folder: Path) -> list[Path]:
    """Without hidden files, and what archivers and file servers leave behind."""
    try:
        return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX", "@eaDir")))
    except OSError as error:
        raise InvalidInputError(f"Cannot read the seeds folder {folder}: {error.strerror}.") from error
