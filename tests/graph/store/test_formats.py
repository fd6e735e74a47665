"""A base of every format opens whole.

The upgrade to format 3 deletes only what the learner derived: two sorts of arrays, and its marks in `settings`.
"""

import hashlib
import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch

from neil import KnowledgeBase
from neil.graph.store import database
from neil.graph.store.database import FORMAT_VERSION
from neil.graph.store.npz import write_npz
from neil.learner.perception.models import Models
from neil.ontology import Source
from neil.storage import Storage
from neil.upkeep import Upkeep
from tests.support.boxes import write_coco
from tests.support.described_base import build_described_base, scripts

RELEASED = {
    1: "025a0c47a6727bdcaf1354815c9fc7853435ed6b45f5d37d26c5b11c2b587c27",
    2: "00f5c4af3d69692871e28ff6af47bf6dd335172a80b99b6bb1b7e3c278eed035",
}
every_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
REPLACED = {("settings", "revision"), ("arrays", "exemplars")}
"""The described rows that an upgrade may change or delete, by their table and key."""
MARKS = {"seeded": "a digest", "web priors": "a digest", "labelled": {}, "retrained": {}, "run": [3, 3, "a digest"]}
"""The settings by which the learner of format 2 knew what was up to date."""


def schema(db):
    return {tuple(row) for row in db.execute("SELECT name, sql FROM sqlite_schema")}


def build_used_base_of_format_2(folder, marks=MARKS):
    """The described base, with priors from its seed photo and its search result, and a learner's marks and arrays."""
    build_described_base(folder, 2)
    testimony = {
        "slot": np.array([0, 1, 2, 1025]),
        "concept": np.zeros(4, np.int32),
        "corners": np.full((4, 4), np.nan, np.float32),
        "belief": np.ones(4, np.float32),
        "fits": np.zeros(4, bool),
        "owner": np.full(4, -1, np.int16),
    }
    with closing(sqlite3.connect(folder / "graph.sqlite")) as db, db:
        db.executemany("INSERT INTO settings VALUES (?, ?)", ((key, json.dumps(mark)) for key, mark in marks.items()))
        db.execute("INSERT INTO arrays VALUES ('testimony 000000', ?)", [write_npz(testimony)])
        db.executemany(
            """INSERT INTO priors SELECT concept_id, space, ?2, json_array(?2, '', '2027-01-02T10:00:00+00:00'), vector
               FROM priors WHERE concept_id = ?1 AND source = 'name'""",
            [(3, "seeds"), (1, "web")],
        )
    return KnowledgeBase(folder)


def rows_of(db, *tables):
    return {table: {tuple(row) for row in db.execute(f"SELECT * FROM {table}")} for table in tables}


def prior_sources(kb):
    return {prior.provenance.source for prior in kb.graph.concepts.priors(concept.id for concept in kb.concepts())}


@pytest.mark.parametrize("version", RELEASED)
def test_a_released_schema_has_not_changed(version):
    assert hashlib.sha256("".join(scripts(version)).encode()).hexdigest() == RELEASED[version]


@every_format
def test_the_description_fills_every_table(tmp_path, version):
    described = {table for table, *_ in build_described_base(tmp_path, version)}
    with closing(sqlite3.connect(tmp_path / "graph.sqlite")) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        assert described == {name for (name,) in tables}


@every_format
def test_it_opens_with_every_row_and_the_schema_of_a_new_base(tmp_path, version):
    written, kb = build_described_base(tmp_path / "kb", version), KnowledgeBase(tmp_path / "kb")
    for table, columns, rows in written:
        stored = {tuple(row) for row in kb.graph.db.execute(f"SELECT {','.join(columns)} FROM {table}")}
        assert {row for row in rows if (table, row[0]) not in REPLACED} <= stored, table
    assert schema(kb.graph.db) == schema(KnowledgeBase(tmp_path / "new").create().db)
    assert not kb.upkeep.check().problems


