"""The learner that keeps running: it polls its sources, learns if anything is new, and otherwise sleeps."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from neil.learner.schedule import has_news
from neil.learning.activity import watching
from neil.learning.inputs import Inputs, Plan, Sources, known_names, read_terms
from neil.learning.jobs import Stopped
from neil.learning.run import learn, learning, pull_from_neo4j, workers_of
from neil.learning.watching import Changes, SourceErrors, Watcher
from neil.ontology import BusyError, InvalidInputError
from neil.ontology.progress import Progress, silent
from neil.reports import Learnt
from neil.storage import Storage
from neil.vocabulary import Vocabulary

INTERVAL = 5.0
"""Seconds between polls."""
REMOTE_INTERVALS = 12
"""A feed's URL and Neo4j are asked once in this many intervals. A cycle that failed is tried again as soon."""
REST = 20
"""The pause after a poll is at least this many times as long as the poll took."""
WEB_SECONDS, LONGEST_WEB_SECONDS = 3600, 24 * 3600
"""Between runs of web seeding. The time doubles while they find nothing."""


class _Timer:
    """Tells when a periodic task is due. It is due at the start."""

    def __init__(self) -> None:
        self._next = -math.inf

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    def set(self, seconds: float) -> None:
        self._next = time.monotonic() + seconds

    @contextmanager
    def resting(self, seconds: float) -> Iterator[None]:
        """Due again after `seconds`, or later if the task was slow."""
        started = time.monotonic()
        try:
            yield
        finally:
            self.set(max(seconds, REST * (time.monotonic() - started)))


class Forever:
    """Holds the learner's lock only while it has work, so that other commands can write in between."""

    def __init__(self, storage: Storage, sources: Sources, plan: Plan, interval: float | None) -> None:
        self._interval = INTERVAL if interval is None else interval
        if not 0 < self._interval <= LONGEST_WEB_SECONDS:
            raise InvalidInputError(f"The interval must be above 0 seconds and at most a day, not {interval}.")
        if sources.feed == "-":
            raise InvalidInputError("Standard input cannot be polled. Name the feed's file or URL.")
        self._first_terms = read_terms(sources.vocabulary, known_names(storage))
        self._storage, self._plan, self._feed = storage, plan, sources.feed
        self._vocabulary = Vocabulary(storage)
        self._errors = SourceErrors()
        self._watcher, self._feed_file = Watcher(storage, sources, self._errors), Changes()
        self._feed_timer, self._neo4j_timer, self._retry_timer, self._web_timer = (_Timer() for _ in range(4))
        self._web_seconds: float = WEB_SECONDS
        self._searched: set[str] = set()
        """The names of the concepts at the last run of web seeding."""
        self._seen_revision: int | None = None
        self._polling_seconds = 0.0

    def run(self, report: Callable[[Learnt], None], progress: Progress, stop: threading.Event) -> None:
        def stoppable(stage: str, done: int, total: int) -> None:
            if stop.is_set():
                raise Stopped
            progress(stage, done, total)

        with watching(self._storage.create().folder), suppress(Stopped):
            self._start()
            wait = min(self._interval, 1)
            while not stop.wait(wait):
                if learnt := self._cycle(stoppable):
                    report(learnt)
                wait = max(self._interval, REST * self._polling_seconds)

    def _start(self) -> None:
        with workers_of(self._plan), suppress(BusyError), learning(self._storage.graph, self._plan, silent):
            pass  # wrong models or a wrong cluster are refused now, and not at every cycle
        # The first poll only notes the files, since any of them may be half copied.
        self._watcher.poll()
        self._feed_file.poll([Path(self._feed)] if self._feed else [])

    def _cycle(self, progress: Progress) -> Learnt | None:
        started = time.thread_time()
        inputs = self._watcher.poll()
        self._polling_seconds = time.thread_time() - started
        if self._feed and self._feed_timer.due:
            self._poll_feed(self._feed, progress)
        if self._neo4j_timer.due:
            with self._neo4j_timer.resting(REMOTE_INTERVALS * self._interval), self._errors.tolerating("Neo4j"):
                pull_from_neo4j(self._storage.graph)
        if self._retry_timer.due:
            # BusyError: another learner or `neil forget` holds the lock, so try again at the next cycle.
            with self._errors.tolerating("learning"), suppress(BusyError):
                return self._learn(inputs, progress)
            if "learning" in self._errors:
                self._retry_timer.set(REMOTE_INTERVALS * self._interval)
        return None

    def _learn(self, inputs: Inputs, progress: Progress) -> Learnt | None:
        revision = self._storage.graph.db.revision
        edited = revision != self._seen_revision
        web = self._plan.web
        if web and not (self._web_timer.due or (edited and self._names() - self._searched)):
            web = None
        learnt = None
        if inputs.terms or inputs.every_file or web or (edited and self._has_work()):
            if not known_names(self._storage):
                inputs = replace(inputs, terms=self._first_terms[0], provenance=self._first_terms[1])
            learnt = learn(self._storage, inputs, replace(self._plan, web=web), progress, only_for_news=True)
        self._watcher.mark_done()
        self._seen_revision = revision
        if learnt and learnt.web:
            self._searched = self._names()
            self._web_seconds = WEB_SECONDS if learnt.web.photos else min(2 * self._web_seconds, LONGEST_WEB_SECONDS)
            self._web_timer.set(self._web_seconds)
        return learnt if learnt and (learnt.iterations or learnt.skipped) else None

    def _has_work(self) -> bool:
        return has_news(self._storage.graph, self._plan.iterations) or self._vocabulary.awaits_look()

    def _names(self) -> set[str]:
        return {f"{concept.kind} {concept.name}" for concept in self._storage.graph.concepts.all()}

    def _poll_feed(self, feed: str, progress: Progress) -> None:
        if os.path.isfile(feed) and not self._feed_file.poll([Path(feed)]):  # noqa: PTH113 (never raises)
            return
        rest = REMOTE_INTERVALS * self._interval if "://" in feed else 0
        with self._errors.tolerating("feed"):
            with self._feed_timer.resting(rest):
                fed = self._vocabulary.feed(feed, progress, if_changed=True)
            self._feed_file.mark_done()
            if not (rest and fed.unchanged):  # only a slow poll of an unchanged URL earns the longer pause
                self._feed_timer.set(rest)
