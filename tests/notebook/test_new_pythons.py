"""What Python 3.14 changed: annotations are lazy, and pools no longer fork. Older ones must give the same."""

import sys

import pytest

pytestmark = pytest.mark.colab


def ahead(name):
    """A reference to a name that is not defined yet, as this Python lets one write it."""
    return name if sys.version_info >= (3, 14) else repr(name)


@pytest.mark.parametrize(
    "head",
    ["class A:", "@dataclasses.dataclass\nclass A:", "class A(typing.NamedTuple):", "class A(typing.TypedDict):"],
)
def test_a_class_keeps_its_annotations_on_both_sides(book, head):
    book.run(f"import dataclasses, typing\n{head}\n    x: int\n    y: np.ndarray")
    hints = "{name: kind.__name__ for name, kind in typing.get_type_hints(A).items()}"
    book.run(f"%%remote --wait\nseen = {hints}\nclass B:\n    z: A")
    expected = {"x": "int", "y": "ndarray"}
    assert book.value("seen") == book.value(hints) == expected
    assert book.value(f"nbp.get(nbp.remote(lambda: {hints}).remote())") == expected
    assert book.value("B.__annotations__ == {'z': A}")


def test_forward_references_travel_without_the_notebook(book):
    book.run(
        "import dataclasses, threading, typing\nlock = threading.Lock()\n"
        f"@dataclasses.dataclass\nclass Node:\n    next: {ahead('Node | None')} = None\n"
        f"    other: {ahead('list[Never]')} = None\n"
        f"    def longer(self) -> {ahead('Node')}: return Node(self)\n"
        f"def grow(node: {ahead('Later')}, times: int = 1) -> Node: return node.longer()"
    )
    book.run(f"%%remote --wait\na = grow(Node())\ndef made(x: {ahead('Later')}): pass")
    book.run("b = nbp.get(nbp.remote(grow).remote(a))\nclass Later: pass")
    assert book.value("b == Node(Node(Node()))")
    assert book.value("typing.get_type_hints(grow)['node'] is Later is typing.get_type_hints(made)['x']")


def test_a_parameter_specification_travels(book):
    book.run("import typing\nP = typing.ParamSpec('P')\ndef f(*a: P.args, **k: P.kwargs): return a")
    book.run("%%remote --wait\nseen = f(1), P")
    assert book.value("seen == ((1,), P)")


def test_aliases_and_type_parameters_travel(book):
    if sys.version_info >= (3, 12):
        book.run("type Tree = int | list[Tree]\ntype Pair[T] = tuple[T, T]\ndef f[U](x: Tree, y: Pair[U]): return x")
        parts, make, made = "Tree.__value__, Pair, f.__type_params__", "type Made", "Made.__value__"
    else:
        book.run("import typing\nT = typing.TypeVar('T')\nTree, Pair = typing.Union[int, list['Tree']], tuple[T, T]")
        book.run("def f(x: Tree, y: Pair[T]): return x")
        parts, make, made = "Tree, Pair, f.__annotations__", "Made", "Made"
    book.run(f"%%remote --wait\nseen = {parts}\n{make} = list[Tree]")
    assert book.value(f"seen == ({parts}) and {made} == list[Tree]")
    assert book.value("nbp.get(nbp.remote(f).remote(1, 2))") == 1


def test_lazy_imports_and_sentinels_travel(book):
    lazy, sentinel = ("lazy ", "sentinel('UNSET')") if sys.version_info >= (3, 15) else ("", "object()")
    book.run(f"{lazy}import wave\nUNSET = {sentinel}\ndef f(x=UNSET): return wave.__name__, x")
    book.run(f"%%remote --wait\n{lazy}import sched\nseen = f()")
    assert book.value("seen == nbp.get(nbp.remote(f).remote()) == ('wave', UNSET) and sched.__name__ == 'sched'")


def test_a_class_inside_a_task_has_the_globals_that_annotate_it(book):
    book.run("def f():\n    class C:\n        x: np.ndarray\n    return C.__annotations__['x'].__name__")
    assert book.value("nbp.get(nbp.remote(f).remote())") == "ndarray"


@pytest.mark.parametrize("pool", ["multiprocessing.Pool(2)", "concurrent.futures.ProcessPoolExecutor(2)"])
def test_a_pool_in_a_task_runs_the_notebooks_functions(book, pool):
    book.run(
        "import concurrent.futures, multiprocessing\ndef square(x): return x * x\n"
        f"def squares():\n    with {pool} as pool: return list(pool.map(square, range(3)))"
    )
    assert book.value("nbp.get(nbp.remote(squares).remote())") == [0, 1, 4]
