"""A base's folder, whose graph is opened or created on first use."""

import os
import threading
from pathlib import Path

from neil.graph import Graph
from neil.graph.store.database import FILE_NAME, DatabaseError

__all__ = ["DatabaseError", "Storage", "StrPath"]

StrPath = str | os.PathLike[str]


class Storage:
    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        self._graph: Graph | None = None
        self._opening = threading.Lock()  # a transaction only covers reads and writes through the same Graph

    @property
    def exists(self) -> bool:
        return (self.folder / FILE_NAME).exists()

    @property
    def graph(self) -> Graph:
        """Raises `NotFoundError` if the folder holds no base."""
        return self._open(create=False)

    def create(self) -> Graph:
        """The graph, made empty if there is none yet."""
        return self._open(create=True)

    def _open(self, *, create: bool) -> Graph:
        with self._opening:
            if self._graph is None:
                self._graph = Graph(self.folder, create=create)
            return self._graph
