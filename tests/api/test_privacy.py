"""What a server keeps to itself: the base from participants, and folders, places and secrets from everybody."""

import hashlib
import io
import logging
import shutil
import socket
from zipfile import ZipFile

import graphql
import pytest
from fastapi import FastAPI
from PIL import ExifTags, Image
from starlette.testclient import TestClient

from neil.api.graphql import Service
from neil.api.server import create_app
from neil.downloads import DOWNLOADS
from neil.ontology import Box, Label, SkippedFile
from tests.support.graphql_client import local_client, upload
from tests.support.labels import replace_labels
from tests.support.small_study import add_study, approve_catches

TOKEN = "a-token-made-up-for-tests"
PLACE = "NorthOfTheRiver"


@pytest.fixture
def participant(kb):
    add_study(kb, trials=4)
    approve_catches(kb)
    return kb.imagine.invite("car")[0]


def status_of(app, path):
    """With the path exactly as given. An HTTP client would tidy it first."""
    sent = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": path, "query_string": b"", "headers": [(b"host", b"localhost")]}
    with TestClient(FastAPI()) as loop:  # a browser's tests may hold this thread's event loop
        loop.portal.call(app, scope, receive, send)
    return sent[0]["status"]


# Participants


def test_only_a_plain_path_below_the_study_prefix_needs_no_token(kb, participant):
    app = create_app(kb, token=TOKEN)
    assert status_of(app, participant.path) == status_of(app, f"{participant.path}state") == 200
    for path in [
        *("/study", "/study/", "/studies", "/studies/car", "/Study/x/", "//study/x/", "/static/study/study.js"),
        *("/study/../graphql", "/study/x/../../graphql", "/study/%2e%2e/graphql", "/study/..\\graphql"),
        *("/study//graphql", "/study/x;/../../sparql", "/study/assets/../../static/graphiql.js", "/graphql/study/x"),
    ]:
        assert status_of(app, path) == 401, path


def test_mounting_the_application_below_the_prefix_opens_nothing(kb):
    outer = FastAPI()
    outer.mount("/study", create_app(kb, token=TOKEN))
    assert (status_of(outer, "/study/graphql"), status_of(outer, "/study/health")) == (401, 200)


def test_a_participant_may_come_from_another_site_but_that_site_cannot_act_for_them(kb, participant):
    client = TestClient(create_app(kb), base_url="http://lab.example")
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = client.get(participant.path, params={"workerId": "A1"}, headers=link)
    assert page.status_code == 200 and page.headers["referrer-policy"] == "same-origin"
    assert client.post(f"{participant.path}consent", headers={"Origin": "https://other.example"}).status_code == 403
    assert client.get("/graphql").status_code == 403


def test_the_log_names_routes_and_holds_no_secret(kb, participant, caplog):
    caplog.set_level(logging.INFO, "neil")
    client = local_client(kb, token=TOKEN)
    for url in [participant.path, f"{participant.path}nothing", f"/x{participant.path}", f"/graphql?token={TOKEN}"]:
        client.get(url)
    client.get("/photos/unknown.jpg", auth=("me", TOKEN))
    ours = "\n".join(f"{r.levelname} {r.getMessage()}" for r in caplog.records if r.name.startswith("neil"))
    assert "{link}/ 200" in ours and "WARNING 127.0.0.1 GET /photos/{digest}.jpg 404" in ours
    assert participant.link not in ours and TOKEN not in ours


# Files and places


def test_no_route_reads_a_file_that_is_not_its_own(kb):
    app = create_app(kb)
    for prefix in ["/static", "/static/app", "/downloads", "/photos", "/study/assets"]:
        for rest in ["../server.py", "../../server.py", "..", kb.folder / "graph.sqlite"]:
            assert status_of(app, f"{prefix}/{rest}") in (404, 422), (prefix, rest)


