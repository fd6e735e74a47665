import torch
from torch.nn.functional import normalize

from neil.learner.priors.discovery import agreed_windows, senses
from tests.support.tensors import random


def senses_found(seed):
    """Seven photos of each of two senses and four outliers, all with a thing that every other photo has too."""
    generator = random(seed)
    photos, background = torch.randn(18, 6, 256, generator=generator), torch.randn(40, 6, 256, generator=generator)
    first, second, everywhere = 32 * normalize(torch.randn(3, 256, generator=generator))
    photos[:7, 2] += first
    photos[7:14, 4] += second
    photos[:, 0] += everywhere
    background[:, 0] += everywhere
    photos, background = normalize(photos, dim=-1), normalize(background, dim=-1)

    kept, window = agreed_windows(photos, background, torch.zeros(18, 6))
    assert kept.max() < 14 and window.tolist() == torch.where(kept < 7, 2, 4).tolist()
    found = sorted(kept[rows].tolist() for rows in senses(photos[kept, window]))
    return found == [kept[kept < 7].tolist(), kept[kept >= 7].tolist()]


def test_seeding_always_drops_outliers_and_nearly_always_finds_both_senses():
    assert sum(map(senses_found, range(100))) >= 95
