"""Which objects compete for a box."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import networkx
import torch
from torch import Tensor

from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.detectors import Bank
from neil.ontology import Relation


@dataclass(frozen=True, slots=True)
class Competition:
    """Most objects meet the same rivals, so each distinct field of rivals is summed over once."""

    fields: Tensor
    """(objects, fields): 1 for each object in a field."""
    met: Tensor
    """The field that each object meets, itself included."""
    met_without_facts: Tensor

    @classmethod
    def of(cls, constraints: Iterable[Constraint], objects: Bank) -> Self:
        """A broader and a narrower word do not compete. An object that yields is a rival only to others that do."""
        kinds: networkx.DiGraph[int] = networkx.DiGraph()
        kinds.add_edges_from(
            (objects.columns[c.subject_id], objects.columns[c.object_id])
            for c in constraints
            if c.relation is Relation.KIND_OF and {c.subject_id, c.object_id} <= objects.columns.keys()
        )
        without_facts = (objects.yielding[:, None] | ~objects.yielding).numpy()
        rivals = without_facts.copy()
        for narrower in kinds:
            broader = list(networkx.descendants(kinds, narrower))
            rivals[narrower, broader] = rivals[broader, narrower] = False
        numbers: dict[bytes, int] = {}
        met = [numbers.setdefault(row.tobytes(), len(numbers)) for row in (*rivals, *without_facts)]
        fields = torch.tensor([list(field) for field in numbers], dtype=torch.float32).view(len(numbers), len(objects))
        return cls(fields.T, *torch.tensor(met, dtype=torch.int64).view(2, len(objects)))

    def to(self, device: torch.device) -> Self:
        return type(self)(self.fields.to(device), self.met.to(device), self.met_without_facts.to(device))

    def totals(self, scores: Tensor) -> Tensor:
        """(..., fields): the log-sum-exp of the scores in each field."""
        top = scores.amax(-1, keepdim=True)
        return ((scores - top).clamp_(min=-60).exp_() @ self.fields).log_().add_(top)
