//! Finds programs and devmap's own libraries.

use std::path::PathBuf;

/// Finds one of devmap's own libraries: in `DEVMAP_LIB_DIR`, in the `lib` beside the
/// command's `bin`, or next to the command, as in Cargo's target folder.
pub fn find_library(name: &str) -> Option<PathBuf> {
    let command = std::env::current_exe().ok();
    let bin = command.as_deref().and_then(|path| path.parent());
    let folders = [
        std::env::var_os("DEVMAP_LIB_DIR").map(PathBuf::from),
        bin.and_then(|bin| bin.parent()).map(|prefix| prefix.join("lib")),
        bin.map(PathBuf::from),
    ];
    let mut candidates = folders.into_iter().flatten().map(|folder| folder.join(name));
    candidates.find(|path| path.is_file())
}

/// Finds a program on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file())
}
