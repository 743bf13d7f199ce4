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
    if isinstance(error, theirs.RayActorError):
        how = "was killed." if "ray.kill" in text else f"died. Ray says: {text.rpartition(chr(10))[2]}"
        return wire.failure(exceptions.ActorDiedError, f"The actor {name.partition('.')[0]} {how}")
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


_PLAIN: list[tuple[tuple[type, ...], type[Exception]]] = [
    ((theirs.ObjectLostError,), exceptions.ObjectLostError),
    ((theirs.ObjectStoreFullError, theirs.OutOfDiskError), exceptions.ObjectStoreFullError),
    ((theirs.TaskUnschedulableError, theirs.ActorUnschedulableError), exceptions.ResourceError),
]


def as_exception(outcome: wire.Outcome | wire.Content) -> Exception:
    error: Exception = getattr(exceptions, outcome.error)(outcome.summary)
    return error


def exception_for(error: BaseException, name: str) -> Exception:
    return as_exception(receipt_of_error(error, name, on_actor=False).outcomes[0])


def stopped(name: str, timeout: float = 0) -> wire.Outcome:
    if timeout:
        text = f"{name} ran for longer than its timeout of {timeout:g} s, and was stopped."
        return wire.failure(exceptions.TaskTimeoutError, text)
    return wire.failure(exceptions.TaskCancelledError, f"{name} was cancelled.")


def stillborn(name: str, traceback: str) -> wire.Outcome:
    return wire.failure(exceptions.ActorDiedError, f"The actor {name} failed in its constructor:\n{traceback}")
