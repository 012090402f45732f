//! Remembers what the host put in small buffers, from which kernels often read their sizes.
//!
//! The layer cannot tell what a kernel writes. But a formula follows a value behind a pointer only
//! if its own kernel never writes there. So contents stay known while the buffer is read-only, or
//! only one argument of one kernel has taken it.

use crate::guarded::Guarded;
use devmap_measure::recording::protocol::{Argument, Direction, Event, Id, Memory, Transfer};
use std::collections::BTreeMap;
use std::ffi::c_void;

/// A longer write is taken for data, and not for parameters. The value is tuned by judgement.
const MAX_BYTES: u64 = 256;

/// A kernel's program, its name, and the position of an argument.
pub type Taker<'a> = (Id, &'a str, usize);

#[derive(Default)]
struct Buffer {
    is_read_only: bool,
    /// True if it may change at any time, as when a command buffer holds it.
    is_untracked: bool,
    first_bytes: Option<Box<[u8]>>,
    taker: Option<(Id, String, usize)>,
}

static BUFFERS: Guarded<BTreeMap<Id, Buffer>> = Guarded::new(BTreeMap::new());

fn change<R: Default>(id: Id, change: impl FnOnce(&mut Buffer) -> R) -> R {
    BUFFERS.with(|buffers| buffers.get_mut(&id).map(change).unwrap_or_default())
}

/// Starts to follow a new buffer whose storage is the driver's own.
pub fn created(id: Id, is_read_only: bool) {
    BUFFERS.with(|buffers| buffers.insert(id, Buffer { is_read_only, ..Buffer::default() }));
}

pub fn released(id: Id) {
    BUFFERS.with(|buffers| buffers.remove(&id));
}

/// # Safety
/// `host` has the bytes that were written to `part`.
pub unsafe fn written(part: Memory, host: *const c_void) {
    if part.offset == 0 && (1..=MAX_BYTES).contains(&part.bytes) && !host.is_null() {
        // SAFETY: as the caller promises.
        let bytes = unsafe { std::slice::from_raw_parts(host.cast::<u8>(), part.bytes as usize) };
        change(part.id, |it| (it.first_bytes, it.taker) = (Some(bytes.into()), None));
    }
}

/// Forgets the contents that a command changes.
pub fn note(event: &Event) {
    if let Event::Moved(Transfer { memory, direction: Direction::ToDevice, .. })
    | Event::Copied { to: memory, .. }
    | Event::Filled { memory, .. } = event
    {
        change(memory.id, |buffer| buffer.first_bytes = None);
    }
}

/// Gives an argument with its contents, if they are known. Without a taker, the launch happens at
/// unknown times.
pub fn taken(argument: &Argument, taker: Option<Taker>) -> Argument {
    let Some(memory) = argument.memory() else { return argument.clone() };
    let known = change(memory.id, |buffer| {
        buffer.is_untracked |= taker.is_none();
        let (program, name, position) = taker.filter(|_| buffer.first_bytes.is_some())?;
        let first = buffer.taker.get_or_insert_with(|| (program, name.into(), position));
        if !buffer.is_read_only && (first.0, &*first.1, first.2) != (program, name, position) {
            buffer.first_bytes = None;
        }
        buffer.first_bytes.clone().filter(|_| !buffer.is_untracked && memory.offset == 0)
    });
    match (argument, known) {
        (Argument::Memory(_), Some(bytes)) => Argument::Known(memory, bytes),
        _ => argument.clone(),
    }
}
