import pytest

from neil.learner.passes import Scorer
from neil.learner.training.trainer import Trainer


@pytest.fixture
def scored(monkeypatch):
    """The slots of the photos that are scored from now on."""
    slots, score = [], Scorer.__call__
    monkeypatch.setattr(Scorer, "__call__", lambda self, chunk: slots.extend(chunk.slots) or score(self, chunk))
    return slots


@pytest.fixture
def trained(monkeypatch):
    """The ids of the concepts that are trained from now on."""
    ids, train = [], Trainer.train
    monkeypatch.setattr(Trainer, "train", lambda self, some, progress: ids.extend(some) or train(self, some, progress))
    return ids
