"""Has-attribute: an attribute that most of an object's boxes, or of a scene's photos, show signs of."""

from neil.learner.arrays import matches
from neil.learner.mining.meetings import counts, meetings
from neil.learner.mining.witnesses import Witnesses
from neil.ontology import Finding, Relation

MOST = 0.5


def mine_object_attributes(witnesses: Witnesses) -> list[Finding]:
    objects, traits = witnesses.objects, witnesses.traits
    seen, given = counts(objects.concept[objects.sure]), counts(traits.concept[traits.sure])
    return [
        met.finding(Relation.HAS_ATTRIBUTE)
        for met in meetings(witnesses, objects, traits, witnesses.trait_owners[traits.sure], traits.sure)
        if len(met.subjects) / seen[met.subject_id] >= MOST
        and met.beats_chance(met.subject_photos, given[met.object_id] / seen.total())
    ]


def mine_scene_attributes(witnesses: Witnesses) -> list[Finding]:
    scenes, attributes = witnesses.scenes, witnesses.photo_attributes
    return [
        met.finding(Relation.HAS_ATTRIBUTE)
        for met in meetings(witnesses, scenes, attributes, *matches(scenes.photo, attributes.photo))
        if met.support / met.subject_photos >= MOST
        and met.beats_chance(met.subject_photos, met.object_photos / witnesses.originals)
    ]
