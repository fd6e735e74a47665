"""Has-attribute: an attribute that most of an object's boxes, or of a scene's photos, show signs of."""

from neil.learner.compute.arrays import matches
from neil.learner.mining.cooccurrence import cooccurrences, counts
from neil.learner.mining.corpus import Corpus
from neil.ontology import Finding, Relation

MOST = 0.5


def mine_object_attributes(corpus: Corpus) -> list[Finding]:
    objects, traits = corpus.objects, corpus.traits
    seen, given = counts(objects.concept[objects.sure]), counts(traits.concept[traits.sure])
    return [
        met.finding(Relation.HAS_ATTRIBUTE)
        for met in cooccurrences(corpus, objects, traits, corpus.trait_owners[traits.sure], traits.sure)
        if len(met.subjects) / seen[met.subject_id] >= MOST
        and met.beats_chance(met.subject_photos, given[met.object_id] / seen.total())
    ]


def mine_scene_attributes(corpus: Corpus) -> list[Finding]:
    scenes, attributes = corpus.scenes, corpus.photo_attributes
    return [
        met.finding(Relation.HAS_ATTRIBUTE)
        for met in cooccurrences(corpus, scenes, attributes, *matches(scenes.photo, attributes.photo))
        if met.support / met.subject_photos >= MOST
        and met.beats_chance(met.subject_photos, met.object_photos / corpus.originals)
    ]
