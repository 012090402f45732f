//! C's pointers as types that are safe to use.
//!
//! Each is a plain pointer to the ABI, and only C makes one. The header has the caller promise that
//! it is null, or else good for its type for the length of the call.

use devmap_runtime::{Error, ErrorKind, Result};
use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

pub(crate) fn null(name: &str) -> Error {
    ErrorKind::Usage.because(format!("'{name}' is NULL"))
}

/// `const char *`
#[repr(transparent)]
pub(crate) struct Text(*const c_char);

impl Text {
    pub(crate) fn optional(&self) -> Option<&[u8]> {
        // SAFETY: it is a C string, as the caller promises.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(crate) fn bytes(&self, name: &str) -> Result<&[u8]> {
        self.optional().ok_or_else(|| null(name))
    }

    pub(crate) fn utf8(&self, name: &str) -> Result<&str> {
        let bytes = self.bytes(name)?;
        str::from_utf8(bytes)
            .map_err(|_| ErrorKind::Usage.because(format!("'{name}' is not UTF-8")))
    }
}

/// `const T *`, with a count beside it.
#[repr(transparent)]
pub(crate) struct Array<T>(*const T);

impl<T> Array<T> {
    pub(crate) const NULL: Self = Self(std::ptr::null());

    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// `count` is the one that the caller gave for this array.
    pub(crate) unsafe fn items(&self, count: usize, name: &str) -> Result<&[T]> {
        match count {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(null(name)),
            _ if count > isize::MAX as usize / size_of::<T>() => {
                Err(ErrorKind::Usage.because(format!("'{name}' cannot have {count} items")))
            }
            // SAFETY: it has that many, as the caller promises.
            _ => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }),
        }
    }
}

/// `T *` for a result. What it points to need not be initialised.
#[repr(transparent)]
pub(crate) struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    pub(crate) fn set(&self, value: T, name: &str) -> Result<()> {
        // SAFETY: it has room for one, as the caller promises.
        self.0.map(|place| unsafe { place.write(value) }).ok_or_else(|| null(name))
    }

    /// # Safety
    /// The caller gave room for so many.
    pub(crate) unsafe fn set_all(&self, values: impl Iterator<Item = T>, name: &str) -> Result<()> {
        for (at, value) in values.enumerate() {
            let first = self.0.ok_or_else(|| null(name))?;
            // SAFETY: as the caller promises.
            unsafe { first.add(at).write(value) };
        }
        Ok(())
    }
}

impl<T> Out<Option<T>> {
    /// For a handle, which is null after a failure.
    pub(crate) fn make(&self, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
        self.set(None, name)?;
        self.set(Some(make()?), name)
    }
}
