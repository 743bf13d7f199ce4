"""A notebook whose remote work can be held at gates, so that tests decide what is pending and what is done."""

import itertools

from .driver import Notebook

_GATE = """
import os, time
HERE = os.path.dirname(os.path.abspath(__file__))

def wait(name):
    open(f"{HERE}/{name}.reached", "w").close()
    while not os.path.exists(f"{HERE}/{name}.open"):
        time.sleep(0.005)
"""


class Book(Notebook):
    """In its cells, `gate.wait("a")` blocks until the test calls `open("a")`."""

    def __init__(self, cwd, **options):
        if not (cwd / "gate.py").exists():
            (cwd / "gate.py").write_text(_GATE)
        super().__init__(cwd, **options)
        self._held, self._numbers = [], itertools.count()
        self.run("%load_ext nbparallel\n%nbparallel start --cpus 3 --gpus 2")
        self.clear()

    def clear(self):
        self.release()
        self.run("%nbparallel cancel")
        self.finish("%nbparallel wait")
        self.run("%nbparallel restore")
        self.run(
            "import nbparallel as nbp\n"
            "for row in nbp.status()['actors']:\n"
            "    if row['state'] != 'dead' and row['name']:\n"
            "        get_ipython().run_line_magic('actor', '--kill ' + row['name'])"
        )
        self.run(f"%reset -f\n%cd -q {self.cwd}")
        self.run("__import__('gc').freeze()")  # or each `%reset` walks all the libraries that tests have loaded
        self.run("import gate, os, sys, time\nimport numpy as np\nimport nbparallel as nbp")
        for path in [*self.cwd.glob("*.open"), *self.cwd.glob("*.reached")]:
            path.unlink()

    def open(self, name):
        (self.cwd / f"{name}.open").touch()

    def reached(self, name):
        assert self.until(lambda: (self.cwd / f"{name}.reached").exists(), 60), f"nothing came to the gate {name}"

    def shows(self, cell, *texts):
        assert self.until(lambda: all(text in cell.text for text in texts), 60), cell.text

    def finish(self, source):
        """Run a cell, whether or not it fails. Held cells are let go only if it has to wait for one."""
        cell = self.start(source)
        assert self.until(lambda: cell.done or "waiting for" in cell.text, 90), f"the cell hangs:\n{source}"
        if not cell.done:
            self.release()
        assert self.until(lambda: cell.done, 90), f"the cell hangs:\n{source}"
        return cell

    def hold(self, source):
        """Start a remote cell that stays pending until something waits for it."""
        self._held.append(f"held{next(self._numbers)}")
        magic, _, body = source.partition("\n")
        return self.finish(f"{magic}\ngate.wait({self._held[-1]!r})\n{body}")

    def release(self):
        while self._held:
            self.open(self._held.pop())
