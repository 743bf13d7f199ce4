"""The matplotlib backend of engines: `plt.show()` sends each figure to the cell."""

from __future__ import annotations

import io
from typing import Any

from matplotlib._pylab_helpers import Gcf
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from .output import publish


def to_png(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight")
    return image.getvalue()


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        figure = self.canvas.figure
        if figure.axes or figure.lines or figure.images:
            data = {"image/png": to_png(figure), "text/plain": repr(figure)}
            publish("display_data", {"data": data, "metadata": {}})
        Gcf.destroy(self)

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        for manager in Gcf.get_all_fig_managers():
            manager.show()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
