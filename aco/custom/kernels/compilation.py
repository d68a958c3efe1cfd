"""The loop that calls a user's functions for a batch of ants, as plain Python or compiled."""

import inspect
import linecache
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.extending import is_jitted
from numpy.typing import ArrayLike

from aco.core.kernels.jit import OPTIONS, borrow_arrays
from aco.core.types import FloatArray, IntArray
from aco.custom.kernels.ant import (
    END,
    MASK_MESSAGE,
    REPLAY_END,
    START,
    Ant,
    InvalidRouteError,
    begin_replay,
)
from aco.custom.kernels.dependencies import (
    Dependencies,
    collect_dependencies,
    compute_cache_key,
    get_python_function,
    is_library_function,
)

type CostFunction = Callable[..., float]
type LocalSearch = Callable[..., ArrayLike]
type BatchFunction = Callable[[Ant, tuple[object, ...], IntArray, FloatArray], int]

CHECKED_OPTIONS: dict[str, Any] = OPTIONS | {"boundscheck": True, "nogil": True}
RETURN_TYPE_MESSAGE = (
    "{} must return a number, its cost, on every path, but returns {}. "
    "The route is recorded by ant.choose, and is available as result.route"
)


class PreparedFunctions(NamedTuple):
    """The user's function, and the loop that calls it and the local search for each ant."""

    construct_solution: CostFunction
    construct_batch: BatchFunction


class ReturnTypeError(TypeError):
    """The user's function does not return a number."""


_compilation_cache: dict[Hashable, PreparedFunctions] = {}
_helper_keys: WeakKeyDictionary[Dispatcher, Hashable] = WeakKeyDictionary()


def prepare_python_functions(
    name: str, function: CostFunction, improve: LocalSearch | None
) -> PreparedFunctions:
    """Wrap the user's functions in the checks that compilation would otherwise provide."""
    function, improve = map(get_python_function, (function, improve))
    roots = [root for root in (function, improve) if inspect.isfunction(root)]
    _recompile_stale_helpers(filter(is_jitted, collect_dependencies(roots)))
    function = _add_return_type_check(_add_overflow_check(function), name)
    improve = _add_overflow_check(improve) if improve else None
    return PreparedFunctions(
        construct_solution=function,
        construct_batch=_make_batch_function(function, improve, borrow=lambda ant: ant),
    )


def prepare_compiled_functions(
    name: str, function: CostFunction, improve: LocalSearch | None, arguments: tuple[object, ...]
) -> PreparedFunctions:
    """Compile the user's functions for `arguments`, (ant, *data), unless nothing has changed."""
    roots = [get_python_function(root) for root in (function, improve) if root is not None]
    dependencies: Dependencies = {}
    try:
        argument_types = tuple(map(numba.typeof, arguments))
        if not all(map(inspect.isfunction, roots)):
            raise TypeError("It compiles only functions defined by def or lambda.")
        dependencies = collect_dependencies(roots)
        root_indices = tuple(map(list(dependencies).index, roots))
        key = (compute_cache_key(dependencies), root_indices, argument_types)
        if key not in _compilation_cache:
            _recompile_stale_helpers(filter(_has_explicit_boundscheck, dependencies))
            clones = _make_checked_clones(dependencies)
            _compilation_cache[key] = _compile(argument_types, *(clones[root] for root in roots))
        return _compilation_cache[key]
    except ReturnTypeError as error:
        raise TypeError(RETURN_TYPE_MESSAGE.format(name, error)) from None
    except Exception as error:
        raise TypeError(
            f"numba cannot compile {name}. {_summarize_error(error, dependencies)}\n"
            "Use only numbers and numpy arrays, or pass compiled=False to run it as plain Python."
        ) from None


def _make_batch_function(
    function: CostFunction, improve: LocalSearch | None, borrow: Callable[[Ant], Ant]
) -> BatchFunction:
    def construct_batch(
        ant: Ant, data: tuple[object, ...], offsets: IntArray, costs: FloatArray
    ) -> int:
        """Construct a solution for each cost, while `ant.nodes` has capacity. Return the count."""
        ant = borrow(ant)
        count = 0
        while count < len(costs) and offsets[count] <= ant.max_choices:
            ant.cursors[START] = offsets[count]
            ant.cursors[END] = offsets[count]
            ant.cursors[REPLAY_END] = -1
            costs[count] = function(ant, *data)
            if improve is not None and abs(costs[count]) < np.inf:
                column_count = np.int64(len(ant.cumulative_weights))
                route = ant.nodes[offsets[count] : ant.cursors[END]] % column_count
                improved_route = np.asarray(improve(route, *data))
                if improved_route.ndim != 1:
                    raise InvalidRouteError("improve must return a route: a list of columns")
                begin_replay(ant, improved_route)
                costs[count] = function(ant, *data)
                if ant.cursors[END] != ant.cursors[REPLAY_END]:
                    raise InvalidRouteError("improve returned a route with too many choices")
            count += 1
            offsets[count] = ant.cursors[END]
        return count

    return construct_batch


def _add_return_type_check(function: CostFunction, name: str) -> CostFunction:
    def call_checked(*args: object) -> float:
        cost = function(*args)
        if not hasattr(cost, "__float__") or getattr(cost, "shape", ()) != ():
            raise TypeError(RETURN_TYPE_MESSAGE.format(name, type(cost).__name__))
        return cost

    return call_checked


