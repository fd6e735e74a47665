import torch
from hypothesis import given

from neil.learner.scoring.trained import Trained
from neil.learner.training.fitting import with_prior
from neil.learner.training.space import FeatureSpace
from tests.support.tensors import random, random_features, seeds


def stored(space, coefficients, shift):
    size = sum(map(len, space.means.values()))
    return Trained.of([7], size, {7: space.for_scoring(coefficients, shift)}, {})


@given(seeds)
def test_a_stored_detector_gives_the_score_that_it_was_trained_to_give(seed):
    generator = random(seed)
    space, features = FeatureSpace.of(random_features(generator, 10, 20)), random_features(generator, 3, 5)
    prior = torch.randn(3, 5, generator=generator)
    coefficients = torch.randn(len(space.prior_alone()), generator=generator)
    in_training = with_prior(space.describe(features), prior) @ coefficients
    term = stored(space, coefficients, 1.0).term(features, prior[..., None])[..., 0]
    assert torch.allclose(prior + term, in_training, atol=1e-3)


def test_a_detector_that_repeats_its_prior_has_no_term_and_keeps_its_shift_apart():
    features, prior = random_features(random(0), 10, 20), torch.randn(10, 20, generator=random(1))
    space = FeatureSpace.of(features)
    trained = stored(space, space.prior_alone(), -1.5)
    assert not trained.term(features, prior[..., None]).any() and trained.shift.tolist() == [-1.5]


def test_the_sample_is_centred_and_of_about_unit_length():
    sample = random_features(random(0), 10, 20)
    space = FeatureSpace.of(sample)
    components = space.describe(sample).flatten(0, 1)[:, : space.components]
    assert components.mean(0).abs().max() < 1e-4 and 0.9 < components.square().sum(1).mean() < 1.1


def test_a_sample_of_one_window_gives_finite_features():
    space = FeatureSpace.of(random_features(random(0), 1, 1))
    assert space.describe(random_features(random(1), 2, 3)).isfinite().all()
