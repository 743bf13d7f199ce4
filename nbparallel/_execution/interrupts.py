"""When an engine may interrupt its task."""

from __future__ import annotations

import signal
import threading
import types

from .modules import is_own_file

_RETRY = 0.02  # seconds


def put_off(frame: types.FrameType | None, number: int = signal.SIGINT) -> bool:
    """For a signal's handler: true if a library is being imported, and then the signal comes again shortly.

    An import that is cut short leaves the library broken for every later task in the process.
    """
    while frame is not None:
        spec = frame.f_globals.get("__spec__")
        importing = frame.f_code.co_name == "<module>" and getattr(spec, "_initializing", False)
        if importing and not is_own_file(frame.f_code.co_filename):
            again = threading.Timer(_RETRY, signal.pthread_kill, (threading.get_ident(), number))
            again.daemon = True
            again.start()
            return True
        frame = frame.f_back
    return False
