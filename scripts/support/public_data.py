"""The public data set, for the measuring scripts."""

import csv
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path(os.environ["DEVMAP_DATA"]) / "devmap"
TABLES = {"amd-tahiti": FOLDER / "cgo17-amd.csv", "nvidia-gtx970": FOLDER / "cgo17-nvidia.csv"}


def rows(platform: str) -> list[dict[str, str]]:
    with TABLES[platform].open(newline="") as table:
        return list(csv.DictReader(table))


def ir_file(row: dict[str, str]) -> Path:
    size = "" if row["dataset"] == "default" else f"_{row['dataset']}"
    return FOLDER / "kernels_ir" / f"{row['benchmark']}{size}.ll"


def compiling_sources(clang: Path) -> list[str]:
    """The distinct texts of the `src` column that clang accepts."""

    def compiles(source: str) -> bool:
        command = [str(clang), "-x", "cl", "-fsyntax-only", "-"]
        done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
        return done.returncode == 0

    sources = sorted({row["src"] for row in rows("amd-tahiti")})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [source for source, good in zip(sources, pool.map(compiles, sources)) if good]
