"""Ray's errors, as ours."""

from __future__ import annotations

from concurrent.futures import Future

from ray import exceptions as theirs

from .. import __version__, exceptions
from . import wire
from .values import NONE


class StreamFailed(Exception):
    """A stream has no return value to carry its receipt to other processes, so a failed one raises it."""


def install_hint() -> str:
    return f'pip install "nbparallel[ray]=={__version__}"'


def receipt_of(future: Future[bytes | None], name: str, on_actor: bool) -> wire.Receipt:
    error = future.exception()
    if error is not None:
        return receipt_of_error(error, name, on_actor)
    encoded = future.result()
    return wire.Receipt([wire.Outcome(content=NONE)]) if encoded is None else wire.decode_receipt(encoded)


def receipt_of_error(error: BaseException, name: str, on_actor: bool) -> wire.Receipt:
    while isinstance(error, theirs.RayTaskError) and error.cause not in (None, error):
        error = error.cause
    if isinstance(error, StreamFailed):
        return wire.decode_receipt(error.args[0])
    return wire.Receipt([_translate(error, name, on_actor)])


def _translate(error: BaseException, name: str, on_actor: bool) -> wire.Outcome:
    text = str(error).strip()
    if "No module named 'nbparallel'" in text:
        advice = f"Run `{install_hint()}` on every node."
        return wire.failure(exceptions.RuntimeDiedError, f"{name} came to a node that has no nbparallel. {advice}")
    if isinstance(error, theirs.TaskCancelledError | KeyboardInterrupt):
        return wire.failure(exceptions.TaskCancelledError, f"{name} was cancelled.")
    if isinstance(error, theirs.RayActorError | theirs.ActorPlacementGroupRemoved):
        return _actor_failure(error, name.partition(".")[0], text)
    if isinstance(error, theirs.OutOfMemoryError):
        kind = exceptions.ActorDiedError if on_actor else exceptions.OutOfMemoryError
        return wire.failure(kind, f"The engine running {name} was killed, because its node ran out of memory.")
    if isinstance(error, theirs.WorkerCrashedError | theirs.NodeDiedError | theirs.LocalRayletDiedError):
        what = "died" if isinstance(error, theirs.WorkerCrashedError) else "died with its node"
        return wire.failure(exceptions.EngineCrashedError, f"The engine running {name} {what}, and no retry is left.")
    if isinstance(error, theirs.OwnerDiedError):
        why = "the engine that put or submitted it has ended. Return the value itself, not a ref to it."
        return wire.failure(exceptions.ObjectLostError, f"A value that {name or 'get()'} needs is gone: {why}")
    for kinds, ours in _PLAIN:
        if isinstance(error, kinds):
            return wire.failure(ours, f"{name or 'The value'}: {text}")
    return wire.failure(exceptions.NbparallelError, f"Ray could not run {name}: {type(error).__name__}: {text}")


def _actor_failure(error: BaseException, actor: str, text: str) -> wire.Outcome:
    kind, how = exceptions.ActorDiedError, f"died. Ray says: {text.rpartition(chr(10))[2]}"
    if isinstance(error, theirs.ActorUnavailableError):
        kind = exceptions.ActorUnavailableError
    elif isinstance(error, theirs.ActorPlacementGroupRemoved) or "placement group was removed" in text.lower():
        kind, how = exceptions.ActorPlacementGroupRemoved, "was killed, because its placement group was removed."
    elif "ray.kill" in text:
        how = "was killed."
    elif "exit_actor" in text:
        how = "ended itself with exit_actor()."
    return wire.failure(kind, f"The actor {actor} {how}")


_PLAIN: list[tuple[tuple[type, ...], type[Exception]]] = [
    ((theirs.ObjectLostError,), exceptions.ObjectLostError),
    ((theirs.ObjectStoreFullError, theirs.OutOfDiskError), exceptions.ObjectStoreFullError),
    ((theirs.TaskUnschedulableError, theirs.ActorUnschedulableError), exceptions.ResourceError),
    ((theirs.TaskPlacementGroupRemoved,), exceptions.TaskPlacementGroupRemoved),
]


def as_exception(outcome: wire.Outcome | wire.Content) -> Exception:
    return exceptions._from_runtime(outcome.error, outcome.summary)


def exception_for(error: BaseException, name: str) -> Exception:
    return as_exception(receipt_of_error(error, name, on_actor=False).outcomes[0])


def stopped(name: str, timeout: float = 0, is_running: bool = True) -> wire.Outcome:
    if timeout:
        text = f"{name} ran for longer than its timeout of {timeout:g} s, and was stopped."
        return wire.failure(exceptions.TaskTimeoutError, text)
    ending = exceptions._WHILE_RUNNING if is_running else " was cancelled."
    return wire.failure(exceptions.TaskCancelledError, name + ending)


def stillborn(name: str, traceback: str) -> wire.Outcome:
    return wire.failure(exceptions.ActorDiedError, f"The actor {name} failed in its constructor:\n{traceback}")
