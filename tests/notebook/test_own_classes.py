"""Instances of the notebook's classes travel as they are, whatever their methods would do to a copy."""

import pytest

COMMON = """
import collections, dataclasses, datetime, decimal, fractions, math
def fold(text): return lower(text)
def lower(text): return text.lower()
def look(value):
    extras = {name: part for name, part in getattr(value, '__dict__', {}).items() if name[0] != '_'}
    keys = [key in value for key in value] if isinstance(value, dict | set) else None
    return type(value).__name__, repr(value), repr(extras), keys
"""
NODE = """
class Node:
    def __init__(self, name): self.near, self.name = set(), name
    def __eq__(self, other): return isinstance(other, Node) and self.key() == other.key()
    def __hash__(self): return hash(self.key())
    def __repr__(self): return self.name
"""

# Each defines `make`.
CASES = {
    "a Counter with a constructor": """
class Odds(collections.Counter):
    def __init__(self, text, name=''):
        super().__init__(fold(text) * 2)
        self.name = name
def make(): return Odds('aAb', 'mine')""",
    "a plain Counter with an attribute": """
def make():
    counts = collections.Counter('ab'); counts.name = 'mine'
    return counts""",
    "a defaultdict with a constructor": """
class Groups(collections.defaultdict):
    def __init__(self):
        super().__init__(list)
        self[1].append(2); self.size = 0
def make():
    groups = Groups(); groups.size = 5
    return groups""",
    "an OrderedDict that evicts": """
class Recent(collections.OrderedDict):
    def __init__(self, size): self.size = size
    def __setitem__(self, key, item):
        super().__setitem__(key, item)
        if len(self) > self.size: self.popitem(last=False)
def make():
    recent = Recent(2); recent.update(a=1, b=2, c=3); recent.move_to_end('b')
    return recent""",
    "a dict that changes what is stored": """
class Doubling(dict):
    def __setitem__(self, key, item): super().__setitem__(fold(key), 2 * item)
def make():
    table = Doubling(); table['A'] = 1
    return table""",
    "a dict that is its own attributes": """
class Options(dict):
    def __init__(self, **given):
        super().__init__(given)
        self.__dict__ = self
    def __repr__(self): return repr((dict(self), vars(self) is self))
def make(): return Options(a=1)""",
    "a list that changes what is added, and holds itself": """
class Shifted(list):
    def extend(self, items): super().extend(item + 1 for item in items)
    def __iter__(self): return reversed(self)
def make():
    items = Shifted(); items.extend([1, 2]); items.append(items)
    return items""",
    "a set and a deque with constructors": """
class Words(set):
    def __init__(self, text): super().__init__(text.split())
class Window(collections.deque):
    def __init__(self, size): super().__init__(range(5), size)
def make(): return [Words('word'), Window(2)]""",
    "constants whose __new__ converts": """
class Point(tuple):
    def __new__(cls, *parts): return super().__new__(cls, parts)
class Pair(collections.namedtuple('Pair', 'a b')):
    __slots__ = ()
    def __new__(cls, a, b): return super().__new__(cls, 2 * a, b)
class Tag(str):
    def __new__(cls, text): return super().__new__(cls, f'<{text}>')
class Share(float):
    def __new__(cls, percent): return super().__new__(cls, percent / 100)
class Hand(frozenset):
    def __new__(cls, *cards): return super().__new__(cls, cards)
def make(): return [Point(1, 2), Pair(1, 2), Tag('a'), Share(5), Hand(1)]""",
    "a number with a unit": """
class Length(int):
    def __new__(cls, size, unit):
        self = super().__new__(cls, size); self.unit = unit
        return self
def make(): return Length(5, 'm')""",
    "a date with an attribute": """
class Moment(datetime.datetime): pass
def make():
    moment = Moment(2020, 1, 2, tzinfo=datetime.timezone.utc, fold=1); moment.why = 'launch'
    return moment""",
    "a decimal with an attribute": """
class Price(decimal.Decimal): pass
def make():
    price = Price('2.50'); price.currency = 'EUR'
    return price""",
    "a fraction with a constructor": """
class Odds(fractions.Fraction):
    def __new__(cls, wins, losses): return super().__new__(cls, wins, wins + losses)
def make(): return Odds(1, 2)""",
    "an array with an attribute": """
class Measured(np.ndarray): pass
def make():
    array = np.arange(3).view(Measured); array.unit = 'm'
    return array""",
    "a frame with an attribute": """
import pandas as pd
def make():
    frame = pd.DataFrame({'a': ['x']}); frame.name = 'train'
    return frame""",
    "a wrapper that forwards attributes": """
class Wrapper:
    def __init__(self, inner): self.inner = inner
    def __getattr__(self, name): return getattr(self.inner, name)
    def __repr__(self): return self.upper()
def make(): return Wrapper('a')""",
    "slots behind a __setattr__": """
class Scaled:
    __slots__ = ('size',)
    def __setattr__(self, name, size): super().__setattr__(name, 2 * size)
    def __repr__(self): return str(self.size)
def make():
    scaled = Scaled(); scaled.size = 1
    return [scaled]""",
    "a graph of keys": NODE
    + """    def key(self): return self.name
def make():
    first, second = Node('a'), Node('b'); first.near.add(second); second.near.add(first)
    return first""",
    "keys whose hash reads globals": NODE
    + """    def key(self): return ALIASES.get(fold(self.name), math.inf)
ALIASES = {'a': 1}
def make(): return {Node('A'): 1, Node('b'): 2}""",
    "a __setstate__ that reads globals": """
class Saved:
    def __getstate__(self): return 'A'
    def __setstate__(self, text): self.text = fold(text)
def make():
    saved = Saved(); saved.text = 'a'
    return saved
Saved.__repr__ = lambda self: self.text""",
    "a __reduce__ whose constructor reads globals": """
class Rebuilt:
    def __init__(self, text): self.text = fold(text)
    def __reduce__(self): return Rebuilt, (self.text,)
    def __repr__(self): return self.text
def make(): return [Rebuilt('A')]""",
}


