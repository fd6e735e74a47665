"""Damage is found and mended, a failing disk loses nothing, and backups are consistent."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from neil import KnowledgeBase
from neil.learner.store.shards import Shard
from neil.ontology import InvalidInputError, NeilError
from neil.ontology.errors import StorageError
from tests.support.tiny_models import build_tiny_models, draw_photos

NOBODY = 65534


@pytest.fixture
def shard(tiny_kb):
    return tiny_kb.folder / "vectors" / "000000.shard"


def flip_a_bit(path, offset):
    with path.open("r+b") as file:
        byte = file.read()[offset]
        file.seek(offset)
        file.write(bytes([byte ^ 1]))


def scores(kb):
    return {(i.photo_id, i.concept_id, i.box): i.score for i in kb.graph.instances.all()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


DAMAGE = {
    "a flipped bit": lambda shard: flip_a_bit(shard, 50_000),
    "cut short": lambda shard: os.truncate(shard, 50_000),
    "missing": lambda shard: shutil.rmtree(shard.parent),
    "a wrong header": lambda shard: flip_a_bit(shard, 129),
    "no header": lambda shard: flip_a_bit(shard, 0),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_shard_is_found_and_encoded_again(tiny_kb, shard, tmp_path, damage):
    if damage != "cut short":
        tiny_kb.upkeep.forget(tmp_path / "photos" / "004.png")  # which gives the shard a header
    tiny_kb.upkeep.backup(tmp_path / "twin")
    DAMAGE[damage](shard)
    [problem] = tiny_kb.upkeep.check().problems
    assert "000000.shard" in problem and "neil learn" in problem

    twin = KnowledgeBase(tmp_path / "twin")
    assert tiny_kb.learn(iterations=1).new_photos == twin.learn(iterations=1).new_photos == 0
    assert not tiny_kb.upkeep.check().problems and scores(tiny_kb) == pytest.approx(scores(twin), abs=0.01)


def test_a_learner_reads_only_the_shards_that_changed_or_that_a_check_doubts(tiny_kb, shard, tmp_path, monkeypatch):
    tiny_kb.learn(draw_photos(tmp_path / "more", [40]), iterations=0)
    with monkeypatch.context() as patch:
        patch.delattr(Shard, "checksums")
        tiny_kb.learn(iterations=0)

    state = Shard(shard.parent, 0, 1).file_state()
    flip_a_bit(shard, 50_000)
    monkeypatch.setattr(Shard, "file_state", lambda self: state)  # decay changes no time
    assert tiny_kb.upkeep.check().problems
    tiny_kb.learn(iterations=0)
    assert not tiny_kb.upkeep.check().problems


def test_damaged_photos_whose_files_are_away_keep_their_labels_until_they_are_back(tiny_kb, shard, tmp_path, caplog):
    before = tiny_kb.graph.instances.in_photos([30])
    moved = (tmp_path / "photos").rename(tmp_path / "moved")
    os.truncate(shard, shard.stat().st_size - 1)
    assert tiny_kb.learn(iterations=1).iterations[0].photos == 29
    assert tiny_kb.graph.instances.in_photos([30]) == before != [] and "1 photos are damaged" in caplog.text
    assert tiny_kb.learn(moved, iterations=0).iterations[0].photos == 30 and not tiny_kb.upkeep.check().problems


def test_without_vectors_or_files_nothing_is_given_up(tiny_kb, shard, tmp_path):
    shutil.rmtree(tmp_path / "photos")
    examples, away = tiny_kb.graph.iterations.arrays("examples"), shard.rename(tmp_path / "away")
    with pytest.raises(StorageError, match="30 photos are damaged"):
        tiny_kb.learn()
    away.rename(shard)
    assert examples and tiny_kb.graph.iterations.arrays("examples") == examples
    assert not tiny_kb.upkeep.check().problems
    assert tiny_kb.learn(iterations=0).iterations[0].photos == 30


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("DELETE FROM concepts WHERE name = 'ring'", "name concepts that do not exist"),
        ("UPDATE photos SET slot = NULL WHERE id < 9", "examples name"),
        ("UPDATE arrays SET content = substr(content, 1, 300)", "arrays are damaged"),
    ],
)
def test_a_check_finds_a_record_that_contradicts_itself(tiny_kb, sql, problem):
    with closing(sqlite3.connect(tiny_kb.graph.db.path, isolation_level=None)) as db:
        db.execute(sql)
    assert problem in tiny_kb.upkeep.check().problems[0]


def test_the_commands_report_a_damaged_record(neil, kb, tmp_path):
    assert "is sound: 4 photos" in neil("backup", tmp_path / "copy", "--kb", kb.folder).stdout
    page = kb.graph.db.value("SELECT rootpage FROM sqlite_schema WHERE name = 'instances'")
    kb.graph.db.close()
    with kb.graph.db.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    assert "is damaged" in json.loads(neil("check", "--json", "--kb", kb.folder, refused=True).stdout)["problems"][0]
    kb.graph.db.path.write_text("something else" * 100)
    assert "Restore a backup" in neil("status", "--kb", kb.folder, refused=True).stderr


def test_backups_beside_a_learner_each_hold_one_whole_iteration(tiny_kb, tmp_path):
    def learn_and_forget():
        for number in range(3):
            tiny_kb.learn(draw_photos(tmp_path / "more", range(40 + 8 * number)[-8:]), iterations=1)
            tiny_kb.upkeep.forget(tmp_path / "photos" / f"00{number}.png")

    learner, backups = threading.Thread(target=learn_and_forget), []
    learner.start()
    while learner.is_alive():
        backups.append(KnowledgeBase(tmp_path / f"backup {len(backups)}"))
        assert not KnowledgeBase(tiny_kb.folder).upkeep.backup(backups[-1].folder).problems
        learner.join(0.2)
    assert len(tiny_kb.graph.iterations.all()) == 7
    for status in (backup.status() for backup in backups):
        last = status.iterations[-1]
        assert status.instances == last.instances or status.photos < last.photos
    assert backups[len(backups) // 2].learn(iterations=1).iterations


def test_a_backup_overwrites_nothing(kb, tmp_path):
    for target, cause in ((tmp_path / "photos", "in use"), (kb.folder / "copy", "inside the base")):
        with pytest.raises(InvalidInputError, match=cause):
            kb.upkeep.backup(target)


@contextmanager
def files_of_at_most(size):
    """To a program this is a full disk: every write past that size fails."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("room", [20_000, 120_000, 350_000])
