//! Finds the headers of CUDA and HIP.

use devmap_files::find_program;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

const NO_CUDA: &str = "CUDA's headers were not found; name a toolkit in CUDA_PATH, or run: \
    pip install nvidia-cuda-runtime-cu12 nvidia-cuda-nvcc-cu12 nvidia-cuda-cccl-cu12";
const NO_HIP: &str = "HIP's headers were not found; name ROCm's folder in ROCM_PATH, or run: \
    apt install libamdhip64-dev";

/// A toolkit is one folder, but each of CUDA 12's wheels has a folder of its own.
pub struct Cuda {
    roots: Vec<PathBuf>,
}

impl Cuda {
    /// Takes the toolkit that a variable names, or else the wheels of the active Python
    /// environment, or else a toolkit in a usual place.
    pub fn find() -> Result<&'static Self, &'static str> {
        static FOUND: OnceLock<Option<Cuda>> = OnceLock::new();
        let search = || {
            let usual = (named(&["CONDA_PREFIX"]).chain(prefix_of("nvcc")))
                .chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));
            (named(&["CUDA_PATH", "CUDA_HOME"]).find_map(Self::in_toolkit))
                .or_else(|| python_folders().iter().find_map(|it| Self::in_wheels(it)))
                .or_else(|| usual.into_iter().find_map(Self::in_toolkit))
        };
        FOUND.get_or_init(search).as_ref().ok_or(NO_CUDA)
    }

    fn in_toolkit(root: PathBuf) -> Option<Self> {
        // Conda keeps the headers under `targets`, and Debian keeps libdevice under `lib/cuda`.
        let target = root.join(format!("targets/{}-linux", std::env::consts::ARCH));
        Self::whole(vec![target, root.join("lib/cuda"), root])
    }

    fn in_wheels(packages: &Path) -> Option<Self> {
        let of = |names: &[&str]| {
            Self::whole(names.iter().map(|name| packages.join("nvidia").join(name)).collect())
        };
        of(&["cuda_runtime", "cuda_nvcc", "cuda_cccl", "curand"]).or_else(|| of(&["cu13"]))
    }

    /// PyTorch brings the runtime's wheel without the compiler's, which is not enough.
    fn whole(roots: Vec<PathBuf>) -> Option<Self> {
        let needed = ["include/cuda_runtime.h", "include/crt/host_defines.h"];
        Some(Self { roots }).filter(|it| needed.iter().all(|file| it.file(file).is_some()))
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        self.roots.iter().map(|root| root.join(name)).find(|path| path.is_file())
    }

    /// Naming the system's own folder would put it before that of C++'s library.
    pub fn include_folders(&self) -> impl Iterator<Item = PathBuf> {
        let all = self.roots.iter().flat_map(|it| [it.join("include"), it.join("include/cccl")]);
        all.filter(|folder| folder.is_dir() && folder != Path::new("/usr/include"))
    }

    pub fn libdevice(&self) -> Option<PathBuf> {
        self.file("nvvm/libdevice/libdevice.10.bc")
    }
}

/// Gives the folder that holds `hip/hip_runtime.h`.
pub fn hip_include_folder() -> Result<PathBuf, &'static str> {
    let roots = (named(&["HIP_PATH", "ROCM_PATH", "CONDA_PREFIX"]).chain(prefix_of("hipcc")))
        .chain(["/opt/rocm", "/usr"].map(PathBuf::from));
    let mut folders = roots.map(|root| root.join("include"));
    folders.find(|folder| folder.join("hip/hip_runtime.h").is_file()).ok_or(NO_HIP)
}

fn named(variables: &[&str]) -> impl Iterator<Item = PathBuf> {
    variables.iter().filter_map(std::env::var_os).filter(|it| !it.is_empty()).map(PathBuf::from)
}

fn prefix_of(program: &str) -> Option<PathBuf> {
    Some(find_program(program)?.canonicalize().ok()?.parent()?.parent()?.to_owned())
}

/// Asks the active Python where it looks for packages. It imports nothing from the working folder.
fn python_folders() -> Vec<PathBuf> {
    let active = named(&["VIRTUAL_ENV"]).map(|root| root.join("bin/python")).next();
    let output = Command::new(active.unwrap_or("python3".into()))
        .args(["-c", "import sys; print(*sys.path, sep='\\n')"])
        .stdin(Stdio::null())
        .output();
    let list = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&list).lines().filter(|it| !it.is_empty()).map(PathBuf::from).collect()
}
