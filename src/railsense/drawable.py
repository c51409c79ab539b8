"""A picture and an HTML form for results, in notebooks and scripts."""

from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Drawable:
    """`class Scan(Drawable, view="scan")` is shown by `reporting/notebook/scan.py`.

    That module is found by name, and only when it is asked for. So the low layers import no
    drawing code, and whoever never draws does not wait for Matplotlib.
    """

    _view: ClassVar[str]

    def __init_subclass__(cls, *, view: str | None = None) -> None:
        if view:
            cls._view = f"railsense.reporting.notebook.{view}"

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        """Return a Matplotlib figure of it. A notebook shows it, and `.savefig(path)` saves it.

        Parameters
        ----------
        figure
            An empty figure to draw on, such as `pyplot.figure()` for a window of its own.

        Examples
        --------
        >>> import numpy as np, railsense
        >>> tone = railsense.Recording.from_array(np.sin(np.arange(8000)), 8000)
        >>> tone.plot().savefig("tone.png")
        """
        drawn: Figure = import_module(self._view).plot(self, figure)
        return drawn

    def _repr_html_(self) -> str:
        return str(import_module(self._view).html(self))
