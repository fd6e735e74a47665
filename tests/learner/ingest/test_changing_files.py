"""Photos and bases move, files change, and disks are unplugged."""

import os
import shutil

import pytest
from PIL import Image, ImageOps, PngImagePlugin

from neil import KnowledgeBase
from neil.learner.ingest.files import find_files
from neil.learner.ingest.ingestion import ingest
from neil.learner.perception.models import Models
from neil.ontology import Verdict
from neil.ontology.progress import silent
from tests.support.tiny_models import draw_photo, draw_photos


@pytest.fixture
def photos(tiny_kb, tmp_path):
    return tmp_path / "photos"


def take(kb, *places):
    return ingest(kb.graph, Models.required(kb.graph), find_files(places, kb.folder), silent)


def labels(kb):
    return list(kb.graph.instances.select("true ORDER BY id"))


def verdicts(kb):
    judged = kb.graph.instances.judged_by_photo()
    photos = kb.graph.photos.by_ids(judged)
    return [(photos[id].name, i.concept_id, i.box, i.verdict) for id, own in judged.items() for i in own]


def reject_one(kb):
    kb.judge_instance(kb.graph.instances.in_photos([1])[0].id, Verdict.REJECTED)
    return verdicts(kb)


def test_a_rerun_over_unchanged_files_writes_nothing(tiny_kb, photos):
    (photos / "film.mp4").write_bytes(bytes(100))
    take(tiny_kb, photos)
    revision = tiny_kb.graph.db.revision
    ingested = take(tiny_kb, photos)
    assert (len(ingested.photo_ids), ingested.encoded, len(ingested.skipped)) == (30, 0, 1)
    assert tiny_kb.graph.db.revision == revision


def test_moved_photos_keep_their_labels_and_take_their_new_names(tiny_kb, photos, tmp_path):
    before = labels(tiny_kb)
    (tmp_path / "elsewhere").mkdir()
    moved = photos.rename(tmp_path / "elsewhere" / "2024")
    assert tiny_kb.upkeep.check().photos_away == 30
    assert take(tiny_kb, moved.parent).encoded == 0
    assert labels(tiny_kb) == before and tiny_kb.upkeep.check().photos_away == 0
    first = next(tiny_kb.graph.photos.all())
    assert (first.name, tiny_kb.graph.photos.paths(first.id)) == ("2024/000.png", [moved / "000.png"])


def test_files_that_swap_names_keep_their_labels(tiny_kb, photos):
    before = labels(tiny_kb)
    for old, new in (("000", "spare"), ("001", "000"), ("spare", "001")):
        (photos / f"{old}.png").rename(photos / f"{new}.png")
    assert take(tiny_kb, photos).replaced == 0 and labels(tiny_kb) == before
    assert [photo.name for photo in tiny_kb.graph.photos.by_ids([1, 2]).values()] == ["001.png", "000.png"]


def test_an_unplugged_disk_deletes_nothing(tiny_kb, photos, tmp_path):
    before = labels(tiny_kb)
    listed = find_files([photos], tiny_kb.folder)
    photos.rename(tmp_path / "unplugged")
    ingest(tiny_kb.graph, Models.required(tiny_kb.graph), listed, silent)  # unplugged after the walk
    assert take(tiny_kb, draw_photos(tmp_path / "more", [40])).encoded == 1
    assert labels(tiny_kb) == before and tiny_kb.status().photos == 31
    assert next(tiny_kb.graph.photos.all()).path == photos / "000.png"


def test_a_changed_file_is_read_again_and_its_verdicts_wait_for_the_old_content(tiny_kb, photos, caplog):
    judged, old, path = reject_one(tiny_kb), next(tiny_kb.graph.photos.all()), photos / "000.png"
    content = path.read_bytes()
    for number in (100, 101):
        draw_photo(number).save(path)
        assert tiny_kb.learn(photos, iterations=1).new_photos == 1
    checkup = tiny_kb.upkeep.check()
    assert (checkup.photos, checkup.shelved_verdicts, checkup.problems) == (30, 1, [])
    assert tiny_kb.graph.photos.by_digest(old.digest) is None and not verdicts(tiny_kb)
    assert "000.png now shows something else" in caplog.text

    path.write_bytes(content)
    take(tiny_kb, photos)
    assert verdicts(tiny_kb) == judged and tiny_kb.upkeep.check().shelved_verdicts == 0


def test_new_metadata_keeps_the_verdicts_and_a_mirror_image_does_not(tiny_kb, photos):
    judged, path, keywords = reject_one(tiny_kb), photos / "000.png", PngImagePlugin.PngInfo()
    keywords.add_text("Keywords", "holiday")
    draw_photo(0).save(path, pnginfo=keywords)
    assert take(tiny_kb, photos).replaced == 1 and verdicts(tiny_kb) == judged
    ImageOps.mirror(Image.open(path)).save(path)
    assert take(tiny_kb, photos).replaced == 1 and not verdicts(tiny_kb)


def test_content_that_another_file_still_holds_stays(tiny_kb, photos):
    shutil.copy(photos / "000.png", photos / "original.png")
    draw_photo(100).save(photos / "000.png")
    ingested = take(tiny_kb, photos)
    assert (ingested.encoded, ingested.replaced) == (1, 0) and tiny_kb.graph.photos.by_ids([1])[
        1
    ].name == "original.png"


def test_a_half_written_file_removes_nothing_until_it_is_whole(tiny_kb, photos):
    os.truncate(photos / "000.png", 60)
    assert len(take(tiny_kb, photos).skipped) == 1 and tiny_kb.graph.photos.by_ids([1])
    draw_photo(100).save(photos / "000.png")
    assert take(tiny_kb, photos).replaced == 1 and not tiny_kb.graph.photos.by_ids([1])


@pytest.mark.parametrize("with_photos", [False, True])
def test_a_moved_base_finds_its_photos(tiny_kb, photos, tmp_path, with_photos):
    inside = draw_photos(tiny_kb.folder / "web", [40]) / "040.png"
    take(tiny_kb, inside)
    tiny_kb.graph.db.close()
    (tmp_path / "new home").mkdir()
    kb = KnowledgeBase(tiny_kb.folder.rename(tmp_path / "new home" / "kb"))
    photos = photos.rename(tmp_path / "new home" / "photos") if with_photos else photos
    for _ in ("as it is opened", "once it has learnt"):
        first, *_, last = kb.graph.photos.all()
        assert (first.path, last.path) == (photos / "000.png", kb.folder / "web" / "040.png")
        assert kb.browse.picture(first.digest) and kb.browse.picture(last.digest)
        assert kb.learn(photos, iterations=0).new_photos == 0
