"""Every error of nbparallel's own, under one base class. Ray's names are aliases."""

import pickle

__all__ = [
    "ActorAlreadyExistsError",
    "ActorDiedError",
    "ActorPlacementGroupRemoved",
    "ActorUnavailableError",
    "ActorUnschedulableError",
    "DeadlockError",
    "EngineCrashedError",
    "EngineLimitError",
    "GetTimeoutError",
    "LocalRayletDiedError",
    "MissingResultError",
    "NbparallelError",
    "NbparallelWarning",
    "NodeDiedError",
    "ObjectFetchTimedOutError",
    "ObjectFreedError",
    "ObjectLostError",
    "ObjectReconstructionFailedError",
    "ObjectStoreFullError",
    "OutOfDiskError",
    "OutOfMemoryError",
    "OwnerDiedError",
    "RayActorError",
    "RayError",
    "RaySystemError",
    "RayTaskError",
    "ResourceError",
    "RuntimeDiedError",
    "SerializationError",
    "TaskCancelledError",
    "TaskError",
    "TaskPlacementGroupRemoved",
    "TaskTimeoutError",
    "TaskUnschedulableError",
    "WorkerCrashedError",
]


class NbparallelError(Exception):
    """The base class of all errors here."""


class TaskError(NbparallelError):
    """A task raised. What `get` raises is also an instance of the original class."""

    cause: BaseException
    function_name: str
    traceback_str: str

    def as_instanceof_cause(self) -> "TaskError":
        return self


class TaskCancelledError(NbparallelError):
    """The task, or one that it depends on, was cancelled."""


class _CancelledWhileRunning(TaskCancelledError, TaskError):
    """On Ray, a call that is interrupted has raised, so programs catch it as either."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.cause, self.traceback_str = TaskCancelledError(text), text
        self.function_name = text.removesuffix(_WHILE_RUNNING)

    def __reduce__(self) -> tuple[object, ...]:
        return _from_runtime, ("TaskCancelledError", self.traceback_str)


_CancelledWhileRunning.__name__ = _CancelledWhileRunning.__qualname__ = "TaskCancelledError"
_WHILE_RUNNING = " was cancelled while it ran."


class TaskTimeoutError(NbparallelError, TimeoutError):
    """The task ran for longer than its `timeout` option allows."""


class GetTimeoutError(NbparallelError, TimeoutError):
    """`get` gave up waiting. The task goes on."""


class EngineCrashedError(NbparallelError):
    """The engine died while it ran the task, and no retry is left."""


class OutOfMemoryError(EngineCrashedError):
    """The operating system killed the engine because memory ran out."""


class ActorDiedError(NbparallelError):
    """The actor was killed, crashed, or failed in its constructor."""


class ActorUnavailableError(ActorDiedError):
    """The actor crashed during the call, and is being restarted. A later call may succeed."""


class ActorPlacementGroupRemoved(ActorDiedError):
    """The actor's placement group was removed."""


class TaskPlacementGroupRemoved(NbparallelError):
    """The task's placement group was removed."""


class ActorAlreadyExistsError(NbparallelError, ValueError):
    """Another actor has that name, in that namespace."""


class ResourceError(NbparallelError, ValueError):
    """The request is for more than the runtime can ever give."""


class DeadlockError(ResourceError):
    """The task can start only after something ends that is waiting for it."""


class EngineLimitError(ResourceError):
    """So many tasks wait on other tasks that no further engine may start."""


class ObjectLostError(NbparallelError):
    """The ref belongs to a runtime that has ended, or its value is gone."""


class ObjectStoreFullError(NbparallelError, OSError):
    """Neither shared memory nor the disk has room for the value."""


class RuntimeDiedError(NbparallelError):
    """The runtime was shut down, died, or could not start."""


class SerializationError(NbparallelError, TypeError, pickle.PicklingError):
    """A value cannot be pickled. The message has the path to it."""


class MissingResultError(NbparallelError, NameError):
    """A remote cell wrote this name, but its value could not be brought back."""


class NbparallelWarning(UserWarning):
    """Something works, but probably not as its author meant."""


RayError = NbparallelError
RayTaskError = TaskError
RayActorError = ActorDiedError
WorkerCrashedError = NodeDiedError = LocalRayletDiedError = EngineCrashedError
TaskUnschedulableError = ActorUnschedulableError = ResourceError
OwnerDiedError = ObjectFreedError = ObjectFetchTimedOutError = ObjectReconstructionFailedError = ObjectLostError
OutOfDiskError = ObjectStoreFullError
RaySystemError = RuntimeDiedError


def _is_cancellation(error: object) -> bool:
    """Of the task itself. One that fails because it waited for a cancelled task raises a subclass."""
    return type(error) in (TaskCancelledError, _CancelledWhileRunning)


def _from_runtime(class_name: str, text: str) -> Exception:
    """One of a runtime's own errors, which travel as a name and a text."""
    is_interrupted = class_name == "TaskCancelledError" and text.endswith(_WHILE_RUNNING)
    error: Exception = _CancelledWhileRunning(text) if is_interrupted else globals()[class_name](text)
    return error
