"""The pieces of a base's photos that an inverter learns from: things, with their pixels and region vectors."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.ops import nms

from neil.graph import Graph
from neil.graph.images.decoding import open_picture
from neil.learner.compute.arrays import Columns, spread
from neil.learner.compute.geometry import inside, sides
from neil.learner.ingest.duplicates import find_originals
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.store.records import Features
from neil.learner.store.views import REGION
from neil.ontology import InvalidInputError, Photo
from neil.ontology.progress import Progress

SIDE = 64
MARGIN = 1.25
"""A piece is a square this much longer than its box. A thing's outline shows only against its surroundings."""
MOST_PHOTOS, PIECES_A_PHOTO = 3000, 12
SAME_THING = 0.4
"""Above this IoU, two boxes give one piece."""
SMALLEST, THINNEST = 0.06, 4.0
"""A box is at least this share of the photo's length, and at most so many times as long as it is wide."""
FACES = ("a photo of a face", "a photo of a human face", "a photo of a head")
FAINTEST_FACE, LARGEST_FACE = -4.0, 0.2
"""No piece is cut in which a face, of at least these log-odds, is wider than this share."""


@dataclass(frozen=True, slots=True)
class Pieces(Columns):
    photo: Tensor
    objectness: Tensor
    """Log-odds of being some thing."""
    region: Tensor
    pixels: Tensor
    """(pieces, side, side, 3), uint8."""


def cut_pieces(graph: Graph, models: Models, progress: Progress) -> list[Pieces]:
    """The pieces of each photo that has any. Copies, and photos whose files are gone, are left out."""
    slots, store = graph.photos.slots(), models.vectors(graph)
    ids, stored = torch.tensor([*slots.items()], dtype=torch.int64).view(-1, 2)[spread(len(slots), MOST_PHOTOS)].T
    photos = graph.photos.by_ids(ids[find_originals(store.gather("scene", stored))].tolist()).values()
    anything, faces = (
        Priors(graph, models).background().broad_words.directions(REGION),
        models.encoder.readers[REGION](FACES),
    )
    pieces = []
    for done, photo in enumerate(photos, 1):
        if image := _open(photo):
            seen = Features.from_records(store.records(torch.tensor([slots[photo.id]])))
            things, face = (seen.log_odds(REGION, words)[0] for words in (anything, faces))
            boxes, objectness = seen.boxes[0] * torch.tensor(image.size * 2), things.logsumexp(1)
            is_face = face.amax(1) > things.amax(1).clamp(min=FAINTEST_FACE)
            kept = nms(boxes, objectness, SAME_THING)
            kept = kept[_usable(boxes[kept], boxes[is_face], image)][:PIECES_A_PHOTO]
            if len(kept):
                owner = torch.full_like(kept, photo.id)
                pieces.append(Pieces(owner, objectness[kept], seen.vectors[REGION][0, kept], crop(image, boxes[kept])))
        progress("Cutting photos", done, len(photos))
    return pieces


def crop(image: Image.Image, boxes: Tensor) -> Tensor:
    """The pixels round boxes (left, top, right and bottom in pixels), as in `Pieces.pixels`."""
    squares = map(tuple, _squares(boxes, image).tolist())
    return torch.from_numpy(np.array([image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, s, 2) for s in squares]))


def _squares(boxes: Tensor, image: Image.Image) -> Tensor:
    """Moved and shrunk until they lie in the photo."""
    size = torch.tensor(image.size)
    side = (MARGIN * sides(boxes).amax(1, keepdim=True)).clamp(1, min(image.size))
    corner = ((boxes[:, :2] + boxes[:, 2:] - side) / 2).minimum(size - side).clamp(min=0)
    return torch.cat([corner, (corner + side).minimum(size)], 1)


def _usable(boxes: Tensor, faces: Tensor, image: Image.Image) -> Tensor:
    (short, long), squares = sides(boxes).aminmax(dim=1), _squares(boxes, image)[:, None]
    face_shown = inside(squares, faces) > LARGEST_FACE**2
    return (long >= SMALLEST * max(image.size)) & (long <= THINNEST * short) & ~face_shown.any(1)


def _open(photo: Photo) -> Image.Image | None:
    try:
        return open_picture(photo.path, at_least=6 * SIDE).image if photo.path else None
    except InvalidInputError:
        return None
