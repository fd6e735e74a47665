"""Learning on a real Ray cluster of two nodes."""

import os
import signal
import socket

import psutil
import pytest

from neil import KnowledgeBase, NeilError
from neil.learner import passes
from neil.learner.ingest import reading
from tests.support.tiny_models import draw_photos

PHOTOS = 40


@pytest.fixture(scope="module")
def cluster():
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray on loopback
    from ray.cluster_utils import Cluster

    options = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "node_ip_address": "127.0.0.1"}
    nodes = Cluster(initialize_head=True, head_node_args={**options, "include_dashboard": False})
    nodes.add_node(**options)
    yield nodes
    nodes.shutdown()


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(reading, "LARGEST_BATCH", 4)
    monkeypatch.setattr(passes, "SMALLEST_CHUNK", 10)


def workers():
    """Each worker process, with its node's."""
    found = psutil.Process().children(recursive=True)
    return {p.pid: p.ppid() for p in found if p.name() in ("ray::IDLE", "ray::_run") and p.status() != "zombie"}


def knowledge(kb):
    found = sorted((i.photo_id, i.concept_id, str(i.box), round(i.score, 3)) for i in kb.graph.instances.all())
    return kb.graph.photos.slots(), sorted((f.sentence, f.support, f.confidence) for f in kb.facts()), found


def test_a_cluster_learns_what_one_process_does_though_its_workers_are_killed(cluster, tiny_options, tmp_path):
    photos, killed = draw_photos(tmp_path / "photos", range(PHOTOS)), {}
    (photos / "notes.txt").write_text("no photo")
    alone, shared = KnowledgeBase(tmp_path / "alone"), KnowledgeBase(tmp_path / "shared")
    alone.learn(photos, iterations=2, **tiny_options)

    def kill_workers(stage, done, total):
        if stage in ("Reading photos", "Iteration 2") and stage not in killed:
            killed[stage] = workers()
            for worker in killed[stage]:
                os.kill(worker, signal.SIGKILL)

    learnt = shared.learn(photos, iterations=2, ray=cluster.address, progress=kill_workers, **tiny_options)
    assert len(set(killed["Reading photos"].values())) == 2
    assert killed["Iteration 2"] and (learnt.new_photos, len(learnt.skipped)) == (PHOTOS, 1)
    assert knowledge(shared) == knowledge(alone) and shared.facts()
    assert sum(shard.stat().st_size for shard in (shared.folder / "vectors").glob("*.shard")) == sum(
        shard.stat().st_size for shard in (alone.folder / "vectors").glob("*.shard")
    )


def test_photos_that_the_nodes_cannot_see_are_refused_and_not_skipped(cluster, tiny_kb, tmp_path):
    # A path that only this process can follow, as if the nodes had not mounted the disk.
    folder = os.open(draw_photos(tmp_path / "unshared", [50]), os.O_RDONLY)
    hidden = os.dup2(folder, 900)
    try:
        with pytest.raises(NeilError, match="same paths"):
            tiny_kb.learn(f"/proc/self/fd/{hidden}", ray=cluster.address)
    finally:
        os.close(folder), os.close(hidden)
    assert tiny_kb.status().skipped == []


def test_a_wrong_address_is_refused_at_once(tiny_kb):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address, reason in ((f"127.0.0.1:{deaf.getsockname()[1]}", "refused"), ("127.0.0.1", "HOST:PORT")):
            with pytest.raises(NeilError, match=reason):
                tiny_kb.learn(ray=address)
