"""Has-attribute: an attribute that is detected on at least half of an object's boxes, or of a scene's photos."""

from neil.learner.compute.arrays import matches
from neil.learner.mining.cooccurrence import cooccurrences, counts
from neil.learner.mining.corpus import Corpus
from neil.ontology import Finding, Relation

MIN_SHARE = 0.5


def mine_object_attributes(corpus: Corpus) -> list[Finding]:
    objects, attributes = corpus.objects, corpus.object_attributes
    object_boxes, attribute_boxes = counts(objects.concept[objects.sure]), counts(attributes.concept[attributes.sure])
    return [
        pair.finding(Relation.HAS_ATTRIBUTE)
        for pair in cooccurrences(
            corpus, objects, attributes, corpus.attribute_owners[attributes.sure], attributes.sure
        )
        if len(pair.subjects) / object_boxes[pair.subject_id] >= MIN_SHARE
        and pair.beats_chance(pair.subject_photos, attribute_boxes[pair.object_id] / object_boxes.total())
    ]


def mine_scene_attributes(corpus: Corpus) -> list[Finding]:
    scenes, attributes = corpus.scenes, corpus.photo_attributes
    return [
        pair.finding(Relation.HAS_ATTRIBUTE)
        for pair in cooccurrences(corpus, scenes, attributes, *matches(scenes.photo, attributes.photo))
        if pair.support / pair.subject_photos >= MIN_SHARE
        and pair.beats_chance(pair.subject_photos, pair.object_photos / corpus.originals)
    ]
