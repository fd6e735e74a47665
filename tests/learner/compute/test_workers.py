import torch

from neil.learner.compute.workers import THREADS


def test_threads_keep_the_order_and_leave_torch_its_cores():
    cores = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        assert list(THREADS.map(lambda n: (n, torch.get_num_threads()), range(9), 2)) == [(n, 2) for n in range(9)]
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(cores)
