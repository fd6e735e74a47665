"""Copies a base while others work on it."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

from neil.graph.store.database import FILE_NAME
from neil.graph.store.graph import Graph
from neil.graph.store.locks import files_kept
from neil.ontology import InvalidInputError
from neil.ontology.errors import StorageError
from neil.ontology.progress import Progress

FOLDERS = ("vectors", "web")
"""All that a base holds beside its record, caches and locks."""


def back_up(graph: Graph, target: Path, progress: Progress) -> None:
    """The target appears whole or not at all."""
    target = target.resolve()
    if target.is_relative_to(graph.folder.resolve()):
        raise InvalidInputError(f"{target} lies inside the base. Name a folder outside it.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InvalidInputError(f"{target} is in use. Name a new or empty folder.")
    try:
        target.mkdir(graph.folder.stat().st_mode | stat.S_IRWXU, parents=True, exist_ok=True)  # as private as the base
        # Inside the target, which may be the top of a disk of its own.
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=target) as draft:
            _copy(graph, Path(draft), progress)
            for name in (*FOLDERS, FILE_NAME):  # a folder is a base once it has the last
                if Path(draft, name).exists():
                    Path(draft, name).rename(target / name)
    except OSError as error:
        raise StorageError(f"Cannot write a backup in {target}: {error.strerror}. The base is intact.") from error


def _copy(graph: Graph, draft: Path, progress: Progress) -> None:
    """The database first: every file that it names is on disk by then, and the lock keeps it from removal."""
    with files_kept(graph):
        graph.db.copy_to(draft)
        shutil.copymode(graph.db.path, draft / FILE_NAME)
        files = [path for name in FOLDERS for path in sorted((graph.folder / name).rglob("*")) if path.is_file()]
        for done, path in enumerate(files, 1):
            copy = draft / path.relative_to(graph.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                shutil.copyfile(path, copy)
            except FileNotFoundError:  # a download that was under way
                continue
            with copy.open("r+b") as file:
                os.fsync(file.fileno())
            shutil.copystat(path, copy)  # a file whose time has changed would be read again
            progress("Copying", done, len(files))
