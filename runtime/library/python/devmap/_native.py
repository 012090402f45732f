"""<devmap/runtime.h> for ctypes."""

import os
from ctypes import (
    CDLL,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path

NAME = "libdevmap_runtime.so.1"
BUFFER_ARGUMENT = -1
VALUE, REAL, MEMORY, CONTENTS, IMAGE, OFFSET = range(6)


class Call(Structure):
    _fields_ = (
        ("kernel", c_void_p),
        ("global_size", c_uint64 * 3),
        ("local_size", c_uint64 * 3),
        ("arguments", POINTER(c_int64)),
        ("argument_count", c_size_t),
        ("launch_count", c_uint64),
        ("trips", c_uint64),
        ("interferers", c_uint64),
        ("resident", c_int),
    )


class Value(Structure):
    _fields_ = (("kind", c_int), ("position", c_uint32), ("size", c_size_t), ("bytes", c_char_p))


class Values(Structure):
    _fields_ = (("items", POINTER(Value)), ("count", c_size_t))


class Answer(Structure):
    _fields_ = (
        ("device", c_int),
        ("sure", c_int),
        ("p_gpu", c_double),
        ("total", c_double * 2),
        ("kernel", c_double * 2),
        ("transfer", c_double * 2),
    )


class Buffer(Structure):
    _fields_ = (("bytes", c_uint64), ("places", c_uint), ("read_back", c_int))


class PlanTimes(Structure):
    _fields_ = (("total", c_double), ("moves", c_double), ("alone", c_double * 2))


def _open() -> CDLL:
    # A wheel has the library beside this file, and a prefix has it in lib/, three folders up.
    above = Path(__file__).resolve().parents
    folders = [os.environ.get("DEVMAP_LIB_DIR"), above[0], *above[3:4]]
    paths = [Path(folder, NAME) for folder in folders if folder]
    try:
        return CDLL(str(next((path for path in paths if path.is_file()), NAME)))
    except OSError as error:
        raise ImportError(f"{error}; set DEVMAP_LIB_DIR to the folder of {NAME}") from None


library = _open()
_handle = POINTER(c_void_p)
library.devmap_error.restype = c_char_p
library.devmap_machine_open.argtypes = (c_char_p, _handle)
library.devmap_machine_close.argtypes = (c_void_p,)
library.devmap_machine_close.restype = None
library.devmap_machine_device_name.argtypes = (c_void_p, c_int)
library.devmap_machine_device_name.restype = c_char_p
library.devmap_program_from_file.argtypes = (c_void_p, c_char_p, _handle)
library.devmap_program_from_source.argtypes = (c_void_p, c_char_p, c_char_p, _handle)
library.devmap_program_close.argtypes = (c_void_p,)
library.devmap_program_close.restype = None
library.devmap_program_kernel.argtypes = (c_void_p, c_char_p, _handle)
library.devmap_kernel_argument.argtypes = (c_void_p, c_size_t)
library.devmap_predict_with.argtypes = (POINTER(Call), POINTER(Values), POINTER(Answer))
library.devmap_observe_with.argtypes = (POINTER(Call), POINTER(Values), c_int, c_double)
library.devmap_plan_with.argtypes = (
    c_void_p,
    POINTER(Call),
    POINTER(Values),
    c_size_t,
    POINTER(Buffer),
    c_size_t,
    POINTER(c_int),
    POINTER(PlanTimes),
)
