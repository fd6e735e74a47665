"""Found-in: an object that a scene shows far more often than photos at large do."""

from torch import Tensor

from neil.learner.compute.arrays import matches
from neil.learner.compute.geometry import area
from neil.learner.mining.cooccurrence import cooccurrences
from neil.learner.mining.corpus import Corpus
from neil.ontology import Finding, Relation

MIN_SHARE = 0.12
"""Of the scene's photos. A rarer object is incidental, or a false detection."""
WHOLE_PHOTO = 0.7
"""A box that covers this share of the photo is the scene itself under another name."""
PART_SHARE = 0.5
"""The minimum share for a part. It is higher because a part appears wherever its whole does."""


def mine_places(corpus: Corpus, part_ids: Tensor) -> list[Finding]:
    """`part_ids` holds the concepts that are mostly seen as parts."""
    objects, scenes = corpus.objects, corpus.scenes
    within = objects.sure[area(objects.corners[objects.sure]) < WHOLE_PHOTO]
    among_within, scene_rows = matches(objects.photo[within], scenes.photo)
    return [
        pair.finding(Relation.FOUND_IN)
        for pair in cooccurrences(corpus, objects, scenes, within[among_within], scene_rows)
        if pair.support / pair.object_photos >= (PART_SHARE if pair.subject_id in part_ids else MIN_SHARE)
        and pair.beats_chance(pair.object_photos, pair.subject_photos / corpus.originals)
    ]
