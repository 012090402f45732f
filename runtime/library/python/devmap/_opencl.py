"""Reads PyOpenCL's and NumPy's objects, without importing either."""

import os
import sys
from typing import Any, Protocol

from ._memory import Span

_PROGRAM_SOURCE = 0x1164
_PROGRAM_BUILD_OPTIONS = 0x1182


class ClKernel(Protocol):
    """A pyopencl.Kernel."""

    @property
    def function_name(self) -> str: ...
    @property
    def program(self) -> Any: ...


class ClEvent(Protocol):
    """A pyopencl.Event from a queue with profiling."""

    @property
    def profile(self) -> Any: ...
    def wait(self) -> object: ...


class ClDevice(Protocol):
    """A pyopencl.Device."""

    @property
    def name(self) -> str: ...


def source_and_options(kernel: ClKernel) -> tuple[str | bytes, str]:
    """The source is empty where the program was made from a binary."""
    program = kernel.program
    # A program from PyOpenCL's cache is a binary to the driver, but PyOpenCL keeps its source.
    source = getattr(kernel, "_source", None) or program.get_info(_PROGRAM_SOURCE) or ""
    options = program.get_build_info(program.devices[0], _PROGRAM_BUILD_OPTIONS)
    return source, options


def with_own_headers(options: str) -> str:
    """PyOpenCL lets every program include its headers."""
    file = getattr(sys.modules.get("pyopencl"), "__file__", None)
    return f'{options} -I "{os.path.dirname(file)}/cl"' if file else options


def memory(argument: Any) -> Span | None:
    """The bytes of a memory object, of shared virtual memory, or of a PyOpenCL or NumPy array."""
    argument = getattr(argument, "base_data", argument)
    if hasattr(argument, "svm_ptr"):
        owner, start, size = 0, argument.svm_ptr, argument.size
    elif hasattr(argument, "int_ptr") and hasattr(argument, "size"):
        owner, start, size = argument.int_ptr, 0, argument.size
        # A sub-buffer is part of its parent, and so is an image that was made of a buffer.
        while (parent := argument.associated_memobject) is not None:
            owner, start, argument = parent.int_ptr, start + argument.offset, parent
    elif hasattr(argument, "__array_interface__") and argument.ndim > 0:
        owner, start, size = 0, argument.__array_interface__["data"][0], argument.nbytes
    else:
        return None
    return Span(owner, start, start + max(size or 0, 1))


def is_null(argument: Any) -> bool:
    """True for None, and for a PyOpenCL array without elements."""
    return getattr(argument, "base_data", argument) is None


def seconds(event: ClEvent) -> float:
    event.wait()
    return float(event.profile.end - event.profile.start) / 1e9
