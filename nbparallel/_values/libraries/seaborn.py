"""seaborn. Its theme is kept in matplotlib's settings."""

from ..library import Library
from ..settings import Setters

_CALLS = "set set_theme set_style set_context set_palette set_color_codes reset_defaults reset_orig"

LIBRARY = Library(
    setters=[Setters("matplotlib", _CALLS)],
    is_heavy=True,
    builds_on=("matplotlib", "numpy", "pandas"),
)
