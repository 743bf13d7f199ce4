"""Running a program of its own, for tests that kill the kernel or change its limits."""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

_PRELUDE = f"""
import sys; sys.path.append({str(Path(__file__).parents[1])!r})
import os, time
import nbparallel as nbp
from support.work import *
"""


def _command(source):
    return [sys.executable, "-c", _PRELUDE + textwrap.dedent(source)]


def run(source, seconds=150, **env):
    """What it prints. It must succeed."""
    done = subprocess.run(_command(source), env={**os.environ, **env}, capture_output=True, text=True, timeout=seconds)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@contextlib.contextmanager
def started(source, **env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(_command(source), env={**os.environ, **env}, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
