"""Usage: bench.py LLVM_BIN IN_PROCESS [PART]...

The measurements of scripts/bench. Each ratio comes from one run, with both sides in it.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import large_modules
import public_data

LLVM_BIN, IN_PROCESS = Path(sys.argv[1]), sys.argv[2]
PLUGIN = Path(os.environ["DEVMAP_LIB_DIR"], "libdevmap-19.so")
TABLE = public_data.TABLES["nvidia-gtx970"]
SCRATCH = tempfile.TemporaryDirectory()
WORK = Path(SCRATCH.name)
PAIRS = 150
MACHINES = ["ryzen-7-3700x+rtx-2080", os.environ.get("CALIBRATED", "tests/frozen/machine")]
VALUES = ["global=256x256", *(f"arg={position}=256" for position in range(16))]
LAUNCH = [flag for value in VALUES for flag in ("-mllvm", f"-devmap-{value}")]
Command = list[str | Path]


def line(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def run(command: Command) -> tuple[float, float]:
    """Seconds, and peak megabytes. A child's peak starts at ours, so the peers load last."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status != 0:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def ours(job: str, **fields: object) -> Any:
    (WORK / "job.json").write_text(json.dumps({job: fields}, default=str))
    return json.loads(subprocess.check_output([IN_PROCESS, WORK / "job.json"]))


@cache
def paper_model() -> Path:
    run(["devmap", "train", TABLE, "-o", WORK / "paper", "--recipe", "paper"])
    return WORK / "paper"


