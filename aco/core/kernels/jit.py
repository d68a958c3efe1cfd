"""Decorators that compile kernels with numba, and the location of their cache."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
import platformdirs
from numba._dispatcher import compute_fingerprint
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic, register_jitable

from aco.core.kernels.linking import LinkOnlyCompiler

_config: Any = numba.config

# An unsigned index skips numba's negative-index check, and a typed constant avoids a recompilation.
as_unsigned: Callable[[object], int] = np.uint32  # type: ignore[assignment]
as_signed: Callable[[object], int] = np.int64  # type: ignore[assignment]

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_NO_NRT_OPTIONS = {**OPTIONS, "_nrt": False}
_HELPER_OPTIONS = {**_NO_NRT_OPTIONS, "pipeline_class": LinkOnlyCompiler}
_overloads: dict[object, Callable[..., int]] = {}


def hash_kernel_sources(package_directory: Path) -> str:
    """Return a hash of every `kernels` package, and of the bounds-checking setting.

    numba invalidates its cache only when a kernel's own file changes, so the cache directory is
    named by this hash. Every function and type that a kernel uses must be in a `kernels` package.
    """
    paths = sorted(package_directory.glob("*/kernels/*.py"))
    sources = b"".join(path.read_bytes() for path in paths)
    return hashlib.sha256(sources + str(_config.BOUNDSCHECK).encode()).hexdigest()[:16]


_CACHE_ROOT = Path(_config.CACHE_DIR or platformdirs.user_cache_dir("aco-lab"))
CACHE_DIRECTORY = str(_CACHE_ROOT / hash_kernel_sources(Path(__file__).parents[2]))


def jit[F: Callable[..., object]](function: F, options: dict[str, Any] = OPTIONS) -> F:
    """Compile a kernel that Python calls. It is cached on disk, and releases the GIL."""
    previous_directory = _config.CACHE_DIR
    _config.CACHE_DIR = CACHE_DIRECTORY
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **options)(function))
    finally:
        _config.CACHE_DIR = previous_directory


def jit_without_nrt[F: Callable[..., object]](function: F) -> F:
    """Compile a kernel without numba's runtime: no array allocation, and no reference counting."""
    return jit(function, _NO_NRT_OPTIONS)


def jit_helper[F: Callable[..., object]](function: F) -> F:
    """Compile a function that kernels call, without numba's runtime. Python calls it uncompiled."""
    return cast(F, register_jitable(**_HELPER_OPTIONS)(function))


def jit_inline[F: Callable[..., object]](function: F) -> F:
    """Compile a helper that is inlined into each kernel that calls it."""
    return cast(F, register_jitable(forceinline=True, **_HELPER_OPTIONS)(function))


class PinnedKernel:
    """A kernel whose arguments have the same types in every call, as within one run.

    It selects the overload once. numba would do so in each call, which takes about a microsecond
    for each NamedTuple. The types are not checked again.
    """

    def __init__(self, kernel: Callable[..., int | None]) -> None:
        self._kernel = cast(Dispatcher, kernel)
        self._overload: Callable[..., int] | None = None

    def __call__(self, *args: object) -> int:
        """Call the kernel with positional arguments."""
        if self._overload is None:
            self._overload = _get_overload(self._kernel, args)
        return self._overload(*args)

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return PinnedKernel, (self._kernel,)


def _get_overload(kernel: Dispatcher, args: tuple[object, ...]) -> Callable[..., int]:
    key = (kernel, compute_fingerprint(cast(Any, args)))  # much faster than numba.typeof
    if key not in _overloads:
        _overloads[key] = kernel.compile(tuple(map(numba.typeof, args)))
    return _overloads[key]


@intrinsic
def borrow_arrays(_typing_context: object, tuple_type: Any) -> object:
    """Return a tuple whose arrays are not reference counted. The caller must keep them alive."""

    def clear_meminfo(builder: Any, value_type: object, value: Any) -> object:
        if isinstance(value_type, numba.types.Array):  # its first field points to the refcount
            return builder.insert_value(value, value.type.elements[0](None), 0)
        for index, member_type in enumerate(getattr(value_type, "types", ())):
            member = clear_meminfo(builder, member_type, builder.extract_value(value, index))
            value = builder.insert_value(value, member, index)
        return value

    def generate_code(_context: object, builder: object, _signature: object, args: tuple) -> object:
        return clear_meminfo(builder, tuple_type, args[0])

    return tuple_type(tuple_type), generate_code
