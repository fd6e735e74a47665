"""A forgotten photo leaves nothing behind, and stays out."""

import shutil
import threading

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from neil import KnowledgeBase
from neil.graph.editing.removal import slots_in_arrays
from neil.graph.store.locks import only_learner
from neil.graph.store.tables.forgotten import Forgotten
from neil.learner.knowledge import Knowledge
from neil.learner.perception.models import Models
from neil.learner.retraining import retrain
from neil.learner.store import forgetting, shards
from neil.learner.store.shards import SHARD_RECORDS
from neil.learner.store.vectors import VectorStore
from neil.ontology import BusyError, InvalidInputError, NotFoundError, Source, Status
from tests.support.tiny_models import draw_photos

TRAINED_ON = "SELECT concept_id, slots FROM detectors"


def store_of(kb):
    return Models.required(kb.graph).vectors(kb.graph)


def records_by_photo(kb):
    slots = kb.graph.photos.slots()
    return dict(zip(slots, map(bytes, store_of(kb).records(torch.tensor(list(slots.values())))), strict=True))


def every_byte(kb):
    return b"".join(path.read_bytes() for path in kb.folder.rglob("*") if path.is_file())


def test_nothing_of_a_forgotten_photo_stays_on_the_disk(tiny_kb, tmp_path):
    kb, graph = tiny_kb, tiny_kb.graph
    [icon, *_] = graph.concepts.subcategories(concept.id for concept in kb.concepts())
    photo = graph.photos.by_ids([icon.icon_photo_id])[icon.icon_photo_id]
    slot, records = graph.photos.slots()[photo.id], records_by_photo(kb)
    kb.judge_instance(graph.instances.in_photos([photo.id])[0].id, "confirmed", by="a name to forget")
    kb.rdf.sparql("ASK {}")
    shard = kb.folder / "vectors" / "000000.shard"
    size, record = shard.stat().st_size, records.pop(photo.id)
    assert slot in slots_in_arrays(graph) and record in every_byte(kb)

    gone = kb.upkeep.forget(photo.path)
    assert (gone.photos, gone.verdicts) == ([photo], 1) and gone.instances > 1
    left = every_byte(kb)
    assert not any(trace in left for trace in (record[-64:], photo.name.encode(), b"a name to forget"))
    assert not list((kb.folder / "cache").rglob("revision-*")) and shard.stat().st_size < size
    assert slot not in slots_in_arrays(graph) and records_by_photo(kb) == records
    assert graph.iterations.all()[-1].photos == 29 and not kb.upkeep.check().problems
    assert photo.path.exists() and photo.digest.encode() not in kb.rdf.sparql("SELECT * { ?s ?p ?o }").content


def test_facts_fall_with_their_photos_before_any_relearning(tiny_kb):
    graph, fact = tiny_kb.graph, tiny_kb.facts()[0]
    cited = [evidence.photo_id for evidence in graph.facts.evidence([fact.id])[fact.id]]
    subcategories = len(graph.concepts.subcategories(concept.id for concept in tiny_kb.concepts()))
    forgetting.forget(graph, cited[:1])
    assert graph.facts.by_ids([fact.id])[fact.id].support == fact.support - 1
    assert len(graph.concepts.subcategories(concept.id for concept in tiny_kb.concepts())) >= subcategories - 1
    forgetting.forget(graph, cited[1:-4])
    assert graph.facts.by_ids([fact.id])[fact.id].status is Status.RETRACTED
    assert graph.facts.history([fact.id])[fact.id][-1].event == "retracted"


def test_the_detectors_that_were_trained_on_a_forgotten_photo_go_with_it(tiny_kb):
    graph = tiny_kb.graph
    trained_on = {id: np.frombuffer(slots, "<i8") for id, slots in graph.db.execute(TRAINED_ON)}
    users = {id: {c for c, slots in trained_on.items() if slot in slots} for id, slot in graph.photos.slots().items()}
    photo_id = min((id for id in users if users[id]), key=lambda id: len(users[id]))
    forgetting.forget(graph, [photo_id])
    assert graph.detectors.all().keys() == trained_on.keys() - users[photo_id] != set()

    tiny_kb.learn(iterations=0)
    assert graph.detectors.all().keys() == trained_on.keys()
    kept = set(graph.photos.slots().values())
    assert all(set(np.frombuffer(slots, "<i8")) <= kept for _, slots in graph.db.execute(TRAINED_ON))


def test_a_seed_prior_goes_with_its_seeds(tiny_kb, tmp_path):
    tiny_kb.learn(seeds=draw_photos(tmp_path / "seeds" / "Qx9", range(50, 53)).parent, iterations=0)
    seeded = [tiny_kb.graph.concepts.find("Qx9").id]
    assert Source.SEEDS in {prior.provenance.source for prior in tiny_kb.graph.concepts.priors(seeded)}
    assert len(tiny_kb.upkeep.forget(tmp_path / "seeds").photos) == 3
    assert {prior.provenance.source for prior in tiny_kb.graph.concepts.priors(seeded)} == {Source.NAME}


def test_a_forgotten_photo_stays_out_wherever_it_lies_until_that_is_undone(tiny_kb, tmp_path):
    photos = tmp_path / "photos"
    last_slot = max(tiny_kb.graph.photos.slots().values())
    tiny_kb.upkeep.forget(photos / "029.png")
    shutil.copy(photos / "029.png", photos / "copy.png")
    learnt = tiny_kb.learn(photos, iterations=0)
    assert learnt.new_photos == 0 and not tiny_kb.status().skipped
    assert {file.path.name for file in learnt.skipped if "forgotten" in file.reason} == {"029.png", "copy.png"}
    assert tiny_kb.upkeep.forget(photos / "copy.png").photos == []

    assert tiny_kb.upkeep.unforget(photos) == 1
    assert tiny_kb.learn(photos, iterations=0).new_photos == 1
    assert max(tiny_kb.graph.photos.slots().values()) == last_slot + 1


