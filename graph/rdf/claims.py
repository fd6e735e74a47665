"""What a file says about facts, and how that joins the facts of a base."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from neil.graph import Graph
from neil.graph.columns import read_provenance
from neil.graph.facts import Facts
from neil.graph.rdf.document import Document
from neil.graph.rdf.nodes import FaultError, Node
from neil.graph.taxonomy import Taxonomy
from neil.ontology import (
    Concept,
    Evidence,
    Finding,
    Geometry,
    InvalidInputError,
    Provenance,
    Relation,
    Status,
    Verdict,
)
from neil.ontology.iris import FACT_CLASSES, PROPERTIES

_RELATIONS = {predicate: relation for relation, predicate in PROPERTIES.items()}
_STATUS_UNDER = {Verdict.CONFIRMED: Status.BELIEVED, Verdict.REJECTED: Status.VETOED}


@dataclass(frozen=True, slots=True)
class Context:
    """What the IRIs of a file stand for in the base."""

    document: Document
    provenance: Provenance
    """Of this import."""
    concepts: Mapping[str, Concept]
    photos: Mapping[str, int]
    iterations: Mapping[str, int]

    def iteration(self, node: Node) -> int | None:
        return self.iterations.get(node.optional("prov:wasGeneratedBy") or "")

    def verdict(self, node: Node) -> tuple[Verdict | None, Provenance]:
        if node.optional("neil:verdict") is None:
            return None, self.provenance
        (verdict,) = self.document.linked(node, "neil:verdict")
        return verdict.choice("neil:outcome", Verdict), verdict.provenance(self.provenance)


@dataclass(frozen=True, slots=True)
class Claim:
    position: int
    subject: Concept
    relation: Relation
    object: Concept
    status: Status
    verdict: Verdict | None
    verdict_provenance: Provenance
    record: Node | None = None
    """Its node, if that comes from a base and so tells how the fact was found."""

    @property
    def key(self) -> tuple[Relation, int, int]:
        ends = (self.subject.id, self.object.id)
        return (self.relation, min(ends), max(ends)) if self.relation.symmetric else (self.relation, *ends)


def read_claims(nodes: list[Node], context: Context) -> list[Claim]:
    """One claim a fact. A plain triple that no believed node accounts for is a person's confirmation."""
    claims: dict[tuple[Relation, int, int], Claim] = {}
    for claim in (*_described(nodes, context), *_plain(nodes, context)):
        try:
            claim.relation.check(claim.subject, claim.object)
        except InvalidInputError as error:
            raise FaultError(claim.position, str(error)) from None
        earlier = claims.setdefault(claim.key, claim)
        if {earlier.status, claim.status} == {Status.BELIEVED, Status.VETOED}:
            sentence = claim.relation.sentence(claim.subject, claim.object)
            raise FaultError(claim.position, f'The file both states and vetoes "{sentence}".')
        if earlier.status is Status.RETRACTED and claim.verdict:
            claims[claim.key] = replace(earlier, status=claim.status, verdict=claim.verdict)
    return list(claims.values())


def _plain(nodes: Iterable[Node], context: Context) -> Iterator[Claim]:
    for node in nodes:
        for predicate, relation in _RELATIONS.items():
            for value in node.all(predicate):
                ends = context.concepts[node.id], relation, context.concepts[value.text]
                yield Claim(value.position, *ends, Status.BELIEVED, Verdict.CONFIRMED, context.provenance)


def _described(nodes: Iterable[Node], context: Context) -> Iterator[Claim]:
    for node in nodes:
        status = next((status for status, name in FACT_CLASSES.items() if node.is_a(name)), None)
        if status is None:
            continue
        record = node if node.all("neil:source") else None
        mined = record and node.all("neil:support") and node.count("neil:support")
        verdict, provenance = context.verdict(node)
        if verdict and _STATUS_UNDER[verdict] is not status:
            raise node.fault(f"is a {FACT_CLASSES[status]}, but its verdict is {verdict}.", "neil:verdict")
        if status is Status.VETOED:
            verdict = Verdict.REJECTED
        elif status is Status.BELIEVED and not mined:
            verdict = Verdict.CONFIRMED
        subject, object = (node.link(end, context.concepts, "a concept") for end in ("rdf:subject", "rdf:object"))
        relation = _RELATIONS[node.one("rdf:predicate")]
        yield Claim(node.position, subject, relation, object, status, verdict, provenance, record)


