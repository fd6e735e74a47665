"""Looks for damage in every part of a base."""

from collections.abc import Iterator
from zipfile import BadZipFile

from neil.graph import Graph
from neil.graph.editing.removal import slots_in_arrays
from neil.graph.store.locks import files_kept
from neil.graph.store.tables.slots import Slot, Slots
from neil.learner.perception.models import Models
from neil.learner.store.integrity import VerifiedShards, by_shard, sound_records
from neil.learner.store.vectors import VectorStore
from neil.ontology.errors import StorageError
from neil.ontology.progress import Progress

_RESTORE = "Restore a backup."


def find_problems(graph: Graph, progress: Progress) -> list[str]:
    """One sentence a problem, with its remedy. A learner may be at work meanwhile."""
    with files_kept(graph):
        try:
            with graph.db.snapshot():
                if problems := list(_in_sqlite(graph)):
                    return problems
                slots, models = Slots(graph.db).held(), Models.stored(graph)
                problems = [*_in_references(graph), *_in_arrays(graph, slots)]
        except StorageError as error:
            return [str(error)]
        return [*problems, *(_in_shards(models.vectors(graph), slots, progress) if models else ())]


def _in_sqlite(graph: Graph) -> Iterator[str]:
    for finding in graph.db.integrity_errors():
        yield f"{graph.db.path} is damaged: {' '.join(finding.split())}. {_RESTORE}"


def _in_references(graph: Graph) -> Iterator[str]:
    for (table, parent), rows in graph.db.broken_references().items():
        yield f"{rows} rows of the table {table} name {parent} that do not exist. {_RESTORE}"


def _in_arrays(graph: Graph, slots: list[Slot]) -> Iterator[str]:
    try:
        if strays := slots_in_arrays(graph) - {slot.number for slot in slots}:
            yield f"The learner's examples name {len(strays)} photos that do not exist. {_RESTORE}"
    except (BadZipFile, EOFError, ValueError) as error:
        yield f"The learner's arrays are damaged: {error}. {_RESTORE}"


def _in_shards(store: VectorStore, slots: list[Slot], progress: Progress) -> Iterator[str]:
    done = 0
    for shard, own in by_shard(store, slots):
        if damaged := len(own) - len(sound_records(shard, own)):
            VerifiedShards(store).clear()  # bit rot changes no file time, so make the next learner check again
            state = f"has {damaged} damaged records of {len(own)}" if shard.path.exists() else "is missing"
            yield f"{shard.path} {state}. `neil learn` encodes those photos again."
        done += len(own)
        progress("Checking vectors", done, len(slots))
