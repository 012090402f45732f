//! Turns errors and panics into a status and a message.

use devmap_runtime::{ErrorKind, Result};
use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

pub(crate) fn status(call: impl FnOnce() -> Result<()>) -> c_int {
    // This library has its own copy of Rust's run time, so a host in Rust keeps its hook.
    // A `Once` could hang the child of a fork.
    static IS_SILENT: AtomicBool = AtomicBool::new(false);
    if !IS_SILENT.load(Relaxed) && !IS_SILENT.swap(true, Relaxed) {
        set_hook(Box::new(|_| {}));
    }
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(ErrorKind::Internal
            .because(format!("a fault in devmap, which we ask you to report: {text}")))
    });
    let Err(error) = result else { return 0 };
    // A thread that is ending may have lost its storage.
    let _ = MESSAGE.try_with(|kept| kept.replace(CString::new(error.message).unwrap_or_default()));
    error.kind as c_int
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn devmap_error() -> *const c_char {
    MESSAGE.try_with(|kept| kept.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
