import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

from neil.learner.imagination.estimation import (
    Answers,
    Trial,
    compare,
    permutation_test,
    quality_curve,
    reliability,
    template,
)
from neil.learner.imagination.inverter import Inverter, white_noise
from neil.ontology import InvalidInputError

SIZE = 12
FIRST, SECOND = np.eye(SIZE)[:2]


def make_inverter(aspect=1.0):
    """Made of the noise itself, so that it is the same whatever NumPy does."""
    rows = np.stack([white_noise(-row, SIZE) for row in range(1, 41)])
    atoms = (128 + 40 * white_noise(-99, 20 * 8 * 8 * 3)).clip(0, 255).astype(np.uint8).reshape(20, 8, 8, 3)
    keys = rows[:20] / np.linalg.norm(rows[:20], axis=1, keepdims=True)
    return Inverter("region:test", aspect, rows[20:, 0], rows[20:], keys, atoms, 2.0)


INVERTER = make_inverter()


def looking_for(sought, seeds, participant=None):
    return [Trial(seed, INVERTER.noise(seed) @ sought > 0.5, participant) for seed in seeds]


def guessing(chance, seeds, participant=None, yes=0.3):
    return [Trial(seed, chance.random() < yes, participant) for seed in seeds]


def answers(*trials):
    return Answers.of(INVERTER, [trial for some in trials for trial in some])


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_stored_trials_keep_their_noise_and_their_picture():
    assert white_noise(7, 3) == pytest.approx([1.397033, -0.007079, -0.899593], abs=1e-6)
    assert np.asarray(INVERTER.render(7), int)[[20, 110, 200], [30, 100, 190], 0] == pytest.approx(
        [195, 25, 146], abs=2
    )


def test_noise_is_white():
    noise = np.stack([white_noise(seed, 8) for seed in range(4000)])
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01
    assert np.cov(noise.T) == pytest.approx(np.eye(8), abs=0.07)
    assert np.abs(noise[1:].T @ noise[:-1] / len(noise)).max() < 0.07


@given(st.integers(-(2**70), 2**70), st.sampled_from([0.2, 0.5, 1.0, 1.5, 5.0]))
def test_an_unpacked_inverter_renders_the_same(seed, aspect):
    inverter = make_inverter(aspect)
    copy, picture = Inverter.unpack(inverter.pack()), inverter.render(seed)
    assert (copy.version, copy.space, copy.render(seed)) == (inverter.version, "region:test", picture)
    assert picture.width / picture.height == pytest.approx(aspect, rel=0.01)
    assert (inverter.version == INVERTER.version) == (aspect == 1)


def test_noise_lies_over_a_base_image_of_any_size_and_mode():
    dark, light = (np.asarray(INVERTER.render(3, Image.new("L", (30, 90), grey)), int) for grey in (0, 200))
    assert light - dark == pytest.approx(100, abs=1)
    assert 2 * dark == pytest.approx(np.asarray(INVERTER.render(3), int), abs=2)


def test_a_detector_scores_features_as_its_template_scores_their_whitened_form():
    features, sought = np.random.default_rng(0).normal(size=(30, 20)), white_noise(1, SIZE)
    detector = INVERTER.detector(sought)
    whitened = (features - INVERTER.mean) @ INVERTER.whitening
    assert cosine(features @ detector[:-1] + detector[-1], whitened @ sought) == pytest.approx(1)


def test_equation_2_recovers_what_the_observer_looks_for():
    said = answers(looking_for(FIRST, range(600)))
    assert template(said) == pytest.approx(said.noise[said.yes].mean(0) - said.noise[~said.yes].mean(0), abs=1e-5)
    assert cosine(template(said), FIRST) > 0.97
    assert permutation_test(said) == 0.001


def test_equation_1_sums_four_cells():
    said = answers(
        Trial(seed, INVERTER.noise(seed)[0] + (1 if seed % 2 else -1) > 0, present=seed % 2 == 1) for seed in range(600)
    )
    (bb, ba), (ab, aa) = (
        [said.noise[(said.present == present) & (said.yes == yes)].mean(0) for yes in (False, True)]
        for present in (False, True)
    )
    assert template(said) == pytest.approx((aa + ba) - (ab + bb), abs=1e-5)
    assert cosine(template(said), FIRST) > 0.95


@pytest.mark.parametrize(
    "trials", [[], [Trial(1, True)], [Trial(1, False), Trial(2, False)], [Trial(1, False), Trial(2, True, None, True)]]
)
def test_a_template_needs_both_answers(trials):
    with pytest.raises(InvalidInputError, match="needs both answers"):
        template(answers(trials))
    assert reliability(answers(trials)) == 0


def test_guessing_is_significant_no_more_often_than_chance():
    chance = np.random.default_rng(0)
    studies = (
        answers(guessing(chance, range(at, at + 40), "a", 0.1), guessing(chance, range(at + 40, at + 80), "b", 0.8))
        for at in range(0, 4800, 80)
    )
    assert stats.kstest([permutation_test(said, 99) for said in studies], "uniform").pvalue > 0.01


def test_reliability_foretells_the_agreement_with_a_second_study():
    def unsure(start):
        seeds = range(start, start + 200)
        return answers(Trial(seed, INVERTER.noise(seed)[0] + 2 * white_noise(-seed, 1)[0] > 0) for seed in seeds)

    studies = [unsure(start) for start in range(1000, 5000, 200)]
    agreement = np.mean([cosine(template(a), template(b)) for a, b in zip(studies[::2], studies[1::2], strict=True)])
    assert np.mean([reliability(said) for said in studies]) == pytest.approx(agreement, abs=0.08)


def test_repeating_the_same_answers_to_the_same_stimuli_is_not_reliability():
    once = guessing(np.random.default_rng(0), range(200))
    assert reliability(answers(*[once] * 10)) == pytest.approx(reliability(answers(once)), abs=1e-4)


def test_quality_rises_with_trials():
    curve = quality_curve(answers(looking_for(FIRST, range(800))))
    assert [point.trials for point in curve] == [25, 50, 100, 200, 400, 800]
    assert curve[0].reliability < curve[2].reliability < curve[-1].reliability


def cohort(sought, start, people=5):
    return answers(*(looking_for(sought, range(at, at + 80), at) for at in range(start, start + 80 * people, 80)))


@pytest.mark.parametrize("people", [1, 5])
def test_cohorts_differ_only_if_they_look_for_different_things(people):
    unlike = compare(cohort(FIRST, 0, people), cohort(SECOND, 1000, people))
    alike = compare(cohort(FIRST, 0, people), cohort(FIRST, 1000, people))
    assert unlike.p_value < 0.02 < alike.p_value
    assert unlike.cosine < 0.4 < 0.7 < alike.cosine
    assert cosine(unlike.difference, FIRST - SECOND) > 0.8


def test_differences_between_people_are_not_taken_for_a_difference_between_cohorts():
    people = [looking_for(white_noise(-n, SIZE), range(200 * n, 200 * n + 200), n) for n in range(1, 9)]
    assert compare(answers(*people[:4]), answers(*people[4:])).p_value > 0.05
