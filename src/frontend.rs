//! Gets a module from a file: IR as it is, source through clang, and SPIR-V through its translator.

mod linked;
mod offload;
mod toolkit;

pub use linked::Linked;
pub(crate) use toolkit::{Cuda, hip_include_folder};

use crate::{input, spirv};
use devmap_files::{Error, Result, decode, printable, read_bytes};
use devmap_ir::{LLVM_MAJOR, Loaded, is_bitcode, with_module};
use devmap_machine::Machine;
use devmap_measure::clang::{Clang, Invocation};
use offload::{Flags, Offload};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

/// These flags give the IR that the plugin meets at the start of an -O2 pipeline.
const COMMON_FLAGS: [&str; 7] =
    ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-o", "-"];
const OPENCL_FLAGS: &[&str] = &[
    "-xcl",
    "--target=spir64",
    // Every driver defines it, and clang does not.
    "-D__OPENCL_VERSION__=__OPENCL_C_VERSION__",
    // Or -O0 leaves out the bodies of plain `inline` functions.
    "-fgnu89-inline",
];

/// The first line of textual IR starts with one of these, and that of source code never does.
const IR_STARTS: [&str; 11] = [
    ";",
    "@",
    "%",
    "$",
    "!",
    "source_filename",
    "target ",
    "module ",
    "define ",
    "declare ",
    "attributes ",
];

#[derive(Debug, Clone, Default)]
pub struct Frontend {
    /// Clang gets these flags after devmap's own.
    pub flags: Vec<OsString>,
    /// CUDA and HIP are compiled for this GPU, such as `sm_89`, unless the flags name another.
    pub architecture: Option<String>,
}

impl Frontend {
    pub fn new(flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self { flags: flags.into_iter().map(Into::into).collect(), architecture: None }
    }

    /// Compiles for the machine's GPU, and keeps the names that its times need.
    pub fn for_machine(self, machine: &Machine) -> Self {
        Self { architecture: machine.devices.gpu.architecture.clone(), ..self }.with_source_names()
    }

    /// Finds a clang whose IR this build's LLVM can read.
    pub fn clang() -> Result<PathBuf> {
        find_clang().map(|clang| clang.path().to_owned())
    }

    /// Keeps the lines and the arguments' names, which the work formula shows.
    pub fn with_source_names(mut self) -> Self {
        // Plain -g gives CUDA's optimised code no types, which name the fields of arguments.
        let flags = ["-g", "-Xclang", "-debug-info-kind=limited", "-fno-discard-value-names"];
        self.flags.splice(..0, flags.map(OsString::from));
        self
    }

    /// True if the file is not IR, to judge by its name, or if it holds SPIR-V.
    pub fn is_source(path: &Path) -> bool {
        input::is_standard(path)
            || !matches!(&*input::extension(path), "" | "ll" | "bc" | "o")
            || path.is_file() && read_bytes(path).is_ok_and(|bytes| spirv::is_spirv(&bytes))
    }

    /// `-` is standard input.
    pub fn with_module<T>(&self, path: &Path, visit: impl FnOnce(&Loaded) -> T) -> Result<T> {
        with_module(path, &self.ir(path)?, visit)
    }

    /// Gives bitcode or textual IR, which LLVM has not read yet.
    fn ir(&self, path: &Path) -> Result<Vec<u8>> {
        let (bytes, extension) = (input::read(path)?, input::extension(path));
        // What a pipe gave is gone from it, so clang gets it from us.
        let piped = (!path.is_file() || input::is_standard(path)).then(|| decode(&bytes));
        let kind = match &piped {
            Some(text) if extension.is_empty() => self.kind_of(text),
            _ => &extension,
        };
        let language = match kind {
            _ if is_bitcode(&bytes) => return Ok(bytes.into_owned()),
            _ if spirv::is_spirv(&bytes) => return spirv::translate(path, &bytes),
            "bc" => return Err(Error::in_file(path, "not LLVM bitcode")),
            "spv" => return Err(Error::in_file(path, "not SPIR-V")),
            "ll" | "" => return Ok(bytes.into_owned()),
            "cl" => OPENCL_FLAGS,
            "clcpp" => &["-x", "clcpp", "--target=spir64", "-D__OPENCL_VERSION__=200"],
            "cu" => &["-x", "cuda", "--cuda-device-only"],
            "hip" => &["-x", "hip", "--cuda-device-only"],
            "c" | "cc" | "cpp" | "cxx" => &self.openmp_flags(kind),
            _ => {
                return Err(Error::in_file(
                    path,
                    "not a kind of file that devmap reads: give .cl, .cu, .hip, .c, .cpp, .ll or .bc",
                ));
            }
        };
        let clang = find_clang()?;
        let architecture = self.architecture.as_deref();
        let offload = Offload { clang: &clang, user_flags: &self.flags, architecture };
        let of_toolkit = match kind {
            "cu" => offload.cuda(),
            "hip" => Ok(offload.hip()),
            _ => Ok(Flags::default()),
        };
        let of_toolkit = of_toolkit.map_err(|cause| Error::in_file(path, cause))?;
        let invocation = self.invocation(&clang, language, &of_toolkit.list);
        let output = match &piped {
            Some(text) => invocation.on_text(text)?,
            None => invocation.on_file(path)?,
        };
        if let Some(remedy) = of_toolkit.missing.filter(|_| !output.status.success()) {
            let first = output.or_first_error().err().unwrap_or_default();
            return Err(Error::in_file(path, format!("{remedy} (without them: {first})")));
        }
        let name = path.to_string_lossy();
        let messages = output.messages.replace(&*name, &printable(&name));
        // In one piece, as several files may be compiling at once.
        let _ = std::io::stderr().write_all(messages.as_bytes());
        if !output.status.success() {
            return Err(Error::in_file(path, "clang could not compile it"));
        }
        Ok(output.stdout)
    }

