//! What the layer does for its process, apart from OpenCL's calls.

use devmap_measure::recording::protocol::Settings;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::{io, mem, ptr, thread};

/// Starts a thread that takes none of the program's signals.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // SAFETY: zero is a valid set of signals, and this thread's mask is put back.
    unsafe {
        let [mut all, mut earlier]: [libc::sigset_t; 2] = mem::zeroed();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut earlier);
        let spawned = thread::Builder::new().name("devmap-recorder".into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const earlier, ptr::null_mut());
        spawned.map(drop)
    }
}

/// Kills this process when the recording is killed, however many scripts stand between the two.
pub fn end_with_the_recording(settings: &Settings) {
    let path = settings.lock_file();
    let Ok(file) = File::open(&path) else { return };
    let _ = spawn(move || {
        if file.lock_shared().is_ok() && path.exists() {
            // SAFETY: `kill` takes no pointers, and the process is this one.
            unsafe { libc::kill(libc::getpid(), libc::SIGKILL) };
        }
    });
}

/// ocl-icd cuts `OPENCL_LAYERS` at its first colon, in place, so that child processes would get the
/// user's layer and not this one.
pub fn stay_among_the_layers() {
    const LAYERS: &str = "OPENCL_LAYERS";
    let Some(mut layers) = std::env::var_os(LAYERS) else { return };
    // SAFETY: zero is a valid `Dl_info`, and where `dladdr` succeeds, it gives a C string.
    let own = unsafe {
        let mut library: libc::Dl_info = mem::zeroed();
        if libc::dladdr(stay_among_the_layers as *const _, &raw mut library) == 0 {
            return;
        }
        OsStr::from_bytes(CStr::from_ptr(library.dli_fname).to_bytes())
    };
    if !std::env::split_paths(&layers).any(|layer| layer == own) {
        layers.extend([":".as_ref(), own]);
        // SAFETY: for a variable that exists, the C library swaps one pointer and frees nothing.
        unsafe { std::env::set_var(LAYERS, layers) };
    }
}

/// A loader that was closed and opened again would start this layer twice, with new handles.
pub fn keep_the_loader() {
    // SAFETY: the name ends in NUL, and no library is loaded that is not there already.
    unsafe { libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
}
