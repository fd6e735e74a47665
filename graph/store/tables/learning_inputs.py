"""A digest of the rows that learning reads and does not write."""

import hashlib

from neil.graph.store.database import Database
from neil.graph.store.teaching.completeness import IN_FORCE

_INPUTS = (
    "SELECT count(*), total(id) FROM photos WHERE slot IS NOT NULL",  # ids are never reused
    "SELECT id, name, provenance FROM concepts WHERE retired IS NULL ORDER BY id",
    "SELECT concept_id, key FROM synonyms ORDER BY concept_id, key",
    "SELECT concept_id, photo_id FROM seeds ORDER BY concept_id, photo_id",
    "SELECT concept_id, photo_id FROM web_seeds ORDER BY concept_id, photo_id",
    "SELECT photo_id, concept_id, box, verdict FROM instances WHERE verdict IS NOT NULL ORDER BY photo_id, id",
    "SELECT subject_id, relation, object_id, verdict FROM facts WHERE verdict IS NOT NULL ORDER BY id",
    "SELECT id, concept_id, angle, vector FROM imaginary_priors ORDER BY id",
)
_COMPLETE = f"SELECT photo_id, concept_id FROM completeness WHERE {IN_FORCE} ORDER BY photo_id, concept_id"


def inputs_digest(db: Database) -> str:
    """Unlike the revision, it does not change with the learner's own writes or with a study's answers."""
    digest = hashlib.sha256()
    with db.snapshot():
        for query in _INPUTS:
            digest.update(ascii([tuple(row) for row in db.execute(query)]).encode())
        for photo_id, concept_id in db.execute(_COMPLETE):  # adds nothing without rows, so older digests still hold
            digest.update(b"%d/%d " % (photo_id, concept_id))
    return digest.hexdigest()
