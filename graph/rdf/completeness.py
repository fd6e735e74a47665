"""Writes and reads the concepts for which photos are complete."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby

from neil.graph import Graph
from neil.graph.rdf import turtle
from neil.graph.rdf.claims import Context
from neil.graph.store.columns import IN_IDS, id_list, read_provenance
from neil.graph.store.teaching.completeness import IN_FORCE
from neil.ontology.iris import Iris


def describe_completeness(graph: Graph, photo_iris: Mapping[int, str], names: Mapping[int, str]) -> Iterator[str]:
    """One node for all the concepts that were marked in a photo at once, because an import marks hundreds."""
    rows = graph.db.execute(
        f"""SELECT photo_id, provenance, concept_id FROM completeness
            WHERE photo_id {IN_IDS} AND {IN_FORCE} ORDER BY photo_id, provenance, concept_id""",
        id_list(photo_iris),
    )
    for (photo_id, stored), marked in groupby(rows, lambda row: (row["photo_id"], row["provenance"])):
        provenance = read_provenance(stored)
        yield turtle.node(
            f"<{Iris.completeness(photo_iris[photo_id], provenance)}>",
            "a neil:Completeness",
            f"neil:completePhoto <{photo_iris[photo_id]}>",
            f"neil:completeFor {', '.join(names[row['concept_id']] for row in marked)}",
            *turtle.provenance(provenance),
        )


def add_completeness(graph: Graph, context: Context) -> int:
    """How many photos became complete for some concept.

    Where the base has merged several of the file's concepts, a photo has to be complete for all of them.
    """
    if not context.document.count("neil:Completeness"):
        return 0
    declared = defaultdict(set)
    for iri, concept in context.concepts.items():
        if context.document.node(iri):
            declared[concept.id].add(iri)
    missing: dict[tuple[int, int], set[str]] = {}
    changed = set()
    for node in context.document.nodes("neil:Completeness"):
        photo_id, marked = node.link("neil:completePhoto", context.photos, "a photo"), set()
        for iri, concept in node.links("neil:completeFor", context.concepts, "a concept").items():
            if len(declared[concept.id]) > 1:
                (left := missing.setdefault((photo_id, concept.id), set(declared[concept.id]))).discard(iri)
                if left:
                    continue
            marked.add(concept.id)
        before = graph.completeness.of_photos([photo_id])
        graph.completeness.mark(photo_id, marked, node.provenance(context.provenance))
        if graph.completeness.of_photos([photo_id]) != before:
            changed.add(photo_id)
    return len(changed)
