"""The installed notebooks, and the functions with which their exercises check answers."""

import json
import sys
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import wraps
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aco.core.types import FloatArray
from aco.io.datasets import get_bundled_directory

if TYPE_CHECKING:
    from nbformat import NotebookNode

STATUS_SYMBOLS = {"Right": "✓", "Not yet": "✗", "Your turn": "✎"}
STATUS_COLORS = {"Right": "#009e73", "Not yet": "#d55e00", "Your turn": "#888888"}
ROUNDING_DECIMALS = range(7)
ROUNDING_HINT = "That is the right value, but rounded: keep more digits."


class Verdict(NamedTuple):
    """The result of a check, which a notebook displays as a coloured line."""

    status: str  # "Right", "Not yet" or "Your turn"
    message: str

    def __repr__(self) -> str:
        return f"{STATUS_SYMBOLS[self.status]} {self.status}. {self.message}".strip()

    def _repr_html_(self) -> str:
        style = f"border-left: 4px solid {STATUS_COLORS[self.status]}; padding: 0.4em 0.8em"
        return f'<div style="{style}; white-space: pre-wrap">{escape(repr(self))}</div>'


class _Unanswered(BaseException):
    """The answer is still `...`. As a BaseException, it propagates through `except Exception`."""


def check(test: Callable[..., str | None]) -> Callable[..., Verdict]:
    """Decorate a function that makes assertions about answers, so that it returns a verdict.

    Parameters
    ----------
    test : callable
        Called as ``test(*answers)``. The message of a failed assertion is the student's hint. It
        may return a message for a correct answer.

    Returns
    -------
    callable
        A function of the answers that returns a `Verdict`. Its `status` is "Right" if `test`
        returns, "Not yet" if it raises, and "Your turn" if an answer is or returns ``...``.
    """

    @wraps(test)
    def run_check(*answers: object) -> Verdict:
        try:
            return Verdict(status="Right", message=test(*map(_require_answer, answers)) or "")
        except _Unanswered:
            message = "Replace each ... with your answer, then run the cell."
            return Verdict(status="Your turn", message=message)
        except AssertionError as error:
            return Verdict(status="Not yet", message=str(error))
        except Exception as error:
            message = f"Your answer led to {type(error).__name__}: {error}"
            return Verdict(status="Not yet", message=message)

    return run_check


def _require_answer(answer: object) -> object:
    """Raise if `answer` is `...`. A function is wrapped, to apply this to its return values."""
    if answer is ...:
        raise _Unanswered
    if not callable(answer) or isinstance(answer, type):
        return answer

    @wraps(answer)
    def call_answer(*args: object, **kwargs: object) -> object:
        value = answer(*args, **kwargs)
        assert value is not None, "Your function gives None: is a `return` missing?"
        return _require_answer(value)

    return call_answer


def expect(found: ArrayLike, wanted: ArrayLike, hint: str, tolerance: float = 1e-6) -> None:
    """Assert that an actual number or array is close to the expected one.

    Parameters
    ----------
    found : array_like
        The actual value, from the student's answer.
    wanted : array_like
        The expected value.
    hint : str
        The start of the failure message, which goes on to show `found`. A value that is only
        rounded gets a hint about rounding instead.
    tolerance : float, default 1e-6
        The relative tolerance. The absolute tolerance is 1e-9.

    Raises
    ------
    AssertionError
        If `found` is not numeric, has a different shape, or is not close to `wanted`.
    """
    actual = _convert_to_floats(found, hint)
    # One value can equal another's first decimal by coincidence.
    if max(_find_rounding_decimals(actual, wanted), default=0) > 1:
        hint = ROUNDING_HINT
    assert _is_close(actual, wanted, tolerance), f"{hint} Yours gives {_format_numbers(actual)}."


def _convert_to_floats(value: ArrayLike, hint: str) -> FloatArray:
    """Return `value` as an array, or raise an AssertionError that starts with `hint`."""
    try:
        return np.asarray(np.multiply(value, 1.0), float)  # the product rejects strings like "1"
    except (TypeError, ValueError):
        raise AssertionError(f"{hint} Yours gives {value!r:.80}, which is not numeric.") from None


def _is_close(actual: FloatArray, expected: ArrayLike, rtol: float, atol: float = 1e-9) -> bool:
    """Return whether the shapes are equal and the values are within the tolerances."""
    return actual.shape == np.shape(expected) and np.allclose(actual, expected, rtol, atol)


def _find_rounding_decimals(actual: FloatArray, expected: ArrayLike) -> set[int]:
    """Return each number of decimals for which `actual` is `expected` rounded."""
    return {
        decimals
        for decimals in ROUNDING_DECIMALS
        if np.array_equal(actual, actual.round(decimals))
        and _is_close(actual, expected, 1e-9, 0.5 / 10**decimals)
    }


