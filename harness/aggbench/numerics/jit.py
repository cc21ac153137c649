"""How loops are compiled. Options are Numba's, and override the ones below."""

from collections.abc import Callable, Iterable
from hashlib import blake2b
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}


def kernel_with(*signature: Any, **options: Any) -> Callable[[_Function], _Function]:
    """Compile a function that Python calls, and keep it on disk if a folder can be written."""

    def compiled(function: _Function) -> _Function:
        chosen = {"cache": True, "nogil": True, **_OPTIONS, **options}
        if chosen["cache"]:
            function = named_after(function, _compiled_imports(function))
        try:
            return cast(_Function, numba.njit(*signature, **chosen)(function))
        except RuntimeError:
            # Numba found no place for its cache, so each process compiles anew.
            chosen["cache"] = False
            return cast(_Function, numba.njit(*signature, **chosen)(function))

    return compiled


def inner_with(**options: Any) -> Callable[[_Function], _Function]:
    """Compile a function that only compiled ones call, and that is cached as part of them."""
    return kernel_with(cache=False, nogil=False, no_cpython_wrapper=True, **options)


def kernel(function: _Function) -> _Function:
    """`kernel_with` no options."""
    return kernel_with()(function)


def inner(function: _Function) -> _Function:
    """`inner_with` no options."""
    return inner_with()(function)


def leaf(function: _Function) -> _Function:
    """`inner` for one that makes no array. Without reference counts it compiles much sooner."""
    return inner_with(_nrt=False)(function)


def spliced(function: _Function) -> _Function:
    """`inner` for one that becomes part of its only caller, and takes that one's options.

    Numba optimises all that a function calls once more, so each level spared is compile time.
    """
    return inner_with(inline="always")(function)


def named_after(function: _Function, helpers: Iterable[Callable[..., Any]]) -> _Function:
    """A copy whose name changes with its helpers' files. Numba's cache watches its own alone."""
    files = {helper.__code__.co_filename for helper in helpers} - {function.__code__.co_filename}
    if not files:
        return function
    digest = blake2b(b"".join(Path(file).read_bytes() for file in sorted(files)), digest_size=6)
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = f"{function.__qualname__}_{digest.hexdigest()}"
    return cast(_Function, copy)


def _compiled_imports(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    """The compiled functions that the function's module has, and those that theirs have."""
    found = [function]
    for each in found:
        known = (value.py_func for value in each.__globals__.values() if is_jitted(value))
        found += [helper for helper in known if helper not in found]
    return found
