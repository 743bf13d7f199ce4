"""The kernel's client, which connects to the cluster and leaves it as it was."""

from __future__ import annotations

import contextlib
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import uuid
from collections.abc import Iterator
from typing import Any

import psutil
import ray
from ray._private import services, worker

from .._execution import modules, output
from ..exceptions import NbparallelError, RuntimeDiedError
from . import faults, nodes, wire
from .cancelling import Canceller
from .client import Client
from .entry import ENTRIES
from .launcher import Launcher
from .relay import Relay
from .surroundings import Baseline

_REACH_SECONDS = 4
_START_SECONDS = 120
_STOP_SECONDS = 5
_READINGS_SECONDS = 10
_LONGEST_SOCKET_PARENT = 70  # a socket's path holds about 104 bytes


def _reach(address: str) -> str:
    """The head's address, if a Ray cluster answers there. Ray itself would keep trying for minutes."""
    if "://" in address:
        raise ValueError(
            f"init() takes address='auto' or 'host:port', not {address!r}. Ray Client is not supported: "
            "run the notebook on a node, which `ray start --address=HOST:PORT --num-cpus=0` makes of any machine."
        )
    try:
        found = services.canonicalize_bootstrap_address(address) or ""
        host, _, port = found.rpartition(":")
        socket.create_connection((host.strip("[]"), int(port)), _REACH_SECONDS).close()
    except (ValueError, OverflowError):
        raise ValueError(f"init() takes address='auto' or 'host:port', not {address!r}.") from None
    except OSError as error:
        advice = "Start one with `ray start --head`, or leave the address out to run on this machine."
        why = f" ({error.strerror or error})" if error.errno or isinstance(error, TimeoutError) else ""
        raise ConnectionError(f"No Ray cluster answers at address={address!r}{why}. {advice}") from None
    return found


def _connect(address: str) -> None:
    terminate = signal.getsignal(signal.SIGTERM)
    hook = sys.excepthook
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:
        ray.shutdown()
        if "version mismatch" in str(error).lower():
            raise RuntimeDiedError(f"{str(error).strip()}\n{nodes.requirements()}") from None
        raise ConnectionError(
            f"Cannot join the Ray cluster at {address}: {error}\nThe notebook must run on one of its nodes, "
            f"which `ray start --address={address} --num-cpus=0` makes of this machine."
        ) from None
    finally:
        sys.excepthook = hook
        if threading.current_thread() is threading.main_thread() and terminate is not None:
            signal.signal(signal.SIGTERM, terminate)


@contextlib.contextmanager
def _private_folder() -> Iterator[str]:
    """It is removed by a process that waits for the end of a pipe, and so also after a killed kernel."""
    short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_SOCKET_PARENT
    folder = tempfile.mkdtemp(prefix="nbparallel-", dir=None if short else "/tmp")
    command = ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', folder]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    janitor = subprocess.Popen(
        command, stdin=subprocess.PIPE, start_new_session=True, env={"PATH": os.defpath}, **quiet
    )
    try:
        yield folder
    finally:
        janitor.communicate(b"\n")


def _first_environment() -> dict[str, str]:
    with contextlib.suppress(psutil.Error):
        return psutil.Process().environ()
    return dict(os.environ)


class KernelClient(Client):
    def __init__(self, address: str) -> None:
        self._pid = os.getpid()
        modules.tracker.refresh()
        os.environ.setdefault("RAY_IGNORE_UNHANDLED_ERRORS", "1")  # it cannot know that we read the receipts
        shares, head = ray.is_initialized(), address
        if not shares or address != "auto":
            head = _reach(address)
        if shares and head not in ("auto", joined := ray.get_runtime_context().gcs_address):
            raise RuntimeError(f"Ray is already connected to {joined}, not {head}. Call ray.shutdown() first.")
        with contextlib.ExitStack() as undo:
            if not shares:
                _connect(head)
                undo.callback(ray.shutdown)
                # Ray prints its own account of each crash and retry, into whichever cell is running.
                undo.callback(setattr, worker, "print_to_stdstream", worker.print_to_stdstream)
                worker.print_to_stdstream = lambda data, ignore_prefix: None
            description = self._describe_cluster(shares, undo.enter_context(_private_folder()))
            relay = self._start_relay(description)
            undo.callback(lambda: ray.is_initialized() and ray.kill(relay))
            description["autoscaling"] = nodes.inspect_all(Launcher(description, ENTRIES).isolation)
            opened = relay.open.remote(description)
            try:
                ray.get(opened, timeout=_START_SECONDS)
            except ray.exceptions.RayError as error:
                raise faults.exception_for(error, "The monitor") from None
            super().__init__(
                description, relay, wire.KERNEL, Baseline(_first_environment()), ENTRIES, Canceller(opened)
            )
            self._undo = undo.pop_all()
        self._listener = threading.Thread(target=self._listen, name="nbparallel-output", daemon=True)
        self._listener.start()
        self.link.thread.start()

    @staticmethod
    def _describe_cluster(shares: bool, folder: str) -> dict[str, Any]:
        nodes.forget()
        living, connection = nodes.living(), ray.get_runtime_context()
        total = nodes.total(living)
        return {
            "id": uuid.uuid4().hex,
            "runtime": "ray",
            "address": connection.gcs_address,
            "nodes": len(living),
            "node": connection.get_node_id(),
            "resources": {
                name: n for name, n in total.items() if "memory" not in name and not name.startswith("node:")
            },
            "num_cpus": int(total.get("CPU", 0)),
            "num_gpus": int(total.get("GPU", 0)),
            "object_store_memory": int(total.get("object_store_memory", 0)),
            "temp_dir": folder,
            "shares_connection": shares,
        }

    @staticmethod
    def _start_relay(description: dict[str, Any]) -> wire.RayActor:
        relay: Any = ray.remote(concurrency_groups={"listen": 1})(Relay)  # type: ignore[call-overload]
        place = nodes.on_node(description["node"])
        return relay.options(name=wire.RELAY, namespace=wire.namespace(description["id"]), **place).remote()

    def _listen(self) -> None:
        with contextlib.suppress(RuntimeDiedError):
            while not self.ended:
                mark, events = wire.decode_shown(self.link.ask("listen"))
                try:
                    if events:
                        output.show(events)
                except Exception:  # if this thread died, results would wait for their output for ever
                    traceback.print_exc()
                self.table.output_shown(mark)

    def query(self, topic: str, **arguments: Any) -> Any:
        deadline = time.monotonic() + _READINGS_SECONDS
        while topic == "status" and not self.link.ask("has_readings") and time.monotonic() < deadline:
            time.sleep(0.1)
        return super().query(topic, **arguments)

    def shutdown(self) -> None:
        if os.getpid() != self._pid:
            return
        connected = ray.is_initialized()
        try:
            if connected and not self.ended:
                self.tasks.abandon(cancel=self.description["shares_connection"])
                with contextlib.suppress(NbparallelError, TimeoutError, ray.exceptions.RayError):
                    ray.get(self.link.relay.close.remote(), timeout=_STOP_SECONDS)
        finally:
            self.end("The runtime was shut down.")
            for thread in {self._listener, self.link.thread, *self.tasks.pumps} - {threading.current_thread()}:
                if thread.is_alive():  # Stop may have come before its start
                    thread.join(_STOP_SECONDS)
            self.tasks.abandon(cancel=False)
            self.table.release()
            self.link.relay = None
            with contextlib.suppress(ray.exceptions.RayError, RuntimeError):
                self._undo.close()
