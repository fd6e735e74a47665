"""A small version of the standard run: real photos through the real models and the installed command."""

import csv
from pathlib import Path
from typing import NamedTuple

VOCABULARY = {
    "object": ["car", "race car", "vehicle", "wheel", "bed", "lamp", "cat", "animal", "person"],
    "scene": ["raceway", "bedroom", "desert"],
    "attribute": ["furry", "sandy", "indoor", "red"],
}


class RealRun(NamedTuple):
    kb: Path
    photos: Path
    output: str


def scene_photos(data, split, scene):
    with (data / "scenes" / f"{split}.truth.csv").open() as file:
        return [data / "scenes" / split / row["file"] for row in csv.DictReader(file) if row["scene"] == scene]


def link_photos(folder, photos):
    folder.mkdir(parents=True)
    for photo in photos:
        (folder / photo.name).symlink_to(photo)
    return folder


def learn_real_photos(data, folder, neil):
    photos = folder / "photos"
    link_photos(photos / "races", sorted((data / "web" / "formula 1").iterdir())[:24])
    link_photos(photos / "cats", sorted((data / "web" / "cat").iterdir())[:12])
    link_photos(photos / "bedrooms", scene_photos(data, "pool", "bedroom")[:14])
    link_photos(photos / "deserts", scene_photos(data, "pool", "desert")[:12])
    (photos / "notes.txt").write_text("not a photo")
    rows = [f"{name},{kind}" for kind, names in VOCABULARY.items() for name in names]
    (folder / "words.csv").write_text("\n".join(["name,kind", *rows]))
    result = neil("learn", photos, "--vocabulary", folder / "words.csv", "--kb", folder / "kb")
    return RealRun(folder / "kb", photos, result.stdout)
