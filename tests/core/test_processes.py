import os
import sys
import time

import numpy as np
import pytest

from automlk.numerics.machine import using_cores
from automlk.numerics.processes import in_processes, stop_workers


@pytest.mark.filterwarnings("error")
def test_a_worker_that_keeps_much_memory_is_not_replaced():
    def work(item):
        # Loky measures a worker after its first call, and then once a second.
        sys.calls = getattr(sys, "calls", 0) + 1
        if sys.calls == 2:
            sys.kept = np.ones(45_000_000)
            time.sleep(1.1)
        return os.getpid(), sys.calls

    stop_workers()
    with using_cores(2):
        seen = list(in_processes(work, range(8)))
    stop_workers()
    assert len({pid for pid, _ in seen}) <= 2
    assert max(calls for _, calls in seen) > 2
