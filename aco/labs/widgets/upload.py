"""The Upload button, and the prompt that resolves an ambiguous file."""

import ast
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import PurePath

import ipywidgets
from traitlets import Bunch

from aco.labs.widgets.controls import make_button, make_row

ROS_SUFFIXES = (".yaml", ".yml")
SUGGESTED_OPTION = re.compile(r"`(\w+=[^`]+)`")  # in a loader's error message


class Upload[World]:
    """Parses uploads with a `from_bytes` function, and passes the name and world to `on_load`."""

    def __init__(
        self,
        from_bytes: Callable[..., World],
        on_load: Callable[[str, World], None],
        on_cancel: Callable[[], None],
        report_errors: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._from_bytes = from_bytes
        self._on_load = on_load
        self._report_errors = report_errors
        self.button = ipywidgets.FileUpload(multiple=True)
        self.button.observe(self._handle_upload, "value")
        self.prompt = make_row("upload-prompt")
        self.cancel = make_button("Cancel", "Give up this upload", on_cancel)
        self.box = ipywidgets.Text(placeholder="name=value, and Enter", continuous_update=False)
        self.box.observe(lambda change: self._load(change.new) if change.new else None, "value")

    def _handle_upload(self, change: Bunch) -> None:
        if files := change.new:
            self.button.set_trait("value", type(files)())  # so that a file can be uploaded again
            if not isinstance(files, dict):  # ipywidgets 7 gives a dict by name
                files = {file.name: file for file in files}
            self._files = {name: bytes(file["content"]) for name, file in files.items()}
            self._options: dict[str, object] = {}
            self.prompt.children = ()
            self._load("")

    def _load(self, option_text: str) -> None:
        """Parse the files with the options in `option_text` and those given earlier."""
        with self._report_errors():
            ros_names = [name for name in self._files if name.lower().endswith(ROS_SUFFIXES)]
            name, *image_names = sorted(self._files, key=lambda name: name not in ros_names)
            if len(image_names) != (1 if ros_names else 0):
                raise ValueError("choose one file, or a ROS map's YAML and its image together")
            options = self._options | _parse_keywords(option_text)
            image = {"image": self._files[image_names[0]]} if image_names else {}
            try:
                world = self._from_bytes(self._files[name], name, **options | image)
            except ValueError as error:
                if suggestions := SUGGESTED_OPTION.findall(str(error)):
                    self._options = options
                buttons = [
                    make_button(text, "Read the file with this option", partial(self._load, text))
                    for text in suggestions
                ]
                self.prompt.children = [*buttons, self.box, self.cancel]
                self.box.value = ""
                raise
            self._on_load(PurePath(name).stem, world)


def _parse_keywords(text: str) -> dict[str, object]:
    with suppress(SyntaxError, ValueError):
        call = ast.parse(f"f({text.replace('`', '')})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args:
            return {str(item.arg): ast.literal_eval(item.value) for item in call.keywords}
    raise ValueError(f"answer as in Python, such as first_line=2 or decimal=',', and not {text}")
