"""Random graphs of tasks and actors, checked against a serial reference while things go wrong.

Engines are killed, tasks cancelled, the store is far too small, and KeyboardInterrupt comes at random
moments. The seed fixes the graph and the choice of faults, but not how processes interleave.
"""

import contextlib
import gc
import os
import random
import signal
import threading
import time
import zlib
from collections import Counter
from dataclasses import dataclass

import nbparallel as nbp
from nbparallel.exceptions import ActorDiedError, TaskCancelledError

PATIENCE = 120  # seconds
LEAST_KILLS = 10
SIZES = [4] * 6 + [3_000, 200_000, 900_000]


class Planned(Exception):
    pass


def mix(salt, size, *inputs):
    """Depends on every byte of its inputs. A bytearray is read straight from the store."""
    for value in inputs:
        salt = zlib.crc32(value, salt)
    return bytearray(salt.to_bytes(4, "big") * (size // 4))


def slow_mix(*arguments):
    time.sleep(0.06)
    return mix(*arguments)


def fail(*arguments):
    raise Planned


def nest(salt, size, refs):
    return nbp.get(nbp.remote(mix).options(max_retries=-1).remote(salt, size, *refs))


def twice(*arguments):
    yield mix(*arguments)
    yield mix(*arguments)


class Keeper:
    def __init__(self):
        self.last, self.kept = -1, None

    def mix(self, salt, size, *inputs):
        assert salt > self.last, "a call came twice, or out of order"
        assert self.kept is None or mix(0, 4, *self.kept[0]) == self.kept[1], "a kept value changed"
        self.last, self.kept = salt, (inputs, mix(0, 4, *inputs))
        return mix(salt, size, *inputs)


@dataclass(eq=False)
class Node:
    ref: object
    value: bytes | None  # None if it must fail
    causes: list[set[type]]  # the errors that it, and each of its ancestors, may end with


class Chaos:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.nodes, self.actors, self.counts = [], [], Counter()
        self.salt = 0
        self.armed = False
        self.tasks = {f: nbp.remote(f).options(max_retries=-1) for f in (mix, slow_mix, fail, nest, twice)}

    def interrupt(self, *_):
        if self.armed:
            self.armed = False
            raise KeyboardInterrupt

    def at_risk(self, action):
        """The action's result, or None if it was interrupted."""
        try:
            try:
                if self.dice.random() < 0.25:
                    self.armed = True
                    signal.setitimer(signal.ITIMER_REAL, 10 ** self.dice.uniform(-5.5, -2))
                return action()
            finally:
                self.armed = False
        except KeyboardInterrupt:
            self.counts["interrupts"] += 1
            return None

    def grow(self):
        dice, self.salt = self.dice, self.salt + 1
        salt, size = self.salt, dice.choice(SIZES)
        parents = dice.sample(self.nodes[-8:], min(len(self.nodes), dice.choice([0, 0, 1, 1, 2])))
        kind = dice.choices(["put", "actor", mix, slow_mix, fail, nest, twice], [6, 10, 40, 2, 1, 3, 2])[0]
        parents *= kind != "put"
        refs, own = [parent.ref for parent in parents], set()
        literal = [mix(salt % 3, 200_000)] * (kind is mix and dice.random() < 0.2)  # shared by its hash
        inputs = [parent.value for parent in parents]
        value = None if kind is fail or None in inputs else mix(salt, size, *inputs, *literal)
        if kind == "put":
            ref = self.at_risk(lambda: nbp.put(value))
        elif kind == "actor":
            own.add(ActorDiedError)
            ref = self.at_risk(lambda: dice.choice(self.actors).mix.remote(salt, size, *refs))
        elif kind is twice:
            ref = self.at_risk(lambda: list(self.tasks[twice].remote(salt, size, *refs))[-1])
        else:
            own.update([Planned] * (kind is fail))
            arguments = [refs] if kind is nest else refs + literal
            ref = self.at_risk(lambda: self.tasks[kind].remote(salt, size, *arguments))
        if ref is not None:
            causes = {id(cause): cause for parent in parents for cause in parent.causes}
            self.nodes.append(Node(ref, value, [own, *causes.values()]))

    def check(self, node):
        try:
            assert nbp.get(node.ref, timeout=PATIENCE) == node.value, "a wrong value"
            self.counts["values"] += 1
        except tuple(set().union(*node.causes)):
            self.counts["errors"] += 1

    def step(self):
        dice, roll = self.dice, self.dice.random()
        if roll < 0.75 or not self.nodes:
            self.grow()
        elif roll < 0.78:
            node, force = dice.choice(self.nodes[-10:]), dice.random() < 0.3
            node.causes[0].add(TaskCancelledError)
            self.at_risk(lambda: nbp.cancel(node.ref, force=force))
        elif roll < 0.82:
            self.at_risk(lambda: self.check(dice.choice(self.nodes)))
        elif roll < 0.84:
            self.at_risk(lambda: nbp.wait(list({node.ref for node in self.nodes[-5:]}), timeout=0.01))
        elif roll < 0.85:
            actor = self.at_risk(lambda: nbp.remote(Keeper).options(max_restarts=dice.choice([0, -1])).remote())
            self.actors = [*self.actors[-1:], actor] if actor else self.actors
        else:
            self.nodes.pop(dice.randrange(len(self.nodes)))

    def round(self):
        self.actors = [nbp.remote(Keeper).options(max_restarts=-1).remote()]
        for _ in range(300):
            self.step()
        while self.nodes:
            self.check(self.nodes.pop())
        self.actors = []


@contextlib.contextmanager
def killing_engines(dice, pause, while_starting=True):
    """Yields the list of the process ids killed."""
    stop, killed = threading.Event(), []

    def kill():
        while not stop.wait(pause()):
            engines = nbp.status()["engines"]
            pids = [engine["pid"] for engine in engines if engine["state"] in ("busy", "blocked", "idle")]
            if any(pids) and (while_starting or all(engine["state"] != "starting" for engine in engines)):
                killed.append(dice.choice([pid for pid in pids if pid]))
                with contextlib.suppress(ProcessLookupError):
                    os.kill(killed[-1], signal.SIGKILL)

    thread = threading.Thread(target=kill, daemon=True)
    thread.start()
    try:
        yield killed
    finally:
        stop.set()
        thread.join()


def _await_empty_store(description):
    deadline = time.monotonic() + PATIENCE
    while True:
        gc.collect()
        status = nbp.status()
        busy = [task for task in status["tasks"] if task["state"] in ("running", "waiting")]
        folders = description["store_dir"], description["temp_dir"]
        files = [name for folder in folders for name in os.listdir(folder) if name.endswith(".value")]
        if not (left := busy or status["actors"] or status["objects"] or files):
            return
        assert time.monotonic() < deadline, f"left over: {left}"
        time.sleep(0.1)


def main(seed, rounds):
    with nbp.init(num_cpus=3, object_store_memory=3_000_000) as description:
        chaos, dice = Chaos(seed), random.Random(seed)
        signal.signal(signal.SIGALRM, chaos.interrupt)
        # On a busy machine a spawn takes longer than these pauses, and no engine would live to finish a task.
        forks = os.environ.get("NBPARALLEL_PORTABLE") != "1"
        with killing_engines(dice, lambda: dice.uniform(0.05, 0.4), while_starting=forks) as killed:
            while rounds > 0 or len(killed) < LEAST_KILLS:
                chaos.round()
                rounds -= 1
        _await_empty_store(description)
    return {**chaos.counts, "kills": len(killed)}