def expected_of(book, name):
    return book.run(f"{COMMON}{CASES[name]}\nprint(look(make()))").text


@pytest.mark.parametrize("name", CASES)
def test_as_an_input_an_item_or_a_result(book, name):
    expected = expected_of(book, name)
    book.run("value = make()")
    book.run("%%remote --wait\nseen, made = [look(value)], make()")
    book.run(
        "%%parallel --wait\nfor item in [make(), make()]:\n    seen += [look(item), look(value)]\n    last = make()"
    )
    book.run("seen += nbp.map(look, [value], progress=False) + [look(nbp.get(nbp.remote(make).remote()))]")
    assert book.run("for each in seen + [look(made), look(last)]: print(each)").text == expected * 9


@pytest.mark.parametrize("name", CASES)
def test_from_a_pending_cell_that_defines_its_class(book, name):
    expected = expected_of(book, name)
    book.clear()
    book.hold(f"%%remote\n{COMMON}{CASES[name]}\nvalue = make()")
    book.run("%%remote\nseen = look(value)")
    book.release()
    book.run("%nbparallel wait")
    assert book.run("print(seen); print(look(value))").text == expected * 2


@pytest.mark.parametrize("name", [name for name in CASES if "attribute" in name or "unit" in name])
def test_an_attribute_that_a_cell_sets_comes_back(book, name):
    expected_of(book, name)
    book.run("value, local = make(), make(); alias = [value]; local.note = 1")
    book.run("%%remote --wait\nvalue.note = 1")
    assert book.value("look(alias[0]) == look(local), alias[0] is value") == (True, True)


def test_a_result_is_hashed_by_the_helper_that_its_cell_has_defined(book):
    expected_of(book, "keys whose hash reads globals")
    book.run("%%remote --wait\ndef lower(text): return 'a'\nfound = {Node('Z')}")
    assert book.value("Node('Y') in found") is True


@pytest.mark.parametrize(("base", "arguments"), [("str", "'a'"), ("object", "")])
def test_a_class_that_keeps_its_instances_gives_those_back(book, base, arguments):
    book.run(f"""
class Kept({base}):
    known = []
    def __new__(cls, *arguments):
        cls.known.append(super().__new__(cls, *arguments))
        return cls.known[0]
first = Kept({arguments})""")
    assert book.value("nbp.map(lambda kept: kept, [first], progress=False)[0] is first") is True


