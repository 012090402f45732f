"""Picks the CPU or the GPU for an OpenCL launch, or for a sequence of them.

machine = devmap.Machine("my-machine")
launch = machine.kernel(program.saxpy)((n,), None, x, y, numpy.uint32(n))
queue = queues[launch.predict().device]
"""

from __future__ import annotations

import enum
import operator
import os
import weakref
from collections.abc import Hashable, Iterable, Sequence
from ctypes import byref, c_int, c_int64, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsFloat, SupportsIndex, TypeVar

from . import _native, _opencl
from ._native import library
from ._opencl import ClDevice, ClEvent, ClKernel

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

        A buffer starts on the host, unless `places` has it.
        """
        indices: dict[Hashable, int] = {}
        buffers: list[_native.Buffer] = []

        def index(argument: object) -> int:
            found = _opencl.memory(argument)
            if found is None:
                raise Error(f"a {type(argument).__name__} is no buffer or array")
            at = indices.setdefault(found[0], len(buffers))
            if at == len(buffers):
                buffers.append(_native.Buffer(0, Place.HOST, False))
            buffers[at].bytes = max(buffers[at].bytes, found[1])
            return at

        def value(argument: object) -> int:
            return index(argument) if _opencl.memory(argument) else _integer(argument)

        calls = [launch._call([value(it) for it in launch.arguments]) for launch in launches]
        for argument, place in places:
            buffers[index(argument)].places = place
        for argument in read_back:
            buffers[index(argument)].read_back = True
        devices, times = (c_int * len(calls))(), _native.PlanTimes()
        call_list = (_native.Call * len(calls))(*calls), len(calls)
        buffer_list = (_native.Buffer * len(buffers))(*buffers), len(buffers)
        _check(library.devmap_plan(self._handle, *call_list, *buffer_list, devices, byref(times)))
        return Plan([Device(it) for it in devices], times.total, times.moves, Times(*times.alone))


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
        trips: int = 0,
        interferers: int = 0,
    ) -> Launch:
        """Takes what a pyopencl.Kernel takes after its queue. A NumPy array may be a buffer."""
        local = () if local_size is None else _sizes(local_size)
        return Launch(self, _sizes(global_size), local, arguments, launch_count, trips, interferers)


@dataclass(frozen=True, eq=False)
class Launch:
    kernel: Kernel
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    arguments: tuple[object, ...]
    launch_count: int
    trips: int
    interferers: int

    def predict(self, resident: bool = False) -> Answer:
        """`resident` says that the data is where the kernel runs, and stays there."""
        call, answer = self._call(), _native.Answer()
        call.resident = resident
        _check(library.devmap_predict(byref(call), byref(answer)))
        times = (Times(*pair) for pair in (answer.total, answer.kernel, answer.transfer))
        return Answer(Device(answer.device), bool(answer.sure), answer.p_gpu, *times)

    def observe(self, device: Device, time: SupportsFloat | ClEvent) -> None:
        """Corrects the kernel by one launch's seconds, or by its event, which this waits for."""
        seconds = float(time) if isinstance(time, SupportsFloat) else _opencl.seconds(time)
        _check(library.devmap_observe(byref(self._call()), device, seconds))

    def _call(self, values: Sequence[int] | None = None) -> _native.Call:
        if values is None:
            values = [_integer(argument) for argument in self.arguments]
        counts = self.launch_count, self.trips, self.interferers
        if self.launch_count == 0 or not all(0 <= count < 2**64 for count in counts):
            raise Error(f"launch_count, trips and interferers cannot be {counts}", Status.LAUNCH)
        sizes = (c_uint64 * 3)(*self.global_size), (c_uint64 * 3)(*self.local_size)
        arguments = (c_int64 * len(values))(*values), len(values)
        return _native.Call(self.kernel._handle, *sizes, *arguments, *counts)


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


def _sizes(sizes: Sequence[SupportsIndex]) -> tuple[int, ...]:
    whole = tuple(operator.index(size) for size in sizes)
    if not 1 <= len(whole) <= 3 or not all(1 <= size <= 2**53 for size in whole):
        raise Error(f"{whole} is not one to three sizes from 1 to 2^53", Status.LAUNCH)
    return whole


def _integer(argument: Any) -> int:
    """-1 for anything else, which in a buffer's place means that nothing moves."""
    if not hasattr(argument, "__index__") or getattr(argument, "ndim", 0) > 0:
        return -1
    try:
        value = operator.index(argument)
    except TypeError:
        return -1
    if not -(2**63) <= value < 2**64:
        raise Error(f"no integer argument can be {value}", Status.LAUNCH)
    return value
