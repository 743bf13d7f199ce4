"""pandas. A frame is one value, since it shares memory with others only until one of them is written."""

from __future__ import annotations

import re
import sys
import warnings
from inspect import getattr_static
from typing import Any

from .. import nans
from ..generators import NO_RANDOMNESS, Called, Randomness, draws
from ..library import WORD, Each, Library, package_of, rules_of
from ..objects import restore_added, standard_reduction, with_attributes
from ..own_classes import has_hooks
from ..rules import ASSIGN, Extent, Hasher, MostlyRead, Snapshot, Step, words
from ..settings import ABSENT, Additions, Items, Setters, Settings, comes_from
from .numpy import Scalar, array_identity

_OWN_ATTRIBUTES = words("_mgr _attrs _flags _name _cache _item_cache _is_copy _cacher _typ _metadata")


class Frame(MostlyRead):
    """A data frame or a series."""

    is_data = is_opaque = travels_apart = True
    changing = words("insert pop update isetitem __delitem__") | {ASSIGN}
    _parts = words("loc iloc at iat attrs")

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.SHALLOW if method in self.changing else Extent.NONE

    def step(self, value: Any, step: Step) -> list[Any] | None:
        how, key = step
        if how == "attr" and key in ("index", "columns"):
            return [value, *value._mgr.axes]
        if how == "attr" and key in (added := self.added(value)):
            return [added[str(key)]]
        return [value] if how == "attr" and key in self._parts else []

    def parts(self, value: Any) -> list[Any]:
        """Frames share their axes, and to name one names it in all of them."""
        return [*value._mgr.axes, *self.added(value).values()]

    def added(self, value: Any) -> dict[str, Any]:
        """As after `frame.name = "train"`. pandas 2 also keeps its accessors there."""
        cls = type(value)
        names = (name for name in vars(value) if name not in _OWN_ATTRIBUTES and name not in cls._metadata)
        added = {name: vars(value)[name] for name in names if not _is_accessor(getattr_static(cls, name, None))}
        subclasses = (base for base in cls.__mro__[:-1] if package_of(base) != "pandas")
        return added if added and not any(map(has_hooks, subclasses)) else {}

    def _bare(self, value: Any) -> Any:
        twin = self.state(value)
        for name in self.added(value):
            del vars(twin)[name]
        return twin

    def split(self, value: Any) -> tuple[Any, list[Any]]:
        core = self._bare(value)
        core._mgr.axes[-1] = sys.modules["pandas"].RangeIndex(len(value))
        return core, list(value._mgr.axes)

    def join(self, core: Any, shared: list[Any]) -> None:
        core._mgr.axes = shared

    def hidden_memory(self, value: Any) -> list[Any]:
        """Also the arrays in a column that begins with one, as after `frame["vector"] = list(matrix)`."""
        arrays = [block.values for block in value._mgr.blocks]
        objects = (array for array in arrays if array.dtype == object and array.size)
        columns = [column for array in objects for column in array.reshape(-1, array.shape[-1])]
        arrays += [cell for column in columns if rules_of(column[0]).is_block(column[0]) for cell in column]
        return [array for array in arrays if rules_of(array).is_block(array)]

    def copies_on_write(self, value: Any) -> bool:
        pandas = sys.modules["pandas"]
        return int(pandas.__version__.partition(".")[0]) >= 3 or pandas.get_option("mode.copy_on_write") is True

    def describe(self, value: Any) -> str:
        return f"{super().describe(value)} {value.dtype}" if value.ndim == 1 else super().describe(value)

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        added = self.added(value)
        return Snapshot(attributes=added, values=hasher.deep(self._bare(value) if added else value))

    def state(self, value: Any) -> Any:
        twin = with_attributes(type(value), {**vars(value), "_mgr": value._mgr.copy(deep=False)})  # of any subclass
        self.join(twin, list(value._mgr.axes))
        return twin

    def restore(self, value: Any, state: Any) -> None:
        value.__setstate__(state.__getstate__())
        restore_added(value, self.added(value), self.added(state))


