"""Which of a trial's checkpoints stay on disk."""

from __future__ import annotations

import math
from typing import NamedTuple

from ._objective import Objective
from ._trial import STEP, Trial


class Keeping(NamedTuple):
    """The best `most` by `goal`, or with no metric the latest. The very latest always stays, to go on from."""

    most: int | None = 1  # None for all
    goal: Objective = Objective()

    def steps(self, trial: Trial) -> list[int]:
        saved = trial._checkpoints
        if self.most is None or len(saved) <= self.most:
            return saved
        if self.goal.metric is None:
            return saved[-self.most :]
        scores = {row[STEP]: self.goal.score(row) for row in trial._rows if row[STEP] in saved}
        ranked = sorted(saved, key=lambda step: -math.inf if (score := scores.get(step)) is None else score)
        return sorted({*ranked[-self.most :], saved[-1]})
