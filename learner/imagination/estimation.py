"""From answers to a template (the paper's equations 1 and 2), and how far the template can be trusted."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt

from neil.learner.imagination.inverter import Floats, Inverter
from neil.ontology import InvalidInputError

Flags = npt.NDArray[np.bool_]
Numbers = npt.NDArray[np.int64]

PERMUTATIONS, SPLITS = 999, 20
FEWEST_ON_CURVE = 25


class Trial(NamedTuple):
    seed: int
    yes: bool
    participant: Hashable = None
    present: bool = False
    """Whether the noise lay over a base image that shows the concept."""


@dataclass(frozen=True, slots=True)
class Answers:
    """Answered trials, one a row, without catch trials."""

    noise: Floats
    yes: Flags
    present: Flags
    stimulus: Numbers
    participant: Numbers

    @classmethod
    def of(cls, inverter: Inverter, trials: Iterable[Trial]) -> Self:
        """`trials` come in the order in which they were answered."""
        trials = list(trials)
        return cls(
            np.array([inverter.noise(trial.seed) for trial in trials], np.float32).reshape(-1, inverter.size),
            np.array([trial.yes for trial in trials], bool),
            np.array([trial.present for trial in trials], bool),
            _numbered([trial.seed for trial in trials]),
            _numbered([trial.participant for trial in trials]),
        )

    def __len__(self) -> int:
        return len(self.yes)

    def __getitem__(self, rows: Flags | Numbers | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


class Point(NamedTuple):
    trials: int
    reliability: float


class Comparison(NamedTuple):
    cosine: float
    """Between the two templates."""
    p_value: float
    """The probability of so low a cosine if the cohorts were alike."""
    difference: Floats
    """What the first cohort looks for and the second does not."""


def template(answers: Answers) -> Floats:
    """The mean noise of the yeses less that of the noes (equation 2), summed over the two sorts of base image (1)."""
    weights = _weights(answers.yes, answers.present)
    if not weights.any():
        yes = int(answers.yes.sum())
        among = ", among the trials on one sort of base image" if answers.present.any() else ""
        raise InvalidInputError(
            f"A template needs both answers{among}. There are {yes} yes and {len(answers) - yes} no."
        )
    return weights @ answers.noise


def permutation_test(answers: Answers, rounds: int = PERMUTATIONS) -> float:
    """The p-value of the template's norm, if the answers were independent of the noise.

    Answers are shuffled within each participant and sort of base image, which keeps each one's response bias.
    """
    length = np.linalg.norm(template(answers))
    groups = 2 * answers.participant + answers.present
    order = groups.argsort(kind="stable")
    weights, noise = _weights(answers.yes, answers.present)[order], answers.noise[order]
    views = np.split(weights, np.flatnonzero(np.diff(groups[order])) + 1)

    def shuffled(random: np.random.Generator) -> float:
        for view in views:
            random.shuffle(view)
        return float(np.linalg.norm(weights @ noise))

    return _p_value(float(length), shuffled, rounds)


def reliability(answers: Answers, splits: int = SPLITS) -> float:
    """The cosine to expect between this template and that of a second study of the same size. 0 is chance.

    It is the mean cosine between random halves, stepped up by the Spearman-Brown formula. All answers to one
    stimulus fall in the same half, or the stimulus would agree with itself.
    """
    random, stimuli = np.random.default_rng(0), answers.stimulus.max(initial=0) + 1
    halves = (random.permutation(stimuli)[answers.stimulus] % 2 == 0 for _ in range(splits))
    cosine = float(np.mean([_cosine_across(answers, half) for half in halves]))
    return 2 * cosine / (1 + abs(cosine))


def quality_curve(answers: Answers) -> list[Point]:
    """The reliability of all the answers, of the first half of them, the first quarter and so on. Fewest first."""
    counts = [len(answers)]
    while counts[0] // 2 >= FEWEST_ON_CURVE:
        counts.insert(0, counts[0] // 2)
    return [Point(count, reliability(answers[:count])) for count in counts]


def compare(first: Answers, second: Answers, rounds: int = PERMUTATIONS) -> Comparison:
    """Whether two cohorts imagine the concept differently (the paper's section 5). Nobody is in both.

    The test permutes whole participants, because people differ within a cohort too. Between two single
    participants, it permutes trials.
    """
    one, other = (_unit(template(answers)) for answers in (first, second))
    both = Answers(*(np.concatenate([getattr(a, field.name) for a in (first, second)]) for field in fields(Answers)))
    in_first = np.arange(len(both)) < len(first)
    _, unit = np.unique(2 * both.participant + in_first, return_inverse=True)
    if unit.max() == 1:
        unit = np.arange(len(both))
    unit_in_first = np.bincount(unit, in_first) > 0

    def permuted(random: np.random.Generator) -> float:
        return 1 - _cosine_across(both, random.permutation(unit_in_first)[unit])

    return Comparison(float(one @ other), _p_value(1 - _cosine_across(both, in_first), permuted, rounds), one - other)


def _weights(yes: Flags, present: Flags, among: Flags | bool = True) -> Floats:
    """Each trial's weight in the template. It is 0 for a sort of base image that got only yeses or only noes."""
    cell = 2 * present + yes
    counts = np.bincount(cell, np.broadcast_to(among, cell.shape), minlength=4).reshape(2, 2)
    of_cell = np.divide([-1, 1], counts, out=np.zeros((2, 2)), where=counts.all(1, keepdims=True))
    weights: Floats = (of_cell.ravel()[cell] * among).astype(np.float32)
    return weights


def _cosine_across(answers: Answers, side: Flags) -> float:
    one, other = (_unit(_weights(answers.yes, answers.present, rows) @ answers.noise) for rows in (side, ~side))
    return float(one @ other)


def _p_value(observed: float, by_chance: Callable[[np.random.Generator], float], rounds: int) -> float:
    random = np.random.default_rng(0)
    rounding = 1e-5 * max(1, observed)  # a shuffle that changes nothing must count as a tie
    return (1 + sum(by_chance(random) >= observed - rounding for _ in range(rounds))) / (1 + rounds)


def _unit(vector: Floats) -> Floats:
    return vector / (float(np.linalg.norm(vector)) or 1)


def _numbered(keys: Sequence[Hashable]) -> Numbers:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys], np.int64)
