"""The graph as RDF: dumps and imports."""

from neil.graph.rdf.dumps import dump

__all__ = ["dump"]