def test_photos_are_named_by_path_content_or_digest_and_a_wrong_name_forgets_nothing(tiny_kb, tmp_path):
    photos, first = tmp_path / "photos", next(tiny_kb.graph.photos.all())
    (photos / "001.png").unlink()
    (photos / "002.png").rename(tmp_path / "moved.png")
    found = tiny_kb.upkeep.forget(first.digest, photos / "001.png", tmp_path / "moved.png", dry_run=True)
    assert [photo.name for photo in found.photos] == ["000.png", "001.png", "002.png"]
    with pytest.raises(NotFoundError, match="Nothing was forgotten"):
        tiny_kb.upkeep.forget(photos / "000.png", tmp_path / "photo")
    with pytest.raises(InvalidInputError, match="empty"):
        tiny_kb.upkeep.forget("")
    with only_learner(KnowledgeBase(tiny_kb.folder).graph), pytest.raises(BusyError):
        tiny_kb.upkeep.forget(first)
    assert tiny_kb.status().photos == 30


def test_a_base_that_has_forgotten_everything_learns_again(tiny_kb, tmp_path):
    tiny_kb.upkeep.forget(tmp_path / "photos")
    status = tiny_kb.status()
    assert (status.photos, status.instances, status.facts) == (0, 0, {}) and not tiny_kb.upkeep.check().problems
    assert tiny_kb.learn(draw_photos(tmp_path / "more", range(40, 44)), iterations=1).new_photos == 4


def test_a_download_is_deleted_and_a_file_of_the_users_is_not(tiny_kb):
    download, own = sorted(draw_photos(tiny_kb.folder / "web", [40, 41]).iterdir())
    tiny_kb.learn(download, own, iterations=0)
    [id] = tiny_kb.graph.photos.ids_under(download)
    tiny_kb.graph.db.execute("INSERT INTO web_downloads VALUES ('page', ?)", id)
    tiny_kb.upkeep.forget(download, own)
    assert (download.exists(), own.exists()) == (False, True)


def test_the_next_learner_finishes_an_interrupted_sweep(tiny_kb, tmp_path, monkeypatch):
    record = records_by_photo(tiny_kb)[1]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(shards.os, "fsync", lambda descriptor: 1 / 0)
        tiny_kb.upkeep.forget(tmp_path / "photos" / "000.png")
    assert record in every_byte(tiny_kb) and not tiny_kb.upkeep.check().problems
    tiny_kb.learn(iterations=0)
    assert record not in every_byte(tiny_kb) and b"000.png" not in every_byte(tiny_kb)


def test_readers_get_the_right_records_while_shards_are_compacted(tiny_kb):
    graph, store = tiny_kb.graph, store_of(tiny_kb)
    known_before, kept = Knowledge.read(graph, Models.required(graph)), torch.arange(20, 30)
    expected, readings, done = store.records(kept).tobytes(), [], threading.Event()

    def read():
        while not done.wait(0.001):
            readings.append(store.records(kept).tobytes() == expected)

    reader = threading.Thread(target=read)
    reader.start()
    for id in range(1, 11):
        forgetting.forget(graph, [id])
        forgetting.sweep(graph, store)
    done.set()
    reader.join()
    assert readings and all(readings)
    found = retrain(known_before).known.predictor().predict(kept).objects
    assert len(found) and (found.untrained + found.training).isfinite().all()


@given(st.lists(st.one_of(st.integers(1, 700), st.sets(st.integers(0, 2 * SHARD_RECORDS), max_size=9)), max_size=5))
def test_any_order_of_writing_and_compacting_keeps_each_record_in_its_slot(tmp_path_factory, steps):
    store, end, retired = VectorStore(tmp_path_factory.mktemp("vectors"), np.dtype([("shift", "<f4")])), 0, set()
    for step in steps:
        if isinstance(step, int):
            store.write(end, np.arange(end + 1, end + step + 1, dtype="<f4").view(store.record_type))
            end += step
        else:
            retired |= {slot for slot in step if slot < end}
            for number in {slot // SHARD_RECORDS for slot in retired}:
                store.shard(number).compact(retired, end)
    assert store.gather("shift", torch.arange(end)).tolist() == [
        (slot + 1) * (slot not in retired) for slot in range(end)
    ]


def test_the_command_lists_forgets_and_undoes(neil, kb, tmp_path):
    photo = tmp_path / "photos" / "track 0.png"
    assert str(photo) in neil("forget", photo, "--dry-run", "--kb", kb.folder).stdout
    assert "Forgot 1 photos, with 5 labels" in neil("forget", photo, "--kb", kb.folder).stdout
    assert kb.status().photos == 3
    assert '"unforgotten": 1' in neil("forget", photo, "--undo", "--json", "--kb", kb.folder).stdout


def test_forgetting_is_undone_by_digest_and_not_by_an_empty_path(kb):
    photo = next(kb.graph.photos.all())
    Forgotten(kb.graph.db).add([photo.id])
    with pytest.raises(InvalidInputError, match="empty"):
        kb.upkeep.unforget("")
    assert kb.upkeep.unforget(photo.digest) == 1 and not kb.graph.photos.is_forgotten(photo.digest)
