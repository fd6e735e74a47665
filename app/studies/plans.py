"""The order of trials: noise or base images, with catch trials spread among them."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

from neil.ontology.studies import Role, Study, StudyPicture
from neil.studies.context import StudyContext

TRIALS_A_CATCH = 10
FEWEST_CATCHES = 10
"""By guessing, one participant in 18 gets at least eight of ten right."""

Plan = list[tuple[int, StudyPicture | None]]
"""The seed and picture of each trial."""


def plan_trials(context: StudyContext, study: Study, count: int, *, catch: bool = True) -> Plan:
    """`count` trials that no other plan has, and catch trials besides if the study has pictures for them."""
    catch_pictures = context.studies.pictures(study, Role.CATCH) if catch else []
    # Forgetting photos can leave pictures of one answer alone.
    catches = max(FEWEST_CATCHES, count // TRIALS_A_CATCH) if _both_sorts(catch_pictures) else 0
    seeds = context.trials.take_seeds(study, count + catches)
    base_images = context.studies.pictures(study, Role.BASE)
    pictures: list[StudyPicture | None] = [None] * count
    if base_images:
        pictures = list(islice(_balanced(base_images, random.Random(seeds.start)), count))

    # An export publishes the seeds, so they must not decide where the catch trials lie.
    chance = random.SystemRandom()
    # One in each stretch, so that a participant who stops early, or a short crowd task, has had its share.
    for stretch, picture in zip(reversed(range(catches)), _balanced(catch_pictures, chance), strict=False):
        pictures.insert(chance.randint(stretch * count // catches, (stretch + 1) * count // catches), picture)
    return list(zip(seeds, pictures, strict=True))


def _both_sorts(pictures: Sequence[StudyPicture]) -> bool:
    return len({picture.shows for picture in pictures}) == 2


def _balanced(pictures: Sequence[StudyPicture], chance: random.Random) -> Iterator[StudyPicture]:
    """Without end. Of every four, two show the concept."""
    sorts = [[picture for picture in pictures if picture.shows is shows] for shows in (True, False)]
    while True:
        yield from map(chance.choice, chance.sample(sorts * 2, 4))
