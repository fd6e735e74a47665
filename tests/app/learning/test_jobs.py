import pytest

from neil.api.graphql import limits
from neil.learning.jobs import JOBS_KEPT, Jobs, JobState
from neil.ontology import BusyError, NotFoundError
from tests.support.graphql_client import Api, SteppedWork, greet, local_client, open_socket, results


@pytest.fixture
def work():
    return SteppedWork()


@pytest.fixture
def jobs(work):
    yield (jobs := Jobs(work))
    work.steps.put(None)
    jobs.wait()


def test_one_job_runs_at_a_time(kb, work, jobs):
    api = Api(kb, jobs)
    first = api("mutation { startLearning(iterations: 2) { id state } }")["startLearning"]
    assert first["state"] == "RUNNING"
    assert api.error("mutation { startLearning { id } }")["code"] == "BUSY"
    work.steps.put(None)
    assert jobs.wait(20)
    second = api("mutation { startLearning { id state } }")["startLearning"]
    assert api("{ learningJobs { id state } }")["learningJobs"] == [second, {"id": first["id"], "state": "FINISHED"}]


def test_a_job_stops_at_its_next_step_and_the_next_job_runs(kb, work, jobs):
    jobs.start(2)
    Api(kb, jobs)("mutation { stopLearning { id } }")
    work.steps.put(1)
    assert jobs.wait(20) and jobs.get().state is JobState.STOPPED
    jobs.start(2)
    work.steps.put(1)
    work.steps.put(None)
    assert jobs.wait(20) and jobs.get().state is JobState.FINISHED


def test_a_failure_is_told_without_local_paths(kb, work, jobs, tmp_path):
    for error, code in [(BusyError(f"{kb.folder} is in use."), "BUSY"), (OSError(f"{tmp_path} is full"), "INTERNAL")]:
        jobs.start()
        work.steps.put(error)
        jobs.wait(20)
        job = Api(kb, jobs)("{ learningJob { state failure { code message } } }")["learningJob"]
        assert (job["state"], job["failure"]["code"]) == ("FAILED", code)
        assert str(tmp_path) not in job["failure"]["message"]


def test_old_jobs_are_forgotten(work, jobs):
    ids = []
    for _ in range(JOBS_KEPT + 1):
        work.steps.put(None)
        ids.append(jobs.start().id)
        jobs.wait(20)
    assert [job.id for job in jobs.all()] == ids[:0:-1]
    with pytest.raises(NotFoundError):
        jobs.get(ids[0])


def test_the_subscription_follows_a_job_to_its_end(kb, work, jobs, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COST", 8)  # enough for one event, not for all of them
    with local_client(kb, jobs=jobs) as client, open_socket(client) as socket:
        greet(socket)
        assert list(results(socket, "mutation { startLearning(iterations: 2) { state } }", id="start"))
        events = results(socket, "subscription { learningProgress { state stage done total } }")
        assert next(events)["learningProgress"]["stage"] == "Starting"
        for step, expected in [(1, ("RUNNING", 1)), (2, ("RUNNING", 2)), (None, ("FINISHED", 2))]:
            work.steps.put(step)
            assert tuple(next(events)["learningProgress"].values()) == (expected[0], "Counting", expected[1], 2)
        assert list(events) == []


def test_a_subscription_to_an_unknown_job_gets_a_typed_error(kb):
    with open_socket(local_client(kb)) as socket:
        greet(socket)
        socket.send_json(
            {"type": "subscribe", "id": "1", "payload": {"query": 'subscription { learningProgress(id: "7") { id } }'}}
        )
        payload = socket.receive_json()["payload"]
    [error] = payload["errors"] if isinstance(payload, dict) else payload
    assert error["extensions"] == {"code": "NOT_FOUND"}


def test_the_older_websocket_protocol_works_too(kb, work, jobs):
    jobs.start()
    work.steps.put(None)
    jobs.wait(20)
    with local_client(kb, jobs=jobs).websocket_connect("ws://127.0.0.1:8000/graphql", ["graphql-ws"]) as socket:
        greet(socket)
        socket.send_json(
            {"type": "start", "id": "1", "payload": {"query": "subscription { learningProgress { state } }"}}
        )
        assert socket.receive_json()["payload"] == {"data": {"learningProgress": {"state": "FINISHED"}}}
        assert socket.receive_json()["type"] == "complete"
