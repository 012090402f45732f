//! Reads `devmap_values`.

use crate::pointers::Array;
use devmap_runtime::{Call, ErrorKind, Passed, Result};
use std::ffi::c_int;

const VALUE: c_int = 0;
const REAL: c_int = 1;
const MEMORY: c_int = 2;
const CONTENTS: c_int = 3;
const IMAGE: c_int = 4;
const OFFSET: c_int = 5;

#[repr(C)]
struct CValue {
    kind: c_int,
    position: u32,
    size: usize,
    bytes: Array<u8>,
}

#[repr(C)]
pub(crate) struct CValues {
    items: Array<CValue>,
    count: usize,
}

/// Lends `then` the call with these values in it.
pub(crate) fn with_values<T>(
    call: Call,
    values: Option<&CValues>,
    then: impl FnOnce(&Call) -> Result<T>,
) -> Result<T> {
    let (mut passed, mut offset) = (Vec::new(), [0; 3]);
    // SAFETY: that is their count.
    let items = values.map(|it| unsafe { it.items.items(it.count, "items") }).transpose()?;
    for value in items.unwrap_or_default() {
        let given = match value.kind {
            VALUE => Passed::Value(value.bytes()?),
            REAL => Passed::Real(f64::from_bits(value.words::<1>()?[0])),
            MEMORY => Passed::Memory(value.size as u64),
            CONTENTS => Passed::Contents(value.bytes()?),
            IMAGE => {
                let [sizes @ .., pixel_bytes] = value.words::<5>()?;
                Passed::Image { sizes: sizes.map(|size| size.max(1)), pixel_bytes }
            }
            OFFSET => {
                offset = value.words()?;
                continue;
            }
            kind => return Err(ErrorKind::Usage.because(format!("{kind} is no devmap_value_kind"))),
        };
        passed.push((value.position, given));
    }
    then(&Call { passed: &passed, offset, ..call })
}

impl CValue {
    fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: that is their count.
        unsafe { self.bytes.items(self.size, "bytes") }
    }

    fn words<const N: usize>(&self) -> Result<[u64; N]> {
        if self.size != 8 * N {
            let (kind, size) = (self.kind, self.size);
            let cause = format!("a value of kind {kind} has {} bytes, not {size}", 8 * N);
            return Err(ErrorKind::Usage.because(cause));
        }
        let (words, _) = self.bytes()?.as_chunks();
        Ok(std::array::from_fn(|at| u64::from_ne_bytes(words[at])))
    }
}
