"""The graph as RDF: dumps out, and imports back in."""

from neil.graph.rdf.dumps import dump

__all__ = ["dump"]
