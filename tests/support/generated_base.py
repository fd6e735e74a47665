"""A base whose vectors are generated from descriptions of photos, so that the truth is known and no model is loaded.

Each name has an axis of its own, which is its prior. Each look has another, which only training can find.
"""

import hashlib
from typing import NamedTuple

import torch
from torch.nn.functional import normalize

from neil import KnowledgeBase
from neil.graph.store.tables.slots import Slots
from neil.learner.compute.geometry import to_pixels
from neil.learner.knowledge import Knowledge
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.priors.senses import Senses
from neil.learner.retraining import retrain
from neil.learner.store.records import BOXES, Features
from neil.learner.store.views import REGION, SEMANTIC, VIEWS
from neil.learner.tuning import NO_SCENE, SEMANTIC_SCALE
from neil.ontology import Kind, Provenance, Source, Term
from tests.support.tensors import random

KINDS = {
    **dict.fromkeys(["cup", "dog", "car", "wheel", "widget", "zebra"], Kind.OBJECT),
    **dict.fromkeys(["kitchen", "park", "quay"], Kind.SCENE),
    **dict.fromkeys(["red", "wet"], Kind.ATTRIBUTE),
}
LOOKS = [*KINDS, "vase", "lobby", "rusty"]
"""Those of the names, and some that no name describes."""
SIDE, SIZE = 1000, 64
MODELS = Models("generated-region", "generated-scene", SIZE, SIZE, SIDE, fingerprint="generated")
LEFT, RIGHT, LOW = (0.05, 0.1, 0.4, 0.5), (0.55, 0.1, 0.9, 0.5), (0.3, 0.6, 0.7, 0.95)

_AXES = torch.eye(SIZE)
_BROAD, _NEUTRAL = _AXES[:2]
_NAME = dict(zip(KINDS, _AXES[2:], strict=False))
_LOOK = dict(zip(LOOKS, _AXES[2 + len(KINDS) :], strict=False))
_FIRST_FREE = 2 + len(KINDS) + len(LOOKS)
_BOXES_A_THING = 3


class Thing(NamedTuple):
    look: str
    corners: tuple[float, ...] = LEFT
    name: str | tuple[str, ...] | None = ""
    """The name or names that fit it: by default that of its look, and None for none."""
    clarity: float = 1.0
    """How well that name fits. A label needs about 0.75."""
    attribute: str | None = None

    @property
    def box(self):
        return to_pixels(self.corners, SIDE, SIDE)


class Whole(NamedTuple):
    """A scene, or an attribute of the whole photo."""

    look: str
    name: str | None = ""
    clarity: float = 1.0


def build_generated_base(folder, photos, names=KINDS):
    kb = KnowledgeBase(folder)
    graph = kb.create()
    MODELS.store(graph)
    graph.iterations.set_arrays("background", _senses(torch.stack([_BROAD, _NEUTRAL])).pack())
    add_names(kb, names)
    add_photos(kb, photos)
    return kb


def add_names(kb, names):
    for concept in kb.graph.concepts.add([Term(name, KINDS[name]) for name in names], Provenance(Source.VOCABULARY)):
        Priors(kb.graph, MODELS).store(concept, _senses(_NAME[concept.name][None]), Provenance(Source.NAME))


def add_photos(kb, photos, seed=None):
    """Each is a list of things and wholes, and gets the id of its slot plus one. One `seed` makes them all alike."""
    graph = kb.graph
    with graph.db.transaction():
        for slot, items in enumerate(photos, Slots(graph.db).next()):
            MODELS.vectors(graph).write(slot, _features(items, random(slot if seed is None else seed)).to_records())
            graph.photos.add(hashlib.sha256(b"%d" % slot).hexdigest(), SIDE, SIDE, f"{slot}.jpg", slot)


def knowledge(kb):
    """With its detectors up to date."""
    return retrain(Knowledge.read(kb.graph, Models.required(kb.graph))).known


def photos_with(kb, name):
    """The ids of the photos with a label or a confirmed instance of this name."""
    return {instance.photo_id for instance in kb.instances(name, limit=10_000)}


def _features(items, generator):
    corner, sides = torch.rand(2, BOXES, 2, generator=generator)
    boxes = torch.cat([0.85 * corner, 0.85 * corner + 0.03 + 0.1 * sides], 1)
    region, semantic, scene = torch.zeros(BOXES, SIZE), (0.04 * _BROAD).repeat(BOXES, 1), torch.zeros(1, SIZE)
    for number, thing in enumerate(item for item in items if isinstance(item, Thing)):
        # Its first box fits exactly. The others are a little off, and a little less clear.
        rows, fading = slice(number * _BOXES_A_THING, (number + 1) * _BOXES_A_THING), torch.tensor([[1], [0.9], [0.8]])
        jitter = 0.1 * (1 - fading) * torch.randn(_BOXES_A_THING, 4, generator=generator)
        boxes[rows] = (torch.tensor(thing.corners) + jitter).clamp(0, 1)
        name, look = thing.clarity * _name_of(thing), _LOOK[thing.look]
        if thing.attribute:
            name, look = name + 0.5 * _NAME.get(thing.attribute, 0), look + _LOOK[thing.attribute]
        region[rows] += fading * (0.5 * name + 0.4 * look)
        semantic[rows] += fading * (0.15 * name + 0.4 * look)
    for whole in (item for item in items if isinstance(item, Whole)):
        scene += (NO_SCENE + 4) / SEMANTIC_SCALE * whole.clarity * _name_of(whole) + 0.5 * _LOOK[whole.look]
    vectors = {REGION: _filled(region, 0.015, generator), SEMANTIC: _filled(semantic, 0.003, generator)}
    shift, scale = torch.full((1, BOXES), -0.6), torch.full((1, BOXES), 12.0)
    vectors = {view: rows[None] for view, rows in vectors.items()}
    return Features(boxes[None], vectors, shift, scale, _filled(scene, 0.003, generator))


def _name_of(item):
    names = item.name if isinstance(item.name, tuple) else [item.look if item.name == "" else item.name]
    return sum((_NAME[name] for name in names if name in _NAME), torch.zeros(SIZE))


def _filled(vectors, noise, generator):
    """With a little noise on every axis, and made up to unit length on the free ones."""
    vectors = vectors + noise * torch.randn(vectors.shape, generator=generator)
    rest = normalize(torch.randn(len(vectors), SIZE - _FIRST_FREE, generator=generator))
    vectors[:, _FIRST_FREE:] = rest * (1 - vectors[:, :_FIRST_FREE].square().sum(1, keepdim=True)).clamp(min=0).sqrt()
    return vectors


def _senses(directions):
    return Senses.along(dict.fromkeys(VIEWS, directions))
