import gc
import json
import queue
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from neil import KnowledgeBase
from neil.api.cli.summaries import status_lines
from neil.graph.store.locks import only_learner
from neil.learner.schedule import has_news
from neil.ontology import BusyError, InvalidInputError, Iteration, Kind, Term
from tests.support.graphql_client import Api
from tests.support.tiny_models import draw_photos
from tests.support.web_stand_ins import Answer, CommonsStandIn, Site, jpeg


class Stepped(threading.Event):
    """A stop signal whose waits end only when the test says so. Each `step` is one cycle of the learner."""

    def __init__(self):
        super().__init__()
        self.turns, self.rests, self.reports = queue.Queue(), queue.Queue(), []

    def wait(self, timeout=None):
        self.rests.put(None)
        self.turns.get()
        return self.is_set()

    def rest(self):
        if error := self.rests.get(timeout=300):
            raise error

    def step(self, cycles=1):
        """What the learner reports in these cycles."""
        self.reports.clear()
        for _ in range(cycles):
            self.turns.put(None)
            self.rest()
        return list(self.reports)


@contextmanager
def running(kb, *photos, **options):
    def learn():
        try:
            settings = {"iterations": 1, "interval": 1e-6} | options
            KnowledgeBase(kb.folder).learn_forever(*photos, report=learner.reports.append, stop=learner, **settings)
        except Exception as error:
            learner.rests.put(error)

    learner = Stepped()
    (thread := threading.Thread(target=learn, daemon=True)).start()
    try:
        learner.rest()
        yield learner
    finally:
        learner.set()
        learner.turns.put(None)
        thread.join()


@pytest.fixture(autouse=True)
def no_rests(monkeypatch):
    monkeypatch.setattr("neil.learning.forever.REST", 0)


@pytest.fixture
def photos(tiny_kb, tmp_path):
    return tmp_path / "photos"


def test_it_idles_without_writing_until_photos_come(tiny_kb, photos):
    with running(tiny_kb, photos) as learner:
        assert learner.step(2) == []
        revision = tiny_kb.graph.db.revision
        assert learner.step(5) == [] and tiny_kb.graph.db.revision == revision
        draw_photos(photos / "more", [40, 41])
        [learnt] = learner.step(4)
    assert (learnt.new_photos, [i.photos for i in learnt.iterations]) == (2, [32])


def test_a_file_is_left_alone_while_it_is_being_copied(tiny_kb, photos):
    content = jpeg(50)
    with running(tiny_kb, photos) as learner:
        for size in (0, 300, 600, 900):
            (photos / "slow.jpg").write_bytes(content[:size])
            assert learner.step() == []
        [stalled] = learner.step(3)
        assert (len(stalled.skipped), stalled.iterations) == (1, [])
        (photos / "slow.jpg").write_bytes(content)
        assert [learnt.new_photos for learnt in learner.step(3)] == [1]
    assert not tiny_kb.status().skipped


def test_an_unplugged_disk_is_warned_of_once_and_loses_nothing(tiny_kb, photos, tmp_path, caplog):
    with running(tiny_kb, photos, tmp_path / "other") as learner:
        before = tiny_kb.status()
        away = photos.rename(tmp_path / "away")
        assert learner.step(4) == [] and tiny_kb.status() == before
        draw_photos(tmp_path / "other", [60])
        assert [learnt.new_photos for learnt in learner.step(3)] == [1]
        draw_photos(away, [61]).rename(photos)
        assert [learnt.iterations[-1].photos for learnt in learner.step(3)] == [32]
    assert caplog.text.count(f"no file or folder {photos}.") == 1


