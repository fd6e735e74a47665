"""Hand-made corpora. A photo is a list of detections, and a concept is a word."""

from types import SimpleNamespace
from typing import NamedTuple

import torch

from neil.learner.mining import mine
from neil.learner.mining.corpus import Corpus, Occurrences
from neil.ontology import Photo

NAMES = "- car wheel van taxi vehicle dog cat animal tree raceway street red wet".split()  # noqa: SIM905
ID = {name: id for id, name in enumerate(NAMES)}
SCENES, ATTRIBUTES = {"raceway", "street"}, {"red", "wet"}

BOX = (0.1, 0.1, 0.7, 0.7)
LOW_IN_BOX = (0.15, 0.55, 0.3, 0.7)
BESIDE_BOX = (0.8, 0.8, 0.95, 0.95)


class Detection(NamedTuple):
    name: str
    corners: tuple[float, ...] = BOX
    probability: float = 0.9
    fits: bool = True
    attributes: tuple[str, ...] = ()


def runner_up(name, corners=BOX):
    """A name that fits a box, but lost it to a look-alike."""
    return Detection(name, corners, probability=0.1)


def corpus_of(photos, total=0):
    """A bare word is a scene, an attribute of the photo, or an object in `BOX`. Empty photos fill up to `total`."""
    objects, fits, on_objects, owners, scenes, on_photos = [], [], [], [], [], []
    for photo, items in enumerate(photos):
        for item in items:
            if item in SCENES | ATTRIBUTES:
                (scenes if item in SCENES else on_photos).append((photo, ID[item], (torch.nan,) * 4, 0.9))
                continue
            found = Detection(item) if isinstance(item, str) else item
            on_objects += [(photo, ID[name], found.corners, 0.9) for name in found.attributes]
            owners += [len(objects)] * len(found.attributes)
            objects.append((photo, ID[found.name], found.corners, found.probability))
            fits.append(found.fits)
    count = max(total, len(photos))
    return Corpus(
        *([Photo(number, "", 100, 100, "", None) for number in range(count)], count),
        *(_table(objects), torch.tensor(fits, dtype=torch.bool)),
        *(_table(on_objects), torch.tensor(owners, dtype=torch.int64)),
        *(_table(scenes), _table(on_photos)),
    )


def findings(photos, total=200, affinity=0.0, **generality):
    """All pairs of detectors have the one `affinity`, and an object's generality is 0 unless it is given."""
    detectors = SimpleNamespace(
        objects=SimpleNamespace(affinity=lambda first, second: affinity),
        generality=lambda: {id: generality.get(name, 0.0) for name, id in ID.items()},
    )
    return mine(corpus_of(photos, total), detectors)


def facts(photos, **options):
    """Sorted triples, such as "wheel part_of car"."""
    return sorted(map(triple, findings(photos, **options)))


def triple(finding):
    return f"{NAMES[finding.subject_id]} {finding.relation} {NAMES[finding.object_id]}"


def _table(rows):
    photo, concept, corners, probability = zip(*rows, strict=True) if rows else [()] * 4
    numbers = torch.tensor([photo, concept], dtype=torch.int64)
    return Occurrences(*numbers, torch.tensor(corners, dtype=torch.float32).view(-1, 4), torch.tensor(probability))
