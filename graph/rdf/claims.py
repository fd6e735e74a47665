"""Reads the facts that a file states, and merges them into a base."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from neil.graph.rdf.document import Document
from neil.graph.rdf.nodes import FaultError, Node
from neil.graph.store.tables.facts import CycleError, Facts, ForeignFinding, Judgement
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
    """Its node, if it was dumped from a base and so records how the fact was found."""

    @property
    def key(self) -> tuple[Relation, int, int]:
        ends = (self.subject.id, self.object.id)
        return (self.relation, min(ends), max(ends)) if self.relation.symmetric else (self.relation, *ends)


def read_claims(nodes: list[Node], context: Context) -> list[Claim]:
    """One claim for each fact. A plain triple without a `neil:Fact` node counts as a person's confirmation."""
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


def merge_claims(facts: Facts, claims: list[Claim], context: Context) -> tuple[int, int]:
    """How many facts were new to the base, and how many verdicts. Call it inside a transaction."""
    new = [claim for claim in claims if not facts.between(claim.subject.id, claim.relation, claim.object.id)]
    findings = (_finding(claim, claim.record, context) for claim in new if claim.record)
    positions = {
        Judgement(claim.subject, claim.relation, claim.object, claim.verdict, claim.verdict_provenance): claim.position
        for claim in claims
        if claim.verdict and _is_new_verdict(facts, claim, context)
    }
    try:
        facts.merge(findings, list(positions), context.provenance)
    except CycleError as error:
        raise FaultError(positions[error.judgement], str(error)) from None
    return sum(bool(claim.record or claim.verdict) for claim in new), len(positions)


def _is_new_verdict(facts: Facts, claim: Claim, context: Context) -> bool:
    """A verdict from a dump does not replace a later one in the base."""
    fact = facts.between(claim.subject.id, claim.relation, claim.object.id)
    if fact is None:
        return True
    if fact.verdict is claim.verdict:
        return False
    latest = facts.last_judged(fact.id)
    stated_now = claim.verdict_provenance is context.provenance
    return stated_now or latest is None or latest.at < claim.verdict_provenance.at


def _finding(claim: Claim, node: Node, context: Context) -> ForeignFinding:
    confidence = next((node.probability(p) for p in ("neil:minedConfidence", "neil:confidence") if node.all(p)), 0)
    support = node.count("neil:support") if node.all("neil:support") and claim.status != Status.RETRACTED else 0
    evidence = [_evidence(shown, context) for shown in context.document.linked(node, "neil:evidence")]
    geometry = next(map(_geometry, context.document.linked(node, "neil:geometry")), None)
    if claim.key[1] != claim.subject.id:  # a symmetric fact, which this base stores the other way round
        evidence = [replace(e, subject_box=e.object_box, object_box=e.subject_box) for e in evidence]
        geometry = None
    one_a_photo = tuple({shown.photo_id: shown for shown in evidence}.values())
    finding = Finding(claim.subject.id, claim.relation, claim.object.id, confidence, support, one_a_photo, geometry)
    return ForeignFinding(finding, context.iteration(node), node.provenance(context.provenance))


def _evidence(node: Node, context: Context) -> Evidence:
    photo_id = node.link("prov:wasDerivedFrom", context.photos, "a photo")
    return Evidence(photo_id, node.box("neil:subjectBox"), node.box("neil:objectBox"), node.number("neil:score"))


def _geometry(node: Node) -> Geometry:
    return Geometry(
        tuple(node.number(f"neil:{feature}Mean") for feature in Geometry.FEATURES),
        tuple(node.number(f"neil:{feature}Deviation") for feature in Geometry.FEATURES),
    )
