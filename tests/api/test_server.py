import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from PIL import Image
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from websockets.sync.client import connect

from neil.api import guard
from neil.api.server import create_app
from neil.ontology import InvalidInputError
from tests.support.graphql_client import greet, local_client, open_socket, results, upload

TOKEN = "a-token-made-up-for-tests"
COUNT = {"query": "{ photos { totalCount } }"}
PUSH = 'mutation { pushVocabulary(phrases: [{name: "kite"}]) { added } }'


@pytest.fixture
def client(kb):
    return local_client(kb)


@pytest.fixture
def photo_url(kb):
    return f"/photos/{next(kb.graph.photos.all()).digest}.jpg"


def every_way_in(client, photo_url, headers):
    """The status of each kind of request, with 101 for a WebSocket that opens."""
    replies = [
        client.get("/graphql", params=COUNT, headers=headers),
        client.post("/graphql", json={"query": PUSH}, headers=headers),
        upload(client, PUSH, "a.jpg", b"", headers=headers),
        client.post("/sparql", data={"query": "ASK {}"}, headers=headers),
        client.get(photo_url, headers=headers),
        client.get("/static/graphiql.js", headers=headers),
    ]
    try:
        with open_socket(client, **headers) as opened:
            greet(opened)
    except WebSocketDisconnect:
        return {reply.status_code for reply in replies}
    return {101, *(reply.status_code for reply in replies)}


def test_graphql_sparql_and_pictures_are_served(client):
    data = client.post("/graphql", json={"query": "{ instance(id: 1) { crop { url(size: 60) } } }"}).json()["data"]
    picture = client.get(data["instance"]["crop"]["url"])
    assert picture.headers["content-type"] == "image/jpeg" and Image.open(io.BytesIO(picture.content)).width == 60
    assert client.get("/sparql", params={"query": "ASK { ?s ?p ?o }"}).json()["boolean"] is True
    assert client.get("/health").json() == {"status": "ok"}
    with open_socket(client) as opened:
        greet(opened)
        assert list(results(opened, COUNT["query"])) == [{"photos": {"totalCount": 4}}]


def test_graphiql_loads_only_from_this_server(client):
    page = client.get("/graphql", headers={"Accept": "text/html"})
    links = re.findall(r'(?:src|href)="(?!data:)([^"]*)"', page.text)
    assert len(links) == 5
    assert all(link.startswith("/static/") and client.get(link).status_code == 200 for link in links)
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_bad_requests_are_told_why(client, photo_url):
    for body in [b"", b"{", b'"text"', b"null", b"\xff\xff\xff", b"[" * 100_000, b'{"query": 1}', b"{}", b"[{}]"]:
        reply = client.post("/graphql", content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code == 400 and reply.text, body[:20]
    assert client.post("/graphql", json={"query": "subscription { learningProgress { id } }"}).status_code == 400
    assert client.get("/graphql", params={"query": PUSH}).status_code == 400
    assert client.get("/photos/unknown.jpg").status_code == 404
    for parameters in [{"box": "1,2,3"}, {"box": "a,b,c,d"}, {"box": "500,500,9,9"}, {"size": 5000}]:
        assert client.get(photo_url, params=parameters).status_code == 400


def test_a_waiting_request_holds_up_no_other(kb):
    started = threading.Event()
    create = kb._storage.create
    with local_client(kb) as client, ThreadPoolExecutor() as pool:
        kb._storage.create = lambda: started.set() or create()
        with kb.graph.db.transaction():  # as when a learner commits
            push = pool.submit(client.post, "/graphql", json={"query": PUSH})
            assert started.wait(20)
            assert client.post("/graphql", json=COUNT).json()["data"] and not push.done()
        assert push.result().json()["data"] == {"pushVocabulary": {"added": 1}}


# Other sites


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        {"Host": "rebound.example:8000", "Origin": "http://rebound.example:8000", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "localhost:8000@rebound.example"},
    ],
    ids=str,
)
def test_other_sites_can_neither_read_nor_change_the_base(kb, client, photo_url, headers):
    revision = kb.graph.db.revision
    assert every_way_in(client, photo_url, headers) == {403}
    assert kb.graph.db.revision == revision


def test_the_servers_own_pages_and_plain_clients_get_in(client, photo_url):
    own_page = {"Origin": "http://127.0.0.1:8000", "Sec-Fetch-Site": "same-origin"}
    assert every_way_in(client, photo_url, own_page) == {200, 101}
    for host in ["localhost", "LOCALHOST:8000", "[::1]:8000"]:
        assert client.post("/graphql", json=COUNT, headers={"Host": host}).status_code == 200


