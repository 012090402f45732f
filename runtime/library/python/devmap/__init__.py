"""Picks the CPU or the GPU for an OpenCL launch, or for a sequence of them.

machine = devmap.Machine("my-machine")
launch = machine.kernel(program.saxpy)((n,), None, x, y, numpy.uint32(n))
queue = queues[launch.predict().device]
"""

from __future__ import annotations

import enum
import operator
import os
import sys
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from ctypes import byref, c_int, c_int64, c_uint64, c_void_p
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple, SupportsFloat, SupportsIndex, TypeVar

from . import _native, _opencl
from ._memory import Span, merged, overlapping
from ._native import library
from ._opencl import ClDevice, ClEvent, ClKernel
from ._values import values

__all__ = [
    "Answer",
    "Device",
    "Error",
    "Kernel",
    "Launch",
    "Machine",
    "Place",
    "Plan",
    "Program",
    "Status",
    "Times",
]

_Device = TypeVar("_Device", bound=ClDevice)


class Status(enum.IntEnum):
    """What was at fault, as in devmap_status."""

    USAGE = 1
    MACHINE = 2
    FILE = 3
    SOURCE = 4
    KERNEL = 5
    LAUNCH = 6
    INTERNAL = 7


class Error(Exception):
    def __init__(self, message: str, status: Status = Status.USAGE) -> None:
        super().__init__(message)
        self.status = status


class Device(enum.IntEnum):
    CPU = 0
    GPU = 1


class Place(enum.IntFlag):
    """Where a buffer's contents are."""

    NOWHERE = 0
    CPU = 1
    GPU = 2
    HOST = 4


class Times(NamedTuple):
    """In seconds. A Device is an index into it."""

    cpu: float
    gpu: float


@dataclass(frozen=True)
class Answer:
    device: Device
    sure: bool
    p_gpu: float
    total: Times
    kernel: Times
    transfer: Times


@dataclass(frozen=True)
class Plan:
    devices: list[Device]
    total: float
    moves: float
    alone: Times


class Machine:
    """`name` is as for `devmap predict --machine`; by default it is $DEVMAP_MACHINE, or a desktop."""

    def __init__(self, name: str | os.PathLike[str] | None = None) -> None:
        self._handle = _make(library.devmap_machine_open, None if name is None else _text(name))
        weakref.finalize(self, library.devmap_machine_close, self._handle).atexit = False
        self._programs: dict[tuple[str | bytes, str], Program] = {}

    def device_name(self, device: Device) -> str:
        return os.fsdecode(library.devmap_machine_device_name(self._handle, Device(device)))

    def find_device(self, device: Device, among: Iterable[_Device]) -> _Device | None:
        """The PyOpenCL device that a calibrated machine was measured on."""
        name = self.device_name(device).strip()
        return next((found for found in among if found.name.strip() == name), None)

    def load(self, path: str | os.PathLike[str]) -> Program:
        """From a report, the output of `devmap formulas`, or a file built with `embed`."""
        return Program(_make(library.devmap_program_from_file, self._handle, _text(path)))

    def compile(self, source: str | bytes, options: str | Sequence[str] = "") -> Program:
        """From OpenCL C and its build options. The same two always give the same program."""
        key = source, options if isinstance(options, str) else " ".join(options)
        if key not in self._programs:
            texts = _text(source), _text(_opencl.with_own_headers(key[1]))
            handle = _make(library.devmap_program_from_source, self._handle, *texts)
            self._programs.setdefault(key, Program(handle))
        return self._programs[key]

    def kernel(self, kernel: ClKernel) -> Kernel:
        """For a pyopencl.Kernel, by the source and the options that it was built from."""
        source, options = _opencl.source_and_options(kernel)
        if not source:
            cause = "was built from a binary; give its source to Machine.compile"
            raise Error(f"kernel '{kernel.function_name}' {cause}", Status.SOURCE)
        return self.compile(source, options).kernel(kernel.function_name)

    def plan(
        self,
        launches: Sequence[Launch],
        places: Iterable[tuple[object, Place]] = (),
        read_back: Iterable[object] = (),
    ) -> Plan:
        """The devices on which the launches take the least time in all, with the moves counted.

        A buffer starts on the host, unless `places` has it. Arguments that overlap are one buffer.
        """
        made = [launch for launch in launches if not launch._is_empty()]
        taken = [launch._buffers() for launch in made]
        starts = [(_span(argument), place) for argument, place in places]
        results = [_span(argument) for argument in read_back]
        used = merged(span for each in taken for span in each.values())
        spans = merged(used + [span for span in results if not overlapping(used, span)])
        buffers = [_native.Buffer(span.end - span.start, Place.HOST, False) for span in spans]
        for span, place in starts:
            for at in overlapping(spans, span):
                buffers[at].places = place
        for span in results:
            for at in overlapping(spans, span):
                buffers[at].read_back = True
        indices = ({at: overlapping(spans, it)[0] for at, it in each.items()} for each in taken)
        calls = [launch._call(each) for launch, each in zip(made, indices, strict=True)]
        devices, times = (c_int * len(calls))(), _native.PlanTimes()
        # An earlier launch may change what an array holds.
        lists = [launch._values(reads_contents=False) for launch in made]
        count = len(calls)
        call_list = (_native.Call * count)(*calls), (_native.Values * count)(*lists), count
        buffer_list = (_native.Buffer * len(buffers))(*buffers), len(buffers)
        outputs = devices, byref(times)
        _check(library.devmap_plan_with(self._handle, *call_list, *buffer_list, *outputs))
        chosen = iter(devices)
        each = [Device.CPU if launch._is_empty() else Device(next(chosen)) for launch in launches]
        return Plan(each, times.total, times.moves, Times(*times.alone))


