"""The locks of a base. The system releases them when their process dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from neil.graph.store.database import cannot_write
from neil.graph.store.graph import Graph
from neil.ontology import BusyError


@contextmanager
def only_learner(graph: Graph) -> Iterator[None]:
    """For whatever changes photos, vectors or labels."""
    if graph.db.read_only:
        raise cannot_write(graph.folder, "read-only")
    try:
        lock = FileLock(graph.folder / "learner.lock").acquire(blocking=False)
    except Timeout:
        raise BusyError("Another learner is at work on this base. Wait for it, or stop it.") from None
    except OSError as error:
        raise cannot_write(graph.folder, str(error.strerror)) from error
    with lock:
        yield


@contextmanager
def files_kept(graph: Graph) -> Iterator[None]:
    """Held to remove records or files, and to read them all, as a backup does. Adding them needs no lock."""
    if graph.db.read_only:
        yield
        return
    with FileLock(graph.folder / "files.lock"):
        yield
