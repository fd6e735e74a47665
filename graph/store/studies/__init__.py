"""Imagination studies in the record. No view of the graph reads participants, trials or answers."""

from neil.graph.store.studies.participants import Participants
from neil.graph.store.studies.studies import Studies
from neil.graph.store.studies.trials import Trials

__all__ = ["Participants", "Studies", "Trials"]
