//! What the OpenCL and CUDA drivers say of their GPUs.
//!
//! The command asks them. A driver brings an LLVM of its own, which would crash a compiler.

use super::{System, listing, pci, text};
use devmap_model::{find_command, kept};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The starts of the variables that choose drivers or hide devices.
const VARIABLES: [&str; 12] = [
    "CUDA_", "NVIDIA_", "OCL_", "OPENCL_", "POCL_", "HIP_", "HSA_", "ROCR_", "GPU_", "ZE_",
    "RUSTICL_", "LD_",
];

/// The output of `devmap devices --gpus`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct GpuReport {
    pub gpus: Vec<ReportedGpu>,
    /// Why a driver that is installed gave no answer.
    pub faults: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct ReportedGpu {
    pub name: String,
    /// AMD's driver names the architecture in `name`, and the product here.
    pub board: Option<String>,
    pub architecture: Option<String>,
    pub compute_units: u32,
    pub clock_mhz: u32,
    pub memory_bytes: u64,
    pub shares_host_memory: bool,
    pub has_doubles: bool,
    pub max_work_group: Option<u64>,
    pub local_bytes: Option<u64>,
}

pub(super) fn ask(system: &System) -> GpuReport {
    let command = match find_command() {
        Ok(command) => command,
        Err(cause) => return failed(cause),
    };
    // A fault may pass, as when another program holds the GPU, so such an answer is not kept.
    let complete = || match run(&command) {
        answer if answer.faults.is_empty() => Ok(answer),
        answer => Err(answer),
    };
    kept(&[circumstances(system, &command).as_bytes()], complete).unwrap_or_else(|answer| answer)
}

fn failed(cause: String) -> GpuReport {
    GpuReport { gpus: Vec::new(), faults: vec![cause] }
}

fn run(command: &Path) -> GpuReport {
    let mut child = Command::new(command);
    // A recording of the calling program must not take in this one.
    child.args(["devices", "--gpus"]).env_remove("OPENCL_LAYERS");
    let mut child =
        match child.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() {
            Ok(child) => child,
            Err(cause) => return failed(format!("cannot run {}: {cause}", command.display())),
        };
    let mut output = Vec::new();
    child.stdout.take().and_then(|mut pipe| pipe.read_to_end(&mut output).ok());
    // A host that reaps its own children leaves no status, so the output tells of success.
    let status = child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string());
    // Drivers print lines of their own.
    let answer =
        output.split(|&byte| byte == b'\n').find_map(|line| serde_json::from_slice(line).ok());
    answer.unwrap_or_else(|| {
        failed(format!("`{} devices --gpus` failed ({status})", command.display()))
    })
}

/// All that could change the answer: the boot, the cards, who may open them, and the drivers.
pub(super) fn circumstances(system: &System, command: &Path) -> String {
    let is_ours = |name: &str| VARIABLES.iter().any(|start| name.starts_with(start));
    let mut variables =
        Vec::from_iter(std::env::vars_os().filter(|it| is_ours(&it.0.to_string_lossy())));
    variables.sort();
    let named =
        Vec::from_iter(variables.iter().flat_map(|(_, value)| std::env::split_paths(value)));
    let named = named.into_iter().filter(|path| path.is_absolute());
    let lists = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"].map(std::env::var_os);
    let lists =
        lists.into_iter().flatten().map(PathBuf::from).chain([system.path("etc/OpenCL/vendors")]);
    let libraries = named.flat_map(|path| [path.join("libcuda.so.1"), path.join("libOpenCL.so.1")]);
    let files = lists.flat_map(|folder| listing(&folder)).chain(libraries);
    let files = files.chain([command.to_owned(), system.path("etc/ld.so.cache")]);
    let stamps = Vec::from_iter(files.map(|path| {
        let stamp =
            path.metadata().ok().map(|it| (it.ino(), it.size(), it.ctime(), it.ctime_nsec()));
        (path, stamp)
    }));
    let nodes = ["dev", "dev/dri"].into_iter().flat_map(|folder| listing(&system.path(folder)));
    let is_gpu = |node: &PathBuf| {
        let name = node.file_name().unwrap_or_default().to_string_lossy();
        ["nvidia", "kfd", "render", "dxg", "mali"].iter().any(|start| name.starts_with(start))
    };
    let nodes =
        Vec::from_iter(nodes.filter(is_gpu).map(|it| (it.metadata().ok().map(|it| it.mode()), it)));
    let boot = text(&system.path("proc/sys/kernel/random/boot_id"));
    let groups = system.field("proc/self/status", "Groups");
    let cards = Vec::from_iter(pci::cards(system).iter().map(pci::Card::address));
    format!("{:?}", (boot, groups, cards, nodes, variables, stamps))
}
