//! Finds the file that this code was loaded from, and the command that was installed with it.

use devmap_files::find_program;
use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const COMMAND_VARIABLE: &str = "DEVMAP_COMMAND";

/// In the plugin, the running program is the compiler: only the loader knows our own file.
/// For a program, it knows only the name that started it, which need not be a path.
pub fn this_library() -> Option<PathBuf> {
    // SAFETY: all zeros is a valid `Dl_info`, and on success its file name is a C string.
    let file = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(this_library as *const c_void, &mut found) != 0;
        is_known.then(|| CStr::from_ptr(found.dli_fname))?
    };
    std::fs::canonicalize(OsStr::from_bytes(file.to_bytes())).ok().filter(|file| file.is_file())
}

/// Finds `devmap`: the one that the user names, this program, the one that was installed with this
/// library, or any.
pub fn find_command() -> Result<PathBuf, String> {
    let named = std::env::var_os(COMMAND_VARIABLE).filter(|name| !name.is_empty());
    let installed = || Some(this_library()?.parent()?.parent()?.join("bin/devmap"));
    (named.and_then(|name| std::path::absolute(name).ok()))
        .or_else(|| std::env::current_exe().ok().filter(|path| path.ends_with("devmap")))
        .or_else(|| installed().filter(|path| path.is_file()))
        .or_else(|| find_program("devmap"))
        .ok_or_else(|| {
            format!(
                "the command `devmap` is needed; put it on PATH, or name it in {COMMAND_VARIABLE}"
            )
        })
}
