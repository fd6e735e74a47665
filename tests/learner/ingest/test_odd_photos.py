"""A photo gives the boxes of its clean twin, in labels, pictures and exports, however it was saved and named."""

import io
import json
import os
import shutil

import numpy as np
import pytest
import rdflib
from PIL import Image

from neil import KnowledgeBase
from tests.graph.images.test_decoding import STORED
from tests.support.tiny_models import draw_photo

# Grey, so that every mode can hold it without loss.
CLEAN = draw_photo(3).convert("L").convert("RGB")
ODD_NAMES = [
    "100% #1?.png",
    "写真 é.v2.png",
    "SHOUTING.PNG",
    "is a png.jpg",
    "no extension",
    "a/same.png",
    "b/same.png",
]
NO_PHOTOS = {"film.mp4": b"\0\0\0\x18ftypmp42" + bytes(99), "empty.jpg": b"", "cut.png": b"\x89PNG\r\n\x1a\n\0\0"}


def exif(orientation=1, description=""):
    tags = Image.Exif()
    tags[0x0112], tags[0x010E] = orientation, description
    return tags.tobytes()


def save_twins(folder):
    CLEAN.save(folder / "clean.png")
    for orientation, turn in STORED.items():
        for suffix in ("png", "tiff", "webp"):
            CLEAN.transpose(turn).save(folder / f"turned {orientation}.{suffix}", exif=exif(orientation), lossless=True)
    for mode, suffix in (("L", "bmp"), ("P", "gif"), ("RGBA", "png"), ("LA", "png"), ("CMYK", "tiff")):
        CLEAN.convert(mode, palette=Image.Palette.ADAPTIVE).save(folder / f"{mode}.{suffix}")
    Image.fromarray(np.asarray(CLEAN.convert("L"), np.uint16) * 257).save(folder / "16 bits.png")
    CLEAN.save(folder / "animated.png", save_all=True, append_images=[draw_photo(4)])
    for number, name in enumerate([*ODD_NAMES, os.fsdecode(b"caf\xe9.png")]):
        (folder / name).parent.mkdir(exist_ok=True)
        CLEAN.save(folder / name, "PNG", exif=exif(description=str(number)))
    for suffix in ("jpg", "avif", "heic"):
        CLEAN.transpose(STORED[6]).save(folder / f"lossy.{suffix}", exif=exif(6), quality=100)


@pytest.fixture(scope="module")
def odd(tiny_options, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    save_twins(folder)
    shutil.copy(folder / "clean.png", folder / "duplicate.png")
    draw_photo(5, (6000, 40)).save(folder / "panorama.jpg")
    Image.new("RGB", (1, 1), "red").save(folder / "pixel.png")
    for name, content in {**NO_PHOTOS, "._clean.png": b"\0\5\26\7"}.items():
        (folder / name).write_bytes(content)
    (folder / "a" / "loop").symlink_to(folder)
    (folder / "itself").symlink_to("itself")
    os.mkfifo(folder / "pipe")
    kb = KnowledgeBase(folder / "kb")
    kb.learn(folder, iterations=0, **tiny_options)
    return kb


def twins(kb):
    return [photo for photo in kb.graph.photos.all() if photo.name not in ("panorama.jpg", "pixel.png")]


def looks_clean(content):
    """To a loader that reads no metadata."""
    with Image.open(io.BytesIO(content)) as image:
        turned = image.getexif().get(0x0112, 1) != 1
        return not turned and np.abs(np.asarray(image.convert("RGB"), float) - CLEAN).mean() < 3


def test_every_file_is_a_photo_or_is_listed_with_a_reason(odd):
    assert len(twins(odd)) == 40 and {(photo.width, photo.height) for photo in twins(odd)} == {CLEAN.size}
    assert {file.path.name for file in odd.status().skipped if file.reason} == {*NO_PHOTOS, "itself", "pipe"}


def test_twins_get_the_same_boxes(odd, tmp_path):
    odd.export("coco", tmp_path / "boxes.json")
    coco = json.loads((tmp_path / "boxes.json").read_text())
    boxes = {photo.id: [] for photo in odd.graph.photos.all()}
    for annotation in coco["annotations"]:
        boxes[annotation["image_id"]].append([annotation["category_id"], *annotation["bbox"]])
    first, *others = (np.array(sorted(boxes[photo.id])) for photo in twins(odd) if "lossy" not in photo.name)
    assert len(first) and all(other == pytest.approx(first, abs=0.2) for other in others)
    assert len({image["file_name"] for image in coco["images"]}) == 42


def test_every_picture_is_upright(odd):
    assert [photo.name for photo in twins(odd) if not looks_clean(odd.browse.picture(photo.digest))] == []
    assert all(odd.browse.picture(photo.digest, size=64) for photo in odd.graph.photos.all())


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_every_copy_in_a_dataset_is_upright(odd, tmp_path, format):
    odd.export(format, tmp_path)
    copies = sorted((tmp_path / "images").iterdir())
    others = [copy.stem for copy in copies if copy.stem in ("panorama", "pixel") or not looks_clean(copy.read_bytes())]
    assert len(copies) == 42 and others == ["panorama", "pixel"]


@pytest.mark.parametrize(("format", "syntax"), [("turtle", "turtle"), ("ntriples", "nt"), ("jsonld", "json-ld")])
def test_odd_names_stay_text_in_rdf(odd, tmp_path, format, syntax):
    odd.export(format, tmp_path / "dump")
    texts = set(map(str, rdflib.Graph().parse(tmp_path / "dump", format=syntax).objects()))
    assert {*ODD_NAMES, "caf\\xe9.png"} <= texts
