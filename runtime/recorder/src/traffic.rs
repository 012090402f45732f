//! Logs the bytes that move between the host and a memory object.

use crate::events::Account;
use crate::guarded::Guarded;
use crate::log;
use devmap_measure::recording::protocol::{Direction, Event, Id, Memory, Transfer};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;

/// Each mapped address has a list of what its unmaps will write back.
static MAPPED: Guarded<BTreeMap<(Id, usize), Vec<Transfer>>> = Guarded::new(BTreeMap::new());

/// The bytes count at once, so that both devices agree on a command that nothing waits for.
pub fn moved(transfer: Transfer) -> Account {
    if transfer.bytes > 0 {
        log::write(&Event::Moved(transfer));
    }
    Account::Memory(transfer.memory.id)
}

pub fn copied(memory: Memory, bytes: u64, direction: Direction) -> Account {
    moved(Transfer { memory, bytes, direction, is_copy: true })
}

/// A map fetches its region now, and one for writing sends it back when it is unmapped.
pub fn mapped(memory: Memory, address: *mut c_void, flags: cl_map_flags, bytes: u64) -> Account {
    let transfer = |direction, is_made| Transfer {
        memory,
        bytes: if is_made { bytes } else { 0 },
        direction,
        is_copy: false,
    };
    // Without a flag, the program may both read and write.
    let written = transfer(Direction::ToDevice, flags != CL_MAP_READ);
    MAPPED.with(|maps| maps.entry((memory.id, address.addr())).or_default().push(written));
    // What the program does not write must keep its value, so a map for writing fetches too.
    moved(transfer(Direction::ToHost, flags & CL_MAP_WRITE_INVALIDATE_REGION == 0))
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
    written.map_or(Account::Memory(memory), moved)
}
