//! Keeps `fork` from copying a lock that another thread holds, which the child could never take.
//!
//! Calls that may lock pass through one gate. A fork waits until they are through, and keeps the
//! gate shut until both processes exist.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

static GATE: RwLock<()> = RwLock::new(());

thread_local! {
    static SHUT: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

/// Has every later fork of this process wait for [`undisturbed`] work.
pub(crate) fn watch() {
    extern "C" fn shut() {
        let _ =
            SHUT.try_with(|it| it.set(Some(GATE.write().unwrap_or_else(PoisonError::into_inner))));
    }
    extern "C" fn open() {
        let _ = SHUT.try_with(Cell::take);
    }
    // A `Once` would itself be a lock.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.swap(true, Relaxed) {
        // SAFETY: the handlers take no arguments, and the C library drops them with this library.
        unsafe { libc::pthread_atfork(Some(shut), Some(open), Some(open)) };
    }
}

/// `work` must neither fork nor come here again.
pub(crate) fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    let _passing = GATE.read().unwrap_or_else(PoisonError::into_inner);
    work()
}
