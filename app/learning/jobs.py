"""Learning in the background, for interfaces that cannot wait for it."""

import logging
import threading
import uuid
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol

from neil.ontology import BusyError, InvalidInputError, Iteration, NeilError, NotFoundError
from neil.ontology.progress import Progress
from neil.ontology.provenance import now
from neil.reports import Learnt

MAX_ITERATIONS = 1000
JOBS_KEPT = 50

log = logging.getLogger(__name__)


class Learn(Protocol):
    """`KnowledgeBase.learn` without its paths: a job learns from what the base holds, and reads no other file."""

    def __call__(self, *, iterations: int | None, progress: Progress) -> Learnt: ...


class JobState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Job:
    """A learning job at one moment."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    state: JobState = JobState.RUNNING
    stage: str = "Starting"
    done: int = 0
    total: int = 0
    started_at: str = field(default_factory=now)
    ended_at: str | None = None
    iterations: tuple[Iteration, ...] = ()
    """Filled in when the job finishes."""
    error: Exception | None = None


class Stopped(BaseException):
    """Unwinds the learner. Like KeyboardInterrupt, it passes any `except Exception` on the way."""


class Jobs:
    """Runs one job at a time in a thread, and remembers the latest ones. Any thread may call it."""

    def __init__(self, learn: Learn) -> None:
        self._learn = learn
        self._jobs: dict[str, Job] = {}
        self._changed = threading.Condition()
        self._stopping = False

    def all(self) -> list[Job]:
        """The latest first."""
        with self._changed:
            return list(reversed(self._jobs.values()))

    def get(self, id: str | None = None) -> Job:
        """The job with this id, or else the latest."""
        for job in self.all():
            if id in (None, job.id):
                return job
        raise NotFoundError("No learning job has been started." if id is None else f"There is no learning job {id}.")

    def start(self, iterations: int | None = None) -> Job:
        """If another process is learning, the job fails with a BusyError."""
        if iterations is not None and not 0 <= iterations <= MAX_ITERATIONS:
            raise InvalidInputError(f"A job runs from 0 to {MAX_ITERATIONS} iterations, not {iterations}.")
        with self._changed:
            if running := self._running():
                raise BusyError(f"The learning job {running.id} is still running.")
            job = Job()
            self._jobs = {kept.id: kept for kept in [*self._jobs.values(), job][-JOBS_KEPT:]}
            self._stopping = False
            threading.Thread(target=self._run, args=(job.id, iterations), name="learning").start()
        return job

    def stop(self) -> None:
        """Ask the running job, if any, to stop at its next step. Its finished iterations stay."""
        with self._changed:
            self._stopping = True

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until no job runs, and say whether that came within `timeout` seconds."""
        with self._changed:
            return self._changed.wait_for(lambda: self._running() is None, timeout)

    def _running(self) -> Job | None:
        return next((job for job in self._jobs.values() if job.state is JobState.RUNNING), None)

    def _run(self, id: str, iterations: int | None) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            if self._stopping:
                raise Stopped
            self._update(id, stage=stage, done=done, total=total)

        try:
            learnt = self._learn(iterations=iterations, progress=progress)
        except Stopped:
            self._update(id, state=JobState.STOPPED, ended_at=now())
        except Exception as error:
            if not isinstance(error, NeilError):
                log.exception("A learning job failed.")
            # The traceback would keep the learner's arrays in memory.
            self._update(id, state=JobState.FAILED, ended_at=now(), error=error.with_traceback(None))
        else:
            self._update(id, state=JobState.FINISHED, ended_at=now(), iterations=tuple(learnt.iterations))

    def _update(self, id: str, **changes: Any) -> None:
        with self._changed:
            self._jobs[id] = replace(self._jobs[id], **changes)
            self._changed.notify_all()
