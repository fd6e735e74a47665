import csv
import io
import json
import shutil
from itertools import pairwise

import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

from neil import KnowledgeBase
from neil.graph.store.tables.web import WebRecord
from neil.learning import web_seeding
from neil.learning.web_seeding import WebSeeding
from neil.ontology import InvalidInputError, NotFoundError, Term
from neil.ontology.credits import Credit
from neil.ontology.progress import silent
from neil.seeds.web import client
from neil.seeds.web.commons import Commons
from neil.seeds.web.searches import link, search_words
from neil.seeds.web.settings import WebSettings
from tests.support.tiny_models import draw_photos
from tests.support.web_stand_ins import (
    Answer,
    CommonsStandIn,
    OpenverseStandIn,
    Site,
    jpeg,
    redirect,
    too_many_requests,
)

CONTACT = "operator@example.org"


class Clock:
    """Time for the client, which passes only when it sleeps."""

    def __init__(self):
        self.now = 1e9

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(client, "now", lambda: clock.now)
    monkeypatch.setattr(client, "sleep", clock.sleep)
    return clock


@pytest.fixture(autouse=True)
def commons(monkeypatch, clock):
    with CommonsStandIn(lambda: clock.now).serving() as site:
        monkeypatch.setenv("NEIL_COMMONS_URL", site.url)
        yield site


@pytest.fixture(autouse=True)
def openverse(monkeypatch, clock):
    with OpenverseStandIn(lambda: clock.now).serving() as site:
        monkeypatch.setenv("NEIL_OPENVERSE_URL", f"{site.url}/")
        yield site


@pytest.fixture
def words(tmp_path):
    kb = KnowledgeBase(tmp_path / "kb")
    kb.add_concepts([Term("kite")])
    return kb


@pytest.fixture
def learn(tiny_options, tmp_path):
    def learn(*photos, folder="kb", **options):
        kb = KnowledgeBase(tmp_path / folder)
        return kb, kb.learn(*photos, **{"web": True, "contact": CONTACT, "iterations": 1} | tiny_options | options)

    return learn


def seed(kb, photos=None, progress=silent):
    return WebSeeding(kb.graph, WebSettings.choose(CONTACT, photos), progress).run()


def downloaded(site):
    return [int(request.path.split("/")[-1].removesuffix(".jpg")) for request in site.asked("/photos/")]


def gaps(requests):
    return [later.at - earlier.at for earlier, later in pairwise(requests)]


# The services


def test_both_services_give_their_best_results_with_credits(words, commons, openverse):
    commons.stock("kite", range(30))
    openverse.stock("kite", range(100, 130))
    fetched = seed(words)
    assert (fetched.photos, fetched.concepts, fetched.waiting, fetched.problems) == (20, {"kite": 20}, 0, [])
    assert downloaded(commons) == [*range(10)] and downloaded(openverse) == [*range(100, 110)]
    assert list(words.credits().values())[:2] == [
        Credit(
            *("CC BY-SA 4.0", "https://creativecommons.org/licenses/by-sa/4.0", "Uploader 0 & co", "Photo 0.jpg"),
            *("https://commons.example/wiki/File:Photo_0.jpg", "Wikimedia Commons"),
        ),
        Credit(
            *("CC BY 2.0", "https://creativecommons.org/licenses/by/2.0/", "Maker 100", "Picture 100"),
            *("https://photos.example/100", "Openverse"),
        ),
    ]
    assert all(f"({CONTACT})" in request.headers["User-Agent"] for request in commons.requests + openverse.requests)
    assert commons.searches[0]["maxlag"] == "5"

    commons.requests.clear()
    assert seed(words).photos == 0 and not commons.requests


@pytest.mark.parametrize("service", ["commons", "openverse"])
def test_pages_are_followed_at_the_services_pace_and_to_a_limit(words, service, request):
    site = request.getfixturevalue(service)
    site.stock("kite", range(100))
    for number in set(range(100)) - {3, 25, 47, 70}:
        del site.answers[f"/photos/{number}.jpg"]
    fetched = seed(words)
    assert (fetched.photos, fetched.passed_over, fetched.waiting) == (3, 57, 0)
    assert downloaded(site) == [*range(60)] and min(gaps(site.requests)) > 0.39
    assert seed(words).photos == 0 and len(site.searches) == 3


