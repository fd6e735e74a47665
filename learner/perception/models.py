"""The pretrained models of a base. They define its feature spaces, so they are chosen once."""

import threading
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from neil.graph import Graph
from neil.learner.perception.encoder import Encoder
from neil.learner.store.records import record_type
from neil.learner.store.vectors import VectorStore
from neil.learner.store.views import REGION, SEMANTIC, View
from neil.ontology import InvalidInputError, NotFoundError

REGION_MODEL = "google/owlvit-base-patch32"
SCENE_MODEL = "google/siglip2-base-patch16-224"
_SETTING = "models"
_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class Models:
    """All that learning needs to know of the models, so that relearning never loads them."""

    region: str
    scene: str
    """Hub names or folders."""
    region_size: int
    scene_size: int
    side: int
    fingerprint: str | None = None
    """Of the weights. A base of format 1 has none until it next learns."""

    @classmethod
    def stored(cls, graph: Graph) -> Self | None:
        setting = graph.db.setting(_SETTING)
        return cls(**setting) if setting else None

    @classmethod
    def required(cls, graph: Graph) -> Self:
        models = cls.stored(graph)
        if models is None:
            raise NotFoundError("This base has learnt nothing yet. Run `neil learn PHOTOS` first.")
        return models

    @classmethod
    def choose(cls, graph: Graph, region: str | None, scene: str | None) -> Self:
        """The base's models, perhaps from a new place, or for a new base those named or the default ones."""
        region, scene = (
            str(Path(name).resolve()) if name and Path(name).is_dir() else name for name in (region, scene)
        )
        stored = cls.stored(graph)
        if stored is None:
            region, scene = region or REGION_MODEL, scene or SCENE_MODEL
            encoder = load_encoder(region, scene)
            return cls(region, scene, encoder.region_size, encoder.scene_size, encoder.side, encoder.fingerprint)
        chosen = replace(stored, region=region or stored.region, scene=scene or stored.scene)
        if chosen.spaces != stored.spaces:
            raise InvalidInputError(
                f"This base holds vectors of {' and '.join(stored.spaces.values())}, "
                f"which cannot be mixed with those of {' and '.join(chosen.spaces.values())}. "
                "Use a new base for other models."
            )
        if chosen != stored or not stored.fingerprint:
            # A wrong place is refused before it is stored. Relearning in the old one can do without the models.
            with suppress(InvalidInputError) if chosen == stored else nullcontext():
                return replace(chosen, fingerprint=chosen.encoder.fingerprint)
        return chosen

    def store(self, graph: Graph) -> None:
        if self != self.stored(graph):
            graph.db.set_setting(_SETTING, asdict(self))

    @property
    def spaces(self) -> dict[View, str]:
        """The name of each view's space: its model's own, wherever that is kept."""
        return {REGION: f"region:{Path(self.region).name}", SEMANTIC: f"scene:{Path(self.scene).name}"}

    @property
    def sizes(self) -> dict[View, int]:
        return {REGION: self.region_size, SEMANTIC: self.scene_size}

    @property
    def encoder(self) -> Encoder:
        encoder = load_encoder(self.region, self.scene)
        if self.fingerprint not in (None, encoder.fingerprint):
            raise InvalidInputError(
                f"{self.region} and {self.scene} no longer hold the weights that made this base's vectors. "
                "Name the old models with --region-model and --scene-model, or use a new base."
            )
        return encoder

    def vectors(self, graph: Graph) -> VectorStore:
        return VectorStore(graph.folder / "vectors", record_type(self.sizes))


def load_encoder(region: str, scene: str) -> Encoder:
    """Loaded once a process, whichever thread asks first."""
    with _loading:
        return _load_encoder(region, scene)


@cache
def _load_encoder(region: str, scene: str) -> Encoder:
    return Encoder(region, scene)
