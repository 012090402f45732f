"""Usage: stability.py LLVM_BIN PLUGIN [LLVM_BIN PLUGIN]...

Compiles the data set's sources in every way, and compares the decisions at each row's launch.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import mean

import public_data

TARGETS = ["spir64", "spirv64", "x86_64", "nvptx64", "amdgcn-amd-amdhsa"]
LEVELS = ["-O0", "-O1", "-O2", "-O3"]
Compiler = tuple[Path, str]
Decisions = dict[tuple[str, ...], str]


def units(sources: list[str]) -> list[str]:
    """Each kernel is renamed for its source. Those with nothing else at file scope share a file."""
    shared, own = "", []
    for index, source in enumerate(sources):
        renamed = f"#define A k{index}\n{source}\n#undef A\n"
        if source.lstrip().startswith("__kernel") and source.count("\n}") == 1:
            shared += renamed
        else:
            own.append(renamed)
    return [shared, *own]


def decisions(command: list[str], work: Path, platform: str) -> tuple[Decisions, bytes]:
    with tempfile.NamedTemporaryFile() as report:
        options = f"platform={platform};launches={work / platform};report={report.name}"
        environment = os.environ | {"DEVMAP_OPTIONS": options}
        done = subprocess.run(command, env=environment, capture_output=True, check=True)
        kernels = json.loads(Path(report.name).read_text())["kernels"]
    keys = [(platform, k["name"], str(k["transfer"]), str(k["wgsize"])) for k in kernels]
    return dict(zip(keys, (k["device"] for k in kernels))), done.stdout


def compile_all(
    work: Path, compiler: Compiler, target: str, level: str
) -> tuple[Decisions, Decisions]:
    """Through clang, and at -O2 also through opt on what clang made."""
    programs, plugin = compiler
    direct: Decisions = {}
    optimised: Decisions = {}
    for unit, platform in product(sorted(work.glob("*.cl")), public_data.TABLES):
        clang = [str(programs / "clang"), f"-fpass-plugin={plugin}", f"--target={target}", level]
        clang += ["-nogpulib", "-emit-llvm", "-c", "-o", "-", str(unit)]
        found, bitcode = decisions(clang, work, platform)
        direct |= found
        if level == "-O2":
            with tempfile.NamedTemporaryFile() as module:
                Path(module.name).write_bytes(bitcode)
                opt = [str(programs / "opt"), "-load-pass-plugin", plugin, "-passes=devmap"]
                optimised |= decisions([*opt, "-disable-output", module.name], work, platform)[0]
    return direct, optimised


def main() -> None:
    compilers = [(Path(bin), plugin) for bin, plugin in zip(sys.argv[1::2], sys.argv[2::2])]
    sources = public_data.compiling_sources(compilers[0][0] / "clang")
    names = {source: f"k{index}" for index, source in enumerate(sources)}
    cases = [
        (platform, names[row["src"]], row["transfer"], row["wgsize"])
        for platform in public_data.TABLES
        for row in public_data.rows(platform)
        if row["src"] in names
    ]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        work = Path(folder)
        for index, unit in enumerate(units(sources)):
            (work / f"{index}.cl").write_text(unit)
        for platform in public_data.TABLES:
            with (work / platform).open("w") as table:
                launches = [case[1:] for case in cases if case[0] == platform]
                csv.writer(table).writerows([("kernel", "transfer", "wgsize"), *launches])
        ways = product(compilers, TARGETS, LEVELS)
        results = list(pool.map(lambda way: compile_all(work, *way), ways))

    reference = results[0][0]
    print(f"{len(sources)} sources, {len(cases)} rows of both platforms\n")
    print("| Route | Builds | Same decision | Worst build | Rows alike in every build |")
    print("|---|--:|--:|--:|--:|")
    for route, name in enumerate(["`clang -fpass-plugin`", "opt on the -O2 output"]):
        builds = [result[route] for result in results if result[route]]
        same = [[build[case] == reference[case] for case in cases] for build in builds]
        shares, always = [mean(build) for build in same], mean(map(all, zip(*same)))
        print(f"| {name} | {len(builds)} | {mean(shares):.1%} | {min(shares):.1%} | {always:.1%} |")


if __name__ == "__main__":
    main()
