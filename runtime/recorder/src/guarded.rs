//! State that the program's threads share.

use crate::log;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

pub struct Guarded<T>(Mutex<T>);

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// A panic in `work` spoils the recording, and leaves the program running.
    pub fn with<R: Default>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let locked = || work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
        catch_unwind(AssertUnwindSafe(locked)).unwrap_or_else(|_| {
            log::mark_broken();
            R::default()
        })
    }
}