@np.printoptions(legacy="1.25", threshold=40)  # an argument prints as 3, not np.int64(3)
def agree(
    answer: Callable[..., ArrayLike],
    reference: Callable[..., ArrayLike],
    make_case: Callable[[np.random.Generator, int], tuple[object, ...]],
    hint: str,
    tolerance: float = 1e-4,
    examples: Iterable[tuple[object, ...]] = (),
) -> None:
    """Assert that a function matches a reference implementation on 60 seeded test cases.

    Parameters
    ----------
    answer : callable
        The student's function.
    reference : callable
        The correct function. Each of the two receives its own copy of the arguments.
    make_case : callable
        ``make_case(rng, size)`` returns a tuple of arguments. `rng` is a NumPy generator, and
        `size` increases from 1 to 6, so that the first failing case is small.
    hint : str
        The start of the failure message, which goes on to show the call and both values. An
        answer that is only rounded gets a hint about rounding instead.
    tolerance : float, default 1e-4
        The relative tolerance.
    examples : iterable of tuple, optional
        Fixed argument tuples, which are tested first.

    Raises
    ------
    AssertionError
        If `answer` is not callable, or at the first case on which it fails or differs.
    """
    assert callable(answer), "Give the check your function itself, not what it returns."
    rng = np.random.default_rng(0)
    random_cases = [make_case(rng, size) for size in range(1, 7) for _ in range(10)]
    first_difference = ""
    decimals = set(ROUNDING_DECIMALS)  # those that explain every difference so far
    for case in [*examples, *random_cases]:
        call = f"{answer.__name__}({', '.join(map(_format_argument, case))})"
        expected = reference(*deepcopy(case))
        try:
            actual = answer(*deepcopy(case))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise AssertionError(f"{call} fails with {type(error).__name__}: {error}") from None
        message = f"{call} should give {_format_numbers(expected)}."
        actual = _convert_to_floats(actual, f"{hint}\n{message}")
        if not _is_close(actual, expected, tolerance):
            difference = f"{message} Yours gives {_format_numbers(actual)}."
            first_difference = first_difference or difference
            decimals &= _find_rounding_decimals(actual, expected)
            assert decimals, f"{hint}\n{first_difference}"
    assert not first_difference, f"{ROUNDING_HINT}\n{first_difference}"


def _format_argument(value: object) -> str:
    """Return `value` as one line of source code."""
    pandas = sys.modules.get("pandas")  # slow to import, and already loaded if value is a DataFrame
    if pandas and isinstance(value, pandas.DataFrame):
        return f"DataFrame({value.to_dict('list')})"
    return " ".join(repr(value).split())


def _format_numbers(numbers: ArrayLike) -> str:
    """Return `numbers` to 8 significant digits, which distinguishes a wrong answer."""
    return np.array2string(
        np.asarray(numbers), separator=", ", threshold=40, formatter={"all": "{:.8g}".format}
    )


def notebooks() -> dict[str, "NotebookNode"]:
    """Load the course's notebooks as they were installed.

    Returns
    -------
    dict of str to nbformat.NotebookNode
        A new copy of each notebook, by file name and in that order.
    """
    import nbformat  # takes over a second, which a notebook that only runs checks avoids

    return {name: nbformat.read(path, as_version=4) for name, path in list_notebooks().items()}


def list_notebooks() -> dict[str, Path]:
    """Return the path of each installed notebook, by file name and in that order."""
    return {path.name: path for path in sorted(get_bundled_directory("notebooks").glob("*.ipynb"))}


def get_tagged_cells(notebook: "NotebookNode", tag: str) -> list["NotebookNode"]:
    """Return the cells of `notebook` that have `tag`."""
    return [cell for cell in notebook["cells"] if tag in cell["metadata"].get("tags", [])]


def checks(name: str) -> dict[str, Callable[..., Verdict]]:
    """Load an installed notebook's checks, in a namespace that a student's names cannot shadow.

    Parameters
    ----------
    name : str
        The notebook's file name, such as "00_start_here.ipynb".

    Returns
    -------
    dict of str to callable
        Each ``check_*`` function of the cell tagged "check", by name.

    Raises
    ------
    KeyError
        If no installed notebook has that `name`.
    """
    namespace: dict[str, Callable[..., Verdict]] = {}
    notebook = json.loads(list_notebooks()[name].read_bytes())
    exec("".join(get_tagged_cells(notebook, "check")[0]["source"]), namespace)
    return {key: value for key, value in namespace.items() if key.startswith("check_")}
