"""Workers on a Ray cluster. They only read and compute: this process stays the base's one writer."""

import logging
import socket
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from neil.learner.compute.workers import Result, Task
from neil.ontology import InvalidInputError, NeilError

CONNECT_SECONDS = 10
RETRIES = 10
"""How often a task is started again after its worker has died."""


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """To the cluster at this address. A program that has connected to Ray itself keeps its connection."""
    try:
        import ray
    except ImportError:
        raise InvalidInputError('Ray is not installed. Install NEIL with its extra: "neil-kb[ray]".') from None
    ours = not ray.is_initialized()
    if ours:
        try:
            _knock(address)
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InvalidInputError(f"Cannot use a Ray cluster at {address}: {error}") from error
    try:
        yield Cluster(ray)
    finally:
        if ours:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    if address != "auto":
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError('an address is HOST:PORT or "auto"')
        socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()


class Cluster:
    """A task takes one GPU if the cluster has any, and otherwise one core."""

    remote = True

    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self.gpus = bool(ray.cluster_resources().get("GPU"))
        # A worker is used again and again, so that it loads the models once.
        self._task = ray.remote(num_cpus=1, num_gpus=int(self.gpus), max_retries=RETRIES, max_calls=0)(_run)

    def map(self, job: Callable[[Task], Result], tasks: Sequence[Task], at_once: int) -> Iterator[Result]:
        shared, ahead = self._ray.put(job), deque[Any]()
        try:
            for task in tasks:
                ahead.append(self._task.remote(shared, task))
                while len(ahead) > 2 * self._places():
                    yield self._result(ahead.popleft())
            while ahead:
                yield self._result(ahead.popleft())
        finally:
            for unwanted in ahead:
                self._ray.cancel(unwanted)

    def _places(self) -> int:
        """Asked each time, because nodes come and go."""
        return max(1, int(self._ray.cluster_resources().get("GPU" if self.gpus else "CPU", 0)))

    def _result(self, pending: Any) -> Any:
        try:
            result = self._ray.get(pending)
        except self._ray.exceptions.RayError as error:
            raise NeilError(f"A task failed on the Ray cluster. What was finished is stored.\n{error}") from error
        if isinstance(result, NeilError):
            raise NeilError(f"On a node of the Ray cluster: {result}")
        return result


def _run(job: Callable[[Task], Result], task: Task) -> Result | NeilError:
    try:
        return job(task)
    except NeilError as refusal:  # Ray would wrap it in a traceback
        return NeilError(str(refusal))