@pytest.fixture
def located(kb, tmp_path):
    """A labelled photo whose EXIF, XMP and comment say where it was taken."""
    path, exif = tmp_path / "photos" / "located.jpg", Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = PLACE
    Image.new("RGB", (64, 48)).save(path, exif=exif, xmp=PLACE.encode(), comment=PLACE)
    assert path.read_bytes().count(PLACE.encode()) == 3
    id = kb.graph.photos.add(hashlib.sha256(path.read_bytes()).hexdigest(), 64, 48, path.name)
    kb.graph.photos.record_file(path, path.stat(), id)
    replace_labels(kb.graph, [(id, Label(1, Box(1, 1, 30, 30), 0.9))], 0)
    (broken := path.with_name("broken.jpg")).touch()
    kb.graph.photos.record_skipped([SkippedFile(broken, f"cannot identify {broken}")])
    return kb.graph.photos.by_ids([id])[id]


def all_fields(type, depth):
    """A selection of every field that needs no argument, so that fields added later are searched too."""
    for name, field in type.fields.items():
        inner = graphql.get_named_type(field.type)
        if not any(map(graphql.is_required_argument, field.args.values())):
            if graphql.is_leaf_type(inner):
                yield name
            elif depth and (selection := " ".join(all_fields(inner, depth - 1))):
                yield f"{name} {{ {selection} }}"


def everything_served(kb, photo):
    client = local_client(kb)
    for field in all_fields(graphql.build_schema(str(Service(kb))).query_type, 3):
        yield client.post("/graphql", json={"query": f"{{ {field} }}"}).content
    yield client.post("/graphql", json={"query": '{ search(text: "car") { similarity } }'}).content
    yield client.get("/sparql", params={"query": "CONSTRUCT WHERE { ?s ?p ?o }"}).content
    yield from (client.get(f"/photos/{photo.digest}.jpg{query}").content for query in ("", "?box=1,1,9,9"))
    for name in DOWNLOADS:
        reply = client.get(f"/downloads/{name}")
        yield reply.content
        if reply.headers["content-type"] == "application/zip":
            yield from map((archive := ZipFile(io.BytesIO(reply.content))).read, archive.namelist())


@pytest.mark.parametrize("photos_are_gone", [False, True])
def test_no_reply_names_a_folder_or_a_place(kb, located, participant, tmp_path, photos_are_gone):
    if photos_are_gone:
        shutil.rmtree(tmp_path / "photos")
    served = b"\n".join(everything_served(kb, located))
    assert b"located.jpg" in served and b"broken.jpg" in served
    assert tmp_path.name.encode() not in served and PLACE.encode() not in served


def test_a_damaged_base_is_unhealthy_and_keeps_its_place_to_itself(kb, located, tmp_path):
    client = local_client(kb)
    kb.graph.db.close()
    kb.graph.db.path.write_bytes(b"not a database" * 100)
    urls = ["/health", "/sparql?query=ASK{}", "/downloads/neil.ttl", f"/photos/{located.digest}.jpg"]
    replies = [*map(client.get, urls), client.post("/graphql", json={"query": "{ photos { totalCount } }"})]
    assert replies[0].status_code == 503
    assert all("damaged" in reply.text and tmp_path.name not in reply.text for reply in replies)


# Other hosts


def test_serving_and_learning_call_nobody(tiny_kb, tmp_path, monkeypatch):
    calls = []

    def call(*arguments):
        calls.append(arguments)
        raise OSError("This test allows no network.")

    monkeypatch.setattr(socket, "getaddrinfo", call)
    monkeypatch.setattr(socket.socket, "connect", call)
    tiny_kb.learn(iterations=1)
    client = local_client(tiny_kb)
    label = 'query ($photo: Upload!) { labelPhoto(photo: $photo) { width } search(text: "ball") { similarity } }'
    assert "errors" not in upload(client, label, "a.png", (tmp_path / "photos/000.png").read_bytes()).json()
    assert client.get("/downloads/neil.jsonld").is_success and calls == []

    from huggingface_hub import constants

    assert constants.HF_HUB_DISABLE_TELEMETRY