def test_searches_that_find_nothing_are_spaced_bounded_and_not_repeated(words, commons, openverse):
    words.add_concepts(Term(f"thing {number}") for number in range(12))
    assert seed(words, photos=1).waiting == 3
    assert min(gaps(commons.requests)) >= 1 and min(gaps(openverse.requests)) > 3
    assert seed(words, photos=1).waiting == 0
    assert len({search["q"] for search in openverse.searches}) == len(openverse.searches) == 13


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        (too_many_requests(17), 17),
        (CommonsStandIn.error("maxlag", **{"Retry-After": 9}), 9),
        (CommonsStandIn.error("cirrussearch-too-busy-error"), 5),
        (Answer(b"<html>Bad gateway</html>", 502), 5),
        (Answer(lambda stream: None), 5),
    ],
)
def test_a_busy_service_is_asked_again_when_it_allows(words, commons, fault, wait):
    commons.stock("kite", range(2))
    commons.faults[commons.API] = [fault]
    fetched = seed(words)
    assert (fetched.photos, fetched.problems) == (2, [])
    assert gaps(commons.asked(commons.API)) == [pytest.approx(wait)]


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ([Answer(status=503)] * 3, "503"),
        ([Answer(status=403)], "403"),
        ([CommonsStandIn.error("readapidenied")], "readapidenied"),
        ([Answer(b"<html>Sign in to this network</html>")], "no search results"),
        ([Answer({})], "no search results"),
    ],
)
def test_a_failing_service_is_left_for_the_next_run_and_the_other_goes_on(words, commons, openverse, faults, cause):
    words.add_concepts([Term("ball")])
    commons.stock("kite", range(2))
    openverse.stock("ball", range(100, 103))
    commons.faults[commons.API] = list(faults)
    fetched = seed(words)
    assert fetched.concepts == {"ball": 3} and cause in fetched.problems[0] and len(commons.requests) == len(faults)
    assert seed(words).concepts == {"kite": 2}


def test_a_long_retry_after_outlasts_the_run(words, openverse, clock):
    openverse.stock("kite", range(2))
    openverse.faults[openverse.API] = [too_many_requests(7200)]
    for _ in range(2):
        assert "has asked for no requests until" in seed(words).problems[0]
    assert len(openverse.requests) == 1
    clock.sleep(7200)
    assert seed(words).photos == 2


def test_photos_that_fail_for_now_are_fetched_by_the_next_run(words, commons):
    commons.stock("kite", range(8))
    commons.faults |= {f"/photos/{number}.jpg": [Answer(status=500)] for number in (2, 3, 4)}
    commons.faults["/photos/0.jpg"] = [too_many_requests(3)]
    assert seed(words).photos == 2 and downloaded(commons) == [0, 0, 1, 2, 3, 4]
    assert seed(words).photos == 6


def test_bad_results_are_passed_over(words, commons, openverse):
    huge = io.BytesIO()
    Image.new("1", (8000, 8000)).save(huge, "PNG")
    good, private, mature, unlicensed, scripted, broken, *_ = openverse.stock("kite", range(11))
    with Site().serving() as intranet:
        private["url"], mature["mature"], unlicensed["license"] = f"{intranet.url}/photo.jpg", True, None
        scripted["foreign_landing_url"], broken["url"] = "javascript:alert(1)", "http://[photo"
        good["creator"] = "Two\nlines\0\ud7ff"
        answers = [Answer(b"<html>"), Answer(jpeg(7)[:700]), Answer(huge.getvalue()), redirect(intranet.url)]
        answers.append(redirect(f"{commons.url}/photos/1.jpg"))
        openverse.answers |= {f"/photos/{number}.jpg": answer for number, answer in enumerate(answers, 6)}
        bare, missing = commons.stock("kite", range(100, 102))
        bare["imageinfo"][0]["extmetadata"] = []
        del missing["imageinfo"]
        fetched = seed(words)
    assert (fetched.photos, fetched.passed_over, fetched.waiting) == (1, 7, 0)
    assert not intranet.requests and not downloaded(commons)
    assert [credit.author for credit in words.credits().values()] == ["Two lines"]
    assert len([path for path in (words.folder / "web").rglob("*") if path.is_file()]) == 1