class Program:
    """Kernels on a machine, from Machine.load or Machine.compile."""

    def __init__(self, handle: c_void_p) -> None:
        self._handle = handle
        # At exit, another thread may still be using it.
        weakref.finalize(self, library.devmap_program_close, handle).atexit = False

    def kernel(self, name: str) -> Kernel:
        return Kernel(name, self, _make(library.devmap_program_kernel, self._handle, _text(name)))


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    program: Program
    _handle: c_void_p

    def __call__(
        self,
        global_size: Sequence[SupportsIndex],
        local_size: Sequence[SupportsIndex] | None,
        *arguments: object,
        launch_count: int = 1,
        trips: int | None = None,
        interferers: int = 0,
        global_offset: Sequence[SupportsIndex] | None = None,
        g_times_l: bool = False,
        allow_empty_ndrange: bool = False,
        wait_for: Iterable[object] | None = None,
    ) -> Launch:
        """Takes what a pyopencl.Kernel takes after its queue. A NumPy array may be a buffer.

        Times leave out the wait for other events, so `wait_for` changes none.
        """
        sizes = _sizes(global_size, 0 if allow_empty_ndrange else 1)
        local = () if local_size is None else _sizes(local_size, 1)
        if g_times_l:
            sizes = _sizes([a * b for a, b in zip_longest(sizes, local, fillvalue=1)], 0)
        offset = () if global_offset is None else _sizes(global_offset, 0)
        return Launch(self, sizes, local, arguments, launch_count, trips, interferers, offset)