def _identity(value: Any, each: Each) -> object:
    if hasattr(value, "columns"):
        return each([value.index, value.columns, *(column for _, column in value.items())])
    return array_identity(value, each)


class PandasOptions(Settings):
    """`get_option` searches by pattern, and warns of deprecated options. So this goes to the tree itself."""

    def read(self) -> Items:
        items: Items = {}
        branches = [("", self.module._config.config._global_config)]
        for prefix, branch in branches:
            for name, value in branch.items():
                if type(value) is dict:
                    branches.append((f"{prefix}{name}.", value))
                else:
                    items[prefix + name] = value
        return items

    def write(self, changes: Items) -> None:
        config = self.module._config.config
        for name, value in changes.items():
            if value is ABSENT or name not in config._registered_options:
                continue
            branch, leaf = config._get_root(name)
            branch[leaf] = value
            if (callback := config._registered_options[name].cb) is not None:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # whoever set it has been warned
                    callback(name)


class Extensions(Additions):
    """Accessors, and methods such as tqdm's `progress_apply`."""

    refuses_duplicates = True

    def is_foreign(self, value: object) -> bool:
        if _is_accessor(value):
            return not comes_from(vars(value)["_accessor"], "pandas")
        return super().is_foreign(value)

    def write(self, changes: Items) -> None:
        super().write(changes)
        for (path, name), value in changes.items():
            if _is_accessor(value):
                self._class(path)._accessors.add(name)
            elif value is ABSENT and not hasattr(self._class(path), name):
                getattr(self._class(path), "_accessors", set()).discard(name)


def _is_accessor(value: object) -> bool:
    return type(value).__name__ in ("Accessor", "CachedAccessor") and comes_from(type(value), "pandas")


_EXTENDED = """
    DataFrame Series Index core.groupby.DataFrameGroupBy core.groupby.SeriesGroupBy core.window.Rolling
    core.window.Expanding
"""
_CALLS = """
    set_option reset_option set_eng_float_format register_dataframe_accessor register_series_accessor
    register_index_accessor
"""

_AT_NAME = re.compile(r"@([^\W\d]\w*)")


def _randomness(call: Called) -> Randomness:
    return draws("numpy") if call.path == ".sample" and "random_state" not in call.keywords else NO_RANDOMNESS


class Part(MostlyRead):
    """An index, a group-by, a window. Using one fills its caches."""

    caches = words("_cache _item_cache _selection")
    changing = frozenset[str]()


class OverArray(Part):
    """Dates, durations, periods and categories, which lie in a numpy array."""

    def without_caches(self, value: Any) -> Any:
        return int, (type(value), value.dtype, value._ndarray, getattr(value, "_freq", None))


class TextType(Scalar):
    """That of most frames' column names. A NaN in its pickle would have all of a cell's values pickled again."""

    def reduce(self, value: Any) -> Any:
        build, arguments, *rest = standard_reduction(value)
        return build, nans.kept_in(arguments), *rest


class Index(Part):
    """Only its names can change."""

    is_opaque = travels_apart = True

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot(values=list(value.names))

    def state(self, value: Any) -> Any:
        return list(value.names)

    def restore(self, value: Any, state: Any) -> None:
        value.names = state


LIBRARY = Library(
    {
        **dict.fromkeys(("DataFrame", "Series"), Frame()),
        "Index": Index(),
        "StringDtype": TextType(),
        "NDArrayBacked": OverArray(),
        **dict.fromkeys(
            words("ExtensionDtype BaseOffset Period Interval NAType Timestamp Timedelta NaTType"), Scalar()
        ),
    },
    default=Part(),
    unpicklers=words("read_pickle"),
    identity=_identity,
    settings=[PandasOptions("pandas.options"), Extensions("pandas.extensions", _EXTENDED)],
    setters=[Setters("pandas", _CALLS, holders="options"), Setters("", "register_matplotlib_converters")],
    randomness=_randomness,
    is_heavy=True,
    names_in_strings={".query": _AT_NAME, ".eval": _AT_NAME, "eval": WORD},
    builds_on=("numpy",),
)
