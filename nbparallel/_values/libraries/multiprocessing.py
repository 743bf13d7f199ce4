"""multiprocessing: a manager's queues, dictionaries and locks."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from ..library import Library
from ..rules import Frozen


class Proxy(Frozen):
    """Its state is in the manager, which lets in only those who have its key. A child process would inherit that."""

    is_opaque = covers_subclasses = True

    def parts(self, value: Any) -> Iterable[Any]:
        return ()

    def reduce(self, value: Any) -> Any:
        rebuild, (kind, token, serializer, keywords) = value.__reduce__()
        return _connect, (os.getpid(), rebuild, kind, token, serializer, {**keywords, "authkey": bytes(value._authkey)})


def _connect(sender: int, rebuild: Any, kind: Any, token: Any, serializer: str, keywords: dict[str, Any]) -> Any:
    from multiprocessing import current_process

    if os.getpid() != sender:  # the proxies that this one returns come with no key, and take the process's
        current_process().authkey = keywords["authkey"]
    return rebuild(kind, token, serializer, keywords)


LIBRARY = Library({"BaseProxy": Proxy()})