@dataclass(frozen=True, eq=False)
class Launch:
    kernel: Kernel
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    arguments: tuple[object, ...]
    launch_count: int
    trips: int | None
    interferers: int
    global_offset: tuple[int, ...] = ()

    def predict(self, resident: bool = False) -> Answer:
        """`resident` says that the data is where the kernel runs, and stays there."""
        if self._is_empty():
            return Answer(Device.CPU, True, 0.0, *[Times(0.0, 0.0)] * 3)
        call, answer = self._call({}), _native.Answer()
        call.resident = resident
        _check(library.devmap_predict_with(byref(call), byref(self._values()), byref(answer)))
        times = (Times(*pair) for pair in (answer.total, answer.kernel, answer.transfer))
        return Answer(Device(answer.device), bool(answer.sure), answer.p_gpu, *times)

    def observe(self, device: Device, time: SupportsFloat | ClEvent) -> None:
        """Corrects the kernel by one launch's seconds, or by its event, which this waits for."""
        if self._is_empty():
            return
        seconds = float(time) if isinstance(time, SupportsFloat) else _opencl.seconds(time)
        call, given = self._call({}), self._values()
        _check(library.devmap_observe_with(byref(call), byref(given), device, seconds))

    def _is_empty(self) -> bool:
        return 0 in self.global_size

    def _kinds(self) -> list[int]:
        """What devmap_kernel_argument says of each argument."""
        handle = self.kernel._handle
        return [library.devmap_kernel_argument(handle, at) for at in range(len(self.arguments))]

    def _values(self, reads_contents: bool = True) -> _native.Values:
        return values(self.arguments, self._kinds(), self.global_offset, reads_contents)

    def _buffers(self) -> dict[int, Span]:
        """The memory at each position where the kernel takes a buffer, and is given one."""
        return {
            at: _span(self.arguments[at])
            for at, kind in enumerate(self._kinds())
            if kind == _native.BUFFER_ARGUMENT and not _opencl.is_null(self.arguments[at])
        }

    def _call(self, indices: dict[int, int]) -> _native.Call:
        """`indices` has the index in a plan of the buffer at each position. Others never move."""
        numbers = [
            self._integer(at, bits) if bits > 0 else indices.get(at, -1)
            for at, bits in enumerate(self._kinds())
        ]
        # C takes 0 for a value that is not given, and its greatest number for no trips.
        trips = 0 if self.trips is None else self.trips or 2**64 - 1
        counts = self.launch_count, trips, self.interferers
        if self.launch_count == 0 or not all(0 <= count < 2**64 for count in counts):
            raise Error(f"launch_count, trips and interferers cannot be {counts}", Status.LAUNCH)
        sizes = (c_uint64 * 3)(*self.global_size), (c_uint64 * 3)(*self.local_size)
        arguments = (c_int64 * len(numbers))(*numbers), len(numbers)
        return _native.Call(self.kernel._handle, *sizes, *arguments, *counts)

    def _integer(self, position: int, bits: int) -> int:
        argument = self.arguments[position]
        value = _integer(argument, bits)
        if value is None or not -(2**63) <= value < 2**64:
            place = f"kernel '{self.kernel.name}': argument {position}"
            raise Error(f"{place} is an integer of {bits} bits, not {argument!r}", Status.LAUNCH)
        return value


def _check(status: int) -> None:
    if status:
        raise Error(library.devmap_error().decode(), Status(status))


def _make(function: Any, *arguments: object) -> c_void_p:
    handle = c_void_p()
    _check(function(*arguments, byref(handle)))
    return handle


def _text(text: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text).rstrip(b"\0")
    if b"\0" in encoded:
        raise Error("a name or a source must not hold a NUL")
    return encoded


def _sizes(sizes: Sequence[SupportsIndex], least: int) -> tuple[int, ...]:
    whole = tuple(operator.index(size) for size in sizes)
    if not 1 <= len(whole) <= 3 or not all(least <= size <= 2**53 for size in whole):
        raise Error(f"{whole} is not one to three sizes from {least} to 2^53", Status.LAUNCH)
    return whole


def _span(argument: object) -> Span:
    span = _opencl.memory(argument)
    if span is None:
        raise Error(f"a {type(argument).__name__} is no buffer or array")
    return span


def _integer(argument: Any, bits: int) -> int | None:
    """An integer's own value, or that of the bytes which PyOpenCL would hand to the kernel."""
    with suppress(TypeError):
        return operator.index(argument)
    with suppress(TypeError, ValueError):
        view = memoryview(argument)
        kind = view.format[-1]
        # A float's bits are surely not the number that was meant.
        if view.nbytes * 8 == bits and kind not in "efd":
            is_unsigned = kind in "BHILQN" and view.itemsize == view.nbytes
            return int.from_bytes(view.tobytes(), sys.byteorder, signed=not is_unsigned)
    return None
