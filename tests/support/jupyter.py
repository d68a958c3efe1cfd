"""Drive real JupyterLab in Chromium or Firefox, for tests, benchmarks and screenshots.

python -m tests.support.jupyter notebooks/00_start_here.ipynb shots/ [--dark] [--width 1024]

ACO_BROWSER=firefox chooses Firefox.
"""

import argparse
import ast
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from playwright.sync_api import sync_playwright

from aco.cli.server import NODELAY_OPTION

ROOT = Path(__file__).resolve().parents[2]
CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
if tuple(map(int, version("playwright").split(".")[:2])) >= (1, 65):
    FIREFOX = None  # it opens each window with a command that Firefox ESR does not know
BROWSER = os.environ.get("ACO_BROWSER", "chromium")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
SETTINGS = {
    "notebook-extension:tracker": {"windowingMode": "none"},
    "apputils-extension:themes": {"adaptive-theme": True},
    "apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
}
ADDRESS_PATTERN = re.compile(r"(http://[^/\s]+/)\S*token=(\w+)\s")
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
EXECUTE = f"async (request) => (await {KERNEL}.requestExecute(request).done).content"
NEXT_FRAME = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))"
IS_IDLE = "state.run?.finished && (stage.clock.playing || !stage.frameRequest)"
WAIT_TIMEOUT_SECONDS = 120


def wait_until(condition, description="the condition", sleep=time.sleep):
    """Poll `condition` until it is truthy, and return its value."""
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        sleep(0.02)
    return value


class Notebook:
    """An open notebook. `page` is its Playwright page, and `errors` what its scripts threw."""

    def __init__(self, page):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def run_command(self, name, **arguments):
        self.page.evaluate(
            "async (a) => { await jupyterapp.commands.execute(...a) }", [name, arguments]
        )

    def run_all(self):
        self.run_command("notebook:run-all-cells")
        self.wait_until_idle()

    def wait_until_loaded(self):
        self.page.wait_for_function(f"{KERNEL}?.status === 'idle'")
        self.page.evaluate("async () => { await jupyterapp.restored }")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def save(self):
        """Save the notebook, and return what the file holds."""
        self.run_command("docmanager:save")
        return nbformat.read(self.path, 4)

    def restart_kernel(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")

    def reload(self):
        self.page.goto("about:blank")
        self.page.goto(self.address)
        self.wait_until_loaded()

    def wait_until_idle(self):
        """Wait until the kernel has handled all requests so far, and the page has drawn a frame.

        A lab's worker thread may still be running.
        """
        request = "requestExecute({ code: '', silent: true }).done"
        self.page.evaluate(f"async () => {{ await {KERNEL}.{request}; await {NEXT_FRAME} }}")

    def execute(self, code, expression="None"):
        """Run code in the notebook's kernel, and return an expression's value by way of JSON."""
        expressions = {"value": f"__import__('json').dumps({expression})"}
        request = {"code": code, "store_history": False, "user_expressions": expressions}
        reply = self.page.evaluate(EXECUTE, request | {"stop_on_error": False})
        if reply["status"] == "ok":
            reply = reply["user_expressions"]["value"]
        if reply["status"] != "ok":
            raise RuntimeError("\n".join(reply.get("traceback", [reply["status"]])))
        return json.loads(ast.literal_eval(reply["data"]["text/plain"]))

    def evaluate(self, expression):
        return self.execute("", expression)

    def find_lab(self, index=0):
        """The locator of a lab, once it has drawn a run."""
        lab = self.page.locator(".aco-lab").nth(index)
        lab.locator(".aco-metrics b").first.wait_for()
        return lab

    def find_slider(self, description, index=0):
        """A slider's handle; `.press("ArrowRight")` moves it."""
        sliders = self.find_lab(index).locator(".widget-slider", has_text=description)
        return sliders.first.locator(".noUi-handle, .ui-slider-handle")  # ipywidgets 8, and 7

    def wait_for_stage(self, script, index=0):
        """Wait until a script about a lab's `stage`, and the `state` that it last drew, is true."""
        stage = f"document.querySelectorAll('.aco-view')[{index}]?.stage"
        predicate = f"(stage, state = stage?.drawn?.state) => state && ({script})"
        self.page.wait_for_function(f"({predicate})({stage})", polling=20)

    def get_pixels(self, index=0):
        canvas = self.page.locator(".aco-view > canvas").nth(index)
        return canvas.evaluate("(canvas) => canvas.toDataURL()")

    def expect_redraw(self, action, index=0):
        """Call `action`, and wait until a lab's canvas has changed."""
        # The pixels stay in the page, and are compared only after a draw.
        remember = "(stage.before = { drawn: stage.drawn, pixels: stage.canvas.toDataURL() })"
        self.wait_for_stage(f"{IS_IDLE} && {remember}", index)
        action()
        has_changed = "stage.canvas.toDataURL() !== stage.before.pixels"
        self.wait_for_stage(f"stage.drawn !== stage.before.drawn && {has_changed}", index)

    def get_board_point(self, x_fraction, y_fraction, index=0):
        """The page's (x, y) of a point on a lab's board, in fractions of its width and height."""
        view = self.find_lab(index).locator(".aco-view")
        view.scroll_into_view_if_needed()
        box = view.evaluate("(view) => view.stage.drawn.box")
        corner = view.bounding_box()
        x = corner["x"] + box["x"]
        y = corner["y"] + box["y"]
        return x + x_fraction * box["width"], y + y_fraction * box["height"]

    def drag(self, *points):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point)
        self.page.mouse.up()
        self.wait_until_idle()

    def save_screenshots(self, output_directory, name="page"):
        """Save the whole notebook, a screen at a time."""
        Path(output_directory).mkdir(parents=True, exist_ok=True)
        panel = self.page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
        total, screen = panel.evaluate("(panel) => [panel.scrollHeight, panel.clientHeight]")
        paths = []
        for top in range(0, max(total - screen, 1), screen - 40):
            panel.evaluate("(panel, top) => { panel.scrollTop = top }", top)
            self.page.evaluate(NEXT_FRAME)
            paths.append(Path(output_directory, f"{name}_{len(paths):02}.png"))
            self.page.screenshot(path=paths[-1])
        return paths


