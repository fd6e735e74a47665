"""Forgetting: one transaction removes the photos, and a sweep then removes their bytes from the disk."""

import logging
import shutil
from collections.abc import Sequence

from filelock import FileLock

from neil.graph import Graph
from neil.graph.editing.removal import remove_photos
from neil.graph.store.locks import files_kept
from neil.graph.store.tables.forgotten import Forgotten
from neil.graph.store.tables.slots import Slots
from neil.graph.store.tables.web import WebRecord
from neil.learner.store.integrity import compact
from neil.learner.store.shards import SHARD_RECORDS
from neil.learner.store.vectors import VectorStore

DOWNLOADS = "web"
_UNSWEPT = "unswept"
"""Set from the removal until the end of the sweep. It lists the downloaded files to delete."""
log = logging.getLogger("neil")


def forget(graph: Graph, photo_ids: Sequence[int]) -> None:
    """Remove the photos and keep them out. Needs the learner's lock, and a `sweep` afterwards."""
    with graph.db.transaction():
        downloads = [
            path.relative_to(graph.photos.home).as_posix()
            for id in photo_ids
            if WebRecord(graph.db).is_download(id)
            for path in graph.photos.paths(id)
            if path.is_relative_to(graph.photos.home / DOWNLOADS)
        ]
        Forgotten(graph.db).add(photo_ids)
        remove_photos(graph, photo_ids)
        graph.db.set_setting(_UNSWEPT, [*graph.db.setting(_UNSWEPT, []), *downloads])


def sweep(graph: Graph, store: VectorStore | None) -> None:
    """Safe to repeat, and cheap if there is nothing to do. Needs the learner's lock."""
    if store:
        compact(graph, store)
    if (downloads := graph.db.setting(_UNSWEPT)) is None:
        return
    with files_kept(graph):
        for name in downloads:
            (graph.folder / name).unlink(missing_ok=True)
        if store:
            end = Slots(graph.db).next()
            for number in (end // SHARD_RECORDS, end // SHARD_RECORDS + 1):
                store.shard(number).cut(end)
    _clear_sparql_cache(graph)
    if downloads:
        graph.db.set_setting(_UNSWEPT, [])  # before the scrub, so that their names go too
    if graph.db.scrub():
        graph.db.delete_setting(_UNSWEPT)
    else:
        log.warning("A reader still needs SQLite's log, which holds the old rows. The next `neil learn` empties it.")


def _clear_sparql_cache(graph: Graph) -> None:
    """After any build that began before the removal. A store is moved away first, so that none is opened half gone."""
    cache = graph.folder / "cache" / "sparql"
    if not cache.exists():
        return
    with FileLock(cache / "lock"):
        for stores in sorted(set(cache.iterdir()) - {cache / "lock"}, reverse=True):  # what a kill left goes first
            shutil.rmtree(stores.rename(stores.with_name(f"{stores.name}-old")))