HOLDERS = {
    "a frame": "import pandas as pd\nholder = pd.DataFrame({'a': [1]})",
    "an array": "class Measured(np.ndarray): pass\nholder = np.arange(3).view(Measured)",
    "a member": "import enum\nclass Kind(enum.Enum): ONE = 1\nholder = Kind.ONE",
}


@pytest.mark.parametrize("name", HOLDERS)
def test_an_added_attribute_keeps_its_aliases_and_one_that_cannot_travel_stays(book, name):
    book.run(f"import threading\n{HOLDERS[name]}")
    book.run("holder.options = options = {}; holder.lock = lock = threading.Lock(); holder.count = 0")
    book.run("%%remote --wait\noptions['a'] = 1; seen = dict(holder.options); holder.count += 1")
    assert book.value("seen, holder.options is options, holder.lock is lock, holder.count") == ({"a": 1}, True, True, 1)


@pytest.mark.parametrize("name", HOLDERS)
def test_a_task_sees_the_latest_attribute_of_a_global(book, name):
    book.run(f"{HOLDERS[name]}\nread = nbp.remote(lambda: holder.label)")
    for change, expected in [("= 1", 1), ("= [2]", [2]), (".append(3)", [2, 3])]:
        book.run(f"holder.label {change}")
        assert book.value("nbp.get(read.remote())") == expected


@pytest.mark.slow
@pytest.mark.parametrize("setup", [*HOLDERS.values(), "holder = __import__('collections').Counter('ab')"])
def test_the_cache_sees_an_attribute(book, setup):
    book.run(f"%nbparallel cache clear\n{setup}")
    for text in ("first", "second"):
        book.run(f"holder.label = {text!r}")
        book.run("%%remote --cache --wait\nseen = holder.label")
        assert book.value("seen") == text


# name: (definitions, an expression that must give the same on an engine)
CLASSES = {
    "the order of its attributes": (
        "class Base: seed = 0\nclass Config(Base): rate = 1; seed = 0; depth = 2",
        "[name for name in vars(Config) if name[0] != '_']",
    ),
    "slots": (
        "class Slim:\n    __slots__ = ('__a',)\n    def __init__(self): self.__a = 1\n    def a(self): return self.__a",
        "hasattr(Slim(), '__dict__'), Slim().a()",
    ),
    "classes that typing makes": (
        "import typing\nclass Row(typing.NamedTuple): a: int\nclass Record(typing.TypedDict): a: int\n"
        "class Box(typing.Generic[typing.AnyStr]): __slots__ = ()\nclass TextBox(Box[str]): pass",
        "Row(1).a, Record(a=1), isinstance(TextBox(), Box)",
    ),
    "an enum with a constructor and an alias": (
        "import enum\nclass Planet(enum.Enum):\n    EARTH = HOME = (6, 2)\n"
        "    def __init__(self, mass, radius): self.density = mass / radius",
        "Planet.HOME.density, list(Planet.__members__), len(Planet)",
    ),
    "a registry that __init_subclass__ fills": (
        "found = []\nclass Base:\n    def __init_subclass__(cls, tag): found.append(tag)\nclass One(Base, tag=1): pass",
        "found, issubclass(One, Base)",
    ),
    "a registry that a metaclass fills": (
        "found = []\nclass Meta(type):\n    def __new__(cls, name, *rest):\n        found.append(name)\n"
        "        return super().__new__(cls, name, *rest)\nclass One(metaclass=Meta): pass",
        "found, type(One).__name__",
    ),
    "a hook that tells a library": (
        "class Base:\n    def __init_subclass__(cls):\n        import numbers; numbers.Real.register(cls)\n"
        "class One(Base): pass",
        "isinstance(One(), __import__('numbers').Real)",
    ),
    "subclasses that nothing names": (
        "class Base: pass\nclass One(Base): pass\nclass Two(Base): pass",
        "sorted({heir.__name__ for heir in Base.__subclasses__()})",
    ),
}


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_arrives_as_it_was_defined(book, name):
    definitions, expression = CLASSES[name]
    book.run(f"{definitions}\nexpected = repr(({expression}))\ndef look(): return repr(({expression}))")
    book.run(f"%%remote --wait\nseen = [repr(({expression}))]")
    book.run("%%parallel --wait\nfor n in range(2): seen.append(look())")
    assert book.value("seen + [nbp.get(nbp.remote(look).remote())]") == [book.value("expected")] * 4
