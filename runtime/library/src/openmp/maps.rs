//! Reads the maps of a launch from what the program gives OpenMP's run time.

use devmap_work::{Argument, MapType, PartPlace, Scalar, ScalarType};
use std::ffi::c_void;

/// The start of the run time's `KernelArgsTy`, of version 3.
#[repr(C)]
pub struct KernelArguments {
    version: u32,
    count: u32,
    bases: *const usize,
    starts: *const usize,
    sizes: *const i64,
    kinds: *const MapType,
    names: *const c_void,
    mappers: *const c_void,
    pub(super) trip_count: u64,
}

pub(super) struct Maps<'a>(&'a KernelArguments);

#[derive(Clone, Copy)]
struct Entry {
    /// The variable's pointer, or its value where it is a literal.
    base: usize,
    start: usize,
    bytes: usize,
    kind: MapType,
}

impl<'a> Maps<'a> {
    /// # Safety
    /// The arrays have `count` entries, and the memory that those copy to the device is readable.
    pub(super) unsafe fn new(arguments: &'a KernelArguments) -> Self {
        Self(arguments)
    }

    fn entries(&self) -> impl Iterator<Item = Entry> + Clone {
        let KernelArguments { count, bases, starts, sizes, kinds, .. } = *self.0;
        // SAFETY: each array has so many, as `new` was promised.
        (0..count as usize).map(move |at| unsafe {
            let bytes = usize::try_from(*sizes.add(at)).unwrap_or(0);
            Entry { base: *bases.add(at), start: *starts.add(at), bytes, kind: *kinds.add(at) }
        })
    }

    fn sections(&self) -> impl Iterator<Item = Entry> + Clone {
        self.entries().filter(|it| !it.kind.intersects(MapType::LITERAL | MapType::ATTACH))
    }

    /// The bytes that are copied if none of them is on the device.
    pub(super) fn transfer(&self) -> u64 {
        let copies =
            |it: Entry| u64::from((it.kind & (MapType::TO | MapType::FROM)).bits().count_ones());
        self.sections()
            .map(|it| copies(it).saturating_mul(it.bytes as u64))
            .fold(0, u64::saturating_add)
    }

    /// Gives the value of one of the formula's arguments, if the launch tells it.
    pub(super) fn value(&self, argument: &Argument) -> Option<Scalar> {
        let (position, place, ty) = match &argument.part {
            Some(part) => (part.of, part.place, part.ty),
            None => (argument.position, PartPlace::Within(0), ScalarType::Integer(argument.bits?)),
        };
        let entry = self
            .entries()
            .filter(|it| it.kind.contains(MapType::ARGUMENT))
            .nth(position as usize)?;
        match place {
            PartPlace::Within(0) if entry.kind.contains(MapType::LITERAL) => {
                ty.read(&entry.base.to_ne_bytes())
            }
            PartPlace::Within(offset) | PartPlace::Behind(offset) => {
                let skipped = entry.base.checked_add(offset as usize)?.checked_sub(entry.start)?;
                let left = entry.bytes.checked_sub(skipped).filter(|&left| left > 0)?;
                let is_plain =
                    !entry.kind.intersects(MapType::LITERAL | MapType::POINTER_AND_OBJECT);
                let address = (is_plain && entry.kind.contains(MapType::TO))
                    .then_some(entry.start + skipped)?;
                // SAFETY: these bytes are among those that the launch would copy from the host.
                ty.read(unsafe { std::slice::from_raw_parts(address as *const u8, left.min(8)) })
            }
            PartPlace::Size => Some((entry.bytes as u64).into()),
            _ => None,
        }
    }

    /// An empty section asks the run time for data that was mapped before.
    pub(super) fn has_empty(&self) -> bool {
        self.sections().any(|it| it.bytes == 0)
    }

    /// True if what is copied back shares its bytes or its variable with another map. What the
    /// device then sees and leaves depends on the order of the copies.
    pub(super) fn overlap(&self) -> bool {
        let meet = |a: Entry, b: Entry| {
            a.base == b.base
                || a.start < b.start.saturating_add(b.bytes)
                    && b.start < a.start.saturating_add(a.bytes)
        };
        let all = self.sections().enumerate();
        let mut fetched = all.clone().filter(|(_, it)| it.kind.contains(MapType::FROM));
        fetched.any(|(at, one)| {
            all.clone().any(|(other_at, other)| at != other_at && meet(one, other))
        })
    }

    /// OpenMP lets a section be on the device only as a whole, unless it is mapped implicitly.
    pub(super) fn any_is_present(
        &self,
        has_implicit_parts: bool,
        is_present: impl Fn(usize) -> bool,
    ) -> bool {
        self.entries().any(|it| match it.kind {
            kind if kind.contains(MapType::LITERAL) => false,
            kind if kind.contains(MapType::ATTACH) => is_present(it.base),
            kind if kind.contains(MapType::POINTER_AND_OBJECT) && is_present(it.base) => true,
            kind if kind.is_implicit_copy() && has_implicit_parts => {
                (it.start..it.start + it.bytes).any(&is_present)
            }
            _ => is_present(it.start),
        })
    }
}
