//! The flags that let clang compile CUDA and HIP, besides those that the user gave.
//!
//! Neither libdevice nor ROCm's device libraries are linked, as devmap knows their functions.

use super::toolkit::{Cuda, hip_include_folder};
use devmap_files::write_atomic;
use devmap_measure::clang::Clang;
use std::ffi::OsString;
use std::sync::OnceLock;
use tempfile::TempDir;

/// Clang includes these headers, but CUDA 13 dropped one, and the other needs a large wheel.
const DISPENSABLE: [&str; 2] = ["texture_fetch_functions.h", "curand_mtgp32_kernel.h"];
const CUDA_FLAGS: [&str; 8] = [
    "-nocudainc",
    // Any version since 9.2 tells clang which function `<<<...>>>` calls.
    "-Xclang",
    "-target-sdk-version=12.0",
    // The headers of CUDA 12.9 and 13 need these two.
    "-Xclang",
    "-fcuda-allow-variadic-functions",
    "-D_NV_RSQRT_SPECIFIER=",
    "-include",
    "__clang_cuda_runtime_wrapper.h",
];

/// One vendor's architectures.
struct Family {
    target: &'static str,
    prefix: &'static str,
    radix: u32,
    /// It stands in where the machine's GPU is another vendor's.
    usual: &'static str,
    known: OnceLock<String>,
}

static NVIDIA: Family =
    Family { target: "nvptx64", prefix: "sm_", radix: 10, usual: "sm_89", known: OnceLock::new() };
static AMD: Family =
    Family { target: "amdgcn", prefix: "gfx", radix: 16, usual: "gfx90a", known: OnceLock::new() };

pub(super) struct Offload<'a> {
    pub clang: &'a Clang,
    pub user_flags: &'a [OsString],
    pub architecture: Option<&'a str>,
}

#[derive(Default)]
pub(super) struct Flags {
    pub list: Vec<OsString>,
    /// How to get the vendor's headers, if they were not found. Some files need none.
    pub missing: Option<&'static str>,
    /// The headers that the flags name last as long as this.
    headers: Option<TempDir>,
}

impl Offload<'_> {
    pub fn cuda(&self) -> Result<Flags, String> {
        let mut flags = Flags::default();
        flags.add(["-Wno-unknown-cuda-version"]);
        let architecture = self.architecture(&NVIDIA, &mut flags);
        if self.has(&["--cuda-path"]) {
            return Ok(flags);
        }
        flags.add(["-nocudalib"]);
        if !self.has(&["--cuda-feature"]) {
            flags.add([format!("--cuda-feature=+ptx{}", ptx_version(&architecture))]);
        }
        if self.has(&["-nocudainc", "-nogpuinc"]) {
            return Ok(flags);
        }
        match Cuda::find() {
            Ok(cuda) => cuda.include_folders().for_each(|it| flags.add(["-isystem".into(), it])),
            Err(remedy) => return Ok(flags.without_headers(remedy)),
        }
        let headers =
            TempDir::new().map_err(|it| format!("cannot make a temporary folder: {it}"))?;
        let own = ("devmap_cuda.h", include_str!("cuda.h"));
        for (name, text) in DISPENSABLE.map(|name| (name, "")).into_iter().chain([own]) {
            write_atomic(&headers.path().join(name), text.as_bytes())
                .map_err(|it| it.to_string())?;
        }
        flags.add(CUDA_FLAGS.into_iter().chain(["-include", own.0, "-idirafter"]));
        flags.add([headers.path()]);
        flags.headers = Some(headers);
        Ok(flags)
    }

    pub fn hip(&self) -> Flags {
        let mut flags = Flags::default();
        self.architecture(&AMD, &mut flags);
        if !self.has(&["--rocm-device-lib-path", "--hip-device-lib"]) {
            flags.add(["-nogpulib"]);
        }
        if !self.has(&["--rocm-path", "--hip-path", "-nocudainc", "-nogpuinc"]) {
            match hip_include_folder() {
                Ok(folder) => flags.add(["-idirafter".into(), folder]),
                Err(remedy) => return flags.without_headers(remedy),
            }
            flags.add(["-nogpuinc", "-include", "__clang_hip_runtime_wrapper.h"]);
        }
        flags
    }

    /// Gives the user's architecture. Without one it adds the machine's, or the nearest before it
    /// that clang knows.
    fn architecture(&self, family: &Family, flags: &mut Flags) -> String {
        let given = self.user_flags.iter().rev().find_map(|flag| {
            let (name, value) = flag.to_str()?.split_once('=')?;
            matches!(name, "--cuda-gpu-arch" | "--offload-arch").then_some(value)
        });
        given.map(str::to_owned).unwrap_or_else(|| {
            let known = family.known.get_or_init(|| {
                let flags =
                    ["-target", family.target, "-nogpulib", "--print-supported-cpus", "-xc"];
                let output = self.clang.invocation().flags(flags).on_text("");
                output.map(|output| output.messages).unwrap_or_default()
            });
            let chosen = family.nearest(self.architecture, known);
            flags.add([format!("--offload-arch={chosen}")]);
            chosen.to_owned()
        })
    }

    fn has(&self, starts: &[&str]) -> bool {
        let mut flags = self.user_flags.iter().map(|flag| flag.to_string_lossy());
        flags.any(|flag| starts.iter().any(|start| flag.starts_with(start)))
    }
}

impl Family {
    fn number(&self, name: &str) -> Option<u32> {
        u32::from_str_radix(name.strip_prefix(self.prefix)?, self.radix).ok()
    }

    fn nearest<'k>(&self, wanted: Option<&str>, known: &'k str) -> &'k str {
        let most = wanted.and_then(|name| self.number(name)).or(self.number(self.usual));
        let fits = |name: &&str| self.number(name).is_some_and(|number| Some(number) <= most);
        let nearest = known.split_whitespace().filter(fits).max_by_key(|name| self.number(name));
        nearest.unwrap_or(self.usual)
    }
}

impl Flags {
    fn without_headers(mut self, remedy: &'static str) -> Self {
        self.add(["-nogpuinc"]);
        Self { missing: Some(remedy), ..self }
    }

    fn add(&mut self, flags: impl IntoIterator<Item: Into<OsString>>) {
        self.list.extend(flags.into_iter().map(Into::into));
    }
}

/// The first PTX that has the architecture, but at least CUDA 12.0's. An older driver loads no
/// newer PTX.
fn ptx_version(architecture: &str) -> u32 {
    match NVIDIA.number(architecture.trim_end_matches(['a', 'f'])) {
        Some(88 | 110) => 90,
        Some(100 | 101) => 86,
        Some(120) => 87,
        Some(102..) => 88,
        _ => 80,
    }
}

#[test]
fn an_architecture_that_clang_lacks_becomes_the_one_before() {
    let known = "sm_52 sm_80 sm_89 sm_90 sm_90a gfx908 gfx90a gfx942 gfx10-1-generic gfx1100";
    let nvidia = ["sm_80", "sm_120", "gfx942"].map(|it| NVIDIA.nearest(Some(it), known));
    assert_eq!(nvidia, ["sm_80", "sm_90", "sm_89"]);
    let amd = [Some("gfx950"), Some("gfx1100"), None].map(|it| AMD.nearest(it, known));
    assert_eq!(amd, ["gfx942", "gfx1100", "gfx90a"]);
}
