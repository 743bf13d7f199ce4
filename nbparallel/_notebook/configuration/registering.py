"""Which modules are imported for what they register, and with whom.

The evidence is in a module's source: a statement at its top level that registers something with another
package, or assigns into one. That other package is a *host*. This imports nothing, so it also works for a
module that only a remote cell imports.

For the user's own modules any such import counts. For an installed one, it counts only if it is not given
another name, as `import seaborn as sns` is: that is an import for use, and use carries it anyway.
"""

from __future__ import annotations

import ast
import functools
import importlib.machinery
import os
import re
import sys
from collections.abc import Iterator, Mapping

from ..._execution.settings.registrars import Registrar
from ..._own_files import is_own_file
from ..._values.libraries.standard import CONTAINER_CHANGES
from ..._values.library import PACKAGES
from .paths import Names, Path

_REGISTERS = re.compile(r"(?i)_?(register\w*|\w*_register|setattr|\w*patch\w*|install\w*|add_?font|load_op_library)")
# To parse every file of a package would take too long. One without such a line has no evidence.
_HINT = re.compile(r"(?im)^(    )?(@?[\w.]*(register|setattr|patch|install|add_?font|load_op_lib)|\w+\.[\w.]+ = )")
_MOST_FILES = 40


def registrars(imports: Mapping[str, bool]) -> list[Registrar]:
    """Of modules, with whether each was given another name."""
    found: list[Registrar] = []
    for module, is_renamed in imports.items():
        if module in PACKAGES or module.partition(".")[0] in (*sys.stdlib_module_names, "nbparallel"):
            continue
        path = file_of(module)
        if path is not None and (is_own_file(path) or not is_renamed):
            found += [(module, host) for host in _hosts(module, path, os.stat(path).st_mtime)]
    return found


def file_of(module: str) -> str | None:
    name, folders, spec = "", None, None
    for part in module.split("."):
        if spec is not None and not (folders := spec.submodule_search_locations):
            return None
        name = f"{name}.{part}" if name else part
        try:
            spec = importlib.machinery.PathFinder.find_spec(name, folders)
        except KeyError:  # a namespace package inside one that is not imported
            return None
        if spec is None:
            return None
    return spec.origin if spec and spec.origin and spec.origin.endswith(".py") else None


@functools.lru_cache(maxsize=256)
def _hosts(module: str, path: str, modified: float) -> list[str]:
    folder, is_package = os.path.dirname(path), os.path.basename(path) == "__init__.py"
    package = module if is_package else module.rpartition(".")[0]
    text = _read(path)
    texts = [text]
    if is_package:
        names = sorted(name for name in os.listdir(folder) if name.endswith(".py") and name != "__init__.py")
        named = [name for name in names if re.search(rf"(?m)^(from|import) .*\b{re.escape(name[:-3])}\b", text)]
        texts += [_read(os.path.join(folder, name)) for name in named[:_MOST_FILES]]
    is_own, hosts = is_own_file(path), set()
    for text in texts:
        if is_own or _HINT.search(text):
            for target, assigns in _targets(text, package, is_own):
                hosts.add(_host(target, assigns, module, is_own))
    return sorted(hosts - {""})


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _host(target: Path, assigns: bool, module: str, is_own: bool) -> str:
    """Or "" for none. Most packages register with Python's own modules and with themselves, for their own use."""
    steps = [step for step in target.steps if isinstance(step, str)]
    if target.package in sys.stdlib_module_names:
        return target.package if is_own and target.package in ("codecs", "copyreg", "mimetypes", "sqlite3") else ""
    if target.package != module.partition(".")[0]:
        return target.package
    sibling = ".".join(steps[:2])
    is_inside = f"{sibling}.".startswith(f"{module}.") or f"{module}.".startswith(f"{sibling}.")
    return sibling if (assigns or is_own) and not is_inside and file_of(sibling) else ""


def _targets(text: str, package: str, is_own: bool) -> Iterator[tuple[Path, bool]]:
    """What the module's import registers with or assigns into, and whether it assigns."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return
    names = Names({}, {})
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    todo: list[ast.AST] = list(reversed(tree.body))
    while todo:
        node = todo.pop()
        found: list[tuple[ast.AST, bool]] = []
        if isinstance(node, ast.Import | ast.ImportFrom):
            names.take_import(node, package)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            called = (part.func if isinstance(part, ast.Call) else part for part in node.decorator_list)
            found = [(function, False) for function in called if _REGISTERS.fullmatch(_last_name(function))]
        elif isinstance(node, ast.Assign):
            found = [(target, True) for target in node.targets if isinstance(target, ast.Attribute | ast.Subscript)]
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            name = _last_name(call.func)
            if isinstance(call.func, ast.Name) and name in functions:
                todo += reversed(functions.pop(name).body)
            elif name == "setattr" and call.args:
                found = [(call.args[0], True)]
            elif _REGISTERS.fullmatch(name) or (is_own and name in CONTAINER_CHANGES):
                found = [(call.func, False)]
        elif not (isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)):
            todo += reversed([child for child in ast.iter_child_nodes(node) if isinstance(child, ast.stmt)])
        for expression, assigns in found:
            if (path := names.path(expression)) is not None:
                yield path, assigns


def _last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
