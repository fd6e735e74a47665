"""Seeded random numbers, boxes and vectors."""

import torch
from hypothesis import strategies as st
from torch.nn.functional import normalize

from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC

seeds = st.integers(0, 10_000)


def random(seed):
    return torch.Generator().manual_seed(seed)


def random_boxes(generator, *shape):
    corner = torch.rand(*shape, 2, generator=generator) / 2
    return torch.cat([corner, corner + 0.01 + torch.rand(*shape, 2, generator=generator) / 2.1], -1)


def random_features(generator, photos, boxes):
    """The two views differ in size, so that mixing them up fails."""
    region, semantic = (normalize(torch.randn(photos, boxes, n, generator=generator) + 0.5, dim=-1) for n in (16, 24))
    shift, scale = torch.rand(2, photos, boxes, generator=generator)
    vectors = {REGION: region, SEMANTIC: semantic}
    return Features(random_boxes(generator, photos, boxes), vectors, shift, scale, semantic[:, 0])
