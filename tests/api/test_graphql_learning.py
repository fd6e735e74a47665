"""GraphQL with the real models."""

import json
import math
import threading

import pytest

from neil import KnowledgeBase
from neil.learning.jobs import Jobs, JobState
from tests.support.graphql_client import Api, greet, local_client, open_socket, results, upload

LABEL = """query ($photo: Upload!) {
    labelPhoto(photo: $photo) { name width height labels { concept { name } score box { x width } terms { value } } }
}"""


def test_found_in_names_the_car_from_its_photos(learnt_kb):
    query = '{ foundIn(scene: "Raceway") { concept { name } support fact { evidence(first: 1) { subject { url } } } } }'
    found = {found["concept"]["name"].lower(): found for found in Api(learnt_kb)(query)["foundIn"]}
    assert found["car"]["support"] >= 5 and "bed" not in found
    crop = local_client(learnt_kb).get(found["car"]["fact"]["evidence"][0]["subject"]["url"])
    assert crop.headers["content-type"] == "image/jpeg"


def test_search_finds_photos_by_description(learnt_kb):
    query = """{ search(text: "a bed with pillows", first: 3) {
        similarity photo { instances(first: 100) { nodes { concept { name } } } }
    } }"""
    hits = Api(learnt_kb)(query)["search"]
    assert len(hits) == 3 and hits[0]["similarity"] >= hits[1]["similarity"] >= hits[2]["similarity"]
    for hit in hits:
        assert {"bed", "bedroom"} & {node["concept"]["name"].lower() for node in hit["photo"]["instances"]["nodes"]}


def test_an_upload_is_labelled_and_not_kept(learnt_kb):
    graph = learnt_kb.graph
    [best_car] = graph.instances.of_concept(graph.concepts.find("car").id, 1)
    photo = graph.photos.by_ids([best_car.photo_id])[best_car.photo_id]
    client, revision = local_client(learnt_kb), graph.db.revision

    labelled = upload(client, LABEL, "mine.jpg", photo.path.read_bytes()).json()["data"]["labelPhoto"]
    assert (labelled["name"], labelled["width"], labelled["height"]) == ("mine.jpg", photo.width, photo.height)
    car = next(label for label in labelled["labels"] if label["concept"]["name"].lower() == "car")
    assert car["box"]["width"] > 0
    assert car["score"] == pytest.approx(1 / (1 + math.exp(-sum(term["value"] for term in car["terms"]))), abs=0.01)

    [error] = upload(client, LABEL, "notes.jpg", b"not a photo").json()["errors"]
    assert error["extensions"] == {"code": "INVALID_INPUT"} and "not a photo" in error["message"]
    assert graph.db.revision == revision


def test_a_job_learns_and_reports_its_progress(learnt_kb):
    number = learnt_kb.graph.iterations.next_number()
    with local_client(learnt_kb) as client, open_socket(client) as socket:
        greet(socket)
        client.post("/graphql", json={"query": "mutation { startLearning(iterations: 1) { id } }"})
        *_, last = results(socket, "subscription { learningProgress { state total iterations { number } } }")
    assert last["learningProgress"]["state"] == "FINISHED" and last["learningProgress"]["total"] > 0
    assert {"number": number} in last["learningProgress"]["iterations"]


def test_edits_made_while_a_learner_runs_are_kept_and_take_effect(learnt_kb):
    graph = learnt_kb.graph
    paused, edited = threading.Event(), threading.Event()

    def learn_with_a_pause(*, iterations, progress):
        def pause(*report):
            paused.set()
            assert edited.wait(120)
            progress(*report)

        return KnowledgeBase(learnt_kb.folder).learn(iterations=iterations, progress=pause)

    learner = Jobs(learn_with_a_pause)
    learner.start(2)
    api = Api(learnt_kb)
    [best_car] = graph.instances.of_concept(graph.concepts.find("car").id, 1)
    try:
        assert paused.wait(120)
        api(f"""mutation {{
            pushVocabulary(phrases: [{{name: "pillow"}}, {{name: "table lamp"}}]) {{ added }}
            judgeFact(subject: "car", relation: FOUND_IN, object: "raceway", verdict: REJECTED) {{ id }}
            judgeInstance(id: {best_car.id}, verdict: REJECTED) {{ id }}
        }}""")
        api("mutation { startLearning { id } }")
        assert api.service.jobs.wait(120)
        assert api("{ learningJob { failure { code } } }")["learningJob"]["failure"] == {"code": "BUSY"}
    finally:
        edited.set()
    assert learner.wait(300) and learner.get().state is JobState.FINISHED

    data = api(f"""{{
        foundIn(scene: "raceway") {{ concept {{ name }} }}
        instance(id: {best_car.id}) {{ verdict trains }}
        pillow: concept(name: "pillow") {{ instances {{ totalCount }} }}
        lamp: concept(name: "table lamp") {{ priors {{ space }} }}
        car: concept(name: "car") {{ instances(first: 500) {{ nodes {{ terms {{ name concept {{ name }} }} }} }} }}
    }}""")
    assert "car" not in [found["concept"]["name"].lower() for found in data["foundIn"]]
    assert data["instance"] == {"verdict": "REJECTED", "trains": False}
    assert data["pillow"]["instances"]["totalCount"] > 0 and data["lamp"]["priors"]
    terms = [term for node in data["car"]["instances"]["nodes"] for term in node["terms"]]
    assert terms and "raceway" not in [term["concept"]["name"].lower() for term in terms if term["concept"]]


def test_the_command_sees_a_job_through(neil, learnt_kb):
    number = learnt_kb.graph.iterations.next_number()
    result = neil("graphql", "mutation { startLearning(iterations: 1) { state } }", "--kb", learnt_kb.folder)
    assert json.loads(result.stdout) == {"data": {"startLearning": {"state": "RUNNING"}}}
    assert learnt_kb.graph.iterations.next_number() > number
