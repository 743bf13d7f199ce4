"""plotly."""

from __future__ import annotations

import copy
import functools
import os

from ..library import Library
from ..settings import ABSENT, Items, Options, Setters, Settings, attribute


@functools.cache
def _own_templates(folder: str) -> frozenset[str]:
    files = os.listdir(os.path.join(os.path.dirname(folder), "package_data", "templates"))
    return frozenset({"none", *(os.path.splitext(name)[0] for name in files)})


class Templates(Settings):
    """The added ones, as dicts, since code changes a template in place. The item None is the default's name."""

    def read(self) -> Items:
        templates, own = self.module.templates, _own_templates(os.path.dirname(self.module.__file__))
        items: Items = {name: templates[name].to_plotly_json() for name in templates if name not in own}
        return {**items, None: templates.default}

    def write(self, changes: Items) -> None:
        templates = self.module.templates
        for name, value in changes.items():
            if name is None:
                templates._default = value  # to validate it would load it, and all of plotly's validators
            elif value is ABSENT:
                templates._templates.pop(name, None)
            else:
                templates[name] = copy.deepcopy(value)


_RENDERERS = {name: attribute(f"renderers.{name}") for name in ("default", "render_on_display")}

LIBRARY = Library(
    settings=[
        Templates("plotly.templates", "plotly.io._templates"),
        Options("plotly.renderers", _RENDERERS, module="plotly.io._renderers"),
    ],
    setters=[Setters("plotly", holders="templates TemplatesConfig")],
)
