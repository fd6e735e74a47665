"""A real Neo4j on loopback, started once for all tests."""

import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from neo4j import GraphDatabase

from neil.graph.neo4j import PASSWORD_VARIABLE

SERVE = Path(__file__).parents[2] / "tools" / "neo4j" / "serve"
START_SECONDS = 600  # the first start fetches Neo4j


class RunningNeo4j:
    def __init__(self, uri, password):
        self.uri = uri
        self.password = password
        self.driver = GraphDatabase.driver(
            uri, auth=("neo4j", password), notifications_min_severity="OFF", telemetry_disabled=True
        )

    def cypher(self, query, **parameters):
        """The rows of the answer, as tuples."""
        return [tuple(row) for row in self.driver.execute_query(query, parameters, database_="neo4j").records]


@pytest.fixture(scope="session")
def neo4j_server(require, tmp_path_factory):
    require(shutil.which("javac") and shutil.which("mvn"), "a JDK and Maven, to run Neo4j")
    folder = tmp_path_factory.mktemp("neo4j")
    with subprocess.Popen([SERVE, folder, "0"], stdout=subprocess.PIPE, text=True) as process:
        deadline = threading.Timer(START_SECONDS, process.kill)
        deadline.start()
        try:
            uri = next((line.split()[-1] for line in process.stdout if "bolt://" in line), None)
            deadline.cancel()
            assert uri, "Neo4j did not start"
            server = RunningNeo4j(uri, (folder / "password").read_text())
            with server.driver:
                yield server
        finally:
            deadline.cancel()
            process.kill()


@pytest.fixture
def neo4j(neo4j_server, monkeypatch):
    """The server, emptied, with its password in the environment. `kb.neo4j.connect(neo4j.uri)` connects a base."""
    neo4j_server.cypher("MATCH (node) DETACH DELETE node")
    monkeypatch.setenv(PASSWORD_VARIABLE, neo4j_server.password)
    return neo4j_server
