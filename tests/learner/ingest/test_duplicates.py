import torch
from torch.nn.functional import normalize

from neil.learner.ingest import duplicates
from tests.support.tensors import random


def test_near_duplicates_count_once():
    vectors = normalize(torch.randn(600, 64, generator=random(0)))
    vectors[[5, 590]] = normalize(vectors[2] + 0.02 * torch.randn(2, 64, generator=random(1)))
    assert (~duplicates.find_originals(vectors)).nonzero()[:, 0].tolist() == [5, 590]


def test_near_duplicates_are_found_without_comparing_every_pair(monkeypatch):
    vectors = normalize(torch.randn(3000, 64, generator=random(0)))
    vectors[2900:] = normalize(vectors[:100] + 0.02 * torch.randn(100, 64, generator=random(1)))
    monkeypatch.setattr(duplicates, "COMPARED_WHOLE", 1000)
    assert (~duplicates.find_originals(vectors)).nonzero()[:, 0].tolist() == list(range(2900, 3000))
