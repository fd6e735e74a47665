"""Found-in: an object that a scene shows far more often than photos at large do."""

from torch import Tensor

from neil.learner.compute.arrays import matches
from neil.learner.compute.geometry import area
from neil.learner.mining.cooccurrence import cooccurrences
from neil.learner.mining.corpus import Corpus
from neil.ontology import Finding, Relation

LEAST_SHARE = 0.12
"""Of the scene's photos. Less is a passer-by, or a detector's mistake."""
WHOLE_PHOTO = 0.7
"""A box with this much of the photo is the scene itself under another name."""
PART_SHARE = 0.5
"""A part goes wherever its whole goes, which is worth saying only if it is in most of the scene's photos."""


def mine_places(corpus: Corpus, besides: Tensor) -> list[Finding]:
    """`besides` holds the concepts that are mostly seen as parts."""
    objects, scenes = corpus.objects, corpus.scenes
    within = objects.sure[area(objects.corners[objects.sure]) < WHOLE_PHOTO]
    among_within, scene_rows = matches(objects.photo[within], scenes.photo)
    return [
        met.finding(Relation.FOUND_IN)
        for met in cooccurrences(corpus, objects, scenes, within[among_within], scene_rows)
        if met.support / met.object_photos >= (PART_SHARE if met.subject_id in besides else LEAST_SHARE)
        and met.beats_chance(met.object_photos, met.subject_photos / corpus.originals)
    ]
