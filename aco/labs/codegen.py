"""Python code that repeats a run, and the output that a saved notebook shows for a lab."""

import base64
import html
import sys

import numpy as np

from aco import rules

MAX_LITERAL_SIZE = 250_000  # elements of an array
# The first rule hides the error that JupyterLab shows for a widget whose model is gone.
STYLE = """
.jp-OutputArea-child:has(+ * .aco-kept):not(:has(.aco-lab)) { display: none }
.aco-kept img { max-width: 100% }
.aco-kept pre { max-height: 20em; overflow: auto; user-select: all }
"""
TEMPLATE = """<div class="aco-kept {output_id}"><style>{style}</style>{image}<p>{caption}</p>
<p>This is a picture. Run the cell for the lab, which in JupyterLab offers your earlier work.</p>
<details><summary>The code that repeats this run</summary><pre>{code}</pre></details></div>"""


def format_call(function: str, *arguments: str, **keywords: object) -> str:
    """Return a call of `function`. The `arguments` are code, and the `keywords` are values."""
    assignments = [f"{name}={format_literal(name, value)}" for name, value in keywords.items()]
    return f"{function}({', '.join([*arguments, *assignments])})"


def format_literal(parameter: str, value: object) -> str:
    """Return `value` as code: a literal, the user's name for it, or else a placeholder."""
    if rules.is_built_in(value):
        return f"aco.rules.{value!r}"
    if isinstance(value, np.ndarray | np.generic) and value.size <= MAX_LITERAL_SIZE:
        return repr(value.tolist()).replace("inf", "float('inf')")
    if isinstance(value, str | float | int | tuple | list | None):
        return repr(value)
    user_globals = vars(sys.modules["__main__"]).copy()  # a running cell may change them
    names = (name for name, item in user_globals.items() if item is value and name[0] != "_")
    name = next(names, getattr(value, "__name__", ""))
    return name if name.isidentifier() else f"your_{parameter}"


def render_saved_output(output_id: str, caption: str, code: str, png: bytes) -> dict[str, str]:
    """Return a MIME bundle with a lab's screenshot and its run's code. A live lab hides it.

    Viewers without HTML, such as a PDF export, use the PNG.
    """
    data = base64.b64encode(png).decode()
    page = TEMPLATE.format(
        output_id=output_id,
        style=STYLE,
        image=f'<img alt="The lab\'s last run" src="data:image/png;base64,{data}">' if png else "",
        # MathJax starts a formula at an escaped dollar sign, but not at one in its own element.
        caption=html.escape(caption).replace("$", "<span>$</span>"),
        code=html.escape(code),
    )
    return {"text/plain": caption, "text/html": page} | ({"image/png": data} if png else {})
