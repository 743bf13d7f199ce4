"""Making Stop land on a chosen step."""

import itertools
import sys


def is_interrupted_at(step, action):
    """Python handles a signal as a function starts and as a builtin returns. Raise at the `step`th of those."""
    steps, landed = itertools.count(), []

    def hook(frame, event, argument):
        if event in ("call", "c_return") and next(steps) == step:
            landed.append(True)
            raise KeyboardInterrupt

    try:
        sys.setprofile(hook)
        action()
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
    return bool(landed)