def test_third_parties_are_not_told_the_contact(words, openverse, monkeypatch):
    monkeypatch.setattr("neil.seeds.web.downloads.is_public", "127.0.0.2".__eq__)
    with Site().serving("127.0.0.2") as host:
        host.answers["/0.jpg"] = Answer(jpeg(0))
        openverse.stock("kite", [0])[0]["url"] = f"{host.url}/0.jpg"
        assert seed(words).photos == 1
    assert host.requests[0].headers["User-Agent"].startswith("NEIL") and CONTACT not in str(host.requests[0].headers)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('Unknown author<span style="display: none;">Unknown author</span>', "Unknown author"),
        (
            "<ul><li>Original: <b>A</b></li><li>Crop: B&eacute;</li></ul><script>alert(1)</script>",
            "Original: A Crop: Bé",
        ),
        (1907, "1907"),
    ],
)
def test_the_html_of_commons_becomes_plain_text(words, commons, html, text):
    commons.stock("kite", [0])[0]["imageinfo"][0]["extmetadata"]["Artist"]["value"] = html
    seed(words)
    assert [credit.author for credit in words.credits().values()] == [text]


@given(st.sampled_from(["https://photos.example/", "http://", ""]), st.text() | st.text('%#[]{}|<>"\\^` ?/@:a1'))
def test_a_link_is_a_web_iri_or_nothing(start, rest):
    if url := link(start + rest):
        assert pyoxigraph.NamedNode(url).value.startswith(("http://", "https://"))


def test_a_name_is_never_a_search_operator():
    assert search_words('-T-shirt NOT insource:"x*" chef\'s Éclair') == "t shirt not insource x chef's éclair"


def test_the_real_services_are_the_default(monkeypatch):
    for variable in ("NEIL_COMMONS_URL", "NEIL_OPENVERSE_URL"):
        monkeypatch.delenv(variable)
    urls = [service.url("kite", {}).partition("?")[0] for service in WebSettings.choose(CONTACT, None).services]
    assert urls == ["https://commons.wikimedia.org/w/api.php", "https://api.openverse.org/v1/images/"]
    monkeypatch.setenv("NEIL_OPENVERSE_URL", "off")
    assert [type(service) for service in WebSettings.choose(CONTACT, None).services] == [Commons]


# Runs


def test_the_neediest_come_first_and_the_next_run_goes_on(kb, commons, monkeypatch):
    monkeypatch.setattr(web_seeding, "ENOUGH", 5)
    commons.stock("car", range(10))  # it is labelled in four photos
    commons.stock("zebra", range(10, 20))
    assert seed(kb, photos=3).concepts == {"zebra": 3}
    assert list(seed(kb).concepts.items()) == [("zebra", 2), ("car", 1)]
    assert downloaded(commons) == [10, 11, 12, 13, 14, 0]


def test_a_photo_that_two_searches_find_is_fetched_once(words, commons, openverse):
    words.add_concepts([Term("ball")])
    commons.stock("kite", [0, 1])
    commons.stock("ball", [1])
    openverse.stock("kite", [0])
    fetched = seed(words)
    assert (fetched.photos, fetched.concepts, downloaded(commons)) == (2, {"kite": 2, "ball": 1}, [0, 1])


@pytest.mark.parametrize("contact", [None, " ", "nobody", "a@example.org\r\nCookie: 1", "é@example.org"])
def test_a_missing_or_useless_contact_is_refused_before_anything_happens(
    learn, commons, contact, tmp_path, monkeypatch
):
    monkeypatch.delenv("NEIL_CONTACT", raising=False)
    with pytest.raises(InvalidInputError, match="email address"):
        learn(contact=contact)
    assert not commons.requests and not (tmp_path / "kb").exists()


