"""Keeps kind-of acyclic."""

from collections.abc import Iterable, Sequence


class Taxonomy:
    """Kind-of edges between concept ids, from narrower to broader."""

    def __init__(self, edges: Iterable[Sequence[int]]) -> None:
        import networkx  # slow to import, and only writers need it

        self._edges: networkx.DiGraph[int] = networkx.DiGraph()
        self._edges.add_edges_from((narrower, broader) for narrower, broader in edges)
        self._has_path = networkx.has_path

    def admit(self, narrower: int, broader: int) -> bool:
        """Add an edge unless it would close a cycle, and say whether it was added."""
        self._edges.add_nodes_from((narrower, broader))
        if self._has_path(self._edges, broader, narrower):
            return False
        self._edges.add_edge(narrower, broader)
        return True
