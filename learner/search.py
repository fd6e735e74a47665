"""Finds photos by a description."""

import torch

from neil.graph import Graph
from neil.learner.perception.models import Models
from neil.learner.store.views import SEMANTIC
from neil.ontology import Photo


def search_photos(graph: Graph, text: str, limit: int) -> list[tuple[Photo, float]]:
    models, slots = Models.required(graph), graph.photos.slots()
    ids, store = list(slots), models.vectors(graph)
    asked = models.encoder.readers[SEMANTIC]([text])[0]
    chunks = torch.tensor(list(slots.values()), dtype=torch.int64).split(4096)
    cosines, rows = torch.cat([store.gather("scene", chunk) @ asked for chunk in chunks]).topk(min(limit, len(ids)))
    photos = graph.photos.by_ids(ids[row] for row in rows.tolist())
    return [(photos[ids[row]], cosine) for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True)]
