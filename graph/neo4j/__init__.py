"""A copy of the base in Neo4j, where facts can be added and vetoed in Cypher."""

from neil.graph.neo4j.mirror import Neo4jMirror
from neil.graph.neo4j.reports import MirrorStatus, Pulled, Synced
from neil.graph.neo4j.server import PASSWORD_VARIABLE, Neo4jError, Server

__all__ = ["PASSWORD_VARIABLE", "MirrorStatus", "Neo4jError", "Neo4jMirror", "Pulled", "Server", "Synced"]
