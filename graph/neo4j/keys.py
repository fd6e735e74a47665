"""The `neil_id` of each node and fact. It starts with the base's id, and marks all that a sync may change."""

from neil.graph.store.graph import Graph
from neil.ontology.iris import Iris


def keys_of(graph: Graph) -> Iris:
    """Shaped like the IRIs, but unaffected by a new base IRI, and distinct between bases that share one."""
    return Iris(f"{graph.id}/")