class FactMerger(Facts):
    """Judges many facts with one taxonomy. `Facts` builds one for each, which would take quadratic time."""

    def __init__(self, graph: Graph, context: Context) -> None:
        super().__init__(graph.db, graph.concepts)
        self._context = context
        self._confirmed = Taxonomy(())

    def merge(self, claims: list[Claim]) -> tuple[int, int]:
        """How many facts were new to the base, and how many verdicts. Call it inside a transaction."""
        new = [claim for claim in claims if not self.between(claim.subject.id, claim.relation, claim.object.id)]
        for claim in new:
            if claim.record:
                self._restore(claim, claim.record)
        judged = [claim for claim in claims if claim.verdict and self._is_news(claim)]
        # Vetoes go first, so that a file can turn a kind-of fact round.
        for verdict in (Verdict.REJECTED, Verdict.CONFIRMED):
            self._confirmed = self._taxonomy("verdict = 'confirmed'")
            for claim in judged:
                if claim.verdict is verdict:
                    self._judge(claim)
        super()._retract_cycles(self._context.provenance)
        return sum(bool(claim.record or claim.verdict) for claim in new), len(judged)

    def _is_news(self, claim: Claim) -> bool:
        """A verdict from a dump does not undo what people have said since."""
        fact = self.between(claim.subject.id, claim.relation, claim.object.id)
        if fact is None:
            return True
        if fact.verdict is claim.verdict:
            return False
        latest = self._db.value(
            """SELECT provenance FROM fact_events
               WHERE fact_id = ? AND event NOT IN ('found', 'retracted') ORDER BY id DESC""",
            fact.id,
        )
        stated_now = claim.verdict_provenance is self._context.provenance
        return stated_now or latest is None or read_provenance(latest).at < claim.verdict_provenance.at

    def _judge(self, claim: Claim) -> None:
        try:
            self.judge(claim.subject, claim.relation, claim.object, claim.verdict, claim.verdict_provenance)
        except InvalidInputError as error:
            raise FaultError(claim.position, str(error)) from None

    def _refuse_cycle(self, narrower: Concept, broader: Concept) -> None:
        if not self._confirmed.admit(narrower.id, broader.id):
            super()._refuse_cycle(narrower, broader)

    def _retract_cycles(self, provenance: Provenance) -> None:
        """Left until the end of `merge`."""

    def _restore(self, claim: Claim, node: Node) -> None:
        """Store what the other base's photos said, which is no verdict."""
        context = self._context
        confidence = next((node.probability(p) for p in ("neil:minedConfidence", "neil:confidence") if node.all(p)), 0)
        support = node.count("neil:support") if node.all("neil:support") and claim.status != Status.RETRACTED else 0
        evidence = [_evidence(shown, context) for shown in context.document.linked(node, "neil:evidence")]
        geometry = next(map(_geometry, context.document.linked(node, "neil:geometry")), None)
        if claim.key[1] != claim.subject.id:  # a symmetric fact, which this base stores the other way round
            evidence = [replace(e, subject_box=e.object_box, object_box=e.subject_box) for e in evidence]
            geometry = None
        one_a_photo = tuple({shown.photo_id: shown for shown in evidence}.values())
        finding = Finding(claim.subject.id, claim.relation, claim.object.id, confidence, support, one_a_photo, geometry)
        id = self._store(finding, 0, node.provenance(context.provenance))
        iteration = context.iteration(node)
        self._db.execute("UPDATE facts SET supported = support > 0, iteration = ? WHERE id = ?", iteration, id)
        if support:
            self._log([id], "found", iteration, context.provenance)


def _evidence(node: Node, context: Context) -> Evidence:
    photo_id = node.link("prov:wasDerivedFrom", context.photos, "a photo")
    return Evidence(photo_id, node.box("neil:subjectBox"), node.box("neil:objectBox"), node.number("neil:score"))


def _geometry(node: Node) -> Geometry:
    return Geometry(
        tuple(node.number(f"neil:{feature}Mean") for feature in Geometry.FEATURES),
        tuple(node.number(f"neil:{feature}Deviation") for feature in Geometry.FEATURES),
    )
