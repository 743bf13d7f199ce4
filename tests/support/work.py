"""Small functions and classes for tests to run on engines, and gates that hold them."""

import os
import time


class Gate:
    """Holds whoever passes it until the test opens it, and counts them. Works across processes."""

    def __init__(self, folder, name="gate"):
        self._open, self._log = folder / f"{name}.open", folder / f"{name}.log"
        self._log.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Open, so that a failed test leaves no engine held."""
        self.open()

    def sign(self):
        """Be counted without waiting, and return the count."""
        with open(self._log, "a") as log:
            log.write(f"{os.getpid()}\n")
        return len(self.visitors)

    def enter(self, value=None):
        self.sign()
        while not self._open.exists():
            time.sleep(0.005)
        return value

    def open(self):
        self._open.touch()

    @property
    def visitors(self):
        """The process id of each caller so far."""
        return [int(line) for line in self._log.read_text().split()]

    def reached(self, count=1):
        deadline = time.monotonic() + 90
        while len(self.visitors) < count:
            assert time.monotonic() < deadline, f"only {len(self.visitors)} of {count} came to the gate"
            time.sleep(0.005)
        return self.visitors


def held(gate, value=None):
    return gate.enter(value)


def echo(value):
    return value


def add(a, b):
    return a + b


def pid():
    return os.getpid()


def throw(error):
    raise error


class Tally:
    def __init__(self, start=0):
        self.total = start

    def add(self, amount=1):
        self.total += amount
        return self.total

    def call(self, function, *args):
        return function(*args)

    def pid(self):
        return os.getpid()

    def die(self):
        os._exit(1)
