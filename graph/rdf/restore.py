"""Reads a dump or a hand-written file into a base: all of it, or nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from neil.graph import Graph
from neil.graph.rdf.base import checked_base
from neil.graph.rdf.claims import Context, merge_claims, read_claims
from neil.graph.rdf.completeness import add_completeness
from neil.graph.rdf.document import BULK_CLASSES, OTHERS, Document, open_document
from neil.graph.rdf.instances import add_instances, add_photos, add_subcategories
from neil.graph.rdf.nodes import Node, Value
from neil.graph.rdf.priors import add_priors
from neil.graph.rdf.validation import check_shapes
from neil.graph.store.database import FILE_NAME
from neil.ontology import Concept, InvalidInputError, Iteration, Kind, Provenance, Source, Term
from neil.ontology.iris import CONCEPT_CLASSES, FACT_CLASSES, ONTOLOGY, Iris

MAX_CONCEPTS_AND_FACTS = 200_000
"""They are held in memory to be checked. Photos and instances have no limit."""

_CLASSES = (
    *CONCEPT_CLASSES.values(),
    *FACT_CLASSES.values(),
    *("neil:KnowledgeBase", "neil:Iteration", "neil:Geometry", "neil:ImaginaryPrior", "neil:Study"),
)


@dataclass(frozen=True, slots=True)
class Imported:
    """How much was new to the base."""

    concepts: int
    facts: int
    verdicts: int
    photos: int
    instances: int
    ignored_triples: int
    """Those with a property that NEIL does not read."""
    priors: int = 0
    complete_photos: int = 0
    """Those that became complete for some concept."""


def import_file(path: Path, folder: Path) -> Imported:
    """The base is made only once the file has parsed and passed the shapes."""
    graph = Graph(folder) if (folder / FILE_NAME).exists() else None
    iris = graph.iris if graph else Iris()
    known = {iris.concept(concept): concept for concept in graph.concepts.all()} if graph else {}
    with open_document(path, iris.base) as document:
        nodes = _checked_nodes(document, known)
        graph = graph or Graph(folder, create=True)
        with graph.db.transaction():
            return _merge(graph, document, nodes, known)


def _checked_nodes(document: Document, known: Mapping[str, Concept]) -> list[Node]:
    name = document.path.name
    if document.count(OTHERS) > MAX_CONCEPTS_AND_FACTS:
        raise InvalidInputError(f"{name} holds more than {MAX_CONCEPTS_AND_FACTS:,} concepts and facts. Split it.")
    # A file can give a known concept a synonym without using a term of ours.
    nodes = list({n.id: n for n in (*document.nodes(OTHERS), *filter(None, map(document.node, known)))}.values())
    if not nodes and not any(map(document.count, BULK_CLASSES)):
        raise InvalidInputError(
            f"{name} holds no concept and no fact. They are written with the terms of <{ONTOLOGY}>."
        )
    check_shapes(nodes, known)
    for node in nodes:
        if node.id not in known and not any(map(node.is_a, _CLASSES)):
            raise node.fault("uses the ontology but has none of its classes, such as neil:Object or neil:Fact.")
    return nodes


def _merge(graph: Graph, document: Document, nodes: list[Node], known: Mapping[str, Concept]) -> Imported:
    provenance = Provenance(Source.IMPORT, document.path.name.encode(errors="replace").decode())
    concepts_before, photos_before = len(graph.concepts.all()), graph.photos.count()
    iterations = {node.id: _iteration(node) for node in nodes if node.is_a("neil:Iteration")}
    if not concepts_before and not photos_before and not graph.iterations.all():
        _adopt_dump(graph, nodes, iterations)
    ours = {(iteration.number, iteration.finished_at) for iteration in graph.iterations.all()}
    context = Context(
        document,
        provenance,
        {**known, **_add_concepts(graph, nodes, known, provenance)},
        add_photos(graph, document),
        # The iterations of another base would be mistaken for this one's.
        {id: it.number for id, it in iterations.items() if (it.number, it.finished_at) in ours},
    )
    facts, fact_verdicts = merge_claims(graph.facts, read_claims(nodes, context), context)
    instances, instance_verdicts = add_instances(graph, context, add_subcategories(graph, context))
    complete_photos = add_completeness(graph, context)
    priors = add_priors(graph, nodes, context.concepts)
    graph.concepts.clear_retired()
    return Imported(
        concepts=len(graph.concepts.all()) - concepts_before,
        facts=facts,
        verdicts=fact_verdicts + instance_verdicts,
        photos=graph.photos.count() - photos_before,
        instances=instances,
        ignored_triples=document.ignored,
        priors=priors,
        complete_photos=complete_photos,
    )


def _adopt_dump(graph: Graph, nodes: list[Node], iterations: Mapping[str, Iteration]) -> None:
    """An empty base adopts the dump's base IRI and iterations."""
    for node in nodes:
        if node.is_a("neil:KnowledgeBase") and graph.db.setting("base_iri") is None:
            try:
                graph.db.set_setting("base_iri", checked_base(node.id))
            except InvalidInputError as error:
                raise node.fault(f"cannot be a base. {error}") from None
    for iteration in {iteration.number: iteration for iteration in iterations.values()}.values():
        graph.iterations.add(iteration)


def _iteration(node: Node) -> Iteration:
    return Iteration(
        number=node.count("neil:number"),
        photos=node.count("neil:photoCount"),
        instances=node.count("neil:instanceCount"),
        facts=node.count("neil:factCount"),
        rolled_back=node.count("neil:rolledBack"),
        seconds=node.number("neil:seconds"),
        finished_at=node.time("prov:endedAtTime"),
    )


def _add_concepts(
    graph: Graph, nodes: list[Node], known: Mapping[str, Concept], provenance: Provenance
) -> dict[str, Concept]:
    """Each concept by its IRI in the file. A concept is a kind and a name, so that IRI can be anything."""
    concepts = {}
    for node in nodes:
        if node.id in known or any(map(node.is_a, CONCEPT_CLASSES.values())):
            (concepts[node.id],) = graph.concepts.add([_term(node, known.get(node.id))], node.provenance(provenance))
    return concepts


def _term(node: Node, known: Concept | None) -> Term:
    label = min(node.all("skos:prefLabel") or node.all("rdfs:label"), key=_language_rank, default=None)
    synonyms = [
        value.text
        for value in node.all("skos:altLabel")
        if _language_rank(value) < 2 or (label and value.language == label.language)
    ]
    try:
        if known:  # which keeps its name
            return Term(known.name, known.kind, (*synonyms, label.text) if label else tuple(synonyms))
        assert label
        kind = next(kind for kind, class_name in CONCEPT_CLASSES.items() if node.is_a(class_name))
        return Term(label.text, kind, tuple(synonyms), _dumped_slug(node, kind))
    except InvalidInputError as error:
        raise node.fault(f"cannot be a concept. {error}") from None


def _dumped_slug(node: Node, kind: Kind) -> str | None:
    """A renamed concept's IRI no longer follows from its name, so a dump's is kept."""
    prefixes = (Iris(scheme.text).prefixes[kind] for scheme in node.all("skos:inScheme"))
    return next((node.id.removeprefix(prefix) for prefix in prefixes if node.id.startswith(prefix)), None)


def _language_rank(label: Value) -> int:
    """0 for untagged, 1 for English, 2 for others. Names become prompts, and the encoders know English best."""
    return {"": 0, "en": 1}.get((label.language or "").partition("-")[0], 2)
