//! Keeps a fault of ours from ending the user's compile.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Turns a panic into the reason that one kernel has no answer.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let text = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(format!("a fault in devmap, which we ask you to report: {text}"))
    })
}
