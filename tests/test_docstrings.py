"""Shift-Tab on any public callable documents its parameters and its return value."""

import inspect
import re

import pytest

import aco

NAMESPACES = [name for name in aco.__all__ if hasattr(getattr(aco, name), "__all__")]


def list_public_callables():
    callables = {f"rules.{type(rule).__name__}": type(rule) for rule in aco.rules.RULES.values()}
    callables |= {name: getattr(aco, name) for name in ("solve", "Colony", "Result")}
    for namespace in NAMESPACES:
        module = getattr(aco, namespace)
        callables |= {f"{namespace}.{name}": getattr(module, name) for name in module.__all__}
    return {name: value for name, value in callables.items() if callable(value)}


def get_documented_names(docstring):
    """The names on the entry lines of the Parameters and Attributes sections."""
    sections = re.split(r"^(\w[\w ]*)\n-+\n", docstring, flags=re.MULTILINE)
    bodies = dict(zip(sections[1::2], sections[2::2], strict=True))
    text = bodies.get("Parameters", "") + bodies.get("Attributes", "")
    entries = [line.partition(":")[0] for line in text.splitlines() if line[:1].strip()]
    return set(re.findall(r"\w+", " ".join(entries)))


@pytest.mark.parametrize(("name", "function"), list_public_callables().items())
def test_docstring_covers_signature(name, function):
    docstring = inspect.getdoc(function)
    signature = inspect.signature(function)
    assert signature.parameters.keys() - get_documented_names(docstring) == set()
    if inspect.isfunction(function) and signature.return_annotation not in (None, "None"):
        assert re.search(r"^(Returns|Yields)\n-+$", docstring, re.MULTILINE)
