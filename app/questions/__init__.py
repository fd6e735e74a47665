"""Answers to simple questions, and the reason when there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from neil.graph import Graph
from neil.graph.reasoning import Reasoning, Statement
from neil.ontology import Concept, Relation, Status, name_key
from neil.ontology.facts import MIN_SUPPORT
from neil.questions.forms import Reading, Topic, read_question

__all__ = ["Answer", "Statement", "answer"]

COLOURS = frozenset(
    """amber beige black blond blonde blue bronze brown cream crimson cyan gold golden gray green grey indigo ivory
    khaki lavender lilac magenta maroon navy ochre olive orange pink purple red scarlet silver tan teal turquoise
    violet white yellow""".split()  # noqa: SIM905
)
NOTHING_LEARNT = "Nothing has been learnt yet. `neil learn PHOTOS` finds facts in photos."


@dataclass(frozen=True, slots=True)
class Answer:
    question: str
    statements: list[Statement]
    """Stored facts and then inferred ones, each the surest first. The steps of a path are in their own order."""
    reason: str | None = None
    """Why there are no statements, if there are none."""

    def __str__(self) -> str:
        return self.reason or "\n".join(statement.sentence for statement in self.statements)


def answer(graph: Graph, question: str, inferred: bool = True) -> Answer:
    """Refuses a question that is not understood or that holds an unknown name."""
    with graph.db.snapshot():
        if graph.concepts.is_empty():
            return Answer(question, [], NOTHING_LEARNT)
        reading = read_question(question, graph.concepts)
        # Two concepts of one name can share a fact, as an orange is orange.
        statements = list(dict.fromkeys(_statements(Reasoning(graph), reading, inferred)))
        if statements:
            return Answer(question, statements)
        return Answer(question, [], _why_none(graph, reading) + _nell_hint(graph, reading))


def _statements(reasoning: Reasoning, reading: Reading, inferred: bool) -> list[Statement]:
    subjects: Sequence[Concept | None] = reading.subjects
    objects: Sequence[Concept | None] = reading.objects

    def related(relation: Relation) -> list[Statement]:
        return [
            statement
            for subject, object in product(subjects or [None], objects or [None])
            for statement in reasoning.statements(relation, subject=subject, object=object, inferred=inferred)
        ]

    def everything() -> list[Statement]:
        return [statement for concept in reading.subjects for statement in reasoning.about(concept, inferred=inferred)]

    match reading.topic:
        case Topic.CONNECTION:
            paths = (reasoning.path(start, end) for start, end in product(reading.subjects, reading.objects))
            return [Statement.of(fact) for fact in min(filter(None, paths), key=len, default=[])]
        case Topic.COLOUR:
            statements = [statement for statement in related(Relation.HAS_ATTRIBUTE) if _is_colour(statement.object)]
        case Topic.DEFINITION:
            statements = related(Relation.KIND_OF) or everything()
        case Topic.EVERYTHING:
            statements = everything()
        case relation:
            statements = related(relation)
    return sorted(statements, key=lambda statement: (statement.inferred, -statement.confidence))


def _is_colour(attribute: Concept) -> bool:
    return any(COLOURS.intersection(name_key(name).split()) for name in (attribute.name, *attribute.synonyms))


def _nell_hint(graph: Graph, reading: Reading) -> str:
    """A sentence to append when there is no fact. NELL's hints are never given as statements."""
    if reading.topic not in (Relation.KIND_OF, Topic.DEFINITION, Topic.EVERYTHING):
        return ""
    from neil.vocabulary.hints import hints_of

    asked = {name_key(name) for concept in reading.objects for name in (concept.name, *concept.synonyms)}
    hints = [
        hint for hint in hints_of(graph, reading.subjects) if hint.hearsay and (not asked or hint.broader in asked)
    ]
    if not hints:
        return ""
    broader = " or ".join(hint.broader for hint in hints)
    return f" According to NELL, {hints[0].concept.title} is a kind of {broader}."


def _why_none(graph: Graph, reading: Reading) -> str:
    if reading.topic is Topic.CONNECTION and reading.subjects == reading.objects:
        return f"Both names mean {reading.subjects[0].title}."
    if isinstance(reading.topic, Relation):
        for subject, object in product(reading.subjects, reading.objects):
            fact = graph.facts.between(subject.id, reading.topic, object.id)
            if fact and fact.status is Status.VETOED:
                return f'No: a person rejected "{fact.sentence}".'

    iterations = graph.iterations.all()
    if not iterations:
        return NOTHING_LEARNT
    shown = []
    for meanings in filter(None, (reading.subjects, reading.objects)):
        counts = {concept: graph.instances.photo_count(concept.id) for concept in meanings}
        concept, photos = max(counts.items(), key=lambda item: item[1])
        if not photos and concept.provenance.at > iterations[-1].finished_at:
            return f"{concept.title} was added after the last iteration. `neil learn` looks for it in the photos."
        if not photos:
            return f"No photo shows {concept.title}. Add some with `neil learn PHOTOS`."
        if photos < MIN_SUPPORT:
            return f"Too few photos show {concept.title}: {photos}, where a fact needs at least {MIN_SUPPORT}."
        shown.append(f"{photos} photos show {concept.title}")

    if iterations[-1].number == 0 and not graph.facts.count():
        return "The photos are labelled, but no fact has been learnt yet. `neil learn` looks for facts."
    missing = {Topic.COLOUR: "no colour stands out", Topic.CONNECTION: "no facts connect the two"}
    outcome = missing.get(reading.topic) if isinstance(reading.topic, Topic) else None
    return f"{' and '.join(shown)}, but {outcome or 'no such fact stands out'}."
