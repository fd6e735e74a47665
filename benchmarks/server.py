"""A running `neil serve`, for the benchmarks that time GraphQL."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

NEIL = Path(sys.executable).with_name("neil")


@contextmanager
def serving(folder: Path) -> Iterator[httpx2.Client]:
    with subprocess.Popen([NEIL, "serve", "--port", "0", "--kb", folder], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr or () if (found := re.search(r"http://[\d.:]+", line)))
            with httpx2.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def ask(client: httpx2.Client, query: str) -> Any:
    return client.post("/graphql", json={"query": query}).json()["data"]


def learn(client: httpx2.Client, iterations: int | None = None) -> None:
    """Start a learning job, and wait for its end."""
    ask(client, f"mutation {{ startLearning(iterations: {'null' if iterations is None else iterations}) {{ id }} }}")
    while (state := ask(client, "{ learningJob { state } }")["learningJob"]["state"]) == "RUNNING":
        time.sleep(0.1)
    assert state == "FINISHED"
