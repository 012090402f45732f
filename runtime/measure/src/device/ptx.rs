//! CUDA source to PTX: with each NVRTC that is installed, and then with clang.

use crate::clang::Clang;
use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

const NVRTC_NAMES: [&str; 5] =
    ["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so.10.2"];
const CLANG_NAMES: [&str; 5] = ["clang-22", "clang-21", "clang-20", "clang-19", "clang"];

/// Puts OpenCL C behind the header that makes it CUDA.
pub fn as_cuda(source: &str) -> String {
    [include_str!("../../../kernels/opencl/opencl_in_cuda.cuh"), source].concat()
}

/// `capability` is the device's compute capability: 72 for 7.2.
pub fn compile_to_ptx(source: &str, capability: u32) -> Result<String> {
    compile_and_load(source, capability, |ptx| Ok(ptx.to_owned()))
}

/// Tries one compiler after another, until `load` takes the PTX. An NVRTC may be too old or too
/// new for the device, or write PTX that is too new for the driver.
pub fn compile_and_load<T>(
    source: &str,
    capability: u32,
    load: impl Fn(&str) -> Result<T>,
) -> Result<T> {
    // Each is loaded when it is first needed, and then kept, as it is large.
    static NVRTC: [OnceLock<Option<Library>>; NVRTC_NAMES.len()] = [const { OnceLock::new() }; _];
    let by_nvrtc = NVRTC_NAMES.into_iter().zip(&NVRTC).filter_map(|(name, library)| {
        // SAFETY: loading NVIDIA's compiler runs only its own initialisers.
        let library = library.get_or_init(|| unsafe { Library::new(name) }.ok()).as_ref()?;
        Some((name, with_nvrtc(library, source, capability)))
    });
    let mut failures = String::new();
    for (compiler, ptx) in by_nvrtc.chain(std::iter::once_with(|| ("clang", with_clang(source)))) {
        match ptx.and_then(|ptx| load(&ptx).context("the driver refused its PTX")) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => failures += &format!("\n{compiler}: {error:#}"),
        }
    }
    bail!("no CUDA compiler suits this device:{failures}")
}

fn with_nvrtc(library: &Library, source: &str, capability: u32) -> Result<String> {
    type Program = *mut c_void;
    type Texts = *const *const c_char;
    type Create = unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Texts,
        Texts,
    ) -> c_int;
    type Compile = unsafe extern "C" fn(Program, c_int, Texts) -> c_int;
    type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
    type Text = unsafe extern "C" fn(Program, *mut u8) -> c_int;
    type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;

    let source = CString::new(source)?;
    let option = CString::new(format!("--gpu-architecture=compute_{capability}"))?;
    let mut program = null_mut();
    // SAFETY: the types are those of nvrtc.h, each text outlives its call, and each buffer has
    // the size that NVRTC asked for.
    unsafe {
        let create = library.get::<Create>(b"nvrtcCreateProgram")?;
        let status =
            create(&mut program, source.as_ptr(), c"kernel.cu".as_ptr(), 0, null(), null());
        ensure!(status == 0, "nvrtcCreateProgram failed with status {status}");
        let status = library.get::<Compile>(b"nvrtcCompileProgram")?(program, 1, &option.as_ptr());
        let getter = if status == 0 { "nvrtcGetPTX" } else { "nvrtcGetProgramLog" };
        let mut size = 0;
        library.get::<Size>(format!("{getter}Size").as_bytes())?(program, &mut size);
        let mut bytes = vec![0; size + 1];
        library.get::<Text>(getter.as_bytes())?(program, bytes.as_mut_ptr());
        library.get::<Destroy>(b"nvrtcDestroyProgram")?(&mut program);
        let text = CStr::from_bytes_until_nul(&bytes)?.to_string_lossy().into_owned();
        ensure!(status == 0, "NVRTC failed with status {status}:\n{text}");
        Ok(text)
    }
}

fn with_clang(source: &str) -> Result<String> {
    let clang = Clang::find(CLANG_NAMES)
        .context("not found; install it, or put the toolkit's libnvrtc on LD_LIBRARY_PATH")?;
    // The driver compiles PTX for an old architecture to any newer one.
    let output = clang
        .invocation()
        .flags(["-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_52"])
        .flags(["-nocudainc", "-nocudalib", "-O3", "-S", "-o", "-"])
        .on_text(source)?;
    ensure!(output.status.success(), "{} failed:\n{}", clang.path().display(), output.messages);
    Ok(String::from_utf8(output.stdout)?)
}
