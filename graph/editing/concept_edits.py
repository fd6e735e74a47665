"""Renaming, merging and retiring concepts. Each edit is one commit, and none loses a verdict."""

import logging
from collections.abc import Collection, Sequence

from neil.graph.store.columns import IN_IDS, id_list, read_box, read_provenance, write_provenance
from neil.graph.store.fingerprints import request_relabelling
from neil.graph.store.graph import Graph
from neil.graph.store.retirement import INSTANCE_COLUMNS, repoint_terms
from neil.graph.store.tables.facts import CycleError
from neil.ontology import Concept, InvalidInputError, Kind, Provenance, Relation, Source, Verdict, name_key
from neil.ontology.concepts import MAX_SYNONYMS, tidy_name
from neil.ontology.instances import SAME_THING, overlap

_NOT_REPOINTED = (
    "completeness",
    "detector_priors",
    "facts",
    "instances",
    "priors",
    "quality",
    "shelved_completeness",
    "shelved_facts",
    "shelved_instances",
    "subcategories",
    "synonyms",
)
log = logging.getLogger("neil")


class ConceptEdits:
    def __init__(self, graph: Graph) -> None:
        self._db, self._concepts, self._facts = graph.db, graph.concepts, graph.facts
        self._completeness = graph.completeness

    def rename(self, concept: Concept, name: str) -> None:
        """The slug stays. The old name still finds the concept, but is no longer part of its prior."""
        name, key = tidy_name(name), name_key(name)
        with self._db.transaction():
            if key == name_key(concept.name):
                self._set_name(concept.id, name)
                return
            merged = self._merged_namesake(key, concept)
            if self._concepts.successor(key, concept.kind) is None:  # a person may reuse a former name
                self._check_free(name, concept)
            if merged:  # the two swap names, through the empty name, because names are unique
                self._set_name(merged, "")
            self._set_name(concept.id, name)
            if merged:
                self._set_name(merged, concept.name)
                self._concepts.forget_name_prior(merged)
            self._concepts.take_name(concept.id, key, concept.kind)
            self._db.execute("DELETE FROM synonyms WHERE key = ? AND concept_id = ?", key, concept.id)
            self._remember_name(concept, concept)
            self._concepts.forget_name_prior(concept.id)

    def add_synonyms(self, concept: Concept, synonyms: Sequence[str]) -> None:
        if len(synonyms) > MAX_SYNONYMS:
            raise InvalidInputError(f"At most {MAX_SYNONYMS} synonyms can be added at once, not {len(synonyms)}.")
        with self._db.transaction():
            for synonym in synonyms:
                self._check_free(synonym, concept)
            self._concepts.add_synonyms(concept.id, map(tidy_name, synonyms))

    def remove_synonyms(self, concept: Concept, synonyms: Sequence[str]) -> None:
        with self._db.transaction():
            for synonym in synonyms:
                if name_key(synonym) not in map(name_key, concept.synonyms):
                    raise InvalidInputError(f'"{synonym}" is not a synonym of "{concept.name}".')
                self._drop_synonym(concept.id, name_key(synonym), concept.kind)

    def merge(self, concept: Concept, into: Concept, provenance: Provenance) -> None:
        """`into` takes over all that `concept` had. A verdict that conflicts stays in the `shelved_` tables."""
        if concept.id == into.id:
            raise InvalidInputError(f'Both names mean "{into.name}".')
        if concept.kind is not into.kind:
            raise InvalidInputError(f'The {concept.kind} "{concept.name}" cannot join the {into.kind} "{into.name}".')
        with self._db.transaction():
            repoint_terms(self._db, [concept.id], into.id)
            conflicting = self._conflicting(concept, into)
            self._db.execute(
                f"""UPDATE OR IGNORE instances SET concept_id = ?, subcategory = NULL
                    WHERE concept_id = ? AND id NOT {IN_IDS}""",
                *(into.id, concept.id, id_list(conflicting)),
            )
            self._repoint_references(concept, into)
            self._merge_completeness(concept, into)
            self._db.execute("DELETE FROM quality WHERE concept_id = ?", into.id)
            self._concepts.add_synonyms(into.id, (concept.name, *concept.synonyms))
            self._remember_name(concept, into)
            if concept.provenance.source is not Source.NELL:
                self._concepts.establish(into.id, provenance)
            self.retire(concept, provenance)
            self._restore_instances(concept, into, but=conflicting)
            self._restore_facts(concept, into)

    def retire(self, concept: Concept, provenance: Provenance) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE concepts SET retired = ? WHERE id = ?", write_provenance(provenance), concept.id)
            self._concepts.clear_retired()

    def restore(self, concept: Concept) -> None:
        """A merged concept takes its name and synonyms back, but nothing else that the merge moved."""
        key = name_key(concept.name)
        with self._db.transaction():
            successor = self._concepts.successor(key, concept.kind)
            self._concepts.take_name(concept.id, key, concept.kind)
            if successor:
                for spelling in (key, *map(name_key, concept.synonyms)):
                    self._drop_synonym(successor, spelling, concept.kind)
                    self._concepts.claim_phrase(concept.id, spelling)
            self._db.execute("UPDATE concepts SET retired = NULL WHERE id = ?", concept.id)
            self._restore_instances(concept, concept)
            self._restore_facts(concept, concept)
            # If no iteration ran while it was retired, the learner would see no change and not label it again.
            request_relabelling(self._db, None)

    def _check_free(self, name: str, concept: Concept) -> None:
        if others := [other for other in self._concepts.named(name, concept.kind) if other.id != concept.id]:
            raise InvalidInputError(f'"{name}" already means "{others[0].name}". Merge the two instead.')

    def _drop_synonym(self, id: int, key: str, kind: Kind) -> None:
        """Its phrase is a candidate again, unless it is a former name too."""
        if self._db.execute("DELETE FROM synonyms WHERE concept_id = ? AND key = ?", id, key).rowcount:
            self._concepts.forget_name_prior(id)
            if self._concepts.successor(key, kind) != id:
                self._db.execute("UPDATE phrases SET concept_id = NULL WHERE concept_id = ? AND name = ?", id, key)

    def _conflicting(self, concept: Concept, into: Concept) -> set[int]:
        """The instances on which `into` has the opposite verdict, by this box or by another round the same thing."""
        pairs = self._db.execute(
            """SELECT own.id, own.box, other.box FROM instances AS own JOIN instances AS other USING (photo_id)
               WHERE own.concept_id = ? AND other.concept_id = ? AND own.verdict != other.verdict""",
            *(concept.id, into.id),
        )
        return {id for id, own, other in pairs if overlap(read_box(own), read_box(other)) >= SAME_THING}

    def _merged_namesake(self, key: str, concept: Concept) -> int | None:
        """The concept that has this name. It can give way only if it was merged into this one."""
        holder = self._db.execute("SELECT * FROM concepts WHERE key = ? AND kind = ?", key, concept.kind).fetchone()
        if holder and self._concepts.successor(key, concept.kind) != concept.id:
            advice = "It is retired: restore it, and merge the two." if holder["retired"] else "Merge the two instead."
            raise InvalidInputError(f'Another {concept.kind} is called "{holder["name"]}". {advice}')
        return int(holder["id"]) if holder else None

    def _set_name(self, id: int, name: str) -> None:
        self._db.execute("UPDATE concepts SET name = ?, key = ? WHERE id = ?", name, name_key(name), id)

    def _remember_name(self, old: Concept, now: Concept) -> None:
        self._db.execute("REPLACE INTO former_names VALUES (?, ?, ?)", name_key(old.name), old.kind, now.id)

    def _repoint_references(self, concept: Concept, into: Concept) -> None:
        """Make the rows of every table that refer to `concept` refer to `into`, unless that would make a duplicate."""
        references = self._db.execute(
            """SELECT tables.name, keys."from"
               FROM sqlite_schema AS tables, pragma_foreign_key_list(tables.name) AS keys
               WHERE tables.type = 'table' AND keys."table" = 'concepts'"""
        ).fetchall()
        for table, column in references:
            if table not in _NOT_REPOINTED:
                self._db.execute(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", into.id, concept.id)

    def _merge_completeness(self, concept: Concept, into: Concept) -> None:
        """A photo stays complete only if it was for both. `concept` keeps none, because its boxes have left it."""
        if lost := sum(len(ids & {concept.id, into.id}) == 1 for ids in self._completeness.by_photo().values()):
            log.warning(
                'The photos that were complete for only one of "%s" and "%s" (%d) are partial now. '
                "If nothing is missing in them, import or mark them again.",
                *(concept.name, into.name, lost),
            )
        for table, photo in (("completeness", "photo_id"), ("shelved_completeness", "digest")):
            self._db.execute(
                f"""DELETE FROM {table}
                    WHERE concept_id = ? AND {photo} NOT IN (SELECT {photo} FROM {table} WHERE concept_id = ?)""",
                *(into.id, concept.id),
            )
            self._db.execute(f"DELETE FROM {table} WHERE concept_id = ?", concept.id)

    def _restore_instances(self, concept: Concept, onto: Concept, but: Collection[int] = ()) -> None:
        """Where `onto` has a verdict of its own, that one stands."""
        for id, photo_id, box in self._db.execute(
            f"SELECT id, photo_id, box FROM shelved_instances WHERE concept_id = ? AND id NOT {IN_IDS} ORDER BY -id",
            *(concept.id, id_list(but)),
        ).fetchall():
            self._db.execute(
                "DELETE FROM instances WHERE photo_id = ? AND concept_id = ? AND box = ? AND verdict IS NULL",
                *(photo_id, onto.id, box),
            )
            if self._db.execute(
                f"""INSERT OR IGNORE INTO instances (id, concept_id, {INSTANCE_COLUMNS})
                    SELECT id, ?, {INSTANCE_COLUMNS} FROM shelved_instances WHERE id = ?""",
                *(onto.id, id),
            ).rowcount:
                self._db.execute("DELETE FROM shelved_instances WHERE id = ?", id)

    def _restore_facts(self, concept: Concept, onto: Concept) -> None:
        retired = {other.id for other in self._concepts.retired()}
        where = "subject_id = ? AND relation = ? AND object_id = ?"
        for subject_id, relation, object_id, verdict, provenance in self._db.execute(
            "SELECT * FROM shelved_facts WHERE ? IN (subject_id, object_id)", concept.id
        ).fetchall():
            subject, object = (onto.id if id == concept.id else id for id in (subject_id, object_id))
            if {subject, object} & retired:  # restored later, with the other concept
                self._db.execute(
                    f"UPDATE OR IGNORE shelved_facts SET subject_id = ?, object_id = ? WHERE {where}",
                    *(subject, object, subject_id, relation, object_id),
                )
            elif subject != object and self._judge_again(subject, Relation(relation), object, verdict, provenance):
                self._db.execute(f"DELETE FROM shelved_facts WHERE {where}", subject_id, relation, object_id)

    def _judge_again(self, subject_id: int, relation: Relation, object_id: int, verdict: str, provenance: str) -> bool:
        """Whether the fact now has this verdict."""
        known = self._facts.between(subject_id, relation, object_id)
        if known and known.verdict:
            return known.verdict == verdict
        ends = self._concepts.by_ids([subject_id, object_id])
        try:
            self._facts.judge(
                ends[subject_id], relation, ends[object_id], Verdict(verdict), read_provenance(provenance)
            )
        except CycleError:
            return False
        return True
