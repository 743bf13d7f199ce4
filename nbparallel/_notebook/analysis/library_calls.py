"""What a piece of code asks of libraries beyond its values: random numbers, and names that stand in strings."""

from __future__ import annotations

import itertools
import re
import sys
import types
from collections.abc import Iterable

from ..._execution.modules import tracker
from ..._values.generators import NO_RANDOMNESS, Called, Randomness
from ..._values.library import PACKAGES, library_of, package_of, rules_of, rules_of_type
from ..._values.walker import Region

_SEEDS_ALL = ("set_seed", "seed_everything", "set_random_seed", "seed_all", "set_all_seeds")
_SEEDABLE = frozenset({"random", "numpy", "torch"})


def path_of(value: object) -> str:
    """The dotted name of a library's module, function or class. "" for any other value."""
    if isinstance(value, types.ModuleType):
        return value.__name__
    if not isinstance(value, type | types.FunctionType | types.MethodType | types.BuiltinFunctionType):
        return ""
    owner = getattr(value, "__self__", None)
    if rules_of(owner).is_generator:
        generator = library_of(package_of(type(owner))).generator
        is_global = generator is not None and not rules_of(owner).is_followed(owner, with_code=False)
        return f"{generator.module_name}.{value.__name__}" if generator and is_global else ""
    module = getattr(value, "__module__", None)
    return f"{module}.{value.__name__}" if isinstance(module, str) and module != "__main__" else ""


def _concerned(call: Called, modules: Iterable[str]) -> set[str]:
    """The packages that a call may belong to. A method may be of any that is in use."""
    if package := call.path.partition(".")[0]:
        return {package}
    in_use = {module.partition(".")[0] for module in modules}
    return {package for package in PACKAGES if package in sys.modules or package in in_use}


def randomness_of(calls: set[Called], modules: Iterable[str], read: Region) -> Randomness:
    """`read` are the objects that the code uses, some of which draw whenever they are used."""
    found = [library_of(package).randomness(call) for call in calls for package in _concerned(call, modules)]
    found += [Randomness(seeds=_SEEDABLE) for call in calls if call.name in _SEEDS_ALL and call.path[0] != "."]
    drawing = {cls for cls in set(map(type, read.objects.values())) if rules_of_type(cls).may_draw}
    names = {call.name for call in calls}
    found += [rules_of(obj).randomness(obj, names) for obj in read.objects.values() if type(obj) in drawing]
    return Randomness(*(frozenset().union(*parts) for parts in zip(NO_RANDOMNESS, *found, strict=True)))


def name_patterns(calls: set[Called], modules: Iterable[str]) -> set[re.Pattern[str]]:
    """How to find variables' names in the code's strings. Empty if it calls nothing that looks them up."""
    patterns = set()
    for call in calls:
        key = call.path if call.path.startswith(".") else call.name
        for package in _concerned(call, modules) if call.has_arguments else ():
            if (pattern := library_of(package).names_in_strings.get(key)) is not None:
                patterns.add(pattern)
    return patterns


def may_find_any_class(calls: set[Called]) -> bool:
    """A file that is unpickled may name any of the notebook's classes and functions, and a base knows its heirs."""
    return any(call.name == "__subclasses__" for call in calls) or any(
        not library_of(package).unpicklers.isdisjoint((call.name, call.path))
        for call in calls
        if (package := call.path.partition(".")[0])
    )


def packages_used(modules: Iterable[str], read: Region) -> set[str]:
    """Those of the code's modules and objects, and those that the user's own modules among them import."""
    packages = {module.partition(".")[0] for module in modules}
    packages.update(package_of(base) for cls in set(map(type, read.objects.values())) for base in cls.__mro__)
    for name in [name for name in tracker.sources if name.partition(".")[0] in packages and name in sys.modules]:
        packages.update(path_of(member).partition(".")[0] for member in list(vars(sys.modules[name]).values()))
    return packages


TRAVELLED_NAN = (
    "a NaN that has gone through a task, or is a sweep's point, is a new object, so `is np.nan` is False for it. "
    "Use `pd.isna` or `math.isnan`."
)


def cautions(calls: set[Called], strings: set[str]) -> set[str]:
    by_package = itertools.groupby(sorted(calls, key=lambda call: call.path), lambda call: call.path.partition(".")[0])
    return {library_of(package).caution(list(own), strings) for package, own in by_package if package} - {""}
