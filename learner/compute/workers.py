"""Who does the work that can be split: this machine's cores, or a cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock, Thread
from typing import Protocol, TypeVar

import torch

Task = TypeVar("Task")
Result = TypeVar("Result")
_sharing = Lock()


class Workers(Protocol):
    remote: bool
    """Whether jobs run in other processes, which cannot look into the graph."""

    def map(self, job: Callable[[Task], Result], tasks: Sequence[Task], at_once: int) -> Iterator[Result]:
        """The results in order. A job writes nothing, so it may be run twice. One machine runs `at_once` at most."""
        ...


class Threads:
    remote = False

    def map(self, job: Callable[[Task], Result], tasks: Sequence[Task], at_once: int) -> Iterator[Result]:
        """Never so far ahead of the caller that results fill the memory."""
        cores = torch.get_num_threads()
        count = min(at_once, len(tasks), cores)
        if count <= 1:
            yield from map(job, tasks)
            return
        threads = ThreadPoolExecutor(count, initializer=_take_cores, initargs=(cores // count, cores))
        ahead: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                ahead.append(threads.submit(job, task))
                if len(ahead) >= 2 * count:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            threads.shutdown(cancel_futures=True)


THREADS = Threads()


def _take_cores(share: int, of: int) -> None:
    """Make torch use so many cores for this thread. A core with a task of its own never waits for another."""
    with _sharing:
        torch.get_num_threads()  # or torch would set this thread up later, with every core
        torch.set_num_threads(share)
        # The last number set is also the one that new threads start with, so another thread puts it back.
        restoring = Thread(target=torch.set_num_threads, args=(of,))
        restoring.start()
        restoring.join()
