"""An ordinary program: a product of matrices that suits a GPU, and a stream that does not."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

kernels = Path(__file__).resolve().parents[3] / "examples/kernels"
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "".join((kernels / name).read_text() for name in ["matmul.cl", "saxpy.cl", "spmv.cl"])
# A run that saves has other source, so that no run under devmap has seen its binary.
program = cl.Program(context, source + "kernel void k() {}" * ("save" in sys.argv)).build()


def send(length):
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * length)
    cl.enqueue_copy(queue, buffer, np.zeros(length, np.float32))
    return buffer


def fetch(buffer):
    cl.enqueue_copy(queue, np.empty(buffer.size, np.uint8), buffer)


if "product" in sys.argv:
    a, b, c = (send(256 * 256) for _ in range(3))
    for _ in range(3):
        program.matmul(queue, (256, 256), (16, 16), a, b, c, np.int32(256))
    fetch(c)
if "stream" in sys.argv:
    # The CPU can use these where they are.
    in_place = cl.mem_flags.USE_HOST_PTR
    x, y = (cl.Buffer(context, in_place, hostbuf=np.zeros(1 << 22, np.float32)) for _ in "xy")
    program.saxpy(queue, (1 << 22,), None, x, y, np.float32(2), np.int32(1 << 22))
    cl.enqueue_map_buffer(queue, y, cl.map_flags.READ, 0, y.size, np.uint8)[0].base.release(queue)
if "sparse" in sys.argv:
    program.spmv(queue, (64,), None, *(send(65) for _ in range(5)))
if "save" in sys.argv:
    Path("saved").write_bytes(program.binaries[0])
if "binary" in sys.argv:
    binary = cl.Program(context, context.devices, [Path("saved").read_bytes()]).build()
    binary.saxpy(queue, (64,), None, send(64), send(64), np.float32(2), np.int32(64))
queue.finish()
print("the program's own output")
sys.exit(3 if "fail" in sys.argv else 0)
