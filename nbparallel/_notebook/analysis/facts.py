"""What syntax alone says about a piece of code."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..._values.generators import Called
from ..._values.rules import Step
from .glances import Glances

_LONGEST_PATH = 6


class Source(NamedTuple):
    """Where a value may come from: a name, steps into it, and how many new containers are around it.

    A root that starts with "#" is an object that the code itself makes.
    """

    root: str
    path: tuple[Step, ...] = ()
    depth: int = 0

    def step(self, step: Step) -> Source:
        if self.depth:
            return self if step[0] == "model" else self._replace(depth=self.depth - 1)
        return self if len(self.path) >= _LONGEST_PATH else self._replace(path=(*self.path, step))

    def wrapped(self, times: int = 1) -> Source:
        return self._replace(depth=min(self.depth + times, 3))


Sources = frozenset[Source]
NOTHING: Sources = frozenset()


def stepped(sources: Sources, step: Step) -> Sources:
    return frozenset(source.step(step) for source in sources)


def wrapped(sources: Sources) -> Sources:
    return frozenset(source.wrapped() for source in sources)


class Call(NamedTuple):
    """`receiver.method(...)`, or with no method, `receiver(...)`. Changes by syntax are calls too."""

    receiver: Sources
    method: str
    arguments: tuple[Sources, ...] = ()
    keywords: tuple[tuple[str, Sources], ...] = ()


SET_PART = "<set>"  # as a method: an item or attribute is assigned or deleted
PASSED = "<passed>"  # as a method: the receiver is an argument, so if it is a function it may be called
IN_PLACE = "<in place>"  # as a method: the receiver changes, to any depth


class FileUse(NamedTuple):
    writes: bool
    paths: tuple[str, ...] = ()  # literals
    names: tuple[str, ...] = ()  # variables, one of which may hold the path; with neither, any file


@dataclass
class Facts:
    reads: set[str] = field(default_factory=set)
    hinted: set[str] = field(default_factory=set)  # words in strings, which may or may not be names
    presumed: set[str] = field(default_factory=set)  # read after a loop that assigns them
    glances: Glances = field(default_factory=dict)  # of a local statement
    deletes: set[str] = field(default_factory=set)
    unbinds: set[str] = field(default_factory=set)  # by `except ... as name`, if that handler runs
    assigns: set[str] = field(default_factory=set)
    definite: set[str] = field(default_factory=set)  # assigned or deleted on every path
    aliases: dict[str, Sources] = field(default_factory=dict)  # what each assigned name may be
    calls: set[Call] = field(default_factory=set)
    files: set[FileUse] = field(default_factory=set)
    imports: dict[str, str] = field(default_factory=dict)  # name -> module
    modules: set[str] = field(default_factory=set)  # all that it imports
    import_paths: dict[str, str] = field(default_factory=dict)  # name -> all of what it stands for, dotted
    called: set[Called] = field(default_factory=set)  # each path begins with a variable's name, or with a dot
    surely_called: set[Called] = field(default_factory=set)  # of those, the ones that it makes on every path
    figures: set[str] = field(default_factory=set)  # names that it binds to a new figure, or to its axes
    strings: set[str] = field(default_factory=set)
    dotted: set[tuple[str, ...]] = field(default_factory=set)  # attribute chains, which may be submodules
    functions: dict[str, Facts] = field(default_factory=dict)  # and classes, defined here
    latent: list[Facts] = field(default_factory=list)  # all code that it defines
    parameters: tuple[str, ...] = ()  # of a function; "*name" takes the rest
    own: set[str] = field(default_factory=set)  # a function's local names
    rebinds_enclosed: bool = False
    reads_anything: bool = False
    writes_anything: bool = False
    resets: bool = False  # the whole namespace, and without asking
    inspects: bool = False  # it only looks at the namespace, as `%whos` does
    shows_value: bool = False  # it ends a cell with an expression, which IPython's formatters will show
    uses_shell: bool = False
    submits_cells: bool = False
    asks_is_nan: bool = False  # as in `x is np.nan`

    def bind(self, call: Call, skip_first: bool = False) -> dict[str, Sources]:
        """What each of this function's parameters is in the call."""
        bound = {name: sources for name, sources in call.keywords if name in self.parameters}
        names = self.parameters[skip_first:]
        for index, sources in enumerate(call.arguments):
            rest = next((name for name in names[: index + 1] if name[0] == "*"), None)
            if rest:
                bound[rest[1:]] = bound.get(rest[1:], NOTHING) | wrapped(sources)
            elif index < len(names):
                bound[names[index]] = sources
        return bound
