"""Times a first sync with Neo4j beside rdflib-neo4j loading the same base's Turtle dump, and later syncs.

    python benchmarks/neo4j_sync.py [--instances N]

Each side gets a new server from tools/neo4j, warmed up on a small base. The two write the same knowledge in
different shapes (NEIL makes an instance one relationship, where RDF needs a node), so the counts are printed too.
"""

import argparse
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path

import rdflib
from generated import INSTANCES, generated_base
from neo4j import Driver, GraphDatabase
from rdflib.store import Store
from rdflib_neo4j import HANDLE_VOCAB_URI_STRATEGY, Neo4jStore, Neo4jStoreConfig

from neil import KnowledgeBase
from neil.graph.neo4j import PASSWORD_VARIABLE

SERVE = Path(__file__).parents[1] / "tools" / "neo4j" / "serve"
WARM_UP_INSTANCES = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--instances", type=int, default=INSTANCES)
    instances = parser.parse_args().instances
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, kb = generated_base(folder / "small", WARM_UP_INSTANCES), generated_base(folder / "kb", instances)
        small.export("turtle", folder / "small.ttl")
        kb.export("turtle", folder / "kb.ttl")
        print(f"{instances:,} instances")

        with server(folder / "ours") as (uri, driver):
            first_sync(small, uri)
            empty(driver)
            ours = timed("NEIL: first sync", partial(first_sync, kb, uri))
            check(driver, "MATCH ()-[shows:SHOWS]->() RETURN count(shows)", kb.graph.instances.count())
            time_later_syncs(kb)

        with server(folder / "peer") as (uri, driver):
            load_with_peer(folder / "small.ttl", driver)
            empty(driver)
            peer = timed("rdflib-neo4j: load", partial(load_with_peer, folder / "kb.ttl", driver))
            check(driver, "MATCH (instance:Instance) RETURN count(instance)", instances)
        parsing = timed("rdflib-neo4j: of which parsing", partial(rdflib.Graph(Store()).parse, folder / "kb.ttl"))
        print(f"The first sync is {peer / ours:.1f}x as fast, or {(peer - parsing) / ours:.1f}x without the parsing.")


@contextmanager
def server(folder: Path) -> Iterator[tuple[str, Driver]]:
    with subprocess.Popen([SERVE, folder, "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            uri = next(line.split()[-1] for line in process.stdout or () if "bolt://" in line)
            os.environ[PASSWORD_VARIABLE] = password = (folder / "password").read_text()
            with GraphDatabase.driver(uri, auth=("neo4j", password), telemetry_disabled=True) as driver:
                yield uri, driver
        finally:
            process.kill()


def first_sync(kb: KnowledgeBase, uri: str) -> None:
    kb.neo4j.connect(uri)
    kb.neo4j.sync()


def time_later_syncs(kb: KnowledgeBase) -> None:
    timed("NEIL: sync with no change", kb.neo4j.sync)
    timed("NEIL: pull with no edit", kb.neo4j.pull)
    with kb.graph.db.transaction():
        kb.graph.db.execute("UPDATE instances SET score = score * 0.99")
    timed("NEIL: sync after every score changed", kb.neo4j.sync)


def load_with_peer(dump: Path, driver: Driver) -> None:
    """As its documentation says to: batched, with its uniqueness constraint, straight from the parser."""
    config = Neo4jStoreConfig(handle_vocab_uri_strategy=HANDLE_VOCAB_URI_STRATEGY.IGNORE, batching=True)
    with redirect_stdout(io.StringIO()):
        graph = rdflib.Graph(Neo4jStore(config, driver))
        graph.parse(dump)
        graph.close(commit_pending_transaction=True)


def empty(driver: Driver) -> None:
    """Drops the constraints too, so that each side is timed making its own."""
    driver.execute_query("MATCH (node) DETACH DELETE node")
    for (name,) in driver.execute_query("SHOW CONSTRAINTS YIELD name").records:
        driver.execute_query(f"DROP CONSTRAINT `{name}`")


def check(driver: Driver, count_instances: str, expected: int) -> None:
    instances, nodes, relationships = (
        driver.execute_query(query).records[0][0]
        for query in (count_instances, "MATCH (n) RETURN count(n)", "MATCH ()-[r]->() RETURN count(r)")
    )
    if instances != expected:
        raise SystemExit(f"Neo4j holds {instances:,} of {expected:,} instances.")
    print(f"  {nodes:,} nodes, {relationships:,} relationships")


def timed(title: str, job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    print(f"{title:40}{seconds:8.2f}s", flush=True)
    return seconds


if __name__ == "__main__":
    main()
