"""The sizes of batches, on engines that are simulated, so that no clock is read."""

import heapq
import random
from collections import deque

import pytest

from nbparallel._api.pace import MOST_BYTES, Pace

OVERHEAD = 0.003  # seconds for a batch
COUNT = 4000
DRAWS = random.Random(0)
SECONDS = {
    "even": [0.002] * COUNT,
    "slow at the end": [0.0006] * 3600 + [0.009] * 400,
    "slow at the start": [0.009] * 400 + [0.0006] * 3600,
    "a trivial first few": [1e-6] * 20 + [0.01] * (COUNT - 20),
    "growing": [1e-6 * index for index in range(COUNT)],
    "scattered": [DRAWS.expovariate(500) for _ in range(COUNT)],
}


def simulate(seconds, engines):
    """The time of the whole job, and that of each batch. As many are out at once as in the batcher."""
    pace, left, queued, running, lengths, now = Pace(engines), list(seconds), deque(), [], [], 0.0
    while left or queued or running:
        while left and len(queued) + len(running) < (2 if lengths else 1) * engines:
            items = left[: pace.size(len(left))]
            del left[: len(items)]
            queued.append((items, pace.budget(len(items))))
        while queued and len(running) < engines:
            (items, budget), count, spent = queued.popleft(), 0, 0.0
            while count < len(items) and spent <= budget:
                count, spent = count + 1, spent + items[count]
            heapq.heappush(running, (now + spent + OVERHEAD, count, spent, items[count:]))
        now, count, spent, handed_back = heapq.heappop(running)
        pace.heard(count, spent, OVERHEAD)
        left[:0] = handed_back
        lengths.append(spent)
    return now, lengths


def test_large_results_keep_batches_small():
    pace = Pace(2)
    pace.heard(1, 1e-5, size=MOST_BYTES // 3)
    assert pace.size(COUNT) == 3


@pytest.mark.parametrize("engines", [2, 8])
@pytest.mark.parametrize("shape", SECONDS)
def test_engines_end_together_and_report_every_two_seconds(shape, engines):
    seconds = SECONDS[shape]
    whole, lengths = simulate(seconds, engines)
    assert sum(lengths) == pytest.approx(sum(seconds))
    assert whole < sum(seconds) / engines * 1.02 + 0.08
    assert max(lengths) <= 2 + max(seconds)
