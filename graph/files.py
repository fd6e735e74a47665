"""Writes a file so that readers see the old one or the new one, never half of it."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neil.ontology import InvalidInputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file, with the same suffix, that takes the place of `path` if the block ends well.

    Missing folders are made. A link is followed, and a file that is replaced keeps its permissions.
    A pipe or a device, such as /dev/stdout, is given the content once it is complete.
    """
    if path.is_dir():
        raise InvalidInputError(f"{path} is a folder. Name a file to write.")
    with _streaming(path) if _is_stream(path) else _renaming(path.resolve()) as temporary:
        yield temporary


def _is_stream(path: Path) -> bool:
    # /dev/stdout looks like a plain file when the shell has redirected it to one.
    return path.parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())


@contextmanager
def _renaming(path: Path) -> Iterator[Path]:
    temporary = path.with_name(f".neil-{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        if path.exists():
            shutil.copymode(path, temporary)
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _streaming(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="neil-") as folder:
        temporary = Path(folder, path.name)
        yield temporary
        with temporary.open("rb") as content, path.open("ab") as stream:
            shutil.copyfileobj(content, stream)
