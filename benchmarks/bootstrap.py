"""Paired bootstrap intervals over photos, for the gain of one labelling over another.

Both labellings are scored on the same resamples, so the luck of the photos cancels. Boxes are matched once:
a match depends on its own photo alone, and a resample only changes how many times each photo counts.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neil.evaluation import BoxMatches, Ranking, scene_hits
from neil.reports import Labelling
from neil.truth import SceneTruth

RESAMPLES = 1000
RECALLS = np.linspace(0, 1, 101)
"""Where COCO reads precision."""

Counts = NDArray[np.int64]
"""How many times each photo was drawn."""


class Gain(NamedTuple):
    """A difference between two scores, with its 95% percentile interval. Printed in points out of 100."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.value:+.1f} ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


def ap50_gain(before: BoxMatches, after: BoxMatches, resamples: int = RESAMPLES, seed: int = 0) -> Gain:
    """Takes what `neil.evaluation.match_boxes` gives for two labellings of the same photos."""
    photos = _count_same(list(before.pairing.photos), list(after.pairing.photos))
    return _gain(lambda counts: ap50(after, counts) - ap50(before, counts), photos, resamples, seed)


def accuracy_gain(
    before: Labelling, after: Labelling, truth: SceneTruth, resamples: int = RESAMPLES, seed: int = 0
) -> Gain:
    old, new = scene_hits(before, truth), scene_hits(after, truth)
    photos = _count_same(list(old), list(new))
    changes = np.array([new[file] - old[file] for file in old])
    return _gain(lambda counts: float(counts @ changes) / photos, photos, resamples, seed)


def ap50(matches: BoxMatches, counts: Counts) -> float:
    """What COCOeval would give if each photo were there so many times. NaN if no true box was drawn."""
    aps = [_ap(ranking, counts) for ranking in matches.rankings.values() if counts @ ranking.true_boxes]
    return float(np.mean(aps)) if aps else np.nan


def _ap(ranking: Ranking, counts: Counts) -> float:
    weights = counts[ranking.photos]
    # Precision peaks at hits, so the curve is needed only there.
    found, given = np.cumsum(weights[ranking.hits]), np.cumsum(weights)[ranking.hits]
    best_from_here = np.maximum.accumulate((found / np.maximum(given, 1))[::-1])[::-1]
    reached = np.searchsorted(found / (counts @ ranking.true_boxes), RECALLS)
    return float(np.append(best_from_here, 0)[reached].mean())


def _gain(difference: Callable[[Counts], float], photos: int, resamples: int, seed: int) -> Gain:
    draws = np.random.default_rng(seed).multinomial(photos, np.full(photos, 1 / photos), size=resamples)
    low, high = np.nanpercentile([difference(counts) for counts in draws], [2.5, 97.5])
    return Gain(difference(np.ones(photos, dtype=np.int64)), float(low), float(high))


def _count_same(before: Sequence[str], after: Sequence[str]) -> int:
    if before != after:
        raise ValueError("A paired bootstrap needs two labellings of the same photos.")
    return len(before)
