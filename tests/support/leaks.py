"""Finding what a test run has left behind, while other runs use the same machine."""

import contextlib
import glob
import os

import psutil

MARK = "NBPARALLEL_TEST_RUN"


def processes():
    """Everything that inherited this run's mark, wherever it has been reparented to."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get(MARK) == os.environ[MARK]:
                command = " ".join(process.cmdline())
                if "resource_tracker" not in command:  # multiprocessing's own, which lasts as long as we do
                    found.append(f"{process.pid}: {command[:200]}")
    return found


def folders():
    """Each of a runtime's folders has a link to the temporary folder that it was started with."""
    found = []
    for parent in ("/dev/shm", "/tmp", os.environ["TMPDIR"]):
        for link in glob.glob(f"{parent}/nbparallel-*/.runtime"):
            with contextlib.suppress(OSError):
                if os.readlink(link).startswith(os.environ["TMPDIR"]):
                    found.append(os.path.dirname(link))
    return found
