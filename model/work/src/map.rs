//! What OpenMP's map clauses say of a buffer.

use crate::program::Slot;
use serde::{Deserialize, Serialize};

/// These copies take the place of those that the kernel's accesses call for. A buffer that is on the
/// device already has neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Map<Size = Slot> {
    pub is_sent: bool,
    pub is_fetched: bool,
    /// Where the clause's size is not known, the buffer counts as far as it is reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<Size>,
}

bitflags::bitflags! {
    /// The bits of LLVM's `OpenMPOffloadMappingFlags` that devmap knows.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct MapType: u64 {
        const TO = 0x1;
        const FROM = 0x2;
        const ALWAYS = 0x4;
        /// The base is the address of a pointer, which is mapped along with its data.
        const POINTER_AND_OBJECT = 0x10;
        const ARGUMENT = 0x20;
        const PRIVATE = 0x80;
        /// The entry holds a value in place of an address.
        const LITERAL = 0x100;
        const IMPLICIT = 0x200;
        const CLOSE = 0x400;
        const PRESENT = 0x1000;
        /// The entry only updates the device's copy of a pointer, if it has one.
        const ATTACH = 0x4000;
        const MEMBER_OF = 0xffff << 48;
    }
}

impl MapType {
    /// True for a variable that is in no clause. The device may then hold any one part of it already.
    pub fn is_implicit_copy(self) -> bool {
        self.contains(Self::IMPLICIT) && !self.intersects(Self::PRIVATE | Self::LITERAL)
    }
}