def test_learning_resumes_after_a_full_disk(tiny_kb, tmp_path, room):
    more, twin = draw_photos(tmp_path / "more", range(40, 48)), KnowledgeBase(tmp_path / "twin")
    tiny_kb.upkeep.backup(twin.folder)
    tiny_kb.graph.db.close()
    with files_of_at_most(room), pytest.raises(StorageError, match="the disk is full"):
        tiny_kb.learn(more, iterations=1)
    assert not tiny_kb.upkeep.check().problems
    for kb in (tiny_kb, twin):
        kb.learn(more, iterations=1)
    assert scores(tiny_kb) == pytest.approx(scores(twin), abs=0.01)


def test_on_a_full_disk_questions_are_answered_and_writes_are_refused(kb, tmp_path):
    kb.graph.db.close()
    with files_of_at_most(1000):
        assert kb.status().photos == 4 and not kb.upkeep.check().problems
        with pytest.raises(StorageError, match="the disk is full"):
            kb.judge_instance(1, "rejected")
        with pytest.raises(StorageError, match="Cannot copy"):
            kb.upkeep.backup(tmp_path / "copy")
    assert kb.judge_instance(1, "rejected").verdict and not any((tmp_path / "copy").iterdir())


READ_ONLY = f"""
import os, sys
from neil import KnowledgeBase
from neil.graph.store.locks import only_learner
from neil.ontology.errors import StorageError

kb = KnowledgeBase(sys.argv[1])
if os.geteuid() == 0:  # who may write anywhere
    os.setuid({NOBODY})
print(len(kb.facts()), flush=True)
for write in (lambda: kb.judge_instance(1, "rejected"), only_learner(kb.graph).__enter__):
    try:
        write()
    except StorageError as error:
        print(error, flush=True)
input()
print(len(kb.facts()))
"""


def test_a_read_only_base_is_read_and_its_owners_changes_are_seen(kb):
    kb.graph.db.close()
    with tempfile.TemporaryDirectory() as place:  # pytest's own folder is closed to other users
        Path(place).chmod(0o755)
        owner = KnowledgeBase(shutil.copytree(kb.folder, Path(place, "kb")))
        owner.folder.chmod(0o555)
        command = [sys.executable, "-c", READ_ONLY, owner.folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
            assert reader.stdout.readline() == "10\n"
            assert all("is read-only" in reader.stdout.readline() for _ in range(2))
            owner.folder.chmod(0o755)
            owner.judge_fact("zebra", "found_in", "savanna", "confirmed")
            assert reader.communicate("\n")[0] == "11\n"


def test_a_base_from_a_newer_version_is_refused_untouched(kb, tmp_path):
    kb.graph.db.execute("PRAGMA user_version = 999")
    kb.graph.db.close()
    before, newer = contents(kb.folder), KnowledgeBase(kb.folder)
    for call in (newer.status, newer.upkeep.check, lambda: newer.learn(tmp_path / "photos")):
        with pytest.raises(NeilError, match="format 999"):
            call()
    assert contents(kb.folder) == before


def test_a_model_that_cannot_be_downloaded_leaves_the_choice_open(tiny_options, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    kb, photos = KnowledgeBase(tmp_path / "kb"), draw_photos(tmp_path / "photos", range(2))
    with pytest.raises(InvalidInputError, match='"nobody/nothing" is no folder, and cannot be downloaded'):
        kb.learn(photos, **tiny_options | {"scene_model": "nobody/nothing"})
    assert kb.learn(photos, iterations=0, **tiny_options).new_photos == 2


def test_other_weights_under_the_same_name_are_refused(tiny_kb, tmp_path):
    before, others = scores(tiny_kb), build_tiny_models(tmp_path / "models", seed=1)
    with pytest.raises(NeilError, match="weights"):
        tiny_kb.learn(draw_photos(tmp_path / "more", [40]), **others)
    assert tiny_kb.status().photos == 30 and scores(tiny_kb) == before