def test_nothing_is_fetched_unless_asked(learn, commons, openverse, tmp_path, monkeypatch):
    monkeypatch.setenv("NEIL_CONTACT", CONTACT)
    _, learnt = learn(draw_photos(tmp_path / "photos", range(2)), web=False, contact=None)
    assert learnt.web is None and not commons.requests + openverse.requests


def test_words_alone_fail_clearly_if_the_web_gives_nothing(learn):
    with pytest.raises(NotFoundError, match="the web has given none"):
        learn()


def test_an_interrupted_run_keeps_what_it_fetched(learn, commons):
    def interrupt(stage, done, total):
        if (stage, done) == ("Fetching photos", 4):
            raise KeyboardInterrupt

    commons.stock("kite", range(7))
    with pytest.raises(KeyboardInterrupt):
        learn(progress=interrupt)
    assert learn(web=False, contact=None)[1].new_photos == 4
    kb, learnt = learn()
    assert downloaded(commons) == [*range(7)] and learnt.iterations[-1].photos == len(kb.credits()) == 7


def test_a_forgotten_photo_is_deleted_and_not_fetched_again(learn, commons, openverse):
    commons.stock("kite", range(3))
    kb, _ = learn()
    photo = next(kb.graph.photos.all())
    kb.upkeep.forget(photo.path)
    kb.add_concepts([Term("glider")])
    commons.stock("glider", range(3))
    openverse.stock("glider", [0])  # the same bytes under another address
    assert learn()[1].web.concepts == {"glider": 2}
    assert downloaded(commons) == [0, 1, 2] and len(kb.credits()) == 2
    assert not list((kb.folder / "web").rglob(photo.path.name))


def test_words_alone_make_a_base_that_moves_and_credits_its_exports(learn, commons, openverse, tmp_path):
    commons.stock("kite", range(3))
    openverse.stock("ball", range(100, 102))[0]["creator"] = "=HYPERLINK(1)"
    _, learnt = learn()
    assert (learnt.new_photos, learnt.iterations[-1].photos) == (5, 5)
    kb = KnowledgeBase(shutil.move(tmp_path / "kb", tmp_path / "moved"))
    kb.learn(draw_photos(tmp_path / "own", [500]), iterations=0)
    assert kb.status().web_photos == 5 and not WebRecord(kb.graph.db).unread()

    (tmp_path / "coco").mkdir()
    for format, path in (("coco", "coco"), ("coco", "labels.json"), ("yolo", "yolo")):
        kb.export(format, tmp_path / path)
    expected = {(c.licence, c.licence_url, c.author, c.page) for c in kb.credits().values()}
    for path in ("coco/annotations.json", "labels.json"):
        dataset = COCO(tmp_path / path).dataset
        licences = {licence["id"]: (licence["name"], licence["url"]) for licence in dataset["licenses"]}
        credited = [image for image in dataset["images"] if "license" in image]
        assert {(*licences[i["license"]], i["author"], i["source_url"]) for i in credited} == expected
        assert (len(licences), len(dataset["images"])) == (2, 6)
    assert all(
        (kb.folder / i["file_name"]).exists() for i in json.loads((tmp_path / "labels.json").read_text())["images"][:5]
    )
    with (tmp_path / "yolo" / "credits.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 5 and all((tmp_path / "yolo" / row["file"]).exists() for row in rows)
    assert (rows[0]["author"], rows[0]["page"]) == ("'=HYPERLINK(1)", "https://photos.example/100")


def test_labelling_a_copy_of_a_web_photo_credits_it(learn, openverse, tmp_path):
    openverse.stock("kite", [7])
    kb, _ = learn()
    (draw_photos(tmp_path / "mixed", [500]) / "copy.jpg").write_bytes(jpeg(7))
    kb.label(tmp_path / "mixed", out=tmp_path / "labels.json")
    dataset = COCO(tmp_path / "labels.json").dataset
    assert {image["file_name"]: image.get("author") for image in dataset["images"]} == {
        "500.png": None,
        "copy.jpg": "Maker 7",
    }
    assert [licence["name"] for licence in dataset["licenses"]] == ["CC BY 2.0"]
