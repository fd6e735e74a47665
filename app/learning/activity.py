"""What the learner of a base is doing, for other processes to see.

It is kept in files beside the graph, because a write to the graph would make every view of it stale.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from neil.ontology import BusyError
from neil.ontology.progress import Progress
from neil.reports import Activity

SECONDS_BETWEEN_REPORTS = 0.25
_LOCK_WAIT_SECONDS = 2
"""A reader holds a lock for an instant, to see whether it is free."""
_WORKING, _WATCHING = "working", "watching"


def read_activity(base: Path) -> Activity | None:
    working, watching = _read(base, _WORKING), _read(base, _WATCHING)
    return replace(working, forever=watching is not None) if working else watching


@contextmanager
def working(base: Path, progress: Progress) -> Iterator[Progress]:
    """A progress that other processes see too. The caller holds the learner's lock."""
    activity, written = Activity("Starting"), time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal activity, written
        if stage != activity.stage or time.monotonic() - written > SECONDS_BETWEEN_REPORTS:
            activity, written = replace(activity, stage=stage, done=done, total=total), time.monotonic()
            _write(base, _WORKING, activity)
        progress(stage, done, total)

    with _announcing(base, _WORKING, activity, "Another learner is at work on this base."):
        yield report


@contextmanager
def watching(base: Path) -> Iterator[None]:
    """Be the base's one never-ending learner."""
    activity = Activity("Waiting for something new", idle=True, forever=True)
    with _announcing(base, _WATCHING, activity, "Another `neil learn --forever` is running on this base."):
        yield


@contextmanager
def _announcing(base: Path, role: str, activity: Activity, refusal: str) -> Iterator[None]:
    try:
        lock = FileLock(base / f"{role}.lock").acquire(_LOCK_WAIT_SECONDS)
    except Timeout:
        raise BusyError(refusal) from None
    with lock:
        try:
            _write(base, role, activity)
            yield
        finally:
            (base / f"{role}.json").unlink(missing_ok=True)


def _write(base: Path, role: str, activity: Activity) -> None:
    draft = base / f"{role}.draft"
    draft.write_text(json.dumps(asdict(activity)))
    draft.replace(base / f"{role}.json")


def _read(base: Path, role: str) -> Activity | None:
    """A process that was killed leaves its file, but not its lock."""
    try:
        content = (base / f"{role}.json").read_bytes()
        with FileLock(base / f"{role}.lock").acquire(blocking=False):
            return None
    except Timeout:
        return Activity(**json.loads(content))
    except OSError:
        return None
