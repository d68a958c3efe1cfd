"""Record the grid lab in real JupyterLab, as docs/lab.gif: python -m tools.lab_gif"""

import io

import numpy as np
from PIL import Image

from tests.support.jupyter import ROOT, launch_jupyterlab

CELL = "import aco\nlab = aco.labs.grid('two_doors')\nlab"
# Screenshots are slower than playback, so the clock is set for each.
SET_CLOCK = "(view, time) => { Object.assign(view.stage, {time, isStepping: false}).draw() }"


def main() -> None:
    frames = []
    durations = []
    with launch_jupyterlab() as jupyter, jupyter.open([CELL], width=1100, height=820) as notebook:
        notebook.run_all()
        lab = notebook.find_lab()
        mouse = notebook.page.mouse
        rows, columns = notebook.evaluate("lab.world.shape")

        def capture_frame(milliseconds: int, time: float | None = None) -> None:
            if time is None:
                notebook.execute("lab.result")
                notebook.wait_until_idle()
            else:
                lab.locator(".aco-view").evaluate(SET_CLOCK, time)
            frames.append(Image.open(io.BytesIO(lab.screenshot())).convert("RGB"))
            durations.append(milliseconds)

        def capture_iterations(iterations: list[int], frames_per_iteration: int) -> None:
            for iteration in iterations:
                notebook.execute(f"lab.scrubber.value = {iteration}")
                notebook.wait_until_idle()
                for time in np.linspace(iteration - 1, iteration, frames_per_iteration + 1)[1:]:
                    capture_frame(70, time)

        def get_cell_point(row: int, column: int) -> tuple[float, float]:
            return notebook.get_board_point((column + 0.5) / columns, (row + 0.5) / rows)

        capture_frame(1200)
        for alpha in (0.7, 0.4, 0.1, 0.5, 1):
            notebook.execute(f"lab.set(alpha={alpha})")
            capture_frame(450)
        capture_iterations([1, 3, 8, 25], 12)
        mouse.move(*get_cell_point(4, 12))
        mouse.down()
        for row in (5, 6, 7):
            mouse.move(*get_cell_point(row, 12))
            capture_frame(350)
        mouse.up()
        capture_iterations([26, 30, 40, 60], 12)
        notebook.drag(get_cell_point(*notebook.evaluate("lab.result.route[6]")))
        capture_frame(2500)
    # With one palette and no dithering, a frame stores only what has changed.
    palette = Image.fromarray(np.vstack([*frames[::9], frames[-1]])).quantize(
        255, Image.Quantize.FASTOCTREE
    )
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    path = ROOT / "docs" / "lab.gif"
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
