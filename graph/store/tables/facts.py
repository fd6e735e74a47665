"""The stored facts, with their evidence, history and verdicts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from neil.graph.store.columns import (
    IN_IDS,
    id_list,
    read_box,
    read_provenance,
    read_verdict,
    write_box,
    write_provenance,
    write_verdict,
)
from neil.graph.store.database import Database
from neil.graph.store.tables.concepts import Concepts
from neil.graph.store.taxonomy import Taxonomy
from neil.ontology import (
    Concept,
    Evidence,
    Fact,
    FactEvent,
    Finding,
    Geometry,
    InvalidInputError,
    NotFoundError,
    Provenance,
    Relation,
    Source,
    Status,
    Verdict,
)


class Judgement(NamedTuple):
    subject: Concept
    relation: Relation
    object: Concept
    verdict: Verdict | None
    """None withdraws the verdict."""
    provenance: Provenance


class ForeignFinding(NamedTuple):
    """A fact that was mined in another base. It carries no verdict."""

    finding: Finding
    iteration: int | None
    provenance: Provenance


class CycleError(InvalidInputError):
    def __init__(self, judgement: Judgement) -> None:
        narrower, broader = judgement.subject, judgement.object
        super().__init__(
            f'"{Relation.KIND_OF.sentence(narrower, broader)}" would close a cycle: confirmed facts '
            f"already make {broader.title} a kind of {narrower.title}."
        )
        self.judgement = judgement


class Facts:
    def __init__(self, db: Database, concepts: Concepts) -> None:
        self._db = db
        self._concepts = concepts

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM facts WHERE status = 'believed'"))

    def all(self, status: Status | None = Status.BELIEVED) -> list[Fact]:
        """The surest first. A status of None gives retracted and vetoed facts too."""
        return self.select("status = coalesce(?, status)", status)

    def by_ids(self, ids: Iterable[int]) -> dict[int, Fact]:
        return {fact.id: fact for fact in self.select(f"id {IN_IDS}", id_list(ids))}

    def judged(self) -> list[Fact]:
        """The facts that have a verdict, the surest first."""
        return self.select("verdict IS NOT NULL")

    def between(self, subject_id: int, relation: Relation, object_id: int) -> Fact | None:
        """Whatever its status."""
        where = "subject_id = ? AND relation = ? AND object_id = ?"
        return next(iter(self.select(where, *_key(subject_id, relation, object_id))), None)

    def touching(self, concept_ids: Iterable[int]) -> list[Fact]:
        """Believed facts with one of these concepts at either end, the surest first."""
        ids = id_list(concept_ids)
        return self.select(f"(subject_id {IN_IDS} OR object_id {IN_IDS}) AND status = 'believed'", ids, ids)

    def select(self, where: str, *parameters: object) -> list[Fact]:
        """The surest first. `where` is SQL of our own; anything from a user goes in `parameters`."""
        rows = self._db.execute(
            f"SELECT * FROM facts WHERE {where} ORDER BY confidence DESC, support DESC, id", *parameters
        ).fetchall()
        concepts = self._concepts.by_ids({row[end] for row in rows for end in ("subject_id", "object_id")})
        return [
            Fact(
                row["id"],
                concepts[row["subject_id"]],
                Relation(row["relation"]),
                concepts[row["object_id"]],
                row["confidence"],
                row["support"],
                Status(row["status"]),
                row["iteration"],
                Geometry(*map(tuple, json.loads(row["geometry"]))) if row["geometry"] else None,
                read_provenance(row["provenance"]),
                *read_verdict(row),
            )
            for row in rows
        ]

    def evidence(self, fact_ids: Iterable[int]) -> dict[int, list[Evidence]]:
        """The clearest first. A fact without evidence maps to an empty list."""
        evidence = defaultdict(list)
        for fact_id, photo_id, subject_box, object_box, score in self._db.execute(
            f"SELECT * FROM evidence WHERE fact_id {IN_IDS} ORDER BY score DESC, photo_id", id_list(fact_ids)
        ):
            evidence[fact_id].append(Evidence(photo_id, read_box(subject_box), read_box(object_box), score))
        return evidence

    def history(self, fact_ids: Iterable[int]) -> dict[int, list[FactEvent]]:
        """The oldest first."""
        history = defaultdict(list)
        for _, fact_id, event, iteration, confidence, support, provenance in self._db.execute(
            f"SELECT * FROM fact_events WHERE fact_id {IN_IDS} ORDER BY id", id_list(fact_ids)
        ):
            history[fact_id].append(FactEvent(event, iteration, confidence, support, read_provenance(provenance)))
        return history

    def last_judged(self, fact_id: int) -> Provenance | None:
        """Who last gave or withdrew a verdict on the fact, and when."""
        events = reversed(self.history([fact_id])[fact_id])
        return next((event.provenance for event in events if event.event not in ("found", "retracted")), None)

    def replace_findings(self, findings: Iterable[Finding], iteration: int) -> None:
        """Make these the facts that photos support, and retract the learner's others. Verdicts stay."""
        provenance = Provenance(Source.LEARNER)
        with self._db.transaction():
            before = {id for (id,) in self._db.execute("SELECT id FROM facts WHERE supported")}
            taxonomy = self._confirmed_taxonomy()
            now = {
                self._store(finding, iteration, provenance)
                for finding in sorted(findings, key=lambda finding: -finding.confidence)
                if finding.relation is not Relation.KIND_OF or taxonomy.admit(finding.subject_id, finding.object_id)
            }
            self._log(now - before, "found", iteration, provenance)
            self._retract(before - now, iteration, provenance)

    def judge(
        self,
        subject: Concept,
        relation: Relation,
        object: Concept,
        verdict: Verdict | None,
        provenance: Provenance,
    ) -> Fact:
        """Confirm or reject a fact, known or not, or withdraw the verdict with None."""
        with self._db.transaction():
            (id,) = self._judge([Judgement(subject, relation, object, verdict, provenance)])
            if relation is Relation.KIND_OF:
                self._retract_cycles(provenance)
            return self.by_ids([id])[id]

    def merge(
        self, findings: Iterable[ForeignFinding], judgements: Sequence[Judgement], provenance: Provenance
    ) -> None:
        """Add facts that are new to the base, then give at most one verdict a fact. All or nothing.

        Kind-of is checked with one taxonomy, where a `judge` for each verdict would take quadratic time.
        """
        with self._db.transaction():
            for finding, iteration, origin in findings:
                id = self._store(finding, iteration, origin)
                if finding.support:
                    self._log([id], "found", iteration, provenance)
                else:
                    self._db.execute("UPDATE facts SET supported = false WHERE id = ?", id)
            self._judge(judgements)
            self._retract_cycles(provenance)

    def _judge(self, judgements: Sequence[Judgement]) -> list[int]:
        """The facts' ids. Confirmations go last, so that one batch can turn a kind-of fact round."""
        for subject, relation, object, *_ in judgements:
            relation.check(subject, object)
        ids = [self._record(judgement) for judgement in judgements if judgement.verdict is not Verdict.CONFIRMED]
        taxonomy = None
        for judgement in judgements:
            if judgement.verdict is Verdict.CONFIRMED:
                if judgement.relation is Relation.KIND_OF:
                    taxonomy = taxonomy or self._confirmed_taxonomy()
                    if not taxonomy.admit(judgement.subject.id, judgement.object.id):
                        raise CycleError(judgement)
                ids.append(self._record(judgement))
        return ids

    def _record(self, judgement: Judgement) -> int:
        subject, relation, object, verdict, provenance = judgement
        known = self.between(subject.id, relation, object.id)
        if known is None and verdict is None:
            raise NotFoundError(f'There is no verdict on "{relation.sentence(subject, object)}".')
        if known is not None and known.verdict is verdict:
            return known.id
        id: int = self._db.value(
            """INSERT INTO facts (subject_id, relation, object_id, provenance, verdict, verdict_provenance)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6)
               ON CONFLICT (subject_id, relation, object_id) DO UPDATE SET verdict = ?5, verdict_provenance = ?6
               RETURNING id""",
            *_key(subject.id, relation, object.id),
            write_provenance(provenance),
            *write_verdict(verdict, provenance),
        )
        self._log([id], verdict or "verdict withdrawn", None, provenance)
        return id

    def _store(self, finding: Finding, iteration: int | None, provenance: Provenance) -> int:
        geometry = finding.geometry and json.dumps([finding.geometry.mean, finding.geometry.deviation])
        id: int = self._db.value(
            """INSERT INTO facts (subject_id, relation, object_id, supported, mined_confidence, support,
                                  iteration, geometry, provenance)
               VALUES (?1, ?2, ?3, true, ?4, ?5, ?6, ?7, ?8)
               ON CONFLICT (subject_id, relation, object_id) DO UPDATE SET supported = true,
                   mined_confidence = ?4, support = ?5, iteration = coalesce(iteration, ?6), geometry = ?7
               RETURNING id""",
            *_key(finding.subject_id, finding.relation, finding.object_id),
            *(finding.confidence, finding.support, iteration, geometry, write_provenance(provenance)),
        )
        self._db.execute("DELETE FROM evidence WHERE fact_id = ?", id)
        self._db.execute_many(
            "INSERT INTO evidence VALUES (?, ?, ?, ?, ?)",
            ((id, e.photo_id, write_box(e.subject_box), write_box(e.object_box), e.score) for e in finding.evidence),
        )
        return id

    def _retract(self, ids: Iterable[int], iteration: int | None, provenance: Provenance) -> None:
        ids = list(ids)
        self._log(ids, "retracted", iteration, provenance)
        self._db.execute(f"UPDATE facts SET supported = false, support = 0 WHERE id {IN_IDS}", id_list(ids))
        self._db.execute(f"DELETE FROM evidence WHERE fact_id {IN_IDS}", id_list(ids))

    def _log(self, ids: Iterable[int], event: str, iteration: int | None, provenance: Provenance) -> None:
        self._db.execute(
            f"""INSERT INTO fact_events (fact_id, event, iteration, confidence, support, provenance)
                SELECT id, ?, ?, confidence, support, ? FROM facts WHERE id {IN_IDS}""",
            *(event, iteration, write_provenance(provenance), id_list(ids)),
        )

    def _confirmed_taxonomy(self) -> Taxonomy:
        return Taxonomy(
            self._db.execute(
                "SELECT subject_id, object_id FROM facts WHERE relation = 'kind_of' AND verdict = 'confirmed'"
            )
        )

    def _retract_cycles(self, provenance: Provenance) -> None:
        """Retract the mined kind-of facts that would close a cycle with confirmed ones."""
        taxonomy = self._confirmed_taxonomy()
        mined = self._db.execute(
            """SELECT id, subject_id, object_id FROM facts
               WHERE relation = 'kind_of' AND supported AND verdict IS NULL ORDER BY confidence DESC, id"""
        ).fetchall()
        self._retract(
            (id for id, narrower, broader in mined if not taxonomy.admit(narrower, broader)), None, provenance
        )


def _key(subject_id: int, relation: Relation, object_id: int) -> tuple[int, Relation, int]:
    if relation.symmetric and subject_id > object_id:
        return object_id, relation, subject_id
    return subject_id, relation, object_id