def _add_overflow_check[T](function: Callable[..., T]) -> Callable[..., T]:
    """Raise where numpy wraps a narrow scalar around; numba computes it in 64 bits."""

    def handle_overflow(message: str) -> None:
        if "scalar" in message:
            raise OverflowError(
                f"{message.removeprefix('Warning: ').strip()}: convert the array with "
                ".astype(int) or .astype(float), or pass it in data, which is widened to 64 bits"
            )

    return np.errstate(over="log", call=SimpleNamespace(write=handle_overflow))(function)


def _has_explicit_boundscheck(value: object) -> bool:
    return isinstance(value, Dispatcher) and value.targetoptions.get("boundscheck") is not None


def _recompile_stale_helpers(helpers: Iterable[Dispatcher]) -> None:
    """Update jitted helpers that are called directly, and not through a clone."""
    for helper in helpers:
        if not is_library_function(helper):
            dependencies = collect_dependencies([helper])
            key = compute_cache_key(dependencies)
            if _helper_keys.get(helper) != key:
                for callee in filter(is_jitted, dependencies):
                    if not is_library_function(callee):
                        callee.recompile()
                _helper_keys[helper] = key


def _make_checked_clones(dependencies: Dependencies) -> dict[object, Dispatcher]:
    """Clone each function with bounds checking, and each module, to reference the other clones."""
    clones: dict[int, object] = {}

    def substitute(value: object) -> Any:
        if isinstance(value, tuple):
            return tuple.__new__(type(value), map(substitute, value))
        if isinstance(value, np.ndarray):  # numba references a large array without copying it
            return value.copy("K")
        return clones.get(id(value), value)

    owners = [owner for owner in dependencies if not _has_explicit_boundscheck(owner)]
    for owner in owners:
        if inspect.ismodule(owner):
            clones[id(owner)] = ModuleType(owner.__name__)
            continue
        code = get_python_function(owner).__code__
        function = FunctionType(
            code,
            globals={"__name__": owner.__module__, "bool": np.bool_},  # for np.ones(n, bool)
            argdefs=substitute(dependencies[owner]["__defaults__"]),
            closure=tuple(CellType() for _ in code.co_freevars),
        )
        clones[id(owner)] = numba.njit(function, **CHECKED_OPTIONS)
    for owner in owners:  # a second pass, since references can be cyclic
        clone = get_python_function(clones[id(owner)])
        values = {name: substitute(value) for name, value in dependencies[owner].items()}
        if inspect.ismodule(clone):
            vars(clone).update(values)
            continue
        clone.__globals__.update(values)
        for index, name in enumerate(clone.__code__.co_freevars):
            clone.__closure__[index].cell_contents = values[name]
    return {owner: substitute(owner) for owner in dependencies}


def _compile(
    argument_types: tuple[numba.types.Type, ...],
    function: Dispatcher,
    improve: Dispatcher | None = None,
) -> PreparedFunctions:
    try:
        return_type = _infer_return_type(function, argument_types)
    except numba.TypingError as error:
        if match := re.search(r"unify return type from the following types: (.*)", str(error)):
            raise ReturnTypeError(match[1]) from None
        raise
    if not isinstance(return_type, numba.types.Number):
        is_tuple = isinstance(return_type, numba.types.BaseTuple)
        raise ReturnTypeError("tuple" if is_tuple else return_type)
    ant_type, *data_types = argument_types
    if improve and _infer_return_type(improve, [numba.int64[::1], *data_types]) == numba.none:
        raise TypeError("improve must return the route.")
    batch_function = _make_batch_function(function, improve, borrow=borrow_arrays)  # type: ignore[arg-type]
    construct_batch = numba.njit(batch_function, **CHECKED_OPTIONS)
    signature = (ant_type, numba.types.Tuple(data_types), numba.int64[::1], numba.float64[::1])
    construct_batch.compile(signature)
    return PreparedFunctions(construct_solution=function, construct_batch=construct_batch)


def _infer_return_type(
    function: Dispatcher, argument_types: Sequence[numba.types.Type]
) -> numba.types.Type:
    function.get_call_template(argument_types, {})  # unlike `compile`, this fills in defaults
    return function.nopython_signatures[-1].return_type


def _summarize_error(error: Exception, dependencies: Dependencies) -> str:
    """Return the start of numba's long message, and the line of the user's code that it names."""
    text = re.sub(r"\x1b\[[\d;]*m|Failed in nopython.*", "", str(error)).strip()
    first_paragraph = re.split(r"File \"|During:|There are|\n\n", text)[0]
    summary = " ".join(first_paragraph.split())[:300]
    if "'choose'" in text:
        summary = f"In ant.choose, row must be an integer, eta a 1-D array, and {MASK_MESSAGE}."
    filenames = {owner.__code__.co_filename for owner in dependencies if hasattr(owner, "__code__")}
    for filename in filenames:
        line_pattern = re.escape(Path(filename).name) + r'(?:", line | \()(\d+)'
        for number in re.findall(line_pattern, text)[-1:]:
            summary += f"\nLine {number}: {linecache.getline(filename, int(number)).strip()}"
    return summary
