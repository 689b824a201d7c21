"""Keeping a small model's state in processor registers, with its constants compiled in.

The compiler must assume that any store to an array changes any other, so it reloads everything for
each sample. A private copy on the stack has no such doubt, and dissolves into registers.
"""

import json
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

_WORD = ir.IntType(64)


def layout(array: NDArray[Any], constant_words: NDArray[np.intp] | None = None) -> str:
    """An array's shape, and the 64-bit words of it that never change, for `on_stack`."""
    words = array.reshape(-1).view(np.int64)
    constants = [] if constant_words is None else [(k, words[k]) for k in constant_words]
    return json.dumps([array.shape, array.strides, len(words), constants], default=int)


@intrinsic(prefer_literal=True)
def on_stack(typing_context: Any, array: Any, described: Any) -> Any:
    """A copy of `array` that lasts until the calling function returns."""
    shape, strides, size, constants = json.loads(described.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        words = builder.bitcast(
            cgutils.alloca_once(builder, ir.ArrayType(_WORD, size)), _WORD.as_pointer()
        )
        cgutils.raw_memcpy(builder, words, source.data, _WORD(size), 8)
        for index, word in constants:
            builder.store(_WORD(word), builder.gep(words, [_WORD(index)]))
        copy = context.make_array(array)(context, builder)
        data = builder.bitcast(words, source.data.type)
        populate_array(
            copy, data, [*map(_WORD, shape)], [*map(_WORD, strides)], _WORD(strides[-1]), None
        )
        return copy._getvalue()

    return array(array, described), build


@intrinsic
def copy_back(typing_context: Any, array: Any, copy: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, source = (context.make_array(array)(context, builder, each) for each in arguments)
        cgutils.raw_memcpy(builder, target.data, source.data, source.nitems, source.itemsize)

    return types.void(array, copy), build
