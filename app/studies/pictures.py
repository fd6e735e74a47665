"""The pictures of a study: those that the researcher gives, and those that are shown."""

import hashlib
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from neil.graph import Graph
from neil.graph.images.decoding import open_picture
from neil.graph.images.thumbnails import thumbnail
from neil.learner.imagination.inverter import SIDE
from neil.ontology import InvalidInputError, NotFoundError
from neil.ontology.studies import Observer, Role, Study, Trial
from neil.studies.context import StudyContext

MAX_PICTURES = 200
STIMULUS_BYTES = 32 * 1024
"""Every stimulus is padded to this length, or its size would give a catch trial away."""
CATCH_NOISE = 0.15
"""Enough to make each showing of a catch picture another file."""
_CAPTION_HEIGHT = 18

PictureSource = str | os.PathLike[str] | BinaryIO | int
"""A file, or the id of an instance."""


class Given(NamedTuple):
    image: Image.Image
    shows: bool
    photo_id: int | None
    digest: str | None = None
    """Of its file, if it is a whole one."""


def read_pictures(graph: Graph, yes: Iterable[PictureSource], no: Iterable[PictureSource]) -> list[Given]:
    sources = [*((source, True) for source in yes), *((source, False) for source in no)]
    if len(sources) > MAX_PICTURES:
        raise InvalidInputError(f"Give at most {MAX_PICTURES} pictures at a time, not {len(sources)}.")
    return [
        _cut_instance(graph, source, shows) if isinstance(source, int) else _read_file(graph, source, shows)
        for source, shows in sources
    ]


def store_pictures(context: StudyContext, study: Study, role: Role, pictures: Iterable[Given]) -> None:
    """Only pixels are kept. A study never has pictures of one answer alone, or always pressing one key would pass."""
    width, height = context.inverter(study).frame
    with context.db.transaction():
        for image, shows, photo_id, digest in pictures:
            # At half the size, they are nearly as soft as noise, and compress as well.
            small = ImageOps.pad(image, (width // 2, height // 2), color="gray")
            # A base image outlives its photo, because its trials could not be rendered again without it.
            context.studies.add_picture(
                study, role, shows, as_png(small), photo_id if role is Role.CATCH else None, digest
            )
        if len({picture.shows for picture in context.studies.pictures(study, role)}) < 2:
            name = context.concept(study.concept_id).name
            raise InvalidInputError(
                f'Give {role} pictures of both sorts: some that show "{name}", and some that do not.'
            )


def stored_picture(context: StudyContext, id: int) -> Image.Image:
    return Image.open(io.BytesIO(context.studies.picture(id)))


def render(context: StudyContext, study: Study, trial: Trial) -> bytes:
    """A trial's stimulus as JPEG."""
    inverter = context.inverter(study)
    given = None if trial.picture_id is None else stored_picture(context, trial.picture_id)
    if given and trial.role is Role.CATCH:
        image = Image.blend(given.resize(inverter.frame), inverter.render(trial.seed), CATCH_NOISE)
    else:
        image = inverter.render(trial.seed, given)
    content = io.BytesIO()
    image.save(content, "JPEG", quality=90)
    return content.getvalue().ljust(STIMULUS_BYTES, b"\0")  # a decoder stops at the picture's end mark


def captioned(template: Image.Image, observer: Observer) -> bytes:
    """A template as PNG. A model observer's is captioned as model-labelled, so that copies keep the label."""
    if observer is Observer.MODEL:
        template = ImageOps.expand(template, (0, 0, 0, _CAPTION_HEIGHT), "black")
        centre = template.width / 2, template.height - _CAPTION_HEIGHT / 2
        ImageDraw.Draw(template).text(centre, observer.label, "white", ImageFont.load_default(13), "mm")
    return as_png(template)


def as_png(image: Image.Image) -> bytes:
    image.info.clear()
    content = io.BytesIO()
    image.save(content, "PNG")
    return content.getvalue()


def _cut_instance(graph: Graph, id: int, shows: bool) -> Given:
    instance = graph.instances.by_ids([id]).get(id)
    if instance is None:
        raise NotFoundError(f"There is no instance {id}.")
    photo = graph.photos.by_ids([instance.photo_id])[instance.photo_id]
    return Given(open_picture(io.BytesIO(thumbnail(graph, photo.digest, instance.box, SIDE))).image, shows, photo.id)


def _read_file(graph: Graph, source: str | os.PathLike[str] | BinaryIO, shows: bool) -> Given:
    name = source if isinstance(source, str | os.PathLike) else "an uploaded picture"
    try:
        content = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else source.read()
        image = open_picture(io.BytesIO(content), at_least=SIDE).image
    except (OSError, InvalidInputError) as error:
        raise InvalidInputError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from error
    digest = hashlib.sha256(content).hexdigest()
    photo = graph.photos.by_digest(digest)
    return Given(image, shows, photo.id if photo else None, digest)
