"""Compiling a plugin's plain functions, so that the loop can call them through pointers.

A loop that is specialised to the functions it calls cannot be cached on disk. With pointers of
fixed types the loop, each rule and each loss are compiled once, and cached beside their sources.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import types
from numba.extending import register_jitable

from aggbench.contracts.online import Memory
from aggbench.numerics.jit import kernel_with, named_after

VECTOR = types.float64[::1]
_MEMORY = types.NamedTuple((types.float64[:, ::1], VECTOR), Memory)
WEIGH = VECTOR(_MEMORY, VECTOR)
LEARN = types.void(_MEMORY, VECTOR, VECTOR, VECTOR)
PRICE = types.float64(VECTOR, types.Array(types.float64, 1, "C", readonly=True), VECTOR)

# Sums and maxima use the vector units only if they may be reordered. A rule never meets NaN.
_RULE_FLAGS = frozenset({"reassoc", "contract", "nsz", "nnan"})


@cache
def compiled(function: Callable[..., Any], signature: Any) -> Any:
    """`function` in machine code, along with the plain Python functions that it calls."""
    flags = set() if signature == PRICE else set(_RULE_FLAGS)
    helpers = _with_helpers(function)
    on_disk = all(Path(helper.__code__.co_filename).is_file() for helper in helpers)
    named = named_after(function, helpers if on_disk else ())
    return kernel_with(signature, cache=on_disk, fastmath=flags, no_cfunc_wrapper=False)(named)


def _with_helpers(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    """The function and those that it calls, which are made known to Numba."""
    found = [function]
    for caller in found:
        for name in caller.__code__.co_names:
            helper = caller.__globals__.get(name)
            if isinstance(helper, FunctionType) and helper not in found:
                found.append(_admitted(helper))
    return found


@cache
def _admitted(helper: Callable[..., Any]) -> Callable[..., Any]:
    register_jitable(
        error_model="numpy", fastmath=set(_RULE_FLAGS), forceinline=True, no_cfunc_wrapper=True
    )(helper)
    return helper
