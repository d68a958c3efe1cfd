"""Launching JupyterLab and Voilà."""

import atexit
import subprocess
import sys
from asyncio import Future
from pathlib import Path

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyterlab.labapp import LabApp
from nbformat.sign import NotebookNotary
from traitlets.config import Config

from aco import course
from aco.io.datasets import get_bundled_directory

FIRST_NOTEBOOK = "00_start_here.ipynb"


class NoDelayConnection(ZMQChannelsWebsocketConnection):
    """A kernel websocket with TCP_NODELAY. Nagle's algorithm delays a drag's messages by 40 ms."""

    def connect(self) -> Future[None] | None:
        """Set TCP_NODELAY, then connect to the kernel."""
        self.websocket_handler.set_nodelay(True)
        return super().connect()


NODELAY_OPTION = f"kernel_websocket_connection_class={__name__}.{NoDelayConnection.__name__}"


def launch_jupyterlab(directory: Path, options: list[str]) -> None:
    """Serve `directory` in JupyterLab, with extra command-line `options`, until it is stopped."""
    _start_compilation()
    # An untrusted notebook shows no widgets after a reload. A signature is a hash of the content,
    # so this trusts only unmodified copies.
    for notebook in course.notebooks().values():
        NotebookNotary().sign(notebook)
    argv = [
        f"--ServerApp.root_dir={directory}",
        f"--ServerApp.{NODELAY_OPTION}",
        f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}",
        *options,
    ]
    LabApp.launch_instance(argv)


def launch_voila(options: list[str]) -> None:
    """Serve the labs in Voilà, with extra command-line `options`, until it is stopped."""
    _start_compilation()
    from voila.app import Voila

    notebook_path = get_bundled_directory("notebooks") / "app" / "labs.ipynb"
    # Reading the XSRF token sets its cookie, which a closing page needs to shut down its kernel.
    # The hook must return None, or Voilà would take its value for the notebook.
    settings = {"prelaunch_hook": lambda request, **_: request.xsrf_token and None}
    argv = [str(notebook_path), "--Voila.auto_token=True", f"--Voila.{NODELAY_OPTION}", *options]
    Voila.launch_instance(argv, config=Config(VoilaConfiguration=settings))


def _start_compilation() -> None:
    """Compile the numba kernels in a background process, which is terminated at exit."""
    process = subprocess.Popen([sys.executable, "-P", "-m", "aco.warm"], stderr=subprocess.DEVNULL)
    atexit.register(process.terminate)
