"""Kills jobs at random moments, and checks that each base opens, is sound, and resumes to the unbroken result.

    python -m tests.support.kills KILLS FOLDER [NEO4J_URI]

It is a program of its own, because its children are forked, which is safe only in a process with one thread.
They start with torch imported and the models loaded, so every kill falls on the job itself.
"""

import gc
import logging
import os
import random
import shutil
import signal
import sys
import time
import traceback
from itertools import cycle, islice
from pathlib import Path

import pytest
import torch
from neo4j import GraphDatabase

from neil import KnowledgeBase
from neil.graph.neo4j import PASSWORD_VARIABLE
from neil.learner.perception.models import Models
from tests.support.tiny_models import build_tiny_models, draw_photo, draw_photos, write_words


class Job:
    """Runs on `folder / "kb"`, which starts as a copy of a learnt base unless the job makes its own."""

    makes_its_base = False

    def __init__(self, folder, options):
        self.folder, self.options = folder, options

    def prepare(self):
        shutil.rmtree(self.folder / "kb", ignore_errors=True)
        draw_photos(self.folder / "photos", range(24))
        if not self.makes_its_base:
            shutil.copytree(self.folder / "learnt", self.folder / "kb")

    def state(self, kb):
        """Names and numbers, of which scores may differ in their last digits."""
        graph = kb.graph
        photos = {photo.id: photo for photo in graph.photos.all()}
        names = {concept.id: concept.name for concept in kb.concepts()}
        state = {("photo", photo.digest, photo.name): 1 for photo in photos.values()}
        state |= {("iteration", i.number): i.instances for i in graph.iterations.all()}
        state |= {("fact", fact.sentence, fact.status, fact.verdict): fact.support for fact in graph.facts.all(None)}
        for i in graph.instances.select("true"):
            state["instance", photos[i.photo_id].digest, names[i.concept_id], i.box, i.verdict] = i.score
        if models := Models.stored(graph):
            scenes = models.vectors(graph).gather("scene", torch.tensor([*graph.photos.slots().values()], dtype=int))
            state |= {("vector", row): first for row, first in enumerate(scenes[:, 0].tolist())}
        return state


class Learning(Job):
    makes_its_base = True

    def run(self, kb):
        kb.learn(self.folder / "photos", seeds=self.folder / "seeds", iterations=3, **self.options)


class Mending(Job):
    """Learning on after a file has changed and a shard has been cut short."""

    def prepare(self):
        super().prepare()
        draw_photo(100).save(self.folder / "photos" / "003.png")
        shard = self.folder / "kb" / "vectors" / "000000.shard"
        os.truncate(shard, shard.stat().st_size // 2)

    def run(self, kb):
        kb.learn(self.folder / "photos", iterations=1)


class Importing(Job):
    makes_its_base = True

    def run(self, kb):
        kb.rdf.import_file(self.folder / "dump.ttl")


class Forgetting(Job):
    def run(self, kb):
        kb.upkeep.forget(self.folder / "photos" / "002.png", self.folder / "photos" / "023.png")


class Syncing(Job):
    """Fills an empty Neo4j, and takes a fact that was added there."""

    def __init__(self, folder, options, uri):
        super().__init__(folder, options)
        self.uri = uri

    def cypher(self, query):
        auth = "neo4j", os.environ[PASSWORD_VARIABLE]
        with GraphDatabase.driver(
            self.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
        ) as driver:
            return driver.execute_query(query, database_="neo4j").records

    def prepare(self):
        super().prepare()
        self.cypher("MATCH (node) DETACH DELETE node")

    def run(self, kb):
        kb.neo4j.connect(self.uri)
        kb.neo4j.sync()
        self.cypher("MATCH (a:Object {name: 'kite'}), (b:Scene {name: 'harbor'}) MERGE (a)-[:FOUND_IN]->(b)")
        kb.neo4j.sync()

    def state(self, kb):
        edges = self.cypher("MATCH (a)-[edge]->(b) RETURN a.name, type(edge), b.name, edge.iri, count(*)")
        [(nodes,)] = self.cypher("MATCH (node) RETURN count(node)")
        return super().state(kb) | {tuple(edge)[:-1]: edge[-1] for edge in edges} | {"nodes": nodes}


def run_child(job, seconds=None):
    """Whether the job was killed before its end."""
    gc.collect()  # closes SQLite's connections, none of which may cross a fork
    if (child := os.fork()) == 0:
        try:
            job.run(KnowledgeBase(job.folder / "kb"))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL), "the job failed"
    return code != 0


def run_unbroken(job):
    """How long the job takes, and what it ends with."""
    job.prepare()
    job.run(KnowledgeBase(job.folder / "kb"))  # so that the children find everything imported
    job.prepare()
    started = time.perf_counter()
    run_child(job)
    return time.perf_counter() - started, job.state(KnowledgeBase(job.folder / "kb"))


def kill_and_resume(job, seconds, expected, chance):
    while True:
        job.prepare()
        moment = chance.uniform(0, seconds)
        if run_child(job, moment):
            break
    print(f"{type(job).__name__} killed after {moment:.3f} of {seconds:.3f} s", flush=True)
    kb, expected = KnowledgeBase(job.folder / "kb"), pytest.approx(expected, abs=1e-3)
    problems = kb.upkeep.check().problems if kb.exists else []
    assert not [problem for problem in problems if not (isinstance(job, Mending) and ".shard" in problem)], problems
    # To repeat a `learn` that has made its last commit is to ask for more iterations.
    if problems or not (kb.exists and job.state(kb) == expected):
        job.run(kb)
    assert job.state(kb) == expected
    assert not kb.upkeep.check().problems


def learn_base(folder, options):
    draw_photos(folder / "seeds" / "Qx9", range(50, 53))
    kb = KnowledgeBase(folder / "learnt")
    kb.learn(draw_photos(folder / "photos", range(24)), seeds=folder / "seeds", iterations=1, **options)
    for instance in kb.instances("ring", limit=12):
        kb.judge_instance(instance.id, "confirmed")
    kb.export("turtle", folder / "dump.ttl")


def main(kills, folder, uri=None):
    torch.set_num_threads(1)
    logging.disable()
    folder.mkdir(parents=True, exist_ok=True)
    options = {**build_tiny_models(folder), "vocabulary": write_words(folder / "words.csv")}
    learn_base(folder, options)
    jobs = [job(folder, options) for job in (Learning, Importing, Forgetting, Mending)]
    jobs += [Syncing(folder, options, uri)] if uri else []
    unbroken, chance = {job: run_unbroken(job) for job in jobs}, random.Random(0)
    for job in islice(cycle([*jobs, jobs[0]]), kills):
        kill_and_resume(job, *unbroken[job], chance)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
