//! Logs the bytes that move between the host and a memory object.

use crate::events::Account;
use crate::guarded::Guarded;
use crate::log;
use devmap_measure::recording::protocol::{Direction, Event, Id};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;

/// Each mapped address has a list of the bytes that its unmaps will write back.
static MAPPED: Guarded<BTreeMap<(Id, usize), Vec<u64>>> = Guarded::new(BTreeMap::new());

/// The bytes count at once, so that both devices agree on a command that nothing waits for.
pub fn moved(memory: Id, bytes: u64, direction: Direction) -> Account {
    if bytes > 0 {
        log::write(&Event::Moved { memory, bytes, direction });
    }
    Account::Memory(memory)
}

/// A map for reading counts now, and one for writing when it is unmapped.
pub fn mapped(memory: Id, address: *mut c_void, flags: cl_map_flags, bytes: u64) -> Account {
    // Without a flag, the program may do both.
    let flags = if flags == 0 { CL_MAP_READ | CL_MAP_WRITE } else { flags };
    let bytes_if = |wanted| if flags & wanted != 0 { bytes } else { 0 };
    let written = bytes_if(CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
    MAPPED.with(|maps| maps.entry((memory, address.addr())).or_default().push(written));
    moved(memory, bytes_if(CL_MAP_READ), Direction::ToHost)
}

pub fn unmapped(memory: Id, address: *mut c_void) -> Account {
    let written = MAPPED.with(|maps| {
        let mut open = maps.remove(&(memory, address.addr()))?;
        let written = open.pop();
        if !open.is_empty() {
            maps.insert((memory, address.addr()), open);
        }
        written
    });
    moved(memory, written.unwrap_or(0), Direction::ToDevice)
}
