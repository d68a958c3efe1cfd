"""A hash of a value's code and data that is the same in any process and any notebook cell.

A pickle is unsuitable: it holds file names and line numbers, or only a function's name. No hash
covers everything that a run reads, such as files, so this one only selects the runs to repeat.
"""

import dis
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType

import joblib
import numpy as np

EMPTY_CELL = CellType()
LIBRARY_ROOTS = {Path(dis.__file__).parent, Path(__file__).parents[1]}
# The compiler assigns these in a class body. They have no effect on a run.
CLASS_METADATA = ("__doc__", "__firstlineno__")


def is_user_module(module: object) -> bool:
    """Return whether `module` has its source outside aco, Python's library and site-packages."""
    # vars() bypasses a module's __getattr__, which may import or warn.
    filename = vars(module).get("__file__") if issubclass(type(module), ModuleType) else None
    return isinstance(filename, str) and filename.endswith(".py") and not _is_library_file(filename)


@lru_cache(maxsize=10_000)
def _is_library_file(filename: str) -> bool:
    path = Path(filename)
    is_installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return bool(is_installed or LIBRARY_ROOTS.intersection(path.parents))


def _is_library_code(definition: FunctionType | type) -> bool:
    module = sys.modules.get(definition.__module__)
    return definition.__module__ != "__main__" and bool(module) and not is_user_module(module)


def compute_fingerprint(root: object) -> str:
    """Hash a value's data, its functions' code and the variables that those read."""
    stack = [root]
    visited = {}  # holds each object, so that its id is not reused
    leaves = []
    while stack:
        if isinstance(value := stack.pop(), str | bytes | int | float | np.generic | None):
            leaves.append(repr(value))
        elif isinstance(value, np.ndarray) and value.dtype != object:
            leaves.append(joblib.hash(np.array(value)))
        elif id(value) not in visited or isinstance(value, tuple):
            visited[id(value)] = value
            stack += _get_children(value)
    return joblib.hash("\0".join(leaves))[:12]


def _get_children(value: object) -> Iterable[object]:
    """Return the objects that determine the hash of `value`."""
    match value:
        case dict() | list() | tuple():
            return value.items() if isinstance(value, dict) else value
        case set() | frozenset():
            return sorted(value, key=repr)
        case CodeType():
            return _list_instructions(value)
        case FunctionType():
            global_values = [] if _is_library_code(value) else _collect_global_values(value)
            defaults = value.__defaults__, value.__kwdefaults__
            return value.__code__, defaults, global_values, _get_closure_values(value)
        case ModuleType():
            return [value.__name__]
        case type() if _is_library_code(value):
            return [value.__qualname__]
        case type():
            members = vars(value).items()
            return value.__bases__, [m for name, m in members if callable(m) or name[:2] != "__"]
        case property() | cached_property():
            return [value.fget if isinstance(value, property) else value.func]
        case staticmethod() | classmethod():
            return [value.__func__]
        case _ if "__wrapped__" in getattr(value, "__dict__", {}):
            return [vars(value)["__wrapped__"]]
    try:
        reduction = value.__reduce_ex__(4)  # its state includes the values of __slots__
    except Exception:  # a lock or an open file, for example
        return ()
    return [type(value), *(_drop_cached_properties(item, type(value)) for item in reduction[1:])]


def _drop_cached_properties(state: object, owner: type) -> object:
    """Return one item of a pickle reduction, without the cached properties of `owner`."""
    if not isinstance(state, dict):
        return list(state) if isinstance(state, Iterator) else state
    return [
        value
        for name, value in state.items()
        if not isinstance(getattr(owner, str(name), None), cached_property)
    ]


def _collect_global_values(function: FunctionType) -> list[object]:
    """Return the globals that `function` reads, and the user-module attributes it names."""
    instructions = _list_instructions(function.__code__)
    names = [(op, str(name)) for op, name in instructions if dis.opmap[op] in dis.hasname]
    values = [function.__globals__.get(name) for op, name in names if op == "LOAD_GLOBAL"]
    imported = [sys.modules.get(name) for op, name in names if op == "IMPORT_NAME"]
    modules = list(filter(is_user_module, [*values, *imported, *_get_closure_values(function)]))
    for module in modules:  # grows as submodules are found
        attributes = [vars(module).get(name) for _, name in names]
        values += attributes
        modules += [value for value in attributes if is_user_module(value) and value not in modules]
    return values


def _get_closure_values(function: FunctionType) -> list[object]:
    return [cell.cell_contents for cell in function.__closure__ or () if cell != EMPTY_CELL]


@lru_cache(maxsize=1000)
def _list_instructions(code: CodeType) -> list[tuple[str, object]]:
    """Return the name and operand of each instruction, with nested code inlined.

    Constants appear by value, since a docstring is in `co_consts` and shifts the others' indices.
    """
    instructions: list[tuple[str, object]] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME" and instruction.argval in CLASS_METADATA:
            instructions.pop()  # the instruction that loaded the value
        elif isinstance(instruction.argval, CodeType):
            instructions += _list_instructions(instruction.argval)
        elif instruction.opcode in dis.hasconst or instruction.opcode in dis.hasname:
            instructions.append((instruction.opname, instruction.argval))
        elif instruction.opname != "EXTENDED_ARG":
            instructions.append((instruction.opname, instruction.arg))
    return instructions