    /// Compiles a CUDA file for a driver to load.
    pub fn ptx(&self, path: &Path) -> Result<String> {
        let (clang, architecture) = (find_clang()?, self.architecture.as_deref());
        let offload = Offload { clang: &clang, user_flags: &self.flags, architecture };
        let of_toolkit = offload.cuda().map_err(|cause| Error::in_file(path, cause))?;
        let libdevice = Cuda::find().ok().and_then(Cuda::libdevice).into_iter();
        let link = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang"].map(PathBuf::from);
        let output = (clang.invocation())
            .flags(["-x", "cuda", "--cuda-device-only", "-O3", "-S", "-w", "-o", "-"])
            .flags(&of_toolkit.list)
            .flags(libdevice.flat_map(|file| link.iter().cloned().chain([file])))
            .flags(&self.flags)
            .on_file(path)?;
        Ok(decode(&output.or_first_error().map_err(Error::new)?))
    }

    /// If clang rejects the OpenCL text, the inner error is its first message.
    pub fn with_source<T>(
        &self,
        source: &str,
        visit: impl FnOnce(&Loaded) -> T,
    ) -> Result<std::result::Result<T, String>> {
        match self.invocation(&find_clang()?, OPENCL_FLAGS, &[]).on_text(source)?.or_first_error() {
            Ok(bitcode) => with_module("clang's output".as_ref(), &bitcode, visit).map(Ok),
            Err(first) => Ok(Err(first)),
        }
    }

    /// Only a compile that offloads has the map clauses. Any device serves, as its half is not built.
    fn openmp_flags(&self, extension: &str) -> Vec<&'static str> {
        let names_device = |flag: &OsString| {
            ["-fopenmp-targets", "--offload-arch"]
                .iter()
                .any(|it| flag.to_string_lossy().starts_with(it))
        };
        let language = if extension == "c" { "-xc" } else { "-xc++" };
        let device = (!self.flags.iter().any(names_device))
            .then_some("-fopenmp-targets=x86_64-pc-linux-gnu");
        [language, "-fopenmp", "--offload-host-only"].into_iter().chain(device).collect()
    }

    /// Guesses the extension that nameless text would have: by the user's `-x`, or else by its
    /// look.
    fn kind_of(&self, text: &str) -> &'static str {
        let flags: Vec<_> = self.flags.iter().map(|flag| flag.to_string_lossy()).collect();
        let stated = (0..flags.len()).rev().find_map(|at| match flags[at].strip_prefix("-x")? {
            "" => flags.get(at + 1).map(|next| &**next),
            joined => Some(joined),
        });
        let first_line = text.lines().map(str::trim).find(|line| !line.is_empty());
        match stated {
            Some("clcpp") => "clcpp",
            Some("cuda") => "cu",
            Some("hip") => "hip",
            Some("ir") => "ll",
            Some(_) => "cl",
            None if text.contains('\0') => "binary",
            None if first_line
                .is_none_or(|line| IR_STARTS.iter().any(|it| line.starts_with(it))) =>
            {
                "ll"
            }
            None => "cl",
        }
    }

    fn invocation<'a>(
        &self,
        clang: &'a Clang,
        language: &[&str],
        of_toolkit: &[OsString],
    ) -> Invocation<'a> {
        // The user's own value replaces devmap's, without a warning.
        let sets_version = |flag: &str| flag.contains("__OPENCL_VERSION__");
        let has_own = self.flags.iter().any(|flag| sets_version(&flag.to_string_lossy()));
        let language = language.iter().filter(|flag| !(has_own && sets_version(flag)));
        clang.invocation().flags(language).flags(of_toolkit).flags(COMMON_FLAGS).flags(&self.flags)
    }
}

fn find_clang() -> Result<Clang> {
    let name = format!("clang-{LLVM_MAJOR}");
    Clang::find([PathBuf::from(&name), Path::new(devmap_ir::LLVM_BINDIR).join("clang")]).ok_or_else(
        || Error::new(format!("{name} was not found; install it, or name it in DEVMAP_CLANG")),
    )
}