def test_a_link_from_another_site_opens_a_page_but_runs_nothing(client):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document", "Accept": "text/html"}
    assert client.get("/graphql", headers=link).status_code == 200
    assert client.get("/search?q=red+car", headers=link).status_code == 200
    for url in ["/graphql?query={status{photos}}", "/sparql?query=ASK{}", "/downloads/neil.ttl"]:
        assert client.get(url, headers=link).status_code == 403


def test_browsers_that_name_no_site_are_held_back_too(kb, client, photo_url):
    headers = client.get(photo_url).headers
    assert headers["cross-origin-resource-policy"] == "same-origin" and "access-control-allow-origin" not in headers
    as_text = {"content": json.dumps({"query": PUSH}), "headers": {"Content-Type": "text/plain"}}
    assert client.post("/graphql", **as_text).status_code == 400
    assert client.post("/graphql", data={"query": PUSH}).status_code == 400
    assert not kb.graph.concepts.named("kite")


# Tokens


def test_without_a_token_other_machines_are_refused(kb, photo_url):
    # The address only labels an in-process request.
    remote = TestClient(create_app(kb), base_url="http://127.0.0.1:8000", client=("192.0.2.7", 50000))
    assert every_way_in(remote, photo_url, {}) == {403}


def test_a_token_is_needed_for_reading_as_well(kb, photo_url):
    client = local_client(kb, token=TOKEN)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    for wrong in ["", "Bearer", f"Bearer {TOKEN}x", "Basic ???", TOKEN]:
        assert every_way_in(client, photo_url, {"Authorization": wrong}) == {401}
    assert client.get(photo_url).headers["www-authenticate"].startswith("Basic")
    assert client.get("/health").status_code == 200
    assert client.get(photo_url, auth=("anyone", TOKEN)).status_code == 200
    assert every_way_in(client, photo_url, bearer | {"Host": "neil.example"}) == {200, 101}
    assert every_way_in(client, photo_url, bearer | {"Origin": "https://other.example"}) == {403}


@pytest.mark.parametrize("token", ["", "short", "long but with spaces", "é" * 20])
def test_a_weak_token_is_refused(kb, token):
    with pytest.raises(InvalidInputError, match="at least 16"):
        create_app(kb, token=token)


# Sizes


def test_bodies_and_uploads_have_limits(client, monkeypatch):
    body = json.dumps(COUNT).encode().ljust(guard.MAX_BODY_BYTES)
    as_json = {"Content-Type": "application/json"}
    assert client.post("/graphql", content=body, headers=as_json).status_code == 200
    for content in (body + b" ", iter([body, b" "])):  # with a declared length, and chunked
        reply = client.post("/graphql", content=content, headers=as_json)
        assert reply.status_code == 413 and "2 MiB" in reply.text
    assert client.post("/sparql", data={"query": "#" * guard.MAX_BODY_BYTES}).status_code == 413

    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 4 * 2**20)
    assert upload(client, COUNT["query"], "a.jpg", bytes(3 * 2**20)).status_code == 200
    reply = upload(client, COUNT["query"], "a.jpg", bytes(4 * 2**20))
    assert reply.status_code == 413 and "An upload may be at most 4 MiB" in reply.text


# The command


def test_serve_listens_on_loopback_and_logs_no_token(kb):
    command = [Path(sys.executable).with_name("neil"), "serve", "--port", "0", "--kb", kb.folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"NEIL_TOKEN": TOKEN}) as server:
        try:
            log = server.stderr.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+/graphql", log)[0]
            bearer = {"Authorization": f"Bearer {TOKEN}"}
            with httpx2.Client(trust_env=False, timeout=60) as client:
                assert client.get(url, params={"token": TOKEN}).status_code == 401
                assert client.post(url, json=COUNT, headers=bearer).json() == {"data": {"photos": {"totalCount": 4}}}
            with connect(
                url.replace("http", "ws"), subprotocols=["graphql-transport-ws"], additional_headers=bearer, proxy=None
            ) as opened:
                opened.send('{"type": "connection_init"}')
                assert "connection_ack" in opened.recv()
        finally:
            server.send_signal(signal.SIGINT)
        log += server.stderr.read()
    assert TOKEN not in log and "Traceback" not in log
    assert f"Open {url.removesuffix('graphql')} for the app" in log
    assert "Refused: Send the server's token" in log and "127.0.0.1 GET - 401" in log


def test_serve_refuses_an_open_address_without_a_token_and_a_port_in_use(neil, kb, monkeypatch):
    monkeypatch.delenv("NEIL_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        # On a port that is taken, so that not even a broken check could open the address.
        arguments = ["serve", "--port", taken.getsockname()[1], "--kb", kb.folder]
        assert "needs a token" in neil(*arguments, "--host", "0.0.0.0", refused=True, timeout=60).stderr
        assert "already in use" in neil(*arguments, refused=True, timeout=60).stderr
