"""What a base holds, in forms that can be compared."""

import shutil

import pytest

from neil import KnowledgeBase
from neil.graph.store.fingerprints import request_relabelling


def labels(kb, without=()):
    names = {concept.id: concept.name for concept in kb.concepts()}
    found = (i for i in kb.graph.instances.all() if names[i.concept_id] not in without)
    return {(i.photo_id, names[i.concept_id], tuple(map(round, i.box or ()))): i.score for i in found}


def differences(first, second, tolerance):
    """The labels of either that the other has not, within a pixel and this tolerance of the score."""

    def has(labels, key, score):
        same = ((other[2], own) for other, own in labels.items() if other[:2] == key[:2])
        return any(box == pytest.approx(key[2], abs=1) and abs(own - score) <= tolerance for box, own in same)

    pairs = (first, second), (second, first)
    return [(key, score) for ours, theirs in pairs for key, score in ours.items() if not has(theirs, key, score)]


def facts(kb):
    return {(fact.sentence, fact.support) for fact in kb.facts()}


def detectors(kb):
    names = {concept.id: concept.name for concept in kb.concepts()}
    return {names[id]: coefficients.tolist() for id, coefficients in kb.graph.detectors.all().items()}


def twin(kb, folder=None):
    kb.graph.db.close()
    return KnowledgeBase(shutil.copytree(kb.folder, folder or kb.folder.with_name("twin")))


def labels_of_a_full_pass(kb):
    """With the detectors that the base has."""
    whole = twin(kb)
    with whole.graph.db.transaction():
        request_relabelling(whole.graph.db, None)
    whole.learn(iterations=0)
    assert detectors(whole) == detectors(kb)
    return labels(whole)
