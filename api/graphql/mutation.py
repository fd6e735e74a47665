"""Teaching the base, and setting it to learn."""

# mypy: allow-untyped-decorators

from typing import Self

import strawberry

from neil.api.graphql.context import Info, as_number
from neil.api.graphql.learning import LearningJob
from neil.api.graphql.nodes import Concept, Fact, Instance
from neil.api.graphql.vocabulary import Candidate
from neil.ontology import Kind, Relation, Verdict
from neil.ontology.candidates import Belief
from neil.vocabulary.pushing import Phrase, PhraseOutcome, PushedPhrase


@strawberry.input
class PhraseInput:
    name: str
    kind: Kind | None = strawberry.field(
        default=None, description="Without one, a known name keeps its kind and a new name is an object."
    )
    synonyms: list[str] | None = None
    category: str | None = strawberry.field(
        default=None, description="NELL's. This or any of the next three fields makes the phrase hearsay."
    )
    entity: str | None = None
    iteration: int | None = None
    probability: float | None = None

    def offered(self, hearsay: bool) -> Phrase:
        belief = Belief(self.category, self.entity, self.iteration, self.probability)
        return Phrase(
            self.name, self.kind, tuple(self.synonyms or ()), belief if hearsay or belief != Belief() else None
        )


@strawberry.type(description="What became of one phrase.")
class PhraseResult:
    phrase: str = strawberry.field(description="The name as it was given.")
    outcome: PhraseOutcome = strawberry.field(description="Later versions may add outcomes.")
    concept: Concept | None = strawberry.field(description="Null if the phrase was refused, or is a candidate.")
    candidate: Candidate | None
    reason: str | None = strawberry.field(description="Why it was refused or is a candidate, or whose synonym it is.")

    @classmethod
    def of(cls, pushed: PushedPhrase) -> Self:
        return cls(
            phrase=pushed.phrase.name,
            outcome=pushed.outcome,
            concept=Concept.of(pushed.concept) if pushed.concept else None,
            candidate=Candidate.of(pushed.candidate) if pushed.candidate else None,
            reason=pushed.reason,
        )


@strawberry.type
class PushReport:
    added: int
    known: int
    refused: int
    candidates: int
    results: list[PhraseResult] = strawberry.field(description="One for each phrase, in the order given.")


@strawberry.type
class Mutation:
    @strawberry.mutation(
        description="Adds phrases to the vocabulary. One that is known only gains its synonyms. "
        "A new one that is `hearsay` is only a candidate, until photos support it."
    )
    def push_vocabulary(
        self, info: Info, phrases: list[PhraseInput], by: str = "", hearsay: bool = False
    ) -> PushReport:
        offered = [phrase.offered(hearsay) for phrase in phrases]
        results = list(map(PhraseResult.of, info.context.kb.vocabulary.push(offered, by)))
        count = [result.outcome for result in results].count
        return PushReport(
            added=count(PhraseOutcome.ADDED),
            known=count(PhraseOutcome.KNOWN),
            refused=count(PhraseOutcome.REFUSED),
            candidates=count(PhraseOutcome.CANDIDATE),
            results=results,
        )

    @strawberry.mutation(description="Confirms or rejects a fact, whether or not the learner has found it.")
    def judge_fact(
        self,
        info: Info,
        subject: str,
        relation: Relation,
        object: str,
        verdict: Verdict,
        subject_kind: Kind | None = None,
        by: str = "",
    ) -> Fact:
        return _judge_fact(info, subject, subject_kind, relation, object, verdict, by)

    @strawberry.mutation(description="Leaves a fact to the learner again.")
    def withdraw_fact_verdict(
        self, info: Info, subject: str, relation: Relation, object: str, subject_kind: Kind | None = None, by: str = ""
    ) -> Fact:
        return _judge_fact(info, subject, subject_kind, relation, object, None, by)

    @strawberry.mutation(description="Confirms or rejects an instance.")
    def judge_instance(self, info: Info, id: strawberry.ID, verdict: Verdict, by: str = "") -> Instance:
        return Instance.of(info.context.kb.judge_instance(as_number(id), verdict, by))

    @strawberry.mutation(description="Leaves an instance to the learner again. A box that a person supplied goes.")
    def withdraw_instance_verdict(self, info: Info, id: strawberry.ID) -> Instance:
        return Instance.of(info.context.kb.judge_instance(as_number(id), None))

    @strawberry.mutation(description="Learns in the background from the photos that the base holds.")
    def start_learning(self, info: Info, iterations: int | None = None) -> LearningJob:
        return LearningJob.of(info.context.jobs.start(iterations), info)

    @strawberry.mutation(description="Asks the latest job to stop at its next step. Its finished iterations stay.")
    def stop_learning(self, info: Info) -> LearningJob:
        info.context.jobs.stop()
        return LearningJob.of(info.context.jobs.get(), info)


def _judge_fact(
    info: Info, subject: str, kind: Kind | None, relation: Relation, object: str, verdict: Verdict | None, by: str
) -> Fact:
    kb = info.context.kb
    return Fact.of(kb.judge_fact(kb.browse.concept(subject, kind) if kind else subject, relation, object, verdict, by))
