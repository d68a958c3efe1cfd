"""A progress bar that appears only in a long run and is erased afterwards."""

import sys
from typing import TYPE_CHECKING

from tqdm import tqdm

if TYPE_CHECKING:
    from IPython.display import DisplayHandle

DISPLAY_DELAY_SECONDS = 2.0


class _CellOutput:
    """A text stream that updates one line of a notebook cell's output.

    A widget would be saved in the notebook as an error, and stderr as a red box.
    """

    encoding = "utf-8"
    handle: "DisplayHandle | None" = None

    def write(self, text: str) -> None:
        from IPython.display import display

        bundle = {"text/plain": text.strip()} if text.strip() else {}
        if self.handle:
            self.handle.update(bundle, raw=True)
        elif bundle:
            self.handle = display(bundle, raw=True, display_id=True)


def make_progress_bar(total: int | None, unit: str, show: bool = True) -> tqdm:
    """Return a bar that writes to the cell's output in a notebook, and otherwise to stderr."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return tqdm(
        total=total,
        unit=unit,
        file=_CellOutput() if hasattr(shell, "kernel") else None,
        delay=DISPLAY_DELAY_SECONDS,
        leave=False,
        disable=not show,
    )
