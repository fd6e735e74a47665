"""A base of generated vectors with the NEIL paper's 2,273 concepts, for timing the learner. No model is loaded.

Each photo shows one scene and some of its usual objects. Objects come in families of look-alikes, and each gives
several overlapping boxes, so that a photo has about as many detections and labels as a real one.
"""

import hashlib
from pathlib import Path

import torch
from generated import CONCEPTS
from torch import Tensor
from torch.nn.functional import normalize

from neil import KnowledgeBase
from neil.graph.store.tables.slots import Slots
from neil.learner.perception.models import REGION_MODEL, SCENE_MODEL, Models
from neil.learner.perception.prompts import BROAD_WORDS
from neil.learner.priors.names import Priors
from neil.learner.priors.senses import Senses
from neil.learner.store.records import BOXES, Features, Records
from neil.learner.store.views import VIEWS
from neil.ontology import Kind, Provenance, Source, Term

MODELS = Models(REGION_MODEL, SCENE_MODEL, 512, 768, 768, fingerprint="generated")
SIZES = [MODELS.sizes[view] for view in VIEWS]
THINGS, BOXES_A_THING, FAMILY, USUAL_OBJECTS = 20, 3, 8, 12
BATCH = 64


class World:
    def __init__(self, folder: Path) -> None:
        torch.manual_seed(0)
        self.kb = KnowledgeBase(folder)
        objects, scenes, attributes = CONCEPTS.values()
        plain = [_random(1, size) for size in SIZES]
        self._directions = {
            Kind.OBJECT: [
                normalize(_random(objects // FAMILY, size).repeat_interleave(FAMILY, 0) + 0.7 * _random(objects, size))
                for size in SIZES
            ],
            Kind.SCENE: [_random(scenes, size) for size in SIZES],
            Kind.ATTRIBUTE: [normalize(row + 0.25 * _random(attributes, row.shape[1])) for row in plain],
        }
        self._background = [torch.cat([_random(len(BROAD_WORDS), row.shape[1]), row]) for row in plain]
        self._usual = torch.randint(objects, (scenes, USUAL_OBJECTS))
        self._noise = [_random(2**16, size) for size in SIZES]
        if not self.kb.exists:
            self._store_priors()

    def grow_to(self, photos: int) -> None:
        graph = self.kb.graph
        while (count := min(BATCH, photos - graph.photos.count())) > 0:
            first = Slots(graph.db).next()
            torch.manual_seed(first + 1)
            MODELS.vectors(graph).write(first, self._records(count))
            with graph.db.transaction():
                for slot in range(first, first + count):
                    graph.photos.add(hashlib.sha256(b"%d" % slot).hexdigest(), 640, 480, f"{slot}.jpg", slot)

    def _store_priors(self) -> None:
        graph = self.kb.create()
        with graph.db.transaction():
            MODELS.store(graph)
            graph.iterations.set_arrays("background", _senses(self._background).pack())
            for kind, directions in self._directions.items():
                terms, senses = [Term(f"{kind} {n}", kind) for n in range(CONCEPTS[kind])], _senses(directions)
                for row, concept in enumerate(graph.concepts.add(terms, Provenance(Source.VOCABULARY))):
                    Priors(graph, MODELS).store(concept, senses[row : row + 1], Provenance(Source.NAME))

    def _records(self, count: int) -> Records:
        scene, planted = torch.randint(CONCEPTS[Kind.SCENE], (count,)), THINGS * BOXES_A_THING
        usual = self._usual[scene].gather(1, torch.randint(USUAL_OBJECTS, (count, THINGS)))
        things = torch.where(torch.rand(count, THINGS) < 0.3, usual, torch.randint_like(usual, CONCEPTS[Kind.OBJECT]))
        things = things.repeat_interleave(BOXES_A_THING, 1)
        clarity = torch.rand(count, THINGS, 1).repeat_interleave(BOXES_A_THING, 1) - torch.rand(count, planted, 1) / 4

        views = [noise[torch.randint(len(noise), (count, BOXES))] for noise in self._noise]
        for view, directions, strength in zip(views, self._directions[Kind.OBJECT], (0.3, 0.16), strict=True):
            view[:, :planted].addcmul_(directions[things], strength * (0.8 + clarity))
        corner, sides = 0.6 * torch.rand(count, BOXES, 2), 0.05 + 0.33 * torch.rand(count, BOXES, 2)
        boxes = torch.cat([corner, corner + sides], 2)
        boxes[:, :planted] = boxes[:, :THINGS].repeat_interleave(BOXES_A_THING, 1) + torch.rand(count, planted, 4) / 50
        whole = normalize(_random(count, MODELS.scene_size) + 0.25 * self._directions[Kind.SCENE][1][scene])
        shift, scale = torch.full((count, BOXES), -0.45), torch.full((count, BOXES), 20.0)
        return Features(boxes, dict(zip(VIEWS, views, strict=True)), shift, scale, whole).to_records()


def _random(count: int, size: int) -> Tensor:
    return normalize(torch.randn(count, size))


def _senses(directions: list[Tensor]) -> Senses:
    return Senses.along(dict(zip(VIEWS, directions, strict=True)))
