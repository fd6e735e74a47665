import hashlib
import io
import json
import shutil
import tempfile
from zipfile import ZipFile

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from neil import KnowledgeBase
from neil.downloads import DOWNLOADS
from neil.graph.exports import FORMATS
from tests.support.graphql_client import local_client


def add_photo(kb, path, colour, trailer=b"", **saving):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (40, 30), colour).save(path, **saving)
    path.write_bytes(path.read_bytes() + trailer)
    id = kb.graph.photos.add(hashlib.sha256(path.read_bytes()).hexdigest(), 40, 30, path.name)
    kb.graph.photos.record_file(path, path.stat(), id)


def unzipped(response):
    with ZipFile(io.BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_every_export_can_be_downloaded():
    assert {download.format for download in DOWNLOADS.values()} == set(FORMATS)


@pytest.mark.parametrize("name", DOWNLOADS)
def test_a_download_names_no_local_folder_and_leaves_no_file(kb, tmp_path, monkeypatch, name):
    for folder, colour in [("secret one", "red"), ("secret two", "blue")]:
        add_photo(kb, tmp_path / folder / "same.png", colour)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    response = local_client(kb).get(f"/downloads/{name}")
    assert response.headers["content-disposition"] == f'attachment; filename="{name}"'
    assert b"wheel" in response.content
    assert b"secret" not in response.content and tmp_path.name.encode() not in response.content
    assert not list(scratch.iterdir())


def test_a_download_is_the_export(kb, tmp_path):
    client = local_client(kb)
    for name in ["relations.csv", "coco.json"]:
        kb.export(DOWNLOADS[name].format, tmp_path / name)
        assert client.get(f"/downloads/{name}").content == (tmp_path / name).read_bytes()
    assert len(client.get("/downloads/neil.nt?instances=false").content) < len(client.get("/downloads/neil.nt").content)


def test_photos_of_one_name_stay_apart(kb, tmp_path):
    for colour in ["red", "blue"]:
        add_photo(kb, tmp_path / colour / "same.png", colour)
    images = local_client(kb).get("/downloads/coco.json").json()["images"]
    assert len({image["file_name"] for image in images}) == 6


def test_a_dataset_holds_its_photos_without_their_metadata(kb, tmp_path):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.Artist] = "private"
    text.add_text("Author", "private")
    add_photo(kb, tmp_path / "camera.jpg", "red", exif=exif, comment="private", xmp=b"private")
    add_photo(kb, tmp_path / "screen.png", "blue", pnginfo=text, exif=exif)

    # Pillow reports neither content credentials (APP11), nor the video that a phone appends.
    add_photo(kb, tmp_path / "signed.jpg", "green", extra=b"\xff\xeb\x00\x09private")
    add_photo(kb, tmp_path / "motion.jpg", "white", trailer=b"private")

    files = unzipped(local_client(kb).get("/downloads/coco.zip"))
    assert {"images/signed.jpg", "images/motion.jpg"} <= files.keys()
    names = {f"images/{image['file_name']}" for image in json.loads(files["annotations.json"])["images"]}
    assert files.keys() == names | {"annotations.json"}
    assert not any(b"private" in content for content in files.values())
    assert Image.open(io.BytesIO(files["images/screen.png"])).getpixel((0, 0)) == (0, 0, 255)
    assert files["images/track 0.png"] == (tmp_path / "photos" / "track 0.png").read_bytes()


def test_refusals_name_the_cause_and_no_folder(kb, tmp_path):
    client = local_client(kb)
    assert "relations.csv" in client.get("/downloads/graph.sqlite").json()["detail"]
    assert "made of instances" in client.get("/downloads/coco.json?instances=false").json()["detail"]
    shutil.rmtree(tmp_path / "photos")
    for base in [kb, KnowledgeBase(tmp_path / "empty")]:
        refusal = local_client(base).get("/downloads/yolo.zip")
        assert refusal.status_code == 404
        assert "No photo's file" in refusal.text and tmp_path.name not in refusal.text


def test_a_temporary_folder_that_cannot_be_written_is_named_as_the_cause(kb, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    refusal = local_client(kb).get("/downloads/relations.csv")
    assert refusal.status_code == 503
    assert "temporary folder" in refusal.text and tmp_path.name not in refusal.text
