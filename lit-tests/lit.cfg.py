"""scripts/test runs this suite once for each LLVM, and gives the parameters."""

import os
import platform
import shutil
import sys
from pathlib import Path

import lit.formats

params = lit_config.params
root = Path(__file__).resolve().parent.parent
prefix = Path(params["prefix"])
plugin = prefix / "lib" / f"libdevmap-{params['llvm']}.so"

config.name = f"devmap-{params['llvm']}"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".c", ".cl", ".cu", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "lit-tests")
config.test_exec_root = params["scratch"]

config.environment["PATH"] = os.pathsep.join(
    [str(prefix / "bin"), params["llvm_bin"], os.environ["PATH"]]
)
config.environment["POCL_DEVICES"] = "basic pthread"
config.environment["POCL_CACHE_DIR"] = os.path.join(params["scratch"], "pocl-cache")
config.environment["DEVMAP_CACHE_DIR"] = os.path.join(params["scratch"], "devmap-cache")
config.environment["OCL_ICD_VENDORS"] = os.environ.get(
    "DEVMAP_TEST_POCL", "/etc/OpenCL/vendors/pocl.icd"
)
# OpenMP's idle threads would spin, and take the cores from other tests.
config.environment["KMP_BLOCKTIME"] = "0"
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["PKG_CONFIG_PATH"] = str(prefix / "lib" / "pkgconfig")
# The packaging tests run Cargo.
build_prefixes = ("CARGO_", "RUSTUP_", "SSL_", "LLVM_SYS_")
for name, value in os.environ.items():
    if name in ("HOME", "DEVMAP_SHARED_LLVM") or name.startswith(build_prefixes):
        config.environment[name] = value

config.available_features.add(f"llvm{params['llvm']}")
if params.get("other_llvm_bin"):
    config.available_features.add("other-llvm")
for feature, program in [
    ("lld", "ld.lld"),
    ("offload-bundler", "clang-offload-bundler"),
    ("spirv-beside-llvm", "llvm-spirv"),
]:
    if shutil.which(program, path=params["llvm_bin"]):
        config.available_features.add(feature)
has_archives = (Path(params["llvm_bin"]).parent / "lib" / "libLLVMCore.a").exists()
if has_archives and os.environ.get("DEVMAP_SHARED_LLVM") != "1":
    config.available_features.add("private-llvm")
if shutil.which("clang-15") and shutil.which("llvm-spirv-15"):
    config.available_features.add("spirv")
if any(Path(folder, "nvidia/cuda_nvcc").is_dir() for folder in sys.path):
    config.available_features.add("cuda-wheels")
if any(map(os.path.exists, ["/usr/local/cuda", "/opt/cuda", "/opt/rocm", "/usr/include/hip"])):
    config.available_features.add("gpu-toolkit")

cuda = "-x cuda -nocudainc -nocudalib --cuda-gpu-arch=sm_70"
if int(params["llvm"]) >= 22:
    cuda += " --cuda-feature=+ptx70"

# The host serves as OpenMP's device. Debian installs only one libomp, which suits either LLVM.
offload = f"-fopenmp -fopenmp-targets={platform.machine()}-pc-linux-gnu"
bins = filter(None, [params["llvm_bin"], params.get("other_llvm_bin")])
libs = [Path(it).parent / "lib" for it in bins]
if (libs[0] / "libomptarget.so").exists() and any((it / "libomp.so").exists() for it in libs):
    config.available_features.add("offload")
offload_libs = " ".join([f"-L{it}" for it in libs] + [f"-Wl,-rpath,{libs[0]}"])

# Not in the environment, where lit's own `cat` and `diff` would replace it.
module = f"env PYTHONPATH={prefix}/lib/python3/dist-packages"

config.substitutions += [
    ("%opt", f"opt -load-pass-plugin {plugin}"),
    ("%clang", f"clang -fpass-plugin={plugin}"),
    ("%plugin", str(plugin)),
    ("%prefix", str(prefix)),
    ("%llvm", params["llvm"]),
    ("%other_bin", params.get("other_llvm_bin", "")),
    ("%cuda", cuda),
    ("%hip", "-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch=gfx900"),
    ("%offload_host", f"{offload} --offload-host-only"),
    ("%offload_whole", offload),
    ("%offload", f"{offload} {offload_libs}"),
    ("%ir", "-emit-llvm -S -o -"),
    ("%python", sys.executable),
    ("%venv", sys.prefix),
    ("%pymodule", f"{module} {sys.executable}"),
    # Debian's own Python, which has PyOpenCL.
    ("%pyopencl", f"{module} XDG_CACHE_HOME={params['scratch']}/python-cache /usr/bin/python3"),
    ("%root", str(root)),
    ("%inputs", str(root / "lit-tests" / "Inputs")),
    ("%examples", str(root / "examples" / "kernels")),
    ("%frozen", str(root / "tests" / "frozen")),
    # Runs a command that must exit with status 1, neither more nor by a signal.
    ("%refused", f"bash {root}/lit-tests/Inputs/refused.sh"),
]
