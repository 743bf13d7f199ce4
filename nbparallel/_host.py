"""How the API comes to know of the notebook that it runs in, without importing the layers above it."""

from collections.abc import Callable

# Called before a runtime starts. The package's top puts its own function here.
find: Callable[[], None] = lambda: None  # noqa: E731
