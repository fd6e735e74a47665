import numpy as np
import torch
from hypothesis import given

from neil.learner.store.records import BOXES, Features, record_type
from neil.learner.store.vectors import SHARD_RECORDS, VectorStore
from neil.learner.store.views import VIEWS
from tests.support.tensors import random, random_features, seeds


@given(seeds)
def test_records_keep_directions_and_boxes(seed):
    seen = random_features(random(seed), 2, BOXES)
    back = Features.from_records(seen.to_records())
    assert all((back.vectors[view] * seen.vectors[view]).sum(-1).min() > 0.999 for view in VIEWS)
    assert torch.allclose(back.boxes, seen.boxes, atol=1e-4) and torch.equal(back.shift, seen.shift)


def test_the_store_reads_across_shards_in_any_order(tmp_path):
    records = np.zeros(SHARD_RECORDS + 2, record_type(dict.fromkeys(VIEWS, 1)))
    records["shift"] = np.arange(len(records))[:, None]
    store = VectorStore(tmp_path / "vectors", records.dtype)
    store.write(0, records)
    slots = torch.tensor([SHARD_RECORDS + 1, 3, SHARD_RECORDS, 3])
    assert store.gather("shift", slots, slots % BOXES).tolist() == slots.tolist()
    assert store.records(slots).tobytes() == records[slots.numpy()].tobytes()
