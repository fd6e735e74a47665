"""Finds facts in what was seen, by normalised co-detection (the NEIL paper, section 3.2)."""

from neil.learner.detectors import Detectors
from neil.learner.mining.kinds import mine_kinds, mine_lookalikes, same_boxes
from neil.learner.mining.parts import mine_parts
from neil.learner.mining.places import mine_places
from neil.learner.mining.qualities import mine_object_attributes, mine_scene_attributes
from neil.learner.mining.witnesses import Witnesses
from neil.ontology import Finding


def mine(witnesses: Witnesses, detectors: Detectors) -> list[Finding]:
    """Two objects get one relation at most: part-of before kind-of before similar-to."""
    parts, attached = mine_parts(witnesses, detectors)
    shared, generality = same_boxes(witnesses), detectors.generality()
    kinds = mine_kinds(shared, generality, besides=parts)
    return [
        *parts,
        *kinds,
        *mine_lookalikes(shared, generality, detectors.objects, besides=parts + kinds),
        *mine_places(witnesses, besides=attached),
        *mine_object_attributes(witnesses),
        *mine_scene_attributes(witnesses),
    ]
