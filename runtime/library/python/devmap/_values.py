"""Turns a launch's arguments into devmap_values."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

from . import _native, _opencl
from ._native import Value

# CL_IMAGE_WIDTH, _HEIGHT, _DEPTH, _ARRAY_SIZE and _ELEMENT_SIZE.
_IMAGE_SHAPE = (0x1114, 0x1115, 0x1116, 0x1117, 0x1111)
# A longer array is taken for data, and not for parameters. The value is tuned by judgement.
_MAX_CONTENTS = 4096


def values(
    arguments: Sequence[Any], kinds: Sequence[int], offset: Sequence[int], reads_contents: bool
) -> _native.Values:
    """`kinds` has what devmap_kernel_argument says of each argument."""
    items = (
        [_of_bytes(_native.OFFSET, 0, struct.pack("3Q", *(*offset, 0, 0)[:3]))] if offset else []
    )
    for at, (argument, kind) in enumerate(zip(arguments, kinds, strict=True)):
        if kind == _native.BUFFER_ARGUMENT:
            items += _of_buffer(at, argument, reads_contents)
        elif kind == 0:
            items += _of_value(at, argument)
    return _native.Values((Value * len(items))(*items), len(items))


def _of_bytes(kind: int, position: int, data: bytes) -> Value:
    return Value(kind, position, len(data), data)


def _of_buffer(at: int, argument: Any, reads_contents: bool) -> Iterator[Value]:
    if _opencl.is_null(argument):
        yield Value(_native.MEMORY, at, 0)
    elif hasattr(argument, "get_image_info"):
        shape = struct.pack("5Q", *map(argument.get_image_info, _IMAGE_SHAPE))
        yield _of_bytes(_native.IMAGE, at, shape)
    elif span := _opencl.memory(argument):
        yield Value(_native.MEMORY, at, span.end - span.start)
        if reads_contents and _is_host_array(argument) and argument.nbytes <= _MAX_CONTENTS:
            yield _of_bytes(_native.CONTENTS, at, argument.tobytes("A"))


def _of_value(at: int, argument: Any) -> Iterator[Value]:
    if type(argument).__name__ == "LocalMemory":
        yield Value(_native.MEMORY, at, argument.size)
    with suppress(TypeError, ValueError):
        yield _of_bytes(_native.VALUE, at, memoryview(argument).tobytes())
    # After set_scalar_arg_dtypes, PyOpenCL converts a number to the type that the kernel takes.
    if isinstance(argument, Real):
        yield _of_bytes(_native.REAL, at, struct.pack("d", float(argument)))


def _is_host_array(argument: Any) -> bool:
    """False for an array in shared virtual memory, which the host may be unable to read."""
    while hasattr(argument, "__array_interface__") and hasattr(argument, "base"):
        if argument.base is None:
            return True
        argument = argument.base
    return False
