"""Classes that the notebook has defined again since an actor was made from them."""

from __future__ import annotations

import types
import weakref
from typing import Any

from . import code


def todays_class(cls: type) -> type:
    """The class that now has this one's name in the notebook."""
    found = code.home().get(cls.__qualname__) if cls.__module__ == "__main__" else None
    found = found if isinstance(found, type) else getattr(found, "__wrapped__", None)  # under `@remote`
    return found if isinstance(found, type) and found.__name__ == cls.__name__ else cls


def rebased(cls: type) -> type:
    """Today's class, on today's bases, even where only a base has been defined again."""
    cls = todays_class(cls)
    bases = tuple(rebased(base) if base.__module__ == "__main__" else base for base in cls.__bases__)
    if bases == cls.__bases__:
        return cls
    owner = types.CellType()  # what `super()` looks at

    def moved(member: Any) -> Any:
        if isinstance(member, staticmethod | classmethod):
            return type(member)(moved(member.__func__))
        if isinstance(member, property):
            return property(moved(member.fget), moved(member.fset), moved(member.fdel), member.__doc__)
        if not isinstance(member, types.FunctionType) or "__class__" not in member.__code__.co_freevars:
            return member
        cells = zip(member.__code__.co_freevars, member.__closure__ or (), strict=True)
        closure = tuple(owner if name == "__class__" else cell for name, cell in cells)
        twin = types.FunctionType(member.__code__, member.__globals__, None, member.__defaults__, closure)
        twin.__kwdefaults__ = member.__kwdefaults__
        vars(twin).update(vars(member))
        return twin

    made_anew = (types.GetSetDescriptorType, types.MemberDescriptorType)
    members = {name: moved(m) for name, m in vars(cls).items() if not isinstance(m, made_anew)}
    owner.cell_contents = types.new_class(cls.__name__, bases, exec_body=lambda body: body.update(members))
    _stands_for[owner.cell_contents] = cls
    return owner.cell_contents  # type: ignore[no-any-return]


_stands_for: weakref.WeakKeyDictionary[type, type] = weakref.WeakKeyDictionary()


def newer_than(cls: type) -> type | None:
    """The new definition of this class or of one of its bases, if there is one."""
    for base in cls.__mro__[:-1]:
        if (newer := todays_class(base)) is not base and newer is not _stands_for.get(base):
            return newer
    return None