def test_it_follows_the_vocabulary_and_the_seeds(tiny_kb, tmp_path, caplog):
    words, seeds = tmp_path / "words.csv", tmp_path / "seeds"
    words.write_text("name,kind\nball,object\n")
    (seeds / "just made").mkdir(parents=True)
    with running(tiny_kb, vocabulary=words, seeds=seeds) as learner:
        words.write_text("name,kind\ncave,place\n")
        assert learner.step(3) == [] and '"place" is not a kind' in caplog.text
        words.write_text("name,kind\ncave,scene\n")
        draw_photos(seeds / "cave", range(70, 73))
        [learnt] = learner.step(3)
    cave = tiny_kb.graph.concepts.find("cave")
    assert cave.kind is Kind.SCENE and len(tiny_kb.graph.concepts.seeds()[cave.id]) == learnt.new_photos == 3
    assert not tiny_kb.graph.concepts.named("just made")


def test_edits_from_elsewhere_are_news_and_other_writes_are_not(tiny_kb):
    instance = tiny_kb.graph.db.value("SELECT id FROM instances")
    edits = [
        lambda: tiny_kb.add_concepts([Term("hoop")]),
        lambda: tiny_kb.add_concepts([Term("hoop", synonyms=("loop",))]),
        lambda: tiny_kb.judge_instance(instance, "rejected"),
        lambda: tiny_kb.judge_instance(instance, None),
        lambda: tiny_kb.judge_fact("ball", "found_in", "field", "confirmed"),
    ]
    with running(tiny_kb) as learner:
        for edit in edits:
            edit()
            assert len(learner.step(3)) == 1
        tiny_kb.graph.db.set_setting("something else", 1)
        assert learner.step(2) == []


def test_others_may_write_while_it_idles_and_it_waits_for_them(tiny_kb, photos):
    with running(tiny_kb, photos) as learner:
        learner.step()
        tiny_kb.upkeep.forget(photos / "000.png")
        assert learner.step(2) == []
        with only_learner(tiny_kb.graph):
            draw_photos(photos, [80])
            assert learner.step(3) == []
        assert [learnt.iterations[-1].photos for learnt in learner.step(2)] == [30]
        with pytest.raises(BusyError, match="Another `neil learn --forever`"):
            tiny_kb.learn_forever(photos)


def test_it_polls_a_feed_and_outlives_its_failure(tiny_kb, caplog):
    def phrases():
        return {phrase for (phrase,) in tiny_kb.graph.db.execute("SELECT name FROM phrases")}

    with Site().serving() as site, running(tiny_kb, feed=f"{site.url}/feed.txt") as learner:
        site.answers["/feed.txt"] = Answer(status=503)
        learner.step(3)
        assert caplog.text.count("503") == 1
        site.answers["/feed.txt"] = Answer(b"teapot\n")
        learner.step(2)
        assert phrases() == {"teapot"}
        site.answers["/feed.txt"] = Answer(b"teapot\numbrella\n")
        learner.step(2)
    assert phrases() == {"teapot", "umbrella"} and not tiny_kb.vocabulary.awaits_look()


def test_a_feed_file_is_read_once_it_is_whole(tiny_kb, tmp_path):
    feed = tmp_path / "feed.txt"
    with running(tiny_kb, feed=feed) as learner:
        learner.step()
        feed.write_text("tea")
        learner.step()
        feed.write_text("teapot\n")
        learner.step(3)
    assert [name for (name,) in tiny_kb.graph.db.execute("SELECT name FROM phrases")] == ["teapot"]


def test_from_words_alone_it_seeds_each_new_concept_from_the_web(tiny_options, tmp_path, monkeypatch):
    kb, words = KnowledgeBase(tmp_path / "kb"), tmp_path / "words.txt"
    words.write_text("kite\n")
    monkeypatch.setenv("NEIL_OPENVERSE_URL", "off")
    with CommonsStandIn().serving() as commons:
        monkeypatch.setenv("NEIL_COMMONS_URL", commons.url)
        commons.stock("kite", [0, 1])
        commons.stock("ball", [2])
        with running(kb, **tiny_options | {"vocabulary": words}, web=True, contact="operator@example.org") as learner:
            assert [learnt.web.concepts for learnt in learner.step(3)] == [{"kite": 2}]
            words.write_text("kite\nball\n")
            assert sum(learnt.new_photos for learnt in learner.step(4)) == 1
    assert len(commons.searches) == 2


