"""Mines facts from detections, by normalised co-detection (the NEIL paper, section 3.2)."""

from neil.learner.mining.attributes import mine_object_attributes, mine_scene_attributes
from neil.learner.mining.corpus import Corpus
from neil.learner.mining.kinds import mine_kinds, mine_lookalikes, same_boxes
from neil.learner.mining.parts import mine_parts
from neil.learner.mining.places import mine_places
from neil.learner.scoring.detectors import Detectors
from neil.ontology import Finding


def mine(corpus: Corpus, detectors: Detectors) -> list[Finding]:
    """Two objects get one relation at most: part-of before kind-of before similar-to."""
    affinity, generality = detectors.objects.affinity, detectors.generality()
    parts, part_ids = mine_parts(corpus, affinity)
    shared = same_boxes(corpus)
    kinds = mine_kinds(shared, generality, earlier=parts)
    return [
        *parts,
        *kinds,
        *mine_lookalikes(shared, generality, affinity, earlier=parts + kinds),
        *mine_places(corpus, part_ids),
        *mine_object_attributes(corpus),
        *mine_scene_attributes(corpus),
    ]