@every_format
def test_it_answers_learns_on_and_forgets(tmp_path, version):
    build_described_base(tmp_path / "kb", version)
    kb = KnowledgeBase(tmp_path / "kb")
    assert [fact.sentence for fact in kb.facts()] == ["Car is found in Raceway", "Wheel is a part of Car"]
    assert [instance.id for instance in kb.instances("automobile")] == [4, 1]
    assert b"https://example.org/races/" in kb.rdf.sparql("SELECT ?fact { ?fact a neil:Fact }").content
    scenes = Models.required(kb.graph).vectors(kb.graph).gather("scene", torch.tensor([0, 1]))
    assert torch.allclose(scenes, torch.tensor([[0, 1], [0.5**0.5, 0.5**0.5]]))

    assert kb.learn(iterations=1).iterations[0].number == 2
    assert kb.graph.db.value("SELECT count(*) FROM photos WHERE slot NOT NULL AND checksum IS NULL") == 0
    assert [photo.name for photo in kb.upkeep.forget("/photos/first.jpg").photos] == ["first.jpg"]
    assert kb.graph.instances.by_ids([4])[4].verdict == "confirmed" and not kb.upkeep.check().problems


@pytest.mark.parametrize("version", RELEASED)
def test_boxes_that_a_release_imported_stay_partial_until_they_are_imported_again(tmp_path, version):
    build_described_base(tmp_path / "kb", version)
    with closing(sqlite3.connect(tmp_path / "kb" / "graph.sqlite")) as db, db:
        imported = json.dumps(["import", "boxes.json", "2027-01-01T10:00:00+00:00"])
        db.execute("UPDATE instances SET verdict_provenance = ? WHERE id = 4", [imported])
    kb = KnowledgeBase(tmp_path / "kb")
    judged = kb.graph.instances.judged_by_photo()
    assert [(i.id, i.verdict) for i in judged[1] + judged[3]] == [(2, "rejected"), (4, "confirmed")]
    assert not kb.graph.completeness.by_photo() and not kb.status().quality and not kb.review.photos()

    boxes = write_coco(tmp_path / "boxes.json", {"third.png": [("car", [1, 2, 30, 40])]}, ["car"])
    assert kb.import_boxes(boxes).known_boxes == 1
    assert kb.graph.completeness.by_photo() == {3: {1}} and kb.graph.instances.judged_by_photo() == judged


def test_format_2_keeps_its_verdicts_seeds_and_priors_and_loses_only_what_was_derived(tmp_path):
    kb = build_used_base_of_format_2(tmp_path)
    kept = "instances", "facts", "shelved_verdicts", "seeds", "web_seeds", "priors", "imaginary_priors"
    with closing(sqlite3.connect(tmp_path / "graph.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
        before, arrays = rows_of(db, *kept), dict(db.execute("SELECT * FROM arrays"))
        settings = {key for (key,) in db.execute("SELECT key FROM settings")}

    db = kb.graph.db
    assert rows_of(db, *kept) == before and prior_sources(kb) == {Source.NAME, Source.SEEDS, Source.WEB}
    assert {key for (key,) in db.execute("SELECT key FROM settings")} == settings - MARKS.keys()
    del arrays["exemplars"], arrays["testimony 000000"]
    assert dict(db.execute("SELECT * FROM arrays")) == arrays


def test_format_2_is_labelled_again_without_a_full_iteration(tmp_path):
    kb = build_used_base_of_format_2(tmp_path)
    [iteration] = kb.learn(iterations=0).iterations
    instances = kb.graph.instances.by_ids([2, 4])
    assert iteration.number == 2 and (instances[2].verdict, instances[4].verdict) == ("rejected", "confirmed")
    assert not kb.upkeep.check().problems


@pytest.mark.parametrize(
    ("marks", "left"),
    [(MARKS, {Source.NAME}), ({"seeded": None}, {Source.NAME, Source.SEEDS, Source.WEB})],
    ids=["made from its photos", "imported"],
)
def test_forgetting_in_format_2_removes_the_priors_that_were_made_from_photos(tmp_path, marks, left):
    kb = build_used_base_of_format_2(tmp_path, marks)
    without_relearning = Upkeep(Storage(tmp_path), learn=lambda **_: None)  # learning would make them again
    assert [photo.name for photo in without_relearning.forget("/photos/first.jpg").photos] == ["first.jpg"]
    assert prior_sources(kb) == left and kb.graph.concepts.seeds() == {3: [2]}


def test_an_upgrade_that_fails_leaves_the_old_format(tmp_path, monkeypatch):
    build_described_base(tmp_path, 1)
    with closing(sqlite3.connect(tmp_path / "graph.sqlite")) as db:
        before, statements = schema(db), database._statements
        monkeypatch.setattr(database, "_statements", lambda version: [*statements(version), "no statement"])
        with pytest.raises(sqlite3.OperationalError):
            KnowledgeBase(tmp_path).status()
        assert schema(db) == before and db.execute("PRAGMA user_version").fetchone() == (1,)
