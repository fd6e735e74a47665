"""Taking photos in: once each, resumably, and with clear refusals."""

import shutil
from importlib.resources import files

import pytest
from filelock import FileLock

from neil import KnowledgeBase
from neil.learner.ingest.files import find_files
from neil.ontology import BusyError, InvalidInputError

SAMPLES = files("skimage.data")


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("chelsea.png", "coffee.png", "rocket.jpg", "camera.png"):
        shutil.copy(SAMPLES / name, tmp_path / "photos")
    (tmp_path / "words.txt").write_text("cat\n")
    return tmp_path / "photos"


class Interrupt(BaseException):
    pass


def test_an_interrupted_run_resumes_and_copies_are_encoded_once(photos, tmp_path):
    def interrupt(stage, done, total):
        raise Interrupt

    kb = KnowledgeBase(tmp_path / "kb")
    with pytest.raises(Interrupt):
        kb.learn(photos, vocabulary=tmp_path / "words.txt", progress=interrupt)
    stored = kb.status().photos
    assert 0 < stored <= 4 and not kb.status().iterations
    with (kb.folder / "vectors" / "000000.shard").open("ab") as shard:
        shard.write(b"half a record")

    shutil.copy(photos / "chelsea.png", photos / "copy of chelsea.PNG")
    (photos / "cut.jpg").write_bytes((photos / "rocket.jpg").read_bytes()[:3000])
    learnt = kb.learn(photos, iterations=0)
    assert [concept.name for concept in kb.concepts()] == ["cat"]
    assert (learnt.new_photos, kb.status().photos) == (4 - stored, 4)
    assert [file.path.name for file in kb.status().skipped] == ["cut.jpg"]
    assert [iteration.number for iteration in learnt.iterations] == [0] and not kb.facts()
    [cat] = kb.graph.photos.by_ids(instance.photo_id for instance in kb.instances("cat")).values()
    assert cat.name == "chelsea.png"

    (photos / "cut.jpg").unlink()
    assert kb.learn(photos).new_photos == 0
    assert not kb.status().skipped and not kb.facts()  # four photos support nothing


@pytest.mark.parametrize("words", ["name,kind\nindoors,scene", "name,kind\nfurry,attribute", "cat"])
def test_one_photo_and_one_word_of_any_kind_are_enough(photos, tmp_path, words):
    (tmp_path / "words.txt").write_text(words)
    kb = KnowledgeBase(tmp_path / "kb")
    assert len(kb.learn(photos / "chelsea.png", vocabulary=tmp_path / "words.txt", iterations=2).iterations) == 2
    assert len(kb.label(photos / "chelsea.png", all=True).photos) == 1


@pytest.mark.parametrize("folder", ["Qx9", "Qx9.scene"])
def test_a_base_of_nothing_but_seeds_finds_them_and_not_everything(photos, tmp_path, folder):
    (tmp_path / "seeds" / folder).mkdir(parents=True)
    shutil.copy(photos / "chelsea.png", tmp_path / "seeds" / folder)
    (tmp_path / "words.txt").write_text("cup")
    kb = KnowledgeBase(tmp_path / "kb")
    kb.learn(seeds=tmp_path / "seeds", vocabulary=tmp_path / "words.txt", iterations=1)
    assert kb.instances("Qx9")
    [rocket] = kb.label(photos / "rocket.jpg").photos
    assert not {concept.id for concept in kb.concepts() if concept.name == "Qx9"} & {
        x.concept_id for x in rocket.labels
    }


def test_no_readable_photo_is_an_error(neil, tmp_path):
    (tmp_path / "photos").mkdir()
    assert "no readable photo" in neil("learn", tmp_path / "photos", "--kb", tmp_path / "kb", refused=True).stderr
    assert not (tmp_path / "kb").exists()
    (tmp_path / "photos" / "film.mp4").write_bytes(bytes(100))
    with pytest.raises(InvalidInputError, match=r"film\.mp4: not a photo"):
        KnowledgeBase(tmp_path / "kb").learn(tmp_path / "photos")
    assert not KnowledgeBase(tmp_path / "kb").concepts()
    with pytest.raises(InvalidInputError, match="no file or folder"):
        KnowledgeBase(tmp_path / "kb").learn(tmp_path / "missing")


def test_an_iteration_commits_whole_or_not_at_all(learnt_kb, monkeypatch):
    def state():
        return learnt_kb.graph.iterations.all(), learnt_kb.facts(), list(learnt_kb.graph.instances.all())

    def fail(iteration):
        raise Interrupt

    before = state()
    monkeypatch.setattr(learnt_kb.graph.iterations, "add", fail)
    with pytest.raises(Interrupt):
        learnt_kb.learn(iterations=1)
    assert state() == before


def test_iterations_in_separate_runs_end_as_those_of_one_run(learnt_kb, tmp_path):
    twin = KnowledgeBase(shutil.copytree(learnt_kb.folder, tmp_path / "twin"))
    learnt_kb.learn(iterations=2)
    twin.learn(iterations=1)
    twin.learn(iterations=1)
    ours, theirs = (
        {(i.photo_id, i.concept_id, i.box): i.score for i in kb.graph.instances.all()} for kb in (learnt_kb, twin)
    )
    assert ours == pytest.approx(theirs, abs=1e-3)


def test_a_second_learner_and_other_models_are_refused(learnt_kb):
    with FileLock(learnt_kb.folder / "learner.lock"), pytest.raises(BusyError):
        learnt_kb.learn()
    with pytest.raises(InvalidInputError, match="cannot be mixed"):
        learnt_kb.learn(region_model="google/owlvit-base-patch16")


def test_the_walk_skips_hidden_files_and_the_base_and_survives_loops(tmp_path):
    for name in ("a/x.jpg", "b/x.jpg", "a/._x.jpg", ".cache/y.jpg", "kb/graph.sqlite"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [file.name for file in find_files([tmp_path, tmp_path / "a" / "x.jpg"], tmp_path / "kb")] == [
        "a/x.jpg",
        "b/x.jpg",
    ]


def test_equal_names_in_two_folders_are_labelled_apart(real_run):
    photos = [min((real_run.photos / folder).iterdir()) for folder in ("cats", "races")]
    assert photos[0].name == photos[1].name
    names = [photo.name for photo in KnowledgeBase(real_run.kb).label(*photos).photos]
    assert names == [f"cats/{photos[0].name}", f"races/{photos[0].name}"]


def test_a_base_restored_from_a_dump_learns_on_and_keeps_its_labels(real_run, tmp_path):
    KnowledgeBase(real_run.kb).export("turtle", tmp_path / "dump.ttl")
    kb = KnowledgeBase(tmp_path / "restored")
    kb.rdf.import_file(tmp_path / "dump.ttl")
    beds = kb.instances("bed")
    learnt = kb.learn(min((real_run.photos / "cats").iterdir()), iterations=1)
    assert (learnt.new_photos, learnt.iterations[0].number) == (1, 4) and kb.instances("bed") == beds != []
