"""LLVM intrinsics that Numba does not provide. Most operate on eight cards at once.

They use portable LLVM IR and, like Numba, assume a little-endian CPU.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Word = Any  # a uint64 in compiled code, where NumPy's scalar types do not apply
ZERO, ONE, TWO, EIGHT = map(np.uint64, (0, 1, 2, 8))
# The lowest and the highest bit of each byte in a word.
LOW_BITS, HIGH_BITS = map(np.uint64, (0x0101010101010101, 0x8080808080808080))

_BYTE = ir.IntType(8)
_WORD = ir.IntType(64)
_SIXTEEN_BYTES = ir.VectorType(_BYTE, 16)


def _get_element_pointer(
    context: Any, builder: Any, array_type: Any, array_and_index: Any, target_type: Any
) -> Any:
    """Emit a `target_type` pointer to the element `array[index]`."""
    array, index = array_and_index
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), target_type.as_pointer())


def _define_intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `intrinsic`, whose type annotations omit that Numba supplies the first argument."""
    return intrinsic(definition)


@_define_intrinsic
def load_word(typing_context: Any, array: Any, index: Any) -> Any:
    """Return the eight bytes starting at `index` as a uint64."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _get_element_pointer(context, builder, array, arguments, _WORD)
        return builder.load(pointer, align=1)

    return types.uint64(array, types.uint64), emit_code


@_define_intrinsic
def store_word(typing_context: Any, array: Any, index: Any, word: Any) -> Any:
    """Write `word` to the eight bytes starting at `index`."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _get_element_pointer(context, builder, array, arguments[:2], _WORD)
        builder.store(arguments[2], pointer, align=1)

    return types.void(array, types.uint64, types.uint64), emit_code


@_define_intrinsic
def shuffle_bytes(
    typing_context: Any, array: Any, index: Any, low: Any, high: Any, masks: Any, mask_start: Any
) -> Any:
    """Write 16 bytes at `index`. Byte n is byte `masks[mask_start + n]` of (`low`, `high`).

    LLVM compiles this pattern to a single byte-shuffle instruction.
    """

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        words = ir.Constant(ir.VectorType(_WORD, 2), ir.Undefined)
        for word_index, word in enumerate(arguments[2:4]):
            words = builder.insert_element(words, word, _WORD(word_index))
        source = result = builder.bitcast(words, _SIXTEEN_BYTES)
        mask_pointer = _get_element_pointer(context, builder, masks, arguments[4:], source.type)
        mask = builder.load(mask_pointer, align=1)
        for byte_index in map(_WORD, range(16)):
            byte = builder.extract_element(source, builder.extract_element(mask, byte_index))
            result = builder.insert_element(result, byte, byte_index)
        pointer = _get_element_pointer(context, builder, array, arguments[:2], source.type)
        builder.store(result, pointer, align=1)

    word_type = types.uint64
    return types.void(array, word_type, word_type, word_type, masks, word_type), emit_code


@_define_intrinsic
def count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    """Return the index of the lowest set bit of `word`, or 64 if `word` is zero."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # The second argument is `is_zero_poison`, here false.
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), emit_code


@_define_intrinsic
def count_set_bits(typing_context: Any, word: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint64(types.uint64), emit_code


@_define_intrinsic
def strip_refcount(typing_context: Any, array: Any) -> Any:
    """Return `array` without reference counting. The caller must keep `array` alive.

    Otherwise Numba updates the count with an atomic instruction whenever the array is passed.
    """

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        field_index = context.data_model_manager[array].get_field_position("meminfo")
        null_pointer = ir.Constant(arguments[0].type.elements[field_index], None)
        return builder.insert_value(arguments[0], null_pointer, field_index)

    return array(array), emit_code


@njit(inline="always")
def copy_bytes(
    source: Bytes, source_start: Word, target: Bytes, target_start: Word, byte_count: Word
) -> None:
    """Copy `byte_count` bytes in whole words, so up to seven extra bytes are read and written."""
    offset = ZERO
    while offset < byte_count:
        store_word(target, target_start + offset, load_word(source, source_start + offset))
        offset += EIGHT
