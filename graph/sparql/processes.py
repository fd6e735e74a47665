"""Starts query processes and stops those that pass their limits, since Oxigraph can neither time out nor cancel."""

import json
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from neil.ontology.queries import Limits, QueryLimitError

MAX_IDLE = 4
WATCH_SECONDS = 0.02


class Worker:
    """One process that answers one request at a time."""

    def __init__(self) -> None:
        # Not multiprocessing, which would run the user's main script again. -P keeps its folder off the path.
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        self._process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._overrun: str | None = None
        self.stop = weakref.finalize(self, _stop, self._process)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in _family(self._process)) / 2**20

    def ask(self, request: dict[str, Any], limits: Limits) -> tuple[dict[str, Any], bytes]:
        """The reply and its content. If this raises, the worker is of no further use."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        line = b""
        with self._watched(limits), suppress(OSError):  # a broken pipe is one more way to get no reply
            requests.write(json.dumps(request | {"seconds": limits.seconds}).encode() + b"\n")
            requests.flush()
            line = replies.readline()
        if line and not self._overrun:
            reply = json.loads(line)
            content = replies.read(reply.get("length", 0))
            if len(content) == reply.get("length", 0):
                return reply, content
        raise QueryLimitError(self._overrun or "The query ended its process. It may be nested too deeply.")

    @contextmanager
    def _watched(self, limits: Limits) -> Iterator[None]:
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(limits, done), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def _watch(self, limits: Limits, done: threading.Event) -> None:
        """Polls, because only Linux enforces a memory limit set on the process."""
        deadline = time.monotonic() + limits.seconds
        with suppress(psutil.Error):  # it has ended by itself
            while not self._overrun and not done.wait(WATCH_SECONDS):
                if time.monotonic() > deadline:
                    self._overrun = f"The query was stopped at the time limit of {limits.seconds:g} s."
                elif self.megabytes > limits.megabytes:
                    self._overrun = f"The query was stopped at the memory limit of {limits.megabytes} MB."
        if self._overrun:
            _kill(self._process)


class Workers:
    """Keeps a few processes between queries, which saves starting Python and opening the store."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._lock = threading.Lock()

    def ask(self, request: dict[str, Any], limits: Limits) -> tuple[dict[str, Any], bytes]:
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.running]
            worker = self._idle.pop() if self._idle else Worker()
        try:
            answer = worker.ask(request, limits)
        except BaseException:
            worker.stop()
            raise
        with self._lock:
            # Memory that a process holds on to would count against its next query.
            if len(self._idle) < MAX_IDLE and worker.megabytes < limits.megabytes / 4:
                self._idle.append(worker)
                return answer
        worker.stop()
        return answer


def _family(process: psutil.Popen) -> list[psutil.Process]:
    """In a virtual environment on Windows, the interpreter is a child of the process that was started."""
    return [*process.children(), process] if sys.platform == "win32" else [process]


def _kill(process: psutil.Popen) -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for member in _family(process):
                member.kill()


def _stop(process: psutil.Popen) -> None:
    _kill(process)
    with suppress(OSError), process:  # closes the pipes and waits
        pass
