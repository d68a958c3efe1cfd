"""The values that a user's function depends on, all of which numba compiles in as constants."""

import dis
import hashlib
import inspect
import pickle
import site
import sysconfig
import types
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.extending import is_jitted

# Maps each function and module to the values that it references, by name. Callees come first.
type Dependencies = dict[Any, dict[str, object]]

LIBRARY_PATHS = (
    "<frozen",
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
NUMBA_INTRINSIC_PACKAGES = ("numpy", "numba")
LAZY_IMPORT_TYPE = getattr(types, "LazyImportType", ())  # new in Python 3.15


def get_python_function(function: object) -> Any:
    """Return the Python function behind a jitted one; any other value unchanged."""
    return function.py_func if isinstance(function, Dispatcher) else function


def is_library_function(function: FunctionType | Dispatcher) -> bool:
    """Return whether `function` is from the standard library or an installed package."""
    return bool(function.__code__.co_filename.startswith(LIBRARY_PATHS))


def collect_dependencies(
    functions: Sequence[object], attributes: Iterable[str] = ()
) -> Dependencies:
    """Traverse the helpers and modules that `functions` reference, directly or indirectly."""
    dependencies: Dependencies = {}
    referenced_names = set(attributes)

    def visit(owner: object) -> None:
        if inspect.ismodule(owner):
            names = sorted(set(attributes).intersection(dir(owner)))
            references = {name: getattr(owner, name, None) for name in names}
        else:
            references = _read_references(get_python_function(owner))
            referenced_names.update(_get_operands(get_python_function(owner).__code__, "LOAD_ATTR"))
        dependencies[owner] = references
        for value in _flatten_tuples(references.values()):
            if _is_traversable(value, owner) and value not in dependencies:
                visit(value)
        dependencies[owner] = dependencies.pop(owner)

    for function in functions:
        visit(function)
    # A module can be passed between functions, so any of them may read its attributes.
    if referenced_names != set(attributes) and any(map(inspect.ismodule, dependencies)):
        return collect_dependencies(functions, referenced_names)
    return dependencies


def _read_references(function: FunctionType) -> dict[str, object]:
    """Return a function's global variables, closure variables and default arguments."""
    namespace = function.__globals__
    references: dict[str, object] = {"__defaults__": function.__defaults__}
    for name in _get_operands(function.__code__, "LOAD_GLOBAL"):
        with suppress(KeyError, ImportError):  # a builtin, or an error to raise at its first use
            value = namespace[name]
            references[name] = value.resolve() if isinstance(value, LAZY_IMPORT_TYPE) else value
    cells = function.__closure__ or ()
    for name, cell in zip(function.__code__.co_freevars, cells, strict=True):
        with suppress(ValueError):  # the variable is not assigned yet
            references[name] = cell.cell_contents
    return references


@lru_cache(1024)
def _get_operands(code: CodeType, opname: str) -> list[str]:
    """Return the names that `opname` instructions load in `code` and its nested functions."""
    instructions = dis.get_instructions(code)
    names = [instruction.argval for instruction in instructions if instruction.opname == opname]
    for nested_code in filter(inspect.iscode, code.co_consts):
        names += _get_operands(nested_code, opname)
    return list(dict.fromkeys(names))


def _flatten_tuples(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        yield from _flatten_tuples(value) if isinstance(value, tuple) else [value]


def _is_traversable(value: object, owner: object) -> bool:
    """Return whether `value`, which `owner` references, has dependencies of its own."""
    if inspect.ismodule(value):
        return value.__name__.partition(".")[0] not in NUMBA_INTRINSIC_PACKAGES
    if inspect.isfunction(value):
        is_sibling = value.__module__ == getattr(owner, "__module__", None)
        return is_sibling or not is_library_function(value)
    return isinstance(value, Dispatcher)


def compute_cache_key(dependencies: Dependencies) -> Hashable:
    """Return a key that changes with any function's code and any referenced value."""
    indices = {id(owner): index for index, owner in enumerate(dependencies)}

    def compute_value_key(value: object) -> object:
        if isinstance(value, tuple):
            return type(value), *map(compute_value_key, value)
        if isinstance(value, np.ndarray | np.generic | int | float | complex | str | bytes):
            return hashlib.sha256(pickle.dumps(value)).digest()
        if id(value) in indices:
            return indices[id(value)]
        # Holding a class or ufunc in the key prevents the reuse of its id after a reload.
        return id(value), value if callable(value) and isinstance(value, Hashable) else None

    key = []
    for owner, references in dependencies.items():
        code = None if inspect.ismodule(owner) else get_python_function(owner).__code__
        options = repr(owner.targetoptions) if is_jitted(owner) else None
        key.append((code, options, *references, *map(compute_value_key, references.values())))
    return tuple(key)
