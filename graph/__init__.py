"""The stored graph, and its views: RDF, SPARQL, Neo4j and exports."""

from neil.graph.record import Graph

__all__ = ["Graph"]
