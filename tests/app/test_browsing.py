import hashlib
import io
import shutil
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from neil.browsing import FactOrder
from neil.ontology import Box, InvalidInputError, Label, NotFoundError
from tests.support.labels import replace_labels
from tests.support.small_base import CAR

_iterations = count(1)
reusing_the_base = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def label_cars(kb, scores):
    """One car for each position, with its score."""
    car = kb.graph.concepts.find("car").id
    replace_labels(kb.graph, [(1, Label(car, Box(x, 0, 9, 9), s)) for x, s in scores.items()], next(_iterations))
    return car


@reusing_the_base
@given(scores=st.lists(st.sampled_from([0.5, 1.0, 1e-9]) | st.floats(0, 1), max_size=25), first=st.integers(1, 8))
def test_pages_join_into_the_whole_list(kb, scores, first):
    car = label_cars(kb, dict(enumerate(scores)))
    listing = kb.browse.instances_by_concept()
    pages = [listing.page(first, owner=car)]
    while pages[-1].has_more:
        pages.append(listing.page(first, pages[-1].cursors[-1], car))
    assert [item for page in pages for item in page.items] == kb.graph.instances.of_concept(car, 100)
    assert listing.counts([car]) == {car: len(scores)}


def test_a_cursor_outlives_changes_before_it_and_its_own_row(kb):
    car = label_cars(kb, {0: 0.9, 1: 0.8, 2: 0.7, 3: 0.6})
    cursor = kb.browse.instances_by_concept().page(2, owner=car).cursors[-1]
    label_cars(kb, {7: 0.99, 8: 0.98, 9: 0.97, 0: 0.9, 2: 0.7, 3: 0.6})
    assert [item.score for item in kb.browse.instances_by_concept().page(5, cursor, car).items] == [0.7, 0.6]


@reusing_the_base
@given(cursor=st.text(min_size=1))
def test_any_other_text_is_refused_as_a_cursor(kb, cursor):
    for text in (cursor, kb.browse.photos().page(1).cursors[0]):
        with pytest.raises(InvalidInputError, match="not a cursor of this list"):
            kb.browse.facts().page(1, text)


def test_a_page_of_instances_takes_the_same_work_in_a_longer_list(kb):
    def steps_for_a_middle_page(size):
        car = label_cars(kb, {x: x / size for x in range(size)})
        listing = kb.browse.instances_by_concept()
        cursor = listing.page(size // 2, owner=car).cursors[-1]
        steps = []
        kb.graph.db.execute("SELECT 1").connection.set_progress_handler(lambda: steps.append(1), 10)
        assert len(listing.page(20, cursor, car).items) == 20
        return len(steps)

    assert steps_for_a_middle_page(2000) < 1.2 * steps_for_a_middle_page(200)


def add_photo(kb, path, width, height):
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    kb.graph.photos.record_file(path, path.stat(), kb.graph.photos.add(digest, width, height, path.name))
    return digest


def picture(kb, *arguments, **options):
    return Image.open(io.BytesIO(kb.browse.picture(*arguments, **options)))


def is_red(image):
    red, green, _ = image.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))
    return red > 230 and green < 25


def test_thumbnails_and_crops(kb):
    digest = next(kb.graph.photos.all()).digest
    assert picture(kb, digest).size == (160, 120)
    assert picture(kb, digest, size=40).size == (40, 30)
    assert is_red(picture(kb, digest, CAR)) and not is_red(picture(kb, digest))
    assert picture(kb, digest, Box(150, -10, 50, 30)).size == (10, 20)


def test_a_picture_is_upright_and_carries_no_metadata(kb, tmp_path):
    upright = Image.new("RGB", (1200, 1600), "green")
    upright.paste("red", (0, 0, 400, 800))
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "private"})
    path = tmp_path / "100% side.ways.jpg"
    upright.rotate(90, expand=True).save(path, exif=exif, comment="private", xmp=b"private")
    digest = add_photo(kb, path, 1200, 1600)

    assert picture(kb, digest, size=100).size == (75, 100)
    crop = picture(kb, digest, Box(0, 0, 400, 800), size=100)
    assert crop.size == (50, 100) and is_red(crop)
    assert b"private" not in kb.browse.picture(digest) and not picture(kb, digest).getexif()


def test_only_a_file_that_still_holds_the_photo_is_shown(kb, tmp_path):
    photo = next(kb.graph.photos.all())
    add_photo(kb, copy := shutil.copy(photo.path, tmp_path / "copy.png"), 160, 120)
    Image.new("RGB", (160, 120), "red").save(photo.path)
    assert not is_red(picture(kb, photo.digest))
    copy.unlink()
    with pytest.raises(NotFoundError, match="moved, changed or deleted") as refusal:
        kb.browse.picture(photo.digest)
    assert str(tmp_path) not in str(refusal.value)


@reusing_the_base
@given(box=st.builds(Box, *[st.floats(-20, 170) | st.floats()] * 4), size=st.integers(-1, 5000))
def test_any_box_and_size_give_a_picture_or_a_refusal(kb, box, size):
    try:
        assert max(picture(kb, next(kb.graph.photos.all()).digest, box, size).size) <= size
    except InvalidInputError as refusal:
        assert "covers nothing" in str(refusal) or "size is from 1" in str(refusal)


def test_a_picture_is_made_once_but_not_shown_after_its_photo_is_gone(kb):
    photo = next(kb.graph.photos.all())
    assert kb.browse.picture(photo.digest, CAR) is kb.browse.picture(photo.digest, CAR)
    kb.graph.db.execute("DELETE FROM photos WHERE id = ?", photo.id)
    with pytest.raises(NotFoundError, match="no such photo"):
        kb.browse.picture(photo.digest, CAR)


def test_a_range_of_scores_holds_both_its_ends(kb):
    car = label_cars(kb, {0: 0.4, 1: 0.5, 2: 0.7, 3: 0.9})
    listing = kb.browse.instances_by_concept().between(0.5, 0.7)
    assert [instance.score for instance in listing.page(9, owner=car).items] == [0.7, 0.5]
    assert listing.counts([car]) == {car: 2}


def test_the_newest_facts_come_first_and_those_that_nobody_found_last(kb):
    kb.graph.db.execute("UPDATE facts SET iteration = 2 WHERE id = 5")
    told = kb.judge_fact("zebra", "found_in", "savanna", "confirmed")
    listing = kb.browse.facts(order=FactOrder.NEWEST)
    first = listing.page(2)
    facts = first.items + listing.page(20, first.cursors[-1]).items
    assert [fact.id for fact in facts] == [5, 1, 2, 3, 4, 6, 7, 8, 9, 10, told.id]


def test_an_icon_is_the_best_instance_that_is_large_enough(kb):
    car, zebra = (kb.graph.concepts.find(name).id for name in ["car", "zebra"])
    sides = {0.99: 10, 0.9: 130, 0.8: 300}
    replace_labels(kb.graph, [(1, Label(car, Box(0, 0, side, side), score)) for score, side in sides.items()], 1)
    icons = kb.browse.icons([car, zebra])
    assert icons[car].score == 0.9 and icons[zebra] is None
