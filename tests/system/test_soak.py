"""Fifty clients beside a running learner. `make soak` sets NEIL_SOAK_SECONDS to 300."""

import itertools
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil
import pytest

from tests.support.tiny_models import draw_photos

SECONDS = float(os.environ.get("NEIL_SOAK_SECONDS", 3))
CLIENTS = 50
FEWEST_ITERATIONS = 3
GROWTH_BYTES = 40 * 2**20
"""How much the server's caches may still fill after the first third of the run."""
WARM_SECONDS = 60
"""In a shorter run, the server is still starting its threads and importing after that third."""

STATE = """{
    iterations(first: 1) { nodes { number instances facts } }
    instances { totalCount }
    facts { totalCount }
}"""
STATE_IN_RDF = """ASK {
    { SELECT ?count { ?it a neil:Iteration ; neil:number ?n ; neil:instanceCount ?count } ORDER BY DESC(?n) LIMIT 1 }
    { SELECT (COUNT(*) AS ?found) { ?instance a neil:Instance } }
    FILTER (?count = ?found)
}"""
GRID = "{ doubts(first: 8) { concept { name } crop { url(size: 64) } } }"
PUSH = 'mutation ($name: String!) { pushVocabulary(phrases: [{name: "ball", synonyms: [$name]}]) { known } }'


class Client:
    def __init__(self, url, seed):
        self._http = httpx2.Client(base_url=url, trust_env=False, verify=False, timeout=120)  # it loads no certificates
        self._chance = random.Random(seed)
        self.iterations_seen = set()

    def browse(self, done):
        with self._http:
            while not done.is_set():
                self._check_state()
                self._chance.choices([self._look, self._sparql, self._teach, self._open_a_page], [8, 2, 1, 4])[0]()
                done.wait(self._chance.uniform(0, 1))

    def _check_state(self):
        """Each iteration has more photos, so the counts of two iterations would not agree."""
        state = self._graphql(STATE)
        [last] = state["iterations"]["nodes"]
        assert (state["instances"]["totalCount"], state["facts"]["totalCount"]) == (last["instances"], last["facts"])
        self.iterations_seen.add(last["number"])

    def _look(self):
        self._http.get(self._chance.choice(self._graphql(GRID)["doubts"])["crop"]["url"]).raise_for_status()

    def _sparql(self):
        assert self._http.post("/sparql", data={"query": STATE_IN_RDF}).raise_for_status().json()["boolean"]

    def _teach(self):
        self._graphql(PUSH, name=f"ball {self._chance.randrange(5)}")

    def _open_a_page(self):
        self._http.get(self._chance.choice(["/", "/health", "/downloads/relations.csv"])).raise_for_status()

    def _graphql(self, query, **variables):
        reply = self._http.post("/graphql", json={"query": query, "variables": variables}).raise_for_status().json()
        assert "errors" not in reply, reply["errors"]
        return reply["data"]


@pytest.fixture
def server(tiny_kb, monkeypatch):
    """The process of `neil serve`, and its address."""
    monkeypatch.delenv("NEIL_TOKEN", raising=False)
    command = [Path(sys.executable).with_name("neil"), "serve", "--port", "0", "--kb", tiny_kb.folder]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process, ThreadPoolExecutor(1) as reader:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            log = reader.submit(process.stderr.read)
            yield process, url
        finally:
            process.send_signal(signal.SIGINT)
    assert "Traceback" not in log.result()


def test_clients_meet_no_error_and_no_half_iteration_and_memory_stays_flat(tiny_kb, server, tmp_path):
    process, url = server
    clients, done = [Client(url, seed) for seed in range(CLIENTS)], threading.Event()
    started, memory = time.monotonic(), []
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(client.browse, done) for client in clients]
        try:
            for number in itertools.count(1000):
                tiny_kb.learn(draw_photos(tmp_path / "photos", [number]), iterations=1)
                memory.append(process.memory_info().rss)
                seen = set().union(*(client.iterations_seen for client in clients))
                enough = time.monotonic() - started > SECONDS and len(seen) >= FEWEST_ITERATIONS
                if enough or any(client.done() for client in running):
                    break
        finally:
            done.set()
    for client in running:
        client.result()
    print(f"{len(memory)} iterations; the server's MiB:", *(rss >> 20 for rss in memory[:: 1 + len(memory) // 20]))
    assert SECONDS < WARM_SECONDS or memory[-1] - memory[len(memory) // 3] < GROWTH_BYTES
