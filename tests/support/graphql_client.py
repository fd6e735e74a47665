"""Ways to reach GraphQL and the server from a test."""

import json
import queue

from starlette.testclient import TestClient

from neil.api.graphql import Service
from neil.api.server import create_app
from neil.reports import Learnt


class Api:
    """GraphQL with no server."""

    def __init__(self, kb, jobs=None):
        self.service = Service(kb, jobs)

    def __call__(self, query, /, **variables):
        reply = self.service.run(query, variables)
        assert "errors" not in reply, reply["errors"]
        return reply["data"]

    def error(self, query, /, **variables):
        """The one error of a refused request, with its extensions beside its message."""
        reply = self.service.run(query, variables)
        assert reply["data"] is None
        [error] = reply["errors"]
        return {"message": error["message"], **error["extensions"]}


class SteppedWork:
    """Work for `Jobs` that takes a step when the test says so: a number of steps done, an error, or None to end."""

    def __init__(self):
        self.steps = queue.Queue()

    def __call__(self, *, iterations, progress):
        while (step := self.steps.get(timeout=20)) is not None:
            if isinstance(step, Exception):
                raise step
            progress("Counting", step, iterations)
        return Learnt(0, 0, [], [])


def local_client(kb, **options):
    return TestClient(create_app(kb, **options), base_url="http://127.0.0.1:8000", client=("127.0.0.1", 50000))


def open_socket(client, **headers):
    return client.websocket_connect("ws://127.0.0.1:8000/graphql", ["graphql-transport-ws"], headers=headers)


def greet(socket):
    socket.send_json({"type": "connection_init"})
    assert socket.receive_json()["type"] == "connection_ack"


def results(socket, query, id="1"):
    """The data of each result of one operation over a greeted WebSocket."""
    socket.send_json({"type": "subscribe", "id": id, "payload": {"query": query}})
    while (message := socket.receive_json())["type"] != "complete":
        assert message["type"] == "next" and "errors" not in message["payload"], message
        yield message["payload"]["data"]


def upload(client, query, name, content, **options):
    """A GraphQL multipart request with one file as `$photo`."""
    form = {
        "operations": json.dumps({"query": query, "variables": {"photo": None}}),
        "map": json.dumps({"file": ["variables.photo"]}),
    }
    return client.post("/graphql", data=form, files={"file": (name, content)}, **options)