class Jupyter:
    def __init__(self, root_directory, address, token, browser):
        self.root_directory = root_directory
        self.address = address
        self.token = token
        self.browser = browser

    @contextmanager
    def open(self, source, *, width=1280, height=900, scale=1, dark=False, sidebar=False):
        """Open a copy of a notebook, given as a path or as a list of code cells."""
        name = f"{secrets.token_hex(3)}.ipynb"
        if isinstance(source, list):
            notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, source)])
        else:
            notebook = nbformat.read(source, 4)
            name = Path(source).name
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.root_directory / name)
        with new_context(self.browser, width, height, scale, dark) as context:
            opened = Notebook(page := context.new_page())
            workspace = secrets.token_hex(3)
            opened.path = self.root_directory / name
            opened.address = f"{self.address}lab/workspaces/{workspace}/tree/{name}"
            page.on("dialog", lambda dialog: dialog.accept())  # on leaving unsaved changes
            page.goto(f"{opened.address}?token={self.token}")
            opened.wait_until_loaded()
            if page.evaluate("jupyterapp.shell.leftCollapsed") == sidebar:
                opened.run_command("application:toggle-left-area")
            try:
                yield opened
            finally:
                page.evaluate(f"{KERNEL}.shutdown()")


@contextmanager
def serve(command, home, **environment):
    """Run a Jupyter or Voilà server with private settings, and yield its address and token."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"):
        environment[name] = str(home / name.lower())
    log = home / "server.log"
    with log.open("wb") as stream:
        server = subprocess.Popen(
            command, cwd=home, env=os.environ | environment, stdout=stream, stderr=stream
        )

    def find_address():
        text = log.read_text("utf-8", "replace")
        if server.poll() is not None:
            raise RuntimeError(text)
        return ADDRESS_PATTERN.search(text)

    try:
        match = wait_until(find_address, f"the server's address in {log}")
        address = urlsplit(match[1])
        wait_until(lambda: is_listening(address.hostname, address.port), "the server's port")
        yield match.groups()
    finally:
        server.terminate()
        server.wait(30)


def is_listening(host, port):
    try:
        socket.create_connection((host, port)).close()
    except OSError:
        return False
    return True


@contextmanager
def launch_chromium(**options):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS, **options)


@contextmanager
def launch_firefox(**options):
    """The system's own build, over WebDriver BiDi."""
    preferences = {"dom.events.testing.asyncClipboard": True}
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=FIREFOX,
            firefox_user_prefs=preferences,
            **options,
        )


def new_context(browser, width=1280, height=900, scale=1, dark=False):
    """Firefox cannot be told to emulate a theme, nor be granted the clipboard."""
    options = dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null")
    if browser.browser_type.name == "chromium":
        options = {"color_scheme": "dark" if dark else "light"}
        options["permissions"] = ["clipboard-read", "clipboard-write"]
    size = {"width": width, "height": height}
    context = browser.new_context(viewport=size, device_scale_factor=scale, **options)
    context.set_default_timeout(120_000)
    return context


@contextmanager
def launch_jupyterlab(browser=BROWSER, autosave_seconds=120, **environment):
    """JupyterLab on loopback with this checkout's package, and a browser to drive it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary)
        (home / "work").mkdir()
        (home / "downloads").mkdir()
        autosave = {"docmanager-extension:plugin": {"autosaveInterval": autosave_seconds}}
        for plugin, values in (SETTINGS | autosave).items():
            name = plugin.replace(":", "/") + ".jupyterlab-settings"
            path = home / "jupyter_config_dir/lab/user-settings/@jupyterlab" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values), encoding="utf-8")
        page_config = home / "jupyter_config_dir/labconfig/page_config.json"
        page_config.parent.mkdir()
        page_config.write_text('{"buildCheck": false}', encoding="utf-8")  # slow, on each page load
        command = [
            sys.executable,
            "-m",
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            "--expose-app-in-browser",
            "--LabApp.extension_manager=readonly",
            "--ServerApp.port_retries=200",
            "--ServerApp.terminals_enabled=False",
            "--ServerApp.jpserver_extensions=jupyter_lsp=False",  # it searches for language servers
            f"--ServerApp.{NODELAY_OPTION}",
            f"--ServerApp.root_dir={home / 'work'}",
        ]
        with (
            serve(command, home, PYTHONPATH=str(ROOT), **environment) as server,
            {"chromium": launch_chromium, "firefox": launch_firefox}[browser](
                downloads_path=home / "downloads"
            ) as launched,
        ):
            yield Jupyter(home / "work", *server, launched)


def main():
    parser = argparse.ArgumentParser(description="Run a notebook in JupyterLab; save screenshots.")
    parser.add_argument("notebook", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=900)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--dark", action="store_true")
    options = vars(parser.parse_args())
    path = options.pop("notebook")
    output_directory = options.pop("output_directory")
    with launch_jupyterlab() as jupyter, jupyter.open(path, **options) as notebook:
        notebook.run_all()
        for index in range(notebook.page.locator(".aco-lab").count()):
            notebook.wait_for_stage(IS_IDLE, index)
        print(*notebook.save_screenshots(output_directory, path.stem), sep="\n")
        failures = notebook.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        print(*notebook.errors, *failures.all_inner_texts(), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
