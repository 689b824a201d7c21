"""How numba compiles the model: each part unoptimised, and then the whole for one structure."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core.compiler import Compiler
from numba.extending import intrinsic

from fxbss.support.progress import waiting

_SOURCES = (
    *("arithmetic", "baselines", "compilation", "conditioning"),
    *("kernel", "residence", "rules", "state", "variants", "weights"),
)
# Reference counts on array views would cost more than the arithmetic.
_OPTIONS = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "nsz"},
    "error_model": "numpy",
}
PART_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}


class _Unoptimised(Compiler):
    """Optimised alone, a loop would be vectorised before its caller could say that it is short."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        library = self.state.library = self.state.targetctx.codegen().create_library("part")
        library.enable_object_caching()
        library._optimize_final_module = lambda: None


# Only compiled code can call a part.
inlined = njit(pipeline_class=_Unoptimised, **PART_OPTIONS)


def stored_part(function: Any, *variant: object) -> Any:
    """A part that is kept on disk, so that a new caller need not compile it again."""
    store = njit(cache=True, pipeline_class=_Unoptimised, **PART_OPTIONS)
    return store(_renamed(function, variant))


def entry_point(function: Any, examples: tuple[Any, ...], *variant: object) -> Callable[..., Any]:
    """`function` in machine code, kept on disk. Its arguments must be typed as `examples` are."""
    dispatcher = njit(cache=True, nogil=True, **_OPTIONS)(_renamed(function, variant))
    with waiting("Loading the model; its first use compiles it"):
        return dispatcher.compile(tuple(map(dispatcher.typeof_pyval, examples)))


def _renamed(function: Any, variant: tuple[object, ...]) -> Any:
    # numba names its cache files after the function and overlooks edits to callees, so the name
    # carries the sources' digest. A file for each variant also keeps processes from racing.
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = "_".join(map(str, (function.__name__, _sources_digest(), *variant)))
    return copy


@cache
def _sources_digest() -> str:
    sources = (Path(__file__).with_name(f"{name}.py").read_bytes() for name in _SOURCES)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


@intrinsic
def rarely(typing_context: Any, condition: Any) -> Any:
    """The condition, with a hint that a branch is cheaper than working out both sides."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = ir.IntType(1)
        expect = builder.module.declare_intrinsic(
            "llvm.expect", [bit], ir.FunctionType(bit, [bit, bit])
        )
        return builder.call(expect, [arguments[0], bit(0)])

    return types.boolean(types.boolean), build
