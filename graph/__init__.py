"""The stored graph, and its views: RDF, SPARQL, Neo4j and exports."""

from neil.graph.store.graph import Graph

__all__ = ["Graph"]
