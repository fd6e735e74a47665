"""NEIL: unlabelled photos in, labels and common-sense facts out."""

from neil.knowledge_base import KnowledgeBase
from neil.ontology import NeilError

__all__ = ["KnowledgeBase", "NeilError"]