def compile_time() -> None:
    sources = sorted(public_data.compiling_sources(LLVM_BIN / "clang"), key=len)
    typical = sources[len(sources) // 2]
    (WORK / "kernel.cl").write_text(typical)
    (WORK / "none.cl").write_text("float twice(float x) { return 2 * x; }")
    folder = [f"-fplugin={PLUGIN}", "-mllvm", "-devmap-model=model/shipped/nvidia-gtx970"]
    cases: list[tuple[str, str, list[str]]] = [
        ("Median kernel", "kernel.cl", []),
        ("No kernel", "none.cl", []),
    ]
    cases += [
        ("Median kernel, a classifier", "kernel.cl", [*folder[:2], "-devmap-platform=amd-tahiti"]),
        ("Median kernel, model from a folder", "kernel.cl", folder),
        ("Median kernel, recipe=paper", "kernel.cl", [*folder[:2], "-devmap-recipe=paper"]),
    ]
    cases += [
        (f"Median kernel, on {it}", "kernel.cl", [*folder[:2], f"-devmap-machine={it}", *LAUNCH])
        for it in MACHINES
    ]
    for name, file, flags in cases:
        plain: Command = [LLVM_BIN / "clang", "-O2", "-c", WORK / file, "-o", WORK / "out.o"]
        pairs = [
            (run(plain), run([*plain, f"-fpass-plugin={PLUGIN}", *flags])) for _ in range(PAIRS)
        ]
        ratio = median(loaded[0] / alone[0] for alone, loaded in pairs)
        memory = median(loaded[1] - alone[1] for alone, loaded in pairs)
        alone_ms = 1e3 * median(alone[0] for alone, _ in pairs)
        line(name, f"{alone_ms:.1f} ms", f"{ratio:.3f} times", f"{memory:+.1f} MB")


def growth() -> None:
    shapes = [("kernels", [10, 100, 1000])]
    shapes += [(shape, [1000, 30_000, 300_000]) for shape in ("long", "branches", "loops")]
    for (shape, sizes), measured in product(shapes, ("devmap", "devmap<platform=nvidia-gtx970>")):
        cells = []
        for size in sizes:
            text = large_modules.module(shape, size).encode()
            subprocess.run([LLVM_BIN / "llvm-as", "-o", WORK / "large.bc"], input=text, check=True)
            opt: Command = [LLVM_BIN / "opt", "-load-pass-plugin", PLUGIN, "-disable-output"]
            alone, judged = (
                min(run([*opt, f"-passes={passes}", WORK / "large.bc"]) for _ in range(5))
                for passes in ("no-op-module", measured)
            )
            cells.append(
                f"{size:,}: {1e3 * (judged[0] - alone[0]):.0f} ms, {judged[1] - alone[1]:.0f} MB"
            )
        line(shape, measured, *cells)
    for recipe in ("tuned", "paper"):
        costs = [
            run(["devmap", "train", repeated(n), "-o", WORK / "m", "--recipe", recipe])
            for n in (1, 10)
        ]
        line(f"training, {recipe}", *(f"{seconds:.1f} s, {peak:.0f} MB" for seconds, peak in costs))


def repeated(times: int) -> Path:
    """The table that many times over, each copy with its own programs and launches."""
    path = WORK / f"times-{times}" / "table.csv"
    if not path.exists():
        path.parent.mkdir()
        (path.parent / "kernels_ir").mkdir()
        columns = ["benchmark", "dataset", "transfer", "wgsize", "runtime_cpu", "runtime_gpu"]
        with path.open("w") as file:
            table = csv.DictWriter(file, columns, extrasaction="ignore")
            table.writeheader()
            for copy in range(times):
                for row in public_data.rows("nvidia-gtx970"):
                    source = public_data.ir_file(row)
                    (path.parent / "kernels_ir" / f"{copy}{source.name}").symlink_to(source)
                    transfer = int(row["transfer"]) * (10 + copy) // 10
                    table.writerow(
                        row | {"benchmark": f"{copy}{row['benchmark']}", "transfer": transfer}
                    )
    return path


def features() -> None:
    import peers

    for name, model in [("shipped", Path("model/shipped/nvidia-gtx970")), ("paper", paper_model())]:
        sequences = [ids[:4096] for ids, _ in ours("encode", table=TABLE, model=model)[::12]]
        times = ours("features", model=model, sequences=sequences)
        width = 3 if name == "shipped" else 32
        for padding, least in [("padded", 4096), ("unpadded", width)]:
            engines = [peers.onnx_runtime(model, sequences, least), times[f"tract_{padding}"]]
            each = [*engines, times["folded"], times["portable"]]
            cells = (f"{1e6 * seconds / len(sequences):.1f} µs" for seconds in each)
            line(f"{name}, {padding}", *cells, f"{min(engines) / times['folded']:.0f} times")
        reached, limit = (times[f"{key}_bytes_per_second"] / 1e9 for key in ("table", "limit"))
        in_use = f"{times['rows_in_use_bytes'] / 1024:.0f} KiB in use"
        line(
            f"{name}, table", in_use, f"{reached:.0f} of {limit:.0f} GB/s", f"{reached / limit:.0%}"
        )


def decide() -> None:
    import peers

    # ir2vec's LLVM cannot read lavaMD's untyped `byval`.
    files = [public_data.ir_file(row) for row in public_data.rows("nvidia-gtx970")]
    files = [file for file in files if "lavaMD" not in file.name]
    theirs, devmap = peers.ir2vec_seconds(files), ours("decide", files=files)
    line(
        f"{len(files)} files", f"{theirs:.2f} s", f"{devmap:.2f} s", f"{theirs / devmap:.1f} times"
    )


def epoch() -> None:
    import peers

    theirs = peers.torch_epoch(ours("encode", table=TABLE, model=paper_model()))
    devmap = ours("epoch", table=TABLE)
    line("An epoch", f"{theirs:.1f} s", f"{devmap:.3f} s", f"{theirs / devmap:.0f} times")


if __name__ == "__main__":
    parts = {"compile": compile_time, "growth": growth}
    parts |= {"features": features, "decide": decide, "epoch": epoch}
    if unknown := set(sys.argv[3:]) - set(parts):
        sys.exit(f"no such part: {', '.join(unknown)}")
    for part, measure in parts.items():
        if part in (sys.argv[3:] or parts):
            print(f"\n{part}\n")
            measure()