def test_cycles_leave_nothing_behind(tiny_kb, photos):
    def usage(cycles):
        for _ in range(cycles):
            tiny_kb.judge_fact("ball", "found_in", "field", next(verdicts))
            assert len(learner.step(2)) == 1
        gc.collect()
        files = sorted(path.name for path in tiny_kb.folder.rglob("*"))
        return len(gc.get_objects()), threading.active_count(), files, tiny_kb.graph.db.value("PRAGMA page_count")

    verdicts = iter(["confirmed", "rejected"] * 6)
    with running(tiny_kb, photos) as learner:
        (objects, *before, pages), (objects_after, *after, pages_after) = usage(4), usage(8)
    assert objects_after - objects < 200 and after == before and pages_after - pages < 8


@pytest.mark.parametrize(
    "options", [{"interval": 0}, {"interval": float("nan")}, {"feed": "-"}, {"vocabulary": "no such file.csv"}]
)
def test_what_can_never_work_is_refused_at_the_start(tmp_path, options):
    with pytest.raises(InvalidInputError):
        KnowledgeBase(tmp_path / "kb").learn_forever(**options)
    assert not (tmp_path / "kb").exists()


def test_an_interrupted_run_is_news_and_resumes(tiny_kb):
    def interrupt(stage, done, total):
        if stage.startswith("Iteration 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tiny_kb.learn(progress=interrupt)
    assert has_news(tiny_kb.graph, 3) and tiny_kb.activity() is None
    assert [i.number for i in tiny_kb.learn().iterations] == [3, 4] and not has_news(tiny_kb.graph, 3)
    tiny_kb.learn(iterations=0)
    assert has_news(tiny_kb.graph, 3) and not has_news(tiny_kb.graph, 0)


def test_progress_is_visible_elsewhere_without_a_write_to_the_graph(tiny_kb):
    def look(stage, done, total):
        seen.append((stage, api("{ learner { stage idle forever } }")["learner"]))

    api, seen = Api(KnowledgeBase(tiny_kb.folder)), []
    tiny_kb.learn(iterations=1, progress=look)
    assert seen and all(learner == {"stage": stage, "idle": False, "forever": False} for stage, learner in seen)
    assert api("{ learner { stage } }") == {"learner": None}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_command_stops_cleanly_on_a_signal(tiny_kb, number):
    tiny_kb.judge_fact("ball", "found_in", "field", "confirmed")
    command = [Path(sys.executable).with_name("neil"), "learn", "--forever", "--json", "--kb", tiny_kb.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            line, activity = process.stdout.readline(), tiny_kb.activity()
        finally:
            process.send_signal(number)
        errors = process.communicate()[1]
    assert process.returncode == 0 and "Stopped" in errors and "Traceback" not in errors, errors
    assert [iteration["number"] for iteration in json.loads(line)["iterations"]] == [2, 3, 4]
    assert activity.idle and activity.forever and tiny_kb.activity() is None


def test_a_learner_that_was_killed_is_not_shown(kb):
    program = (
        "import os, sys, pathlib, neil.learning.activity as a\nwith a.watching(pathlib.Path(sys.argv[1])): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, kb.folder]).returncode == 9
    assert (kb.folder / "watching.json").exists() and kb.activity() is None


def test_status_shows_growth_and_thins_a_long_history(kb):
    kb.add_concepts([Term("kite")])
    kb.graph.iterations.add(Iteration(1, 6, 18, 10, 0, 0.5))
    assert list(status_lines(kb.status()))[-1].split() == ["1", "6", "+2", "15", "+1", "18", "-2", "10", "0", "0.5"]
    with kb.graph.db.transaction():
        for number in range(2, 500):
            kb.graph.iterations.add(Iteration(number, 6, 18, 10, 0, 0.5))
    numbers = [int(line.split()[0]) for line in list(status_lines(kb.status()))[6:]]
    assert len(numbers) == 40 and numbers[0] == 0 and numbers[-20:] == [*range(480, 500)]
