"""Imports point down and form no circle, nothing heavy loads early, and every public name is in the docs."""

import ast
import contextlib
import graphlib
import importlib
import importlib.util
import pkgutil
import re
from pathlib import Path

import pytest
from support import CHECKOUT, programs

import nbparallel

PACKAGE = Path(nbparallel.__file__).parent
LAYERS = [
    "exceptions _absent _host _own_files _runtime _refs _futures _threads _words _reports "
    "_values _pickling _execution _monitor _hardware",
    "_local _ray",
    "_api",
    "_adapters _notebook _panel train tune experimental util "
    "actor cloudpickle remote_function runtime_context runtime_env types",
    "_extension",
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}
PUBLIC = ["", ".exceptions", ".experimental", ".train", ".tune", ".tune.schedulers", ".tune.search", ".tune.utils"]


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def part_of(module):
    return module.split(".")[1]


def nodes_of(module):
    return ast.walk(ast.parse(MODULES[module].read_text()))


def package_of(module):
    return module if MODULES[module].name == "__init__.py" else module.rpartition(".")[0]


def imported_by(module):
    """Our modules that it imports: at the top, in a function, or only for type checking."""
    found = set()
    for node in nodes_of(module):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package_of(module))
            names = [f"{base}.{alias.name}" for alias in node.names if alias.name != "__version__"]
            found.update(name if name in MODULES else base for name in names)
    return (found & MODULES.keys()) - {module}


def named_by(module):
    """Our parts that its strings name, whole or as the start of an f-string. Docstrings import nothing."""
    nodes = list(nodes_of(module))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            names = re.findall(r"(?:^|import |from |//)(nbparallel\.\w+)", node.value)
            if re.fullmatch(r"\.+\w[\w.]*", node.value):
                with contextlib.suppress(ImportError):  # it has more dots than there are packages
                    names.append(importlib.util.resolve_name(node.value, package_of(module)))
            yield from (part_of(name) for name in names if part_of(name) in LEVEL)


def may_import(module, other):
    own = part_of(module)
    reaches_a_runtime = LEVEL[other] == 1 and other != own and module != "nbparallel._api.lifecycle"
    return LEVEL[other] <= LEVEL[own] and not reaches_a_runtime


def test_imports_point_down_and_only_the_lifecycle_knows_the_runtimes():
    wrong = [
        f"{module} imports {other}"
        for module in sorted(MODULES.keys() - {"nbparallel"})
        for other in imported_by(module)
        if other == "nbparallel" or not may_import(module, part_of(other))
    ]
    assert not wrong


def test_no_layer_imports_a_higher_one_by_a_string():
    wrong = [
        f"{module} names {other}"
        for module in sorted(MODULES.keys() - {"nbparallel"})
        for other in named_by(module)
        if not may_import(module, other)
    ]
    assert not wrong


def test_imports_form_no_circle():
    imports, circles = {module: imported_by(module) for module in MODULES}, []
    while True:
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]  # each imports the next
            circles.append(" -> ".join(circle))
            imports[circle[0]].remove(circle[1])
        else:
            break
    assert not circles, "\n".join(circles)


def test_no_framework_is_imported_until_it_is_used():
    loaded = programs.run("""
        for name in nbp.__all__:
            getattr(nbp, name)
        nbp.register_joblib()
        nbp.get(nbp.remote(abs).remote(1))
        print(*sys.modules)
    """).split()
    assert not {"tensorflow", "torch", "ray", "joblib", "pandas", "matplotlib", "optuna", "hyperopt"} & set(loaded)


@pytest.mark.parametrize("suffix", PUBLIC)
def test_the_docs_name_all_that_is_public(suffix):
    module = importlib.import_module(f"nbparallel{suffix}")
    words = set(re.findall(r"\w+", "".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))))
    modules = {found.name for found in pkgutil.iter_modules(getattr(module, "__path__", []))}
    public = {name for name in {*dir(module), *modules} if not name.startswith("_")}
    assert public - words - {"load_ipython_extension", "unload_ipython_extension"} == set()
    assert all(hasattr(module, name) for name in module.__all__)


def test_the_docs_links_lead_somewhere():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert links and not [(page.name, link) for page, link in links if not (page.parent / link).exists()]


@pytest.mark.parametrize("name", ["data", "serve", "autoscaler", "rllib"])
def test_an_absent_name_of_rays_points_to_the_table(name):
    with pytest.raises(AttributeError, match=r"docs/from-ray\.md"):
        getattr(nbparallel, name)
