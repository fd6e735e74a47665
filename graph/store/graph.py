"""The graph's record. RDF, Neo4j and every export are views of it."""

from pathlib import Path

from neil.graph.store.database import Database
from neil.graph.store.fingerprints import Fingerprints
from neil.graph.store.tables.concepts import Concepts
from neil.graph.store.tables.facts import Facts
from neil.graph.store.tables.instances import Instances
from neil.graph.store.tables.iterations import Iterations
from neil.graph.store.tables.photos import Photos
from neil.graph.store.teaching.boxing_queue import BoxingQueue
from neil.graph.store.teaching.completeness import Completeness
from neil.graph.store.teaching.detectors import StoredDetectors
from neil.graph.store.teaching.quality import QualityEstimates
from neil.ontology.iris import DEFAULT_BASE, Iris


class Graph:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self.db = Database(folder, create=create)
        self.concepts = Concepts(self.db)
        self.photos = Photos(self.db)
        self.instances = Instances(self.db)
        self.facts = Facts(self.db, self.concepts)
        self.iterations = Iterations(self.db)
        self.fingerprints = Fingerprints(self.db)
        self.detectors = StoredDetectors(self.db)
        self.completeness = Completeness(self.db)
        self.quality = QualityEstimates(self.db)
        self.boxing_queue = BoxingQueue(self.db)

    @property
    def id(self) -> str:
        """A UUID that tells this base from others, wherever it is moved."""
        return str(self.db.setting("base_id"))

    @property
    def iris(self) -> Iris:
        return Iris(self.db.setting("base_iri", DEFAULT_BASE))
